package toolkit

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/belljar/belljar/toolkit/internal/schema"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = 24 * time.Hour
	maxRetries     = 10
	maxDescription = 16 << 10
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// entry is a tool whose definition has been checked. It never changes.
type entry struct {
	Tool
	schema    *schema.Schema
	presets   tree.Object
	pin       pin
	signature string
}

func newEntry(tool *Tool) (*entry, error) {
	if tool == nil {
		return nil, errors.New("a tool is nil")
	}
	e := &entry{Tool: *tool}
	if tool.Sandbox != nil {
		e.Sandbox = new(*tool.Sandbox)
	}
	if err := cmp.Or(e.govern(), e.compile()); err != nil {
		return nil, fmt.Errorf("tool %.80q: %w", tool.Name, err)
	}
	e.pin = pinOf(e)
	text, _ := json.Marshal(e.pin)
	e.signature = digest(text)
	return e, nil
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

func (e *entry) govern() error {
	if e.Risk == "" && e.harmless() {
		e.Risk = Low
	}
	e.Risk, e.Timeout = cmp.Or(e.Risk, High), cmp.Or(e.Timeout, defaultTimeout)
	switch {
	case !validName.MatchString(e.Name):
		return errors.New("a name is 1 to 64 of A-Z, a-z, 0-9, _ and -")
	case strings.TrimSpace(e.Description) == "" || len(e.Description) > maxDescription:
		return fmt.Errorf("it needs a description of up to %d KiB, since that is all a model knows of it", maxDescription>>10)
	case e.Run == nil:
		return errors.New("it has no code to run")
	case e.MaxRetries < 0 || e.MaxRetries > maxRetries:
		return fmt.Errorf("it can have from 0 to %d retries", maxRetries)
	case e.Timeout < time.Millisecond || e.Timeout > maxTimeout:
		return fmt.Errorf("its timeout must be from 1ms to %v", maxTimeout)
	}
	err := e.Risk.UnmarshalText([]byte(e.Risk))
	if e.ApprovalRequired = e.ApprovalRequired || e.Risk == High; !e.Idempotent {
		e.MaxRetries = 0
	}
	return err
}

func (e *entry) compile() error {
	hidden := slices.Sorted(maps.Keys(e.Presets))
	if len(hidden) > 0 {
		text, err := json.Marshal(e.Presets)
		presets, err2 := tree.Parse(text)
		if err = cmp.Or(err, err2); err != nil {
			return fmt.Errorf("its presets: %w", err)
		}
		e.presets = presets.(tree.Object)
	}
	if e.presets.Has(e.SubjectAs) {
		return fmt.Errorf("%q is both a preset and the subject", e.SubjectAs)
	} else if e.SubjectAs != "" {
		hidden = append(hidden, e.SubjectAs)
	}
	var err error
	if e.schema, err = schema.Compile(e.Parameters, hidden, e.Secret); err != nil {
		return fmt.Errorf("its parameters: %w", err)
	}
	return e.schema.CheckHidden(e.presets)
}

// validate returns the arguments that the handler gets, and those without the hidden ones.
func (e *entry) validate(call Call) (all, shown json.RawMessage, err error) {
	hidden := e.presets
	if e.SubjectAs != "" {
		if call.Subject == "" {
			return nil, nil, errors.New("this tool acts for a user, and the call names none; the program that hosts you has to")
		}
		hidden = hidden.With(e.SubjectAs, call.Subject)
	}
	arguments, err := e.schema.Check(call.Arguments, hidden)
	if err != nil {
		return nil, nil, err
	}
	all = tree.Encode(arguments)
	if len(hidden) == 0 {
		return all, all, nil
	}
	return all, tree.Encode(slices.DeleteFunc(arguments, func(m tree.Member) bool { return hidden.Has(m.Key) })), nil
}
