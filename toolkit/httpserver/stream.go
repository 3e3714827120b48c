package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/relay"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// streamCall sends a call's output as events, and then its outcome. Until there is one to send, a failure is a plain reply.
func (s *Server) streamCall(r *request, call func(context.Context) (toolkit.Outcome, error)) error {
	var outcome toolkit.Outcome
	var err error
	output, ended, begun := relay.NewBuffer(), make(chan struct{}), false
	go func() {
		defer close(ended)
		outcome, err = call(relay.WithOutput(r.Context(), output.Add))
	}()
	write := func(format string, args ...any) {
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("X-Accel-Buffering", "no")
		fmt.Fprintf(r.w, format, args...)
		begun, _ = true, http.NewResponseController(r.w).Flush() // the call goes on without its client
	}
	send := func(event string, value any) {
		data, _ := tree.Marshal(value)
		write("event: %s\ndata: %s\n\n", event, data)
	}
	for running, beat := true, time.Tick(heartbeat); running; {
		select {
		case <-ended:
			running = false
		case <-beat:
			write(": running\n\n")
		case <-output.Ready:
		}
		for _, piece := range output.Take() {
			send("output", piece)
		}
	}
	switch {
	case err == nil:
		send("outcome", outcome)
	case begun:
		send("error", map[string]string{"error": s.problemOf(r, err).message})
	default:
		return err
	}
	return nil
}
