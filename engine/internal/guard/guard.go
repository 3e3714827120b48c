// Package guard knows the host paths that belljar itself trusts, which no mount may expose to change.
//
// A path is known in two ways at once. By name, so that it is guarded before it exists, in any
// spelling that a file system might fold. And by identity, so that a hard link or a bind mount is no
// way round. Every folder and link on the way to it is pinned: it cannot be renamed, removed or
// replaced, since the path would then lead somewhere else.
package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belljar/belljar/engine/internal/hostfs"
	"github.com/belljar/belljar/engine/internal/store"
	"github.com/belljar/belljar/internal/fold"
	"github.com/belljar/belljar/internal/trusted"
)

// Level is how much is refused at a path. Each includes those before it.
type Level uint8

// The levels. Sealed and Hidden also cover everything beneath the path.
const (
	Free   Level = iota
	Pinned       // cannot be renamed, removed or replaced
	Sealed       // cannot be changed
	Hidden       // cannot be read
)

// Guard is a set of guarded paths. The zero Guard has none but trusted.Names.
type Guard struct {
	root node
	byID map[store.ID][]*node
}

type node struct {
	level    Level
	children map[string]*node // by folded name
}

// add guards an absolute host path, which need not exist.
func (g *Guard) add(path string, level Level) {
	const maxLinks = 64
	type step struct {
		path string
		node *node
	}
	if g.byID == nil {
		g.byID = map[store.ID][]*node{}
	}
	trail := []step{{"", &g.root}}
	for pending, links := split(path), 0; len(pending) > 0; {
		name, parent := pending[0], trail[len(trail)-1]
		pending = pending[1:]
		if name == ".." {
			trail = trail[:max(1, len(trail)-1)]
			continue
		}
		here := step{parent.path + "/" + name, parent.node.child(name)}
		st, errno := hostfs.Lookup(here.path)
		if errno == store.OK && !slices.Contains(g.byID[st.ID], here.node) {
			g.byID[st.ID] = append(g.byID[st.ID], here.node)
		}
		if errno == store.OK && st.Kind == store.Symlink && links < maxLinks {
			if target, err := os.Readlink(here.path); err == nil {
				if links++; filepath.IsAbs(target) {
					trail = trail[:1]
				}
				pending = append(split(target), pending...)
				continue
			}
		}
		trail = append(trail, here)
	}
	last := trail[len(trail)-1].node
	last.level = max(last.level, level)
}

func split(path string) []string {
	return slices.DeleteFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return name == "" || name == "." })
}

func (n *node) child(name string) *node {
	name = fold.Name(name)
	if n.children[name] == nil {
		if n.children == nil {
			n.children = map[string]*node{}
		}
		n.children[name] = &node{level: Pinned}
	}
	return n.children[name]
}

// Cursor follows a walk down the host's folders. The zero Cursor is off the host, and guards nothing.
type Cursor struct {
	guard *Guard
	// A folder can be known by its name here, and by identity under another name elsewhere.
	nodes []*node
	Level Level
}

// Root returns the cursor for the host's root folder.
func (g *Guard) Root() Cursor { return Cursor{g, []*node{&g.root}, max(g.root.level, Pinned)} }

// Step moves to an entry of the current folder.
func (c Cursor) Step(name string) Cursor {
	if c.guard == nil {
		return c
	}
	next := Cursor{guard: c.guard}
	if c.Level >= Sealed {
		next.Level = c.Level
	}
	name = fold.Name(name)
	if slices.Contains(trusted.Names, name) {
		next.Level = max(next.Level, Sealed)
	} else if name == trusted.State {
		next.Level = Hidden
	}
	for _, n := range c.nodes {
		next = next.with(n.children[name])
	}
	return next
}

// Identify adds what is known of the file that the cursor turned out to be at.
func (c Cursor) Identify(id store.ID) Cursor {
	if c.guard != nil {
		for _, n := range c.guard.byID[id] {
			c = c.with(n)
		}
	}
	return c
}

func (c Cursor) with(n *node) Cursor {
	if n != nil && !slices.Contains(c.nodes, n) {
		c.nodes, c.Level = append(slices.Clip(c.nodes), n), max(c.Level, n.level)
	}
	return c
}
