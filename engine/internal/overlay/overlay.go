// Package overlay is the store behind `access: review`: it shows a folder of the host's with the
// guest's changes laid over it in memory, and never writes to the host.
//
// It keeps one record for each path that the guest has touched, with what the host had there and what
// the guest has made of it. Renaming copies, so that a record never depends on another path of the
// host's.
package overlay

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belljar/belljar/engine/internal/memfs"
	"github.com/belljar/belljar/engine/internal/store"
)

// Host is what a layer needs of the resolver.
type Host interface {
	// Charge counts bytes of a file, and entries, against the limits, or refuses.
	Charge(path string, id store.ID, bytes, entries int64) store.Errno
	// Retain asks whether so many bytes of old contents may be kept for the diff.
	Retain(bytes int64) bool
	Alive() bool
}

// Layer is the changes to one mount. Paths are relative to it, without a leading slash.
type Layer struct {
	host    Host
	lower   store.Dir
	device  uint64
	inodes  uint64
	changed int64                         // when a name last came or went
	records map[string]map[string]*record // by folder, then name
	reading map[string]*node              // files of the host's that are open and untouched
	seen    map[string]store.Stat         // files of the host's as they were when first opened
}

// maxSeen bounds Layer.seen.
const maxSeen = 50_000

type record struct {
	before Before
	now    *node // nil if nothing is there any more
}

// Before is what the host had at a path.
type Before struct {
	Kind  store.Kind
	Found bool
	Size  int64
	// SHA256 is of a file's contents or a link's target.
	SHA256 string
	Owner  store.Owner
	Text   []byte // the contents, if they are text and there was room
	Binary bool
	// Stale is true if the file had already changed since the guest first read it.
	Stale bool
}

type node struct {
	stat   store.Stat
	data   store.File // of a file that has been copied or is new
	origin string     // the host's path that it came from
	opens  int
	gone   bool
}

// New lays an empty layer over a folder, which it closes with its root. Layers that one guest can
// see need different numbers.
func New(lower store.Dir, number int, host Host) *Layer {
	return &Layer{
		host: host, lower: lower, device: 0xBE12<<48 | uint64(number),
		records: map[string]map[string]*record{}, reading: map[string]*node{}, seen: map[string]store.Stat{},
	}
}

// Root returns the top folder.
func (l *Layer) Root() store.Dir { return &dir{l, "", l.lower} }

func split(name string) (folder, base string) {
	folder, base = path.Split(name)
	return strings.TrimSuffix(folder, "/"), base
}

func (l *Layer) record(name string) *record {
	folder, base := split(name)
	return l.records[folder][base]
}

// set notes what is at a path now. A record of nothing before and nothing after is dropped.
func (l *Layer) set(name string, r *record, now *node) {
	folder, base := split(name)
	if r.now = now; now == nil && !r.before.Found {
		if delete(l.records[folder], base); len(l.records[folder]) == 0 {
			delete(l.records, folder)
		}
		return
	}
	if l.records[folder] == nil {
		l.records[strings.Clone(folder)] = map[string]*record{}
	}
	l.records[folder][strings.Clone(base)] = r
}

func (l *Layer) newNode(kind store.Kind) *node {
	l.inodes++
	now := time.Now().UnixNano()
	n := &node{stat: store.Stat{ID: store.ID{Device: l.device, Inode: l.inodes}, Kind: kind, Links: 1, Accessed: now, Modified: now, Changed: now}}
	if kind == store.Regular {
		n.data = memfs.NewFile()
	}
	return n
}

func (n *node) describe() store.Stat {
	st := n.stat
	if n.data != nil {
		contents, _ := n.data.Stat()
		st.Size, st.Modified, st.Changed = contents.Size, contents.Modified, contents.Changed
	}
	return st
}

// inLower calls use with the host's folder that holds a path, or gives ENOENT.
func (l *Layer) inLower(name string, use func(folder store.Dir, base string) store.Errno) store.Errno {
	at := l.lower
	for {
		first, rest, more := strings.Cut(name, "/")
		if !more {
			return use(at, first)
		}
		next, _, errno := at.Enter(first)
		if errno == store.ENOTDIR {
			return store.ENOENT
		} else if errno != store.OK {
			return errno
		}
		defer next.Close()
		at, name = next, rest
	}
}

