package output

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/internal/seeded"
)

func TestCapture(t *testing.T) {
	seeded.Check(t, 1000, func(t *rapid.T) {
		limit := rapid.IntRange(0, 600).Draw(t, "limit")
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aø海😀\n")), 0, 500, -1).Draw(t, "text")
		var emitted []byte
		c := NewCapture(int64(limit), func(p []byte) { emitted = append(emitted, p...) })
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			_, _ = c.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		kept, dropped := c.Finish()

		head, tail, cut := strings.Cut(string(kept), fmt.Sprintf("\n[... %d bytes dropped ...]\n", dropped))
		switch {
		case !bytes.Equal(kept, emitted):
			t.Fatalf("kept %q, but emitted %q", kept, emitted)
		case len(text) <= limit && (string(kept) != text || dropped != 0):
			t.Fatalf("output within the limit became %q", kept)
		case len(text) <= limit:
		case !cut || !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) || len(head)+int(dropped)+len(tail) != len(text):
			t.Fatalf("%q is not a head, a count and a tail", kept)
		case len(head)+len(tail) > limit || limit >= 256 && (len(kept) > limit || len(tail) < limit/4):
			t.Fatalf("kept %d and %d bytes", len(head), len(tail))
		case limit >= 8 && !utf8.Valid(kept):
			t.Fatalf("a character was cut in %q", kept)
		}
	})
}

type tagged struct {
	tag string
	to  *strings.Builder
}

func (w tagged) Write(p []byte) (int, error) {
	for _, b := range p {
		w.to.WriteString(w.tag + string(b))
	}
	return len(p), nil
}

func TestRelayKeepsOrderAcrossStreams(t *testing.T) {
	var got strings.Builder
	r := NewRelay(tagged{"o", &got}, tagged{"e", &got})
	for range 100 {
		r.To(0)([]byte("12"))
		r.To(1)([]byte("3"))
	}
	if !r.Wait(t.Context()) || got.String() != strings.Repeat("o1o2e3", 100) {
		t.Errorf("got %s", &got)
	}
}
