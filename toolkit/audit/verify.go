package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrBroken means that the log is not as it was written.
var ErrBroken = errors.New("the audit log is broken")

// Anchors are hashes that were kept somewhere else. Either may be "".
type Anchors struct {
	// Last is of a line that was once the last. Without it, a cut tail cannot be seen.
	Last string
	// After is of the line before the first, if older files have been archived.
	After string
}

// Summary describes a log that is whole.
type Summary struct {
	Entries int64  `json:"entries"`
	Hash    string `json:"hash"` // of the last line
	// Torn is true if a crash has left part of a line at the end. The next Append records and removes it.
	Torn bool `json:"torn"`
}

// Verify follows the chain through all of a folder's files. The error wraps ErrBroken, and names the
// file and line, if one was changed, removed, added or moved.
func Verify(dir string, anchors Anchors) (s Summary, err error) {
	previous, anchored := Entry{Hash: anchors.After}, anchors.Last == "" || anchors.Last == anchors.After
	s.Torn, err = scan(dir, func(line []byte) error {
		e, err := parse(line)
		switch first := s.Entries == 0; {
		case err != nil:
			return err
		case first && e.Prev != previous.Hash:
			return fmt.Errorf("the log begins at entry %d, and what came before is missing", e.Seq)
		case e.Prev != previous.Hash, e.Seq != previous.Seq+1 && (!first || anchors.After == ""):
			return fmt.Errorf("entry %d does not follow entry %d: lines were removed, added or moved", e.Seq, previous.Seq)
		}
		previous, anchored = e, anchored || e.Hash == anchors.Last
		s.Entries, s.Hash = s.Entries+1, e.Hash
		return nil
	})
	if err == nil && !anchored {
		err = fmt.Errorf("%w: no line has the hash %.64s, so its end has been cut off or rewritten", ErrBroken, anchors.Last)
	}
	return s, err
}

// Read calls each with every line of a folder's log and what it says, in order. It does not follow the
// chain, and intact is false of a line that does not match its own hash.
func Read(dir string, each func(line []byte, e Entry, intact bool)) error {
	_, err := scan(dir, func(line []byte) error {
		e, err := parse(line)
		each(line, e, err == nil)
		return nil
	})
	return err
}

// scan reads the log as it was at one moment.
func scan(dir string, each func(line []byte) error) (torn bool, err error) {
	lock := flock.New(filepath.Join(dir, "audit.lock"))
	_ = lock.RLock() // a copy in a read-only folder has no writer to keep out
	paths, err := rotated(dir)
	current, missing := os.Open(filepath.Join(dir, currentFile))
	var info fs.FileInfo
	if missing == nil {
		defer current.Close()
		info, missing = current.Stat()
	}
	if _ = lock.Close(); !errors.Is(missing, fs.ErrNotExist) {
		err = errors.Join(err, missing)
	}
	for _, path := range paths {
		var file *os.File
		if err == nil {
			file, err = os.Open(path)
		}
		if err == nil {
			_, err = scanFile(path, file, false, each)
			_ = file.Close()
		}
	}
	if err != nil || missing != nil {
		return false, err
	}
	return scanFile(current.Name(), io.LimitReader(current, info.Size()), true, each)
}

func scanFile(path string, from io.Reader, mayBeTorn bool, each func(line []byte) error) (torn bool, _ error) {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxLine)
	unended := false
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		unended = atEOF && bytes.IndexByte(data, '\n') < 0
		return bufio.ScanLines(data, atEOF)
	})
	n := 1
	for ; lines.Scan(); n++ {
		if unended && mayBeTorn && !json.Valid(lines.Bytes()) {
			return true, nil
		}
		if err := each(lines.Bytes()); err != nil {
			return false, fmt.Errorf("%w: %s line %d: %w", ErrBroken, filepath.Base(path), n, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return false, fmt.Errorf("%w: %s line %d is too long", ErrBroken, filepath.Base(path), n)
	}
	return false, lines.Err()
}
