package cluster

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/internal/seeded"
	"github.com/belljar/belljar/toolkit"
)

func TestALinkSurvivesLossRepetitionAndDisorder(t *testing.T) {
	seeded.Check(t, 300, func(t *rapid.T) {
		var ends [2]link
		var sent, got [2][]string
		var flying [2][]piece
		deliver := func(from int, p piece) {
			lines, err := take[string](&ends[1-from], p)
			if got[from] = append(got[from], lines...); err != nil {
				t.Fatal(err)
			}
		}
		for range 60 {
			switch from := rapid.IntRange(0, 1).Draw(t, "end"); rapid.IntRange(0, 2).Draw(t, "step") {
			case 0:
				line := rapid.StringN(0, 20, -1).Draw(t, "line")
				ends[from].write(line)
				sent[from] = append(sent[from], line)
			case 1:
				p, _ := ends[from].next(rapid.IntRange(1, 30).Draw(t, "size"))
				flying[from] = append(flying[from], p)
			default:
				deliver(from, rapid.SampledFrom(append(flying[from], piece{})).Draw(t, "piece"))
			}
		}
		for turn := range 4 {
			p, _ := ends[turn%2].next(1 << 20)
			deliver(turn%2, p)
		}
		for from := range ends {
			if !slices.Equal(got[from], sent[from]) || len(ends[from].out) > 0 {
				t.Fatalf("sent %q, got %q", sent[from], got[from])
			}
		}
	})
}

func FuzzTake(f *testing.F) {
	f.Add(0, 0, []byte(`{"end":{"value":1}}`+"\n"))
	f.Fuzz(func(t *testing.T, at, have int, data []byte) {
		var l link
		l.write("line")
		if _, _ = take[news](&l, piece{At: at, Data: data, Have: have}); l.received > len(data) || l.sent+len(l.out) != len("\"line\"\n") {
			t.Errorf("it has received %d, and sent %d", l.received, l.sent)
		}
	})
}

func TestAWorkerCannotGiveTheGatesStatuses(t *testing.T) {
	for _, status := range []toolkit.Status{toolkit.OK, toolkit.PendingApproval, toolkit.SignatureDrift, "other"} {
		_, err := (&end{Failed: true, Status: status}).result()
		if typed, ok := errors.AsType[*toolkit.Error](err); !ok || typed.Status != toolkit.Failed {
			t.Errorf("%s gave %+v", status, typed)
		}
	}
}
