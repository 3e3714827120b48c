package python

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/belljar/belljar/engine"
)

// The first byte of a message from the driver. The script can send these too, in any order and with
// anything after them.
const (
	// wantRequest is answered with a header in JSON, a line feed, and the script.
	wantRequest = '?'
	// giveReport is followed by a report in JSON.
	giveReport = '!'
)

// Bounds on each text of a report. The output limit applies between them.
const (
	minText = 1 << 10
	maxText = 1 << 20
	maxType = 200
)

type header struct {
	Filename string            `json:"filename"`
	Args     []string          `json:"args"`
	Env      map[string]string `json:"env"`
	Limit    int               `json:"limit"`
}

type report struct {
	Value *string
	Error *engine.Failure
}

// conversation is the host's side of one call.
type conversation struct {
	request []byte
	limit   int
	report  []byte
}

func newConversation(r Request, filename string) (*conversation, error) {
	limit := int(min(max(r.Policy.Limits().Output, minText), maxText))
	text, err := json.Marshal(header{filename, append([]string{}, r.Args...), r.Policy.Env(), limit})
	return &conversation{request: append(append(text, '\n'), r.Code...), limit: limit}, err
}

// answer keeps the first report and leaves it unread until the guest has ended, so that no message
// costs more than a copy.
func (c *conversation) answer(_ context.Context, message []byte) (reply []byte, _ error) {
	const texts, longestEscape = 3, len(`\ud83d\ude00`)
	switch {
	case len(message) == 0:
	case message[0] == wantRequest:
		reply, c.request = c.request, nil
	case message[0] == giveReport && c.report == nil && len(message) <= texts*longestEscape*c.limit:
		c.report = append([]byte{}, message[1:]...)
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
