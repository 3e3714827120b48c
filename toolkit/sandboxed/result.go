package sandboxed

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/belljar/belljar/engine"
	"github.com/belljar/belljar/policy"
)

// Bounds on the files of a Result.
const (
	maxFiles     = 100
	maxTextFile  = 256 << 10
	maxFile      = 2 << 20
	maxFileBytes = 4 << 20 // of all together
	// maxOutput applies whatever the policy allows, so that a result always fits in an outcome.
	maxOutput = 512 << 10
)

// Result is the value of execute_python: the object of engine.Result, with what a tool call adds.
type Result struct {
	ID        string           `json:"id"`
	Status    engine.Status    `json:"status"`
	ExitCode  int              `json:"exit_code"`
	Stdout    string           `json:"stdout"`
	Stderr    string           `json:"stderr"`
	Value     *string          `json:"value"`
	Error     *engine.Failure  `json:"error"`
	Truncated engine.Truncated `json:"truncated"`
	Denials   []engine.Denial  `json:"denials"`
	Accesses  []policy.Use     `json:"accesses,omitempty"`
	Files     []File           `json:"files"`
	Changes   *engine.Changes  `json:"changes,omitempty"`
	Usage     engine.Usage     `json:"usage"`

	Session    string      `json:"session,omitempty"`
	RolledBack bool        `json:"rolled_back,omitempty"` // the session is as it was before the call
	Calls      []InnerCall `json:"calls,omitempty"`       // the first 1,000
	Note       string      `json:"note,omitempty"`
}

// File is one that the call wrote in /work. It has Text if it is UTF-8 of up to 256 KiB, and otherwise
// Base64 if it is up to 2 MiB. A result holds 4 MiB of contents and lists 100 files.
type File struct {
	Path      string  `json:"path"`
	Size      int64   `json:"size"`
	MediaType string  `json:"media_type"`
	Text      *string `json:"text,omitempty"`
	Base64    []byte  `json:"base64,omitempty"`
	// Attached is set by a front that sends the file beside the result, as MCP does with an image.
	Attached bool `json:"attached,omitempty"`
}

func (r *Result) fill(from *engine.Result, calls []InnerCall) {
	r.ID, r.Status, r.ExitCode, r.Value, r.Error = from.ID, from.Status, from.ExitCode, from.Value, from.Error
	r.Truncated, r.Denials, r.Accesses, r.Changes = from.Truncated, append([]engine.Denial{}, from.Denials...), from.Accesses, from.Changes
	r.Stdout, r.Stderr = shorten(from.Stdout, &r.Truncated.Stdout), shorten(from.Stderr, &r.Truncated.Stderr)
	r.Usage, r.Calls, r.Files = from.Usage, calls, []File{}
	r.Truncated.Files += int64(max(len(from.Files)-maxFiles, 0))
	room := int64(maxFileBytes)
	for _, f := range from.Files[:min(len(from.Files), maxFiles)] {
		file := File{Path: f.Path, Size: f.Size, MediaType: f.MediaType}
		if f.Size <= min(room, maxFile) {
			data, _ := io.ReadAll(f.Open()) // from memory
			if room -= f.Size; f.Size <= maxTextFile && isText(data) {
				file.Text = new(string(data))
			} else {
				file.Base64 = data
			}
		}
		r.Files = append(r.Files, file)
	}
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' })
}

func shorten(output []byte, dropped *int64) string {
	if len(output) <= maxOutput {
		return string(output)
	}
	*dropped += int64(len(output) - maxOutput)
	return fmt.Sprintf("%s\n[... %d bytes dropped ...]\n%s", output[:maxOutput/2], *dropped, output[len(output)-maxOutput/2:])
}

// Text is the result in few words, for a model that is not given the JSON.
func (r *Result) Text() string {
	var parts []string
	add := func(label, text string) {
		if text = strings.TrimRight(text, "\n"); text != "" {
			parts = append(parts, label+text)
		}
	}
	add("", r.Stdout)
	add("[stderr]\n", r.Stderr)
	if r.Value != nil {
		add("[value] ", cmp.Or(*r.Value, " "))
	}
	if e := r.Error; e != nil && (e.Traceback == "" || !strings.Contains(r.Stderr, e.Traceback) || r.Status != engine.Error) {
		add(fmt.Sprintf("[%s] ", r.Status), e.Type+": "+e.Message)
	} else if e == nil && r.Status != engine.OK {
		add("[error] ", fmt.Sprintf("exit code %d", r.ExitCode))
	}
	if parts == nil {
		add("", "The code ran with no output and no value. Use print(), or end with an expression.")
	}
	for _, d := range r.Denials[:min(len(r.Denials), 10)] {
		add("[denied] ", fmt.Sprintf("%s %s: %s", d.Op, d.Path, d.Reason))
	}
	for _, f := range r.Files {
		line := fmt.Sprintf("%s, %d bytes", f.Path, f.Size)
		if f.Text == nil && f.Base64 == nil && !f.Attached {
			line += ", too large to return"
		}
		add("[file] ", line)
	}
	var calls []string
	for _, c := range r.Calls[:min(len(r.Calls), 100)] {
		calls = append(calls, fmt.Sprintf("%s: %s", c.Tool, c.Status))
	}
	if add("[tool calls] ", strings.Join(calls, ", ")); r.Changes != nil {
		add("[staged for review] ", fmt.Sprintf("%d changes; a person can see them with: belljar changes show %s", len(r.Changes.Files), r.Changes.ID))
	}
	add("[session] ", r.Session)
	add("[note] ", r.Note)
	return strings.Join(parts, "\n")
}
