package python

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/belljar/belljar/engine"
)

// The first byte of a message from the driver. The script can send these too, in any order and with
// anything after them.
const (
	// wantRequest is answered with a header, a line feed, and the body: a script, a package or arguments.
	wantRequest = '?'
	// giveReport is followed by a report in JSON.
	giveReport = '!'
	// giveAnswer is followed by a library's JSON.
	giveAnswer = '='
	// wantTools is answered with a JSON array of Tool.
	wantTools = 'L'
	// callTool is followed by a name, a line feed and the arguments, and is answered with the outcome.
	callTool = 'T'
)

// Bounds on each text of a report. The output limit applies between them.
const (
	minText = 1 << 10
	maxText = 1 << 20
	maxType = 200

	maxAnswer = 8 << 20
)

// header is sent as its first four fields and then the rest as JSON, with spaces between. The usual call
// has none of the rest, and is spared the guest's JSON parser.
type header struct {
	Mode  string `json:"-"` // script, cell, load, check or call
	Limit int    `json:"-"`
	Fresh bool   `json:"-"` // asks for new random numbers
	Tool  int    `json:"-"`

	Filename string            `json:"filename,omitempty"` // for a script, /work/script.py by default
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Inputs   map[string]any    `json:"inputs,omitempty"`
}

type report struct {
	Value *string
	Error *engine.Failure
}

// conversation is the host's side of one call.
type conversation struct {
	request  []byte
	limit    int
	tools    Tools
	report   []byte
	answer   []byte
	tooLarge bool // the answer was
}

func newConversation(h header, r Request) (*conversation, error) {
	h.Args, h.Env, h.Inputs, h.Limit = r.Args, r.Policy.Env(), r.Inputs, int(min(max(r.Policy.Limits().Output, minText), maxText))
	rest, err := json.Marshal(h)
	if err != nil {
		return nil, fmt.Errorf("the inputs: %w", err)
	}
	request := fmt.Appendf(nil, "%s %d %t %d %s\n%s", h.Mode, h.Limit, h.Fresh, h.Tool, bytes.TrimPrefix(rest, []byte("{}")), r.Code)
	return &conversation{request: request, limit: h.Limit, tools: r.Tools}, nil
}

// reply keeps the first report and answer, and leaves them unread until the guest has ended, so that
// neither costs more than a copy.
func (c *conversation) reply(ctx context.Context, message []byte) (reply []byte, _ error) {
	const texts, longestEscape = 3, len(`\ud83d\ude00`)
	switch {
	case len(message) == 0:
	case message[0] == wantRequest:
		reply, c.request = c.request, nil
	case message[0] == giveReport && c.report == nil && len(message) <= texts*longestEscape*c.limit:
		c.report = append([]byte{}, message[1:]...)
	case message[0] == giveAnswer && c.answer == nil:
		if c.tooLarge = len(message) > maxAnswer; !c.tooLarge {
			c.answer = append([]byte{}, message[1:]...)
		}
	case message[0] == wantTools && c.tools != nil:
		return json.Marshal(append([]Tool{}, c.tools.List(ctx)...))
	case message[0] == callTool && c.tools != nil:
		name, arguments, _ := bytes.Cut(message[1:], []byte("\n"))
		return c.tools.Call(ctx, string(name[:min(len(name), maxType)]), arguments), nil
	}
	return reply, nil
}

// complete adds to a result as much of the report as agrees with how the host saw the run end.
func (c *conversation) complete(result *Result) {
	var r report
	if c.report == nil || json.Unmarshal(c.report, &r) != nil {
		return
	}
	switch {
	case result.Status == engine.OK && r.Value != nil:
		result.Value = new(clip(*r.Value, c.limit))
	case result.Status == engine.Error && r.Error != nil:
		result.Error = &engine.Failure{
			Type: clip(r.Error.Type, maxType), Message: clip(r.Error.Message, c.limit), Traceback: clip(r.Error.Traceback, c.limit),
		}
	case result.Status == engine.OutOfMemory && r.Error != nil:
		result.Error.Type, result.Error.Traceback = clip(r.Error.Type, maxType), clip(r.Error.Traceback, c.limit)
	}
}

// clip keeps the head and tail of a text that is longer than limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	half := limit/2 - 32
	head, tail := strings.ToValidUTF8(text[:half], ""), strings.ToValidUTF8(text[len(text)-half:], "")
	return fmt.Sprintf("%s\n[... %d bytes dropped ...]\n%s", head, len(text)-len(head)-len(tail), tail)
}
