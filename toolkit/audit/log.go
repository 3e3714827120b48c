package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
)

// Log is a toolkit.Auditor. Any number of goroutines and processes can append to one folder's log.
type Log struct {
	dir      string
	rotateAt int64
	lock     *flock.Flock

	mu   sync.Mutex
	file *os.File
	info fs.FileInfo
	size int64 // of file, when last was its last line
	last Entry
}

// Options configure a Log.
type Options struct {
	// RotateAt is the size in bytes at which a new file is begun; default 64 MiB. No file is ever removed.
	RotateAt int64
}

// Open returns the log in a folder, which must exist. It touches nothing until the first Append.
func Open(dir string, options Options) *Log {
	return &Log{dir: dir, rotateAt: cmp.Or(options.RotateAt, 64<<20), lock: flock.New(filepath.Join(dir, "audit.lock"))}
}

// Close closes the file. A later Append opens it again.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.close()
}

func (l *Log) close() (err error) {
	if l.file != nil {
		err = l.file.Close()
	}
	l.file = nil
	return err
}

// Append adds a line.
func (l *Log) Append(_ context.Context, event toolkit.Event, durable bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.lock.Lock(); err != nil {
		return err
	}
	defer l.lock.Close()
	err := l.catchUp()
	if err == nil && l.size >= l.rotateAt {
		err = l.rotate()
	}
	if err == nil {
		err = l.write(event)
	}
	if err == nil && durable {
		err = l.file.Sync()
	}
	if err != nil {
		_ = l.close() // so that the next try looks afresh
	}
	return err
}

func (l *Log) write(event toolkit.Event) error {
	next, line, err := l.last.following(event)
	if err == nil {
		_, err = l.file.Write(line)
	}
	if err == nil {
		l.last, l.size = Entry{Seq: next.Seq, Hash: next.Hash}, l.size+int64(len(line))
	}
	return err
}

func (l *Log) rotate() error {
	to := filepath.Join(l.dir, fmt.Sprintf("audit-%012d.jsonl", l.last.Seq))
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("%s is in the way", to)
	}
	if err := errors.Join(l.file.Sync(), l.close()); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(l.dir, currentFile), to); err != nil {
		return err
	}
	return l.catchUp()
}

// catchUp finds the end of the chain, which another process may have moved.
func (l *Log) catchUp() (err error) {
	path := filepath.Join(l.dir, currentFile)
	info, err := os.Stat(path)
	if l.file != nil && err == nil && os.SameFile(info, l.info) && info.Size() == l.size {
		return nil
	}
	_ = l.close()
	if l.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	if l.info, err = l.file.Stat(); err != nil {
		return err
	} else if !l.info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", path)
	}
	line, torn, err := tail(l.file, l.info.Size())
	if l.size = l.info.Size(); err != nil {
		return err
	}
	if json.Valid(torn) { // only its line feed is missing
		line, torn, l.size = torn, nil, l.size+1
		_, err = l.file.WriteString("\n")
	} else if line == nil {
		line, err = l.lastRotated()
	}
	if l.last = (Entry{}); line != nil && err == nil {
		if l.last, err = parse(line); err != nil {
			return fmt.Errorf("%s cannot be continued from its last line: %w; see `belljar audit verify`, and move the log aside to begin a new one", path, err)
		}
	}
	if len(torn) == 0 || err != nil {
		return err
	}
	l.size -= int64(len(torn))
	if err := l.file.Truncate(l.size); err != nil {
		return err
	}
	return l.write(toolkit.Event{Type: recovered, Time: time.Now().UTC(), Reason: visible.Clip(string(bytes.Trim(torn, "\x00")), 1<<20)})
}

func (l *Log) lastRotated() ([]byte, error) {
	syncFolder(l.dir) // the file is new
	paths, err := rotated(l.dir)
	if len(paths) == 0 {
		return nil, err
	}
	file, err := os.Open(paths[len(paths)-1])
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	line, _, err := tail(file, info.Size())
	return line, err
}

func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = errors.Join(folder.Sync(), folder.Close()) // not every system can
	}
}

// tail returns a file's last whole line, or nil, and what follows it.
func tail(file *os.File, size int64) (line, rest []byte, err error) {
	for length := int64(4096); length <= 4*maxLine; length *= 4 {
		data := make([]byte, min(length, size))
		if _, err := file.ReadAt(data, size-int64(len(data))); err != nil && len(data) > 0 {
			return nil, nil, err
		}
		end := bytes.LastIndexByte(data, '\n')
		start := bytes.LastIndexByte(data[:max(end, 0)], '\n')
		switch whole := length >= size; {
		case whole && end < 0:
			return nil, data, nil
		case whole || start >= 0:
			return data[start+1 : end], data[end+1:], nil
		}
	}
	return nil, nil, errors.New("the log's last line is too long")
}