// touch returns the record of a path, first noting what the host has there. A record of something
// that the host has is kept at once, and changes nothing that the guest can see.
func (l *Layer) touch(name string) (*record, store.Errno) {
	if r := l.record(name); r != nil {
		return r, store.OK
	}
	if !utf8.ValidString(name) {
		return nil, store.EILSEQ // it could not be stored, or shown to a reviewer
	}
	r := new(record)
	var st store.Stat
	errno := l.inLower(name, func(folder store.Dir, base string) (errno store.Errno) {
		if st, errno = folder.Lookup(base); errno == store.OK {
			errno = l.host.Charge(name, store.ID{}, 0, 1)
		}
		if errno == store.OK {
			r.before, errno = Examine(folder, base, l.host.Retain, l.host.Alive)
		}
		return errno
	})
	if errno == store.ENOENT {
		return new(record), store.OK
	} else if errno != store.OK {
		return nil, errno
	}
	first, read := l.seen[name]
	r.before.Stale = read && (first.ID != st.ID || first.Size != st.Size || first.Modified != st.Modified)
	n := cmp.Or(l.reading[name], &node{stat: st})
	delete(l.reading, name)
	n.origin = strings.Clone(name)
	l.set(name, r, n)
	return r, store.OK
}

// Examine describes an entry of a folder. It keeps the contents of a text file if retain agrees.
func Examine(folder store.Dir, name string, retain func(int64) bool, alive func() bool) (b Before, errno store.Errno) {
	st, errno := folder.Lookup(name)
	b = Before{Kind: st.Kind, Found: errno == store.OK, Owner: st.Owner}
	sum := sha256.New()
	switch {
	case errno != store.OK || st.Kind == store.Directory:
		return b, errno
	case st.Kind == store.Special:
		return b, store.ENOTSUP
	case st.Kind == store.Symlink:
		target, errno := folder.Readlink(name)
		b.Text, b.Size, b.SHA256 = []byte(target), int64(len(target)), fmt.Sprintf("%x", sha256.Sum256([]byte(target)))
		return b, errno
	}
	file, errno := folder.Open(name, store.Read)
	if errno != store.OK {
		return b, errno
	}
	defer file.Close()
	keep := false
	errno = eachPiece(file, st.Size, alive, func(piece []byte) {
		if b.Binary = b.Binary || bytes.IndexByte(piece, 0) >= 0; b.Size == 0 {
			keep = !b.Binary && retain(st.Size)
		}
		if sum.Write(piece); keep {
			b.Text = append(slices.Grow(b.Text, int(st.Size)-len(b.Text)), piece...)
		}
		b.Size += int64(len(piece))
	})
	if b.SHA256 = fmt.Sprintf("%x", sum.Sum(nil)); b.Binary {
		b.Text = nil
	}
	return b, errno
}

// eachPiece reads up to size bytes of a file.
func eachPiece(file store.File, size int64, alive func() bool, use func([]byte)) store.Errno {
	buffer := make([]byte, min(size, 256<<10))
	for offset := int64(0); offset < size; {
		n, errno := file.ReadAt(buffer[:min(int64(len(buffer)), size-offset)], offset)
		if !alive() {
			return store.EINTR
		} else if n == 0 {
			return errno
		}
		use(buffer[:n])
		offset += int64(n)
	}
	return store.OK
}

// fill gives a node its own copy of the start of one of the host's files.
func (l *Layer) fill(name string, n *node, from store.File, keep int64) store.Errno {
	st, errno := from.Stat()
	if keep = min(keep, st.Size); errno == store.OK {
		errno = l.host.Charge(name, n.stat.ID, keep, 0)
	}
	if errno != store.OK {
		return errno
	}
	data := memfs.NewFile()
	if errno := eachPiece(from, keep, l.host.Alive, func(piece []byte) { data.Append(piece) }); errno != store.OK {
		return errno
	}
	if keep == st.Size {
		data.SetTimes(store.Times{Modified: &st.Modified})
	}
	n.data, n.stat.Links = data, 1
	return store.OK
}

// Change is one path that the guest has touched. It may turn out to be as it was.
type Change struct {
	Path   string
	Before Before
	Exists bool
	Kind   store.Kind
	Data   store.File // of a file
	// Origin is the host's path that it was moved from, or its own, or "" if it is new.
	Origin string
	Owner  *store.Owner // to give it, if it takes the place of a file or was moved
}

// Changes returns the paths that the guest has made, removed or written, in order.
func (l *Layer) Changes() (changes []Change) {
	for _, folder := range slices.Sorted(maps.Keys(l.records)) {
		for _, base := range slices.Sorted(maps.Keys(l.records[folder])) {
			r := l.records[folder][base]
			c := Change{Path: path.Join(folder, base), Before: r.before, Exists: r.now != nil}
			if c.Exists {
				c.Kind, c.Data, c.Origin = r.now.stat.Kind, r.now.data, r.now.origin
			}
			switch {
			case c.Exists && c.Data == nil && r.before.Found && c.Kind == r.before.Kind:
				continue // still the host's own
			case c.Origin != "":
				c.Owner = &r.now.stat.Owner
			case r.before.Found && r.before.Kind == c.Kind:
				c.Owner = &r.before.Owner
			}
			changes = append(changes, c)
		}
	}
	return changes
}
