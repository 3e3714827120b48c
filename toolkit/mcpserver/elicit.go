package mcpserver

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/internal/visible"
	"github.com/belljar/belljar/toolkit"
)

const (
	// statelessRevision is the first in which a server asks by returning, and the client calls again.
	statelessRevision = "2026-07-28"
	questionKey       = "approval"
	// maxQuestion is the most that is put in a dialog. Longer arguments are for the console or the CLI.
	maxQuestion = 16 << 10

	answerSchema = `{"type":"object","properties":{
		"approve":{"type":"boolean","title":"Approve","description":"Run this call, once."},
		"reason":{"type":"string","title":"Reason","description":"If you do not, what the model is told."}
	},"required":["approve"]}`
)

func canElicit(request *mcp.CallToolRequest) bool {
	c := request.ClientCapabilities()
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// question returns nil if the call cannot be shown exactly.
func (x exchange) question(ctx context.Context, outcome toolkit.Outcome) *mcp.ElicitParams {
	r, _, err := x.kit.Lookup(ctx, outcome.Approval)
	if err != nil || r.State != toolkit.Pending || len(r.Arguments) > maxQuestion {
		return nil
	}
	message := fmt.Sprintf("Approve this call to %s (%s risk)?\n\n%s", r.Tool, r.Risk, toolkit.Approval{Arguments: r.Arguments}.Text())
	return &mcp.ElicitParams{Mode: "form", Message: message, RequestedSchema: json.RawMessage(answerSchema)}
}

// decide acts on an answer, and goes on with the call. Only a plain yes or no is a decision.
func (x exchange) decide(ctx context.Context, id, approval string, answer *mcp.ElicitResult) (_ toolkit.Outcome, decided bool, err error) {
	lasting := context.WithoutCancel(ctx)
	if answer != nil {
		approve, stated := answer.Content["approve"].(bool)
		reason, _ := answer.Content["reason"].(string)
		if decided = answer.Action == "decline" || answer.Action == "accept" && stated; decided {
			client := "a client"
			if info := x.request.ClientInfo(); info != nil {
				client = strings.ToValidUTF8(visible.Clip(info.Name, 100), "")
			}
			err = x.kit.Decide(lasting, approval, toolkit.Decision{Approve: approve && answer.Action == "accept", Approver: "the user of " + client, Reason: reason})
		}
	}
	if err != nil && !errors.Is(err, toolkit.ErrDecided) { // by someone else, meanwhile
		return toolkit.Outcome{}, false, err
	}
	outcome, err := x.kit.Resume(ctx, id)
	if ctx.Err() != nil && decided {
		err = x.kit.Cancel(lasting, id)
	}
	return outcome, decided, err
}

// answered handles a call that comes again with a request state.
func (x exchange) answered(ctx context.Context) (_ toolkit.Outcome, decided bool, _ error) {
	id, approval, ok := x.states.redeem(x.binding(), x.request.Params.RequestState)
	if !ok || !x.options.Elicit {
		return x.refusal(toolkit.Failed, "the request state is not valid for this call, or has been used; nothing was run. Use resume_call with the call's id, or make the call again"), false, nil
	}
	answer, _ := x.request.Params.InputResponses[questionKey].(*mcp.ElicitResult)
	return x.decide(ctx, id, approval, answer)
}

// binding is what a state is good for: the same request, by the same caller.
func (x exchange) binding() string {
	var arguments any
	decoder := json.NewDecoder(strings.NewReader(string(x.request.Params.Arguments)))
	decoder.UseNumber()
	_ = decoder.Decode(&arguments) // none is as good as null
	text, _ := json.Marshal([]any{x.Agent, x.Subject, x.request.Params.Name, arguments})
	return string(text)
}

// states issues request states that cannot be forged, and accepts each once. They do not outlive the process.
type states struct {
	key []byte

	mu   sync.Mutex
	open map[string]issued // the latest, by approval
}

type issued struct {
	nonce string
	at    time.Time
}

const stateTime = time.Hour

func newStates() *states {
	return &states{key: []byte(rand.Text() + rand.Text()), open: map[string]issued{}}
}

func (s *states) sign(binding, id, approval, nonce string) string {
	mac := hmac.New(sha256.New, s.key)
	fmt.Fprintf(mac, "%q %q %q %s", id, approval, nonce, binding)
	return fmt.Sprintf("%s.%s.%s.%x", id, approval, nonce, mac.Sum(nil))
}

func (s *states) issue(binding string, outcome toolkit.Outcome) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.open, func(_ string, old issued) bool { return time.Since(old.at) > stateTime })
	s.open[outcome.Approval] = issued{rand.Text(), time.Now()}
	return s.sign(binding, outcome.ID, outcome.Approval, s.open[outcome.Approval].nonce)
}

func (s *states) redeem(binding, state string) (id, approval string, ok bool) {
	parts := strings.SplitN(state, ".", 4)
	if len(parts) != 4 || !hmac.Equal([]byte(state), []byte(s.sign(binding, parts[0], parts[1], parts[2]))) {
		return "", "", false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if latest := s.open[parts[1]]; latest.nonce != parts[2] || time.Since(latest.at) > stateTime {
		return "", "", false
	}
	delete(s.open, parts[1])
	return parts[0], parts[1], true
}
