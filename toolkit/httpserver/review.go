package httpserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/belljar/belljar/engine/changes"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

// This file has what only approvers can do.

func (s *Server) listApprovals(r *request) error {
	type shown struct {
		toolkit.Approval
		Text string `json:"text"`
	}
	approvals, err := s.kit.Approvals(r.Context())
	if err != nil {
		return err
	}
	list := []shown{}
	for _, approval := range approvals {
		list = append(list, shown{approval, approval.Text()})
	}
	return r.reply(http.StatusOK, list)
}

// decision reads a body that chooses between two words.
func (r *request) decision(words ...string) (word, reason string, _ error) {
	body, err := r.body(16 << 10)
	if err != nil {
		return "", "", err
	}
	parsed, _ := tree.Parse(body)
	fields, _ := parsed.(tree.Object)
	reason, isText := fields.Get("reason").(string)
	if word = tree.At[string](fields, "decision"); !slices.Contains(words, word) || len(fields.Without("decision", "reason")) > 0 || !isText && fields.Get("reason") != nil {
		return "", "", problem{http.StatusBadRequest, fmt.Sprintf(`send {"decision": %q or %q, "reason": "..."}`, words[0], words[1])}
	}
	return word, reason, nil
}

func (s *Server) decide(r *request) error {
	id := r.PathValue("id")
	word, reason, err := r.decision("approve", "reject")
	if err == nil {
		err = s.kit.Decide(context.WithoutCancel(r.Context()), id, toolkit.Decision{Approve: word == "approve", Approver: r.name, Reason: reason})
	}
	if err != nil {
		return err
	}
	return r.reply(http.StatusOK, map[string]string{"id": id, "decision": word})
}

// noSubject stands for the empty subject, which a path cannot hold.
const noSubject = "-"

func (s *Server) grant(r *request) error {
	agent, subject, tool, granted := r.PathValue("agent"), r.PathValue("subject"), r.PathValue("tool"), r.Method == http.MethodPut
	if subject == noSubject {
		subject = ""
	}
	change := s.kit.Withdraw
	if granted {
		change = s.kit.Grant
	}
	if err := change(toolkit.AsApprover(context.WithoutCancel(r.Context()), r.name), agent, subject, tool); err != nil {
		return err
	}
	return r.reply(http.StatusOK, map[string]any{"agent": agent, "subject": subject, "tool": tool, "granted": granted})
}

func (s *Server) listChanges(r *request) error {
	type summary struct {
		changes.Set
		Files int `json:"files"`
	}
	list := []summary{}
	if s.options.Changes != nil {
		sets, err := s.options.Changes.List()
		if err != nil {
			s.options.Logger.Warn("some staged changes cannot be read", zap.Error(err))
		}
		for _, set := range sets {
			list = append(list, summary{set, len(set.Files)})
		}
	}
	return r.reply(http.StatusOK, list)
}

const maxDiff = 2 << 20

var errFull = errors.New("the diff is too long")

type boundedText struct{ text strings.Builder }

func (b *boundedText) Write(p []byte) (int, error) {
	n, _ := b.text.Write(p[:min(len(p), maxDiff-b.text.Len())])
	if n < len(p) {
		return n, errFull
	}
	return n, nil
}

func (s *Server) getChanges(r *request) error {
	if s.options.Changes == nil {
		return changes.ErrUnknown
	}
	var diff boundedText
	set, err := s.options.Changes.Describe(r.PathValue("id"))
	if err == nil {
		err = s.options.Changes.Diff(&diff, set.ID)
	}
	if err != nil && !errors.Is(err, errFull) {
		return err
	}
	return r.reply(http.StatusOK, struct {
		changes.Set
		Diff      string `json:"diff"`
		Truncated bool   `json:"truncated"`
	}{set, diff.text.String(), err != nil})
}

func (s *Server) decideChanges(r *request) error {
	if s.options.Changes == nil {
		return changes.ErrUnknown
	}
	word, _, err := r.decision("apply", "discard")
	act := s.options.Changes.Discard
	if word == "apply" {
		act = s.options.Changes.Apply
	}
	if err == nil {
		err = act(context.WithoutCancel(r.Context()), r.PathValue("id"))
	}
	if err != nil {
		return err
	}
	s.options.Logger.Info("changes."+word, zap.String("id", r.PathValue("id")), zap.String("approver", r.name))
	return r.reply(http.StatusOK, map[string]string{"id": r.PathValue("id"), "decision": word})
}
