package httpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/belljar/belljar/internal/units"
	"github.com/belljar/belljar/toolkit"
)

const maxWait = 10 * time.Minute

// agent is who a request's calls are made as.
func (r *request) agent() string {
	if r.approver {
		return toolkit.Operator
	}
	return r.name
}

func (r *request) body(limit int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, limit+1))
	if int64(len(body)) > limit {
		// A client that is still sending would lose the reply if the connection closed under it.
		_, _ = io.CopyN(io.Discard, r.Body, 128<<20)
		return nil, problem{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d KiB", limit>>10)}
	} else if err != nil {
		return nil, problem{http.StatusBadRequest, "the body cannot be read"}
	}
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Time{})
	return body, nil
}

func (r *request) wait() (time.Duration, error) {
	wait, ok := units.Durations.Parse(cmp.Or(r.URL.Query().Get("wait"), "0"))
	if !ok {
		return 0, problem{http.StatusBadRequest, "wait: " + units.Durations.Hint}
	}
	return min(time.Duration(wait), maxWait), nil
}

func (r *request) outcome(o toolkit.Outcome) error {
	if o.Status == toolkit.Busy {
		return r.reply(http.StatusTooManyRequests, o)
	} else if o.Status.Final() {
		return r.reply(http.StatusOK, o)
	}
	r.w.Header().Set("Location", "/v1/calls/"+o.ID)
	return r.reply(http.StatusAccepted, o)
}

func (s *Server) listTools(r *request) error {
	subject, err := r.subject()
	if err != nil {
		return err
	}
	infos, err := s.kit.Tools(r.Context(), r.agent(), subject)
	format := r.URL.Query().Get("format")
	if err != nil {
		return err
	} else if format == "" {
		return r.reply(http.StatusOK, infos)
	}
	exported, err := toolkit.Export(infos, format)
	if err != nil {
		return problem{http.StatusBadRequest, err.Error()}
	}
	return r.reply(http.StatusOK, exported)
}

func (s *Server) callTool(r *request, trial bool) error {
	subject, err := r.subject()
	wait, err2 := r.wait()
	arguments, err3 := r.body(toolkit.MaxArguments)
	if err = cmp.Or(err, err2, err3); err != nil {
		return err
	}
	call := toolkit.Call{Agent: r.agent(), Subject: subject, Tool: r.PathValue("name"), Arguments: arguments, Key: r.Header.Get("Idempotency-Key"), Trial: trial}
	run := func(ctx context.Context) (toolkit.Outcome, error) {
		outcome, err := s.kit.Call(context.WithoutCancel(ctx), call) // a caller that has gone can still fetch it
		if err == nil && !outcome.Status.Final() && wait > 0 {
			return s.await(ctx, outcome.ID, wait, true)
		}
		return outcome, err
	}
	if r.Header.Get("Accept") == "text/event-stream" {
		return s.streamCall(r, run)
	}
	outcome, err := run(r.Context())
	if err != nil {
		return err
	}
	return r.outcome(outcome)
}

// await waits so long for a call to end. With run, it then also waits for one that is running.
func (s *Server) await(whole context.Context, id string, wait time.Duration, run bool) (toolkit.Outcome, error) {
	ctx, cancel := context.WithTimeout(whole, wait)
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	outcome, err := s.kit.Wait(ctx, id)
	if err == nil && outcome.Status == toolkit.Running && run {
		return s.kit.Resume(whole, id)
	}
	return outcome, err
}

// find answers alike for a call that does not exist and for another's.
func (s *Server) find(r *request) (toolkit.Outcome, error) {
	record, outcome, err := s.kit.Lookup(r.Context(), r.PathValue("id"))
	if errors.Is(err, toolkit.ErrUnknown) || err == nil && !r.mayKnow(record.Agent, record.Subject) {
		return outcome, problem{http.StatusNotFound, "you have no call with that ID, or its outcome is no longer kept"}
	}
	return outcome, err
}

func (s *Server) getCall(r *request) error {
	wait, err := r.wait()
	outcome, err2 := s.find(r)
	if err = cmp.Or(err, err2); err == nil && !outcome.Status.Final() {
		outcome, err = s.await(r.Context(), outcome.ID, wait, false)
	}
	if err != nil {
		return err
	}
	return r.outcome(outcome)
}

func (s *Server) cancelCall(r *request) error {
	outcome, err := s.find(r)
	if err == nil {
		err = s.kit.Cancel(r.Context(), outcome.ID)
	}
	if err == nil {
		outcome, err = s.await(r.Context(), outcome.ID, time.Second, false)
	}
	if err != nil {
		return err
	}
	return r.outcome(outcome)
}

func (s *Server) listCalls(r *request) error {
	const most = 100
	events, err := s.kit.Recent(r.Context(), most)
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, events)
}
