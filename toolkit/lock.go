package toolkit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/toolkit/internal/tree"
)

const lockVersion = 1

// Lock pins what tools are. Under one, a tool that differs or is not in it does not run.
type Lock struct{ pins map[string]pin }

// pin is all of a tool that a lock or an approval is bound to.
type pin struct {
	Description      string          `json:"description,omitempty"`
	Parameters       json.RawMessage `json:"parameters,omitempty"`
	Risk             Risk            `json:"risk"`
	ApprovalRequired bool            `json:"approval_required"`
	Idempotent       bool            `json:"idempotent"`
	MaxRetries       int             `json:"max_retries"`
	Timeout          string          `json:"timeout"`
	Code             string          `json:"code,omitempty"`
	Policy           string          `json:"policy,omitempty"`
	Presets          string          `json:"presets,omitempty"` // a digest
	SubjectAs        string          `json:"subject_as,omitempty"`
	Secret           []string        `json:"secret,omitempty"`
	GrantOnly        bool            `json:"grant_only,omitempty"`
}

type lockFile struct {
	Version int            `json:"version"`
	Tools   map[string]pin `json:"tools"`
}

func canonical(text json.RawMessage) json.RawMessage {
	value, err := tree.Parse(text)
	if err != nil {
		return nil
	}
	return tree.Canonical(value)
}

func pinOf(e *entry) pin {
	p := pin{
		Risk: e.Risk, ApprovalRequired: e.ApprovalRequired, Idempotent: e.Idempotent, MaxRetries: e.MaxRetries, Timeout: e.Timeout.String(),
		Code: e.Version, SubjectAs: e.SubjectAs, Secret: slices.Sorted(slices.Values(e.Secret)), GrantOnly: e.GrantOnly,
	}
	if e.Sandbox != nil {
		p.Policy = e.Sandbox.Policy
	}
	if e.Sandbox == nil || !e.Sandbox.Builtin {
		p.Description, p.Parameters = strings.ToValidUTF8(e.Description, "\ufffd"), canonical(e.Parameters)
	}
	if len(e.presets) > 0 {
		p.Presets = digest(tree.Canonical(e.presets))
	}
	return p
}

// NewLock pins tools as they are now.
func NewLock(tools ...*Tool) (*Lock, error) {
	entries, err := addEntries(nil, tools)
	if err != nil {
		return nil, err
	}
	l := &Lock{map[string]pin{}}
	for name, e := range entries {
		l.pins[name] = e.pin
	}
	return l, nil
}

// ParseLock reads what Bytes wrote.
func ParseLock(text []byte) (*Lock, error) {
	parsed, err := tree.Parse(text) // for its refusal of duplicates
	if object, _ := parsed.(tree.Object); err == nil && object.Get("version") != json.Number(fmt.Sprint(lockVersion)) {
		return nil, errors.New("it is not a lock of version 1; a newer lock needs a newer belljar")
	} else if err != nil {
		return nil, err
	}
	var file lockFile
	decoder := json.NewDecoder(bytes.NewReader(tree.Encode(parsed)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, err
	}
	for name, p := range file.Tools {
		p.Parameters = canonical(p.Parameters)
		file.Tools[name] = p
	}
	return &Lock{file.Tools}, nil
}

// Bytes returns the lock as indented JSON, in a fixed order.
func (l *Lock) Bytes() []byte {
	text, _ := tree.Marshal(lockFile{lockVersion, l.pins})
	var out bytes.Buffer
	_ = json.Indent(&out, text, "", "  ") // it has just been marshalled
	return append(out.Bytes(), '\n')
}

// Difference is one way in which a tool differs between two locks.
type Difference struct {
	Tool    string `json:"tool"`
	Field   string `json:"field"` // a key of the lock file, or "tool" for one that came or went
	Message string `json:"message"`
	// Widens is true unless the change can only make the tool safer.
	Widens bool `json:"widens"`
}

// Compare lists how newer differs from l. It quotes no description, which may be written to mislead.
func (l *Lock) Compare(newer *Lock) (found []Difference) {
	all := map[string]pin{}
	maps.Copy(all, l.pins)
	maps.Copy(all, newer.pins)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if now, kept := newer.pins[name]; kept {
			found = append(found, l.differences(name, now)...)
		} else {
			found = append(found, Difference{name, "tool", "it is gone", false})
		}
	}
	return found
}

func (l *Lock) differences(name string, now pin) (found []Difference) {
	was, known := l.pins[name]
	if !known {
		return []Difference{{name, "tool", fmt.Sprintf("it is new, with %s risk", now.Risk), true}}
	}
	changed := func(field string, differs bool, message string) {
		if differs {
			found = append(found, Difference{name, field, message, true})
		}
	}
	went := func(field string, from, to any, widens bool) {
		if from != to {
			found = append(found, Difference{name, field, fmt.Sprintf("%s goes from %v to %v", field, from, to), widens})
		}
	}
	order := []Risk{Low, Medium, High}
	before, _ := time.ParseDuration(was.Timeout)
	after, _ := time.ParseDuration(now.Timeout)
	changed("description", was.Description != now.Description, "its description has changed")
	changed("parameters", !bytes.Equal(was.Parameters, now.Parameters), "its parameters have changed"+changedProperties(was.Parameters, now.Parameters))
	went("risk", was.Risk, now.Risk, slices.Index(order, now.Risk) < slices.Index(order, was.Risk))
	went("approval_required", was.ApprovalRequired, now.ApprovalRequired, was.ApprovalRequired)
	went("idempotent", was.Idempotent, now.Idempotent, now.Idempotent)
	went("max_retries", was.MaxRetries, now.MaxRetries, now.MaxRetries > was.MaxRetries)
	went("timeout", before, after, after > before)
	changed("code", was.Code != now.Code, "its code has changed")
	changed("policy", was.Policy != now.Policy, "its policy has changed")
	changed("presets", was.Presets != now.Presets || was.SubjectAs != now.SubjectAs, "its preset arguments have changed")
	went("secret", fmt.Sprint(was.Secret), fmt.Sprint(now.Secret), slices.ContainsFunc(was.Secret, func(s string) bool { return !slices.Contains(now.Secret, s) }))
	went("grant_only", was.GrantOnly, now.GrantOnly, was.GrantOnly)
	return found
}

func changedProperties(was, now json.RawMessage) string {
	var before, after struct{ Properties map[string]json.RawMessage }
	_, _ = json.Unmarshal(was, &before), json.Unmarshal(now, &after)
	var names []string
	for _, side := range []map[string]json.RawMessage{before.Properties, after.Properties} {
		for name := range side {
			if !bytes.Equal(before.Properties[name], after.Properties[name]) && validName.MatchString(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return ""
	}
	return " (" + strings.Join(names[:min(len(names), 8)], ", ") + ")"
}

// drift says why a tool may not run under the lock, or is "".
func (l *Lock) drift(e *entry) string {
	if l == nil {
		return ""
	}
	var messages []string
	for _, d := range l.differences(e.Name, e.pin) {
		messages = append(messages, d.Message)
	}
	if messages == nil {
		return ""
	}
	return fmt.Sprintf("%s does not match the lock: %s. An operator can review that, and accept it with `belljar tools lock`", e.Name, strings.Join(messages, "; "))
}
