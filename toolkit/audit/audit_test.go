package audit_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/belljar/belljar/internal/treetest"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/audit"
	. "github.com/belljar/belljar/toolkit/internal/kittest"
)

func fixture(t testing.TB) (lines []string, last string) {
	text := string(Must(os.ReadFile("testdata/format1.jsonl"))(t))
	return slices.Collect(strings.Lines(text)), text[len(text)-67 : len(text)-3]
}

func logOf(t testing.TB, lines ...string) string {
	return treetest.Make(t, map[string]string{"audit.jsonl": strings.Join(lines, "")})
}

func add(t testing.TB, dir string) error {
	log := audit.Open(dir, audit.Options{})
	defer log.Close()
	return log.Append(t.Context(), toolkit.Event{Type: toolkit.ToolStarted}, true)
}

func TestFormat1IsVerifiedAndContinued(t *testing.T) {
	lines, last := fixture(t)
	dir := logOf(t, lines...)
	Check(t, add(t, dir))
	if s := Must(audit.Verify(dir, audit.Anchors{Last: last}))(t); s.Entries != int64(len(lines)+1) {
		t.Errorf("got %+v", s)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	l, last := fixture(t)
	for name, c := range map[string]struct {
		lines []string
		want  string
	}{
		"changed":       {[]string{l[0], strings.Replace(l[1], "approve", "reject", 1), l[2], l[3]}, "line 2: it has been changed"},
		"a space added": {[]string{l[0], l[1], l[2], " " + l[3]}, "line 4: it has been changed"},
		"removed":       {[]string{l[0], l[2], l[3]}, "line 2: entry 3 does not follow entry 1"},
		"head removed":  {l[1:], "line 1: the log begins at entry 2"},
		"reordered":     {[]string{l[0], l[2], l[1], l[3]}, "line 2"},
		"repeated":      {[]string{l[0], l[1], l[1], l[2], l[3]}, "line 3"},
		"rubbish":       {[]string{l[0], "{\n", l[1], l[2], l[3]}, "line 2: it is not an entry"},
		"tail cut":      {l[:3], "cut off"},
		"tail torn":     {[]string{l[0], l[1], l[2], l[3][:50]}, "cut off"},
		"emptied":       {nil, "cut off"},
	} {
		if _, err := audit.Verify(logOf(t, c.lines...), audit.Anchors{Last: last}); !errors.Is(err, audit.ErrBroken) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := add(t, logOf(t, l[0], strings.Replace(l[1], "approve", "reject", 1))); err == nil {
		t.Error("a changed line was built upon")
	}
}

func TestALineTornAnywhereIsRecovered(t *testing.T) {
	l, _ := fixture(t)
	for _, whole := range []int{0, 2} {
		line := l[whole]
		for _, torn := range []string{line[:1], line[:40], line[:len(line)-2], line[:len(line)-1], line[:9] + "\x00\x00"} {
			dir := logOf(t, append(slices.Clone(l[:whole]), torn)...)
			before := Must(audit.Verify(dir, audit.Anchors{}))(t)
			Check(t, add(t, dir))
			var types []string
			Check(t, audit.Read(dir, func(_ []byte, e audit.Entry, _ bool) { types = append(types, e.Type) }))
			if after := Must(audit.Verify(dir, audit.Anchors{}))(t); after.Entries != int64(whole+2) || after.Torn || slices.Contains(types, "log.recovered") != before.Torn {
				t.Errorf("after %q: %+v, %q", torn, after, types)
			}
		}
	}
}

func TestWritersShareOneChainAcrossRotation(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			log := audit.Open(dir, audit.Options{RotateAt: 20_000})
			defer log.Close()
			for i := range 50 {
				if err := log.Append(t.Context(), toolkit.Event{Reason: strings.Repeat("é\n", 60*i)}, false); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	files := Must(filepath.Glob(dir + "/audit-*"))(t)
	if s := Must(audit.Verify(dir, audit.Anchors{}))(t); s.Entries != 200 || len(files) < 5 {
		t.Fatalf("%+v in %d files", s, len(files))
	}
	archived := string(Must(os.ReadFile(files[0]))(t))
	Check(t, os.Remove(files[0]))
	if _, err := audit.Verify(dir, audit.Anchors{}); !errors.Is(err, audit.ErrBroken) {
		t.Errorf("without its first file: %v", err)
	}
	Must(audit.Verify(dir, audit.Anchors{After: archived[len(archived)-67 : len(archived)-3]}))(t)
}

// Whatever a log holds, a line is added to it only if it then ends in a whole one.
func FuzzLog(f *testing.F) {
	lines, _ := fixture(f)
	f.Add(lines[0] + lines[1][:30])
	f.Fuzz(func(t *testing.T, text string) {
		dir := logOf(t, text)
		_, before := audit.Verify(dir, audit.Anchors{})
		err := add(t, dir)
		if _, after := audit.Verify(dir, audit.Anchors{}); before == nil && (err != nil || after != nil) {
			t.Errorf("a good log gave %v, then %v", err, after)
		}
	})
}
