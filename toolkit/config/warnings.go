package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/belljar/belljar/internal/yamlfile"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/secret"
)

func (s *set) warn(at yamlfile.Position, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if at.File != "" {
		text = fmt.Sprintf("%s:%d: %s", at.File, at.Line, text)
	}
	if !slices.Contains(s.warnings, text) {
		s.warnings = append(s.warnings, text)
	}
}

func (m *member) gated() bool {
	return m.ApprovalRequired || m.Risk == toolkit.High || m.Risk == "" && (m.Sandbox == nil || m.Sandbox.Writes || m.Sandbox.CallsTools)
}

func (m *member) writes() bool {
	if m.source != nil && m.source.http != nil {
		return !slices.Contains([]string{"GET", "HEAD"}, strings.ToUpper(cmp.Or(m.source.http.Method, "GET")))
	}
	return m.Sandbox != nil && m.Sandbox.Writes
}

// reach returns a tool, and all that its code can cause to run without a person's approval.
func (s *set) reach(m *member) []*member {
	found := []*member{m}
	for i := 0; i < len(found); i++ {
		for _, name := range found[i].policy.Spec().Tools {
			if next := s.tools[name]; next != nil && !next.gated() && !slices.Contains(found, next) {
				found = append(found, next)
			}
		}
	}
	return found
}

var bareVariable = regexp.MustCompile(`\$[A-Z_][A-Z0-9_]+`)

// survey looks for what is valid, but probably more than was meant.
func (s *set) survey() {
	for _, name := range s.names() {
		m := s.tools[name]
		var at yamlfile.Position
		if m.source != nil {
			at = m.source.Position
		}
		reach := s.reach(m)
		if writer := slices.IndexFunc(reach, (*member).writes); m.Risk == toolkit.Low && !m.gated() && writer >= 0 {
			s.warn(at, "%s is low-risk, but can write%s; raise its risk, or take that away", name, through(reach, writer))
		}
		reader := slices.IndexFunc(reach, func(r *member) bool { return len(r.policy.Mounts()) > 0 })
		if sender := slices.IndexFunc(reach, func(r *member) bool { return r.Sandbox == nil }); reader >= 0 && sender >= 0 {
			s.warn(at, "%s can both read host files%s and call the network tool %s without approval, so it could send them out; require approval for %[3]s", name, through(reach, reader), reach[sender].Name)
		}
		for _, called := range m.policy.Spec().Tools {
			if s.tools[called] == nil && !s.partial {
				s.warn(at, "the policy of %s names the tool %s, which does not exist; %s", name, called, yamlfile.Suggest(called, s.names()))
			}
		}
		if limit := m.policy.Limits().Timeout; (m.policy.Policy != nil || m.source == nil) && m.Timeout > limit {
			s.warn(at, "%s has a timeout of %v, but its policy stops it after %v", name, m.Timeout, limit)
		}
		if m.MaxRetries > 0 && !m.Idempotent {
			s.warn(at, "%s has max_retries, but is not idempotent, so it is never retried", name)
		}
		if presets, _ := json.Marshal(m.Presets); secret.Names(string(presets)) != nil {
			s.warn(at, "%s has ${...} in a preset, which is taken as it is; variables work in URLs and headers", name)
		}
		if m.source == nil || m.source.http == nil {
			continue
		}
		written := m.source.http.URL + " " + strings.Join(slices.Sorted(maps.Values(m.source.http.Headers)), " ")
		if bare := bareVariable.FindString(written); bare != "" {
			s.warn(at, "%s sends %s as it is; for a variable, write ${%s}", name, bare, bare[1:])
		}
		for _, variable := range secret.Names(written) {
			if os.Getenv(variable) == "" {
				s.warn(at, "%s needs the variable %s, which is not set", name, variable)
			}
		}
	}
}

func through(reach []*member, i int) string {
	if i == 0 {
		return ""
	}
	return " (through " + reach[i].Name + ")"
}
