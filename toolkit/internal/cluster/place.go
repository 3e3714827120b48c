package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
)

const (
	// queueTime is how long a call waits for a worker with room.
	queueTime = 10 * time.Second
	// absentTime is how long it waits for any, or for its session's: enough for one to connect again.
	absentTime = 2 * time.Second
)

// place finds a worker, one with a core to spare if there is any.
func (t *trip) place(ctx context.Context, home string) *toolkit.Error {
	subjects := []string{idleQueue, roomQueue, describeQueue} // the last tells a fleet that is full from one that is not there
	if home != "" {
		subjects = []string{oneWorker + home}
	}
	busy := func(why string) *toolkit.Error {
		return &toolkit.Error{Status: toolkit.Busy, Message: why + "; nothing was started, so try again shortly"}
	}
	began, heard, refusals, matched := time.Now(), time.Now(), 0, false
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		for _, to := range subjects {
			offer := request{Link: t.id, Tool: t.name, Signature: t.signature}
			if to == describeQueue {
				offer.Link = ""
			}
			r, err := t.request(context.WithoutCancel(ctx), to, offer, answerTime)
			if !errors.Is(err, nats.ErrNoResponders) && !r.Gone {
				heard = time.Now()
			}
			switch {
			case validWorker(r.Worker):
				t.worker = r.Worker
				return nil
			case r.Refused == "":
				matched = matched || err == nil && !r.Gone
			case to == describeQueue:
				refusals++
			}
			if r.Refused != "" && (home != "" || refusals >= mostRefusals && !matched) {
				return &toolkit.Error{Status: toolkit.SignatureDrift, Message: "the worker refused the call, as " + visible.Clip(r.Refused, 200) + "; nothing was started, so tell the operator"}
			}
		}
		switch absent := time.Since(heard) > absentTime; {
		case ctx.Err() != nil:
			return &toolkit.Error{Status: toolkit.Canceled, Message: "the call was canceled before it ran"}
		case !t.IsConnected():
			return busy("NATS cannot be reached")
		case absent && home != "":
			return &toolkit.Error{Status: toolkit.Failed, Message: "the session's worker has stopped, and nothing was run. " + lostSession}
		case absent:
			return busy("no worker is running")
		case time.Since(began) > queueTime:
			return busy("the workers are full, or do not answer")
		}
		time.Sleep(pause/2 + rand.N(pause/2))
	}
}
