package schema

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belljar/belljar/internal/seeded"
	"github.com/belljar/belljar/toolkit/internal/tree"
)

func TestFlatAcceptsOnlyWhatTheValidatorDoes(t *testing.T) {
	accepted := 0
	seeded.Check(t, 1500, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
		property := func() string {
			return `{"type": ` + pick(`"integer"`, `"number"`, `"string"`, `"boolean"`, `["string", "null"]`) +
				pick("", `, "minimum": 1`, `, "minimum": 0.5`, `, "minimum": 1e30`) + pick("", `, "maximum": 2`, `, "maximum": -1`) +
				pick("", "", `, "multipleOf": 2`, `, "minLength": 2`, `, "enum": [1]`) + "}"
		}
		s, err := Compile(fmt.Appendf(nil, `{"properties": {"a": %s, "b": %s}%s%s}`, property(), property(),
			pick("", `, "required": ["a"]`), pick("", `, "additionalProperties": false`, `, "minProperties": 2`, `, "not": {}`)), nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		for range 10 {
			var members []string
			for _, name := range strings.Fields(pick("a", "b", "a b", "a c", "")) {
				members = append(members, fmt.Sprintf("%q: %s", name, pick("0", "1", "2", "3", "-1", "1.5", "99999999999999999999", `"x"`, "true", "null", "[]")))
			}
			arguments, _ := tree.Parse([]byte("{" + strings.Join(members, ",") + "}"))
			if !s.flat.accepts(arguments.(tree.Object)) {
				continue
			}
			if accepted += len(members); s.compiled.Validate(tree.Plain(arguments)) != nil {
				t.Fatalf("it accepted %s", members)
			}
		}
	})
	if accepted < 50 {
		t.Errorf("only %d values were accepted", accepted)
	}
}
