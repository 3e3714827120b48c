// Package audit keeps a toolkit's log: JSON lines, each with the hash of the one before.
//
// A line is an object with v (the format, 1), seq (from 1), prev, the fields of a toolkit.Event, and last
// hash: the SHA-256, in hexadecimal, of the line up to the comma before "hash". The log is audit.jsonl in
// a folder. When it grows large it is renamed audit-SEQ.jsonl, after its last line, and the chain goes on.
//
// The chain has no key. It shows a change to someone who kept a later hash elsewhere, or who faces an
// editor that does not recompute it.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const (
	formatVersion = 1
	currentFile   = "audit.jsonl"
	maxLine       = 32 << 20
)

// Entry is one line.
type Entry struct {
	Version int    `json:"v"`
	Seq     int64  `json:"seq"`
	Prev    string `json:"prev"`
	toolkit.Event
	Hash string `json:"hash,omitempty"`
}

// recovered is the type of the event that stands where a crash tore a line. Its Reason has the remains.
const recovered = "log.recovered"

func seal(body []byte) string { return fmt.Sprintf("%x", sha256.Sum256(body)) }

func suffix(hash string) string { return `,"hash":"` + hash + `"}` }

// following returns the line that records an event after e.
func (e Entry) following(event toolkit.Event) (next Entry, line []byte, err error) {
	next = Entry{Version: formatVersion, Seq: e.Seq + 1, Prev: e.Hash, Event: event}
	if line, err = tree.Marshal(next); err != nil {
		return next, nil, err
	} else if len(line) > maxLine/2 {
		return next, nil, errors.New("the event is too large")
	}
	line = line[:len(line)-1]
	next.Hash = seal(line)
	return next, append(line, suffix(next.Hash)+"\n"...), nil
}

// parse checks a line, without its line feed, against its own hash.
func parse(line []byte) (e Entry, err error) {
	if json.Unmarshal(line, &e) != nil || e.Version < 1 {
		return e, errors.New("it is not an entry")
	} else if e.Version > formatVersion {
		return e, errors.New("it was written by a newer belljar")
	}
	if body, ok := bytes.CutSuffix(bytes.TrimSuffix(line, []byte("\r")), []byte(suffix(e.Hash))); !ok || seal(body) != e.Hash {
		return e, errors.New("it has been changed")
	}
	return e, nil
}

var rotatedName = regexp.MustCompile(`^audit-\d{12}\.jsonl$`)

// rotated lists a folder's earlier files, in order.
func rotated(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if rotatedName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, err
}
