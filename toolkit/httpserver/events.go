package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const heartbeat = 15 * time.Second

var streamed = []string{toolkit.ToolStarted, toolkit.ToolFinished, toolkit.ApprovalRequested, toolkit.ApprovalResolved}

func (s *Server) streamEvents(r *request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	events, control := s.kit.Subscribe(ctx), http.NewResponseController(r.w)
	r.w.Header().Set("Content-Type", "text/event-stream")
	r.w.Header().Set("X-Accel-Buffering", "no")
	message, missed := ": listening\n\n", 0
	for beat := time.Tick(heartbeat); ; {
		if who, known := s.identify(r.Request); !known || who != r.identity { // the token has been taken away
			return nil
		}
		if message != "" {
			if _, err := fmt.Fprint(r.w, message); err != nil || control.Flush() != nil {
				return nil // the client has gone
			}
		}
		select {
		case <-beat:
			message = ": listening\n\n"
		case e, open := <-events:
			if !open {
				return nil
			}
			if message, missed = "", missed+e.Missed; slices.Contains(streamed, e.Type) && r.mayKnow(e.Agent, e.Subject) {
				e.Missed, missed = missed, 0
				data, _ := tree.Marshal(e) // the log has taken it
				message = fmt.Sprintf("event: %s\ndata: %s\n\n", e.Type, data)
			}
		}
	}
}
