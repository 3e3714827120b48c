package changes

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/belljar/belljar/engine/internal/staged"
	"github.com/belljar/belljar/internal/visible"
)

// Diff writes a set as a unified diff in git's style, with guest paths. It compares with what the host
// had when the guest ran, so it is the same whenever it is asked for. Characters that a terminal would
// act on or hide are written as escapes.
func (s *Store) Diff(to io.Writer, id string) error {
	a, err := s.sets.Open(id)
	if err != nil {
		return err
	}
	defer a.Close()
	w := bufio.NewWriter(to)
	a.Summarize(func(f File, before, after *staged.Version) { err = cmp.Or(err, writeOne(w, a, f, before, after)) })
	return cmp.Or(err, w.Flush())
}

func quote(name string) string {
	if strings.ContainsFunc(name, visible.Hidden) {
		return strconv.QuoteToASCII(name)
	} else if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

func writeOne(w *bufio.Writer, a *staged.Archive, f File, before, after *staged.Version) error {
	if f.Kind == staged.Folder {
		fmt.Fprintf(w, "# %s folder %s\n", f.Change, quote(f.Path))
		return nil
	}
	oldName, newName := quote("a"+cmp.Or(f.From, f.Path)), quote("b"+f.Path)
	fmt.Fprintf(w, "diff --git %s %s\n", oldName, newName)
	switch {
	case f.From != "":
		fmt.Fprintf(w, "rename from %s\nrename to %s\n", quote(f.From[1:]), quote(f.Path[1:]))
	case before == nil:
		fmt.Fprintf(w, "new file mode %s\n", gitMode(after))
		oldName, before = "/dev/null", &staged.Version{}
	case after == nil:
		fmt.Fprintf(w, "deleted file mode %s\n", gitMode(before))
		newName, after = "/dev/null", &staged.Version{}
	}
	if changesOwner(before, after) {
		fmt.Fprintf(w, "old mode 100%03o\nnew mode 100%03o\n", before.Owner.Mode, after.Owner.Mode)
	}
	if before.Same(after) {
		return nil
	}
	current, err := a.Contents(after)
	if err != nil {
		return err
	}
	if before.Binary || after.Binary {
		fmt.Fprintf(w, "Binary files %s and %s differ\n# %d bytes before, %d after\n", oldName, newName, before.Size, after.Size)
		// A shell runs a file whose first line is text, whatever follows.
		if first, _, _ := bytes.Cut(current, []byte("\n")); after.Size == 0 || after.Binary && (!utf8.Valid(first) || bytes.IndexByte(first, 0) >= 0) {
			return nil
		}
		if before.Binary {
			before = &staged.Version{}
		}
	}
	old, err := a.Contents(before)
	if old == nil && err == nil {
		fmt.Fprintf(w, "# all of the %d bytes before are replaced, and were too many to keep for this diff\n", before.Size)
	}
	if err == nil {
		writeHunks(w, oldName, old, newName, current)
	}
	return err
}

// maxCompared is how many lines are compared, at about 100 bytes of memory each. More are shown whole.
const maxCompared = 1 << 20

func writeHunks(w *bufio.Writer, oldName string, old []byte, newName string, current []byte) {
	lines := func(text []byte) (n int) {
		for range bytes.Lines(text) {
			n++
		}
		return n
	}
	before, after := lines(old), lines(current)
	if before+after <= maxCompared {
		_, hunks, _ := bytes.Cut(diff.Diff(oldName, old, newName, current), []byte("\n"))
		writeVisible(w, string(hunks))
		return
	}
	fmt.Fprintf(w, "--- %s\n+++ %s\n@@ -%d,%d +%d,%d @@\n", oldName, newName, min(before, 1), before, min(after, 1), after)
	for side, text := range [][]byte{old, current} {
		for line := range bytes.Lines(text) {
			if writeVisible(w, "-+"[side:side+1]+string(line)); line[len(line)-1] != '\n' {
				fmt.Fprint(w, "\n\\ No newline at end of file\n")
			}
		}
	}
}

func gitMode(v *staged.Version) string {
	switch {
	case v.Kind == staged.Link:
		return "120000"
	case v.Owner != nil && v.Owner.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func writeVisible(w *bufio.Writer, text string) {
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd"):
			fmt.Fprintf(w, `\x%02x`, text[i])
		case r == '\n', r == '\t', r == '\r' && strings.HasPrefix(text[i+1:], "\n"), !visible.Hidden(r):
			_, _ = w.WriteRune(r) // Flush reports it
		default:
			_, _ = w.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
}
