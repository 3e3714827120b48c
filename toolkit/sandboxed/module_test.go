package sandboxed

import (
	"fmt"
	"testing"

	"github.com/belljar/belljar/toolkit"
)

func TestArgumentsBecomeACommandLine(t *testing.T) {
	groups := [][]string{{"-i", "{fold}"}, {"-e", "{pattern}"}, {"--limit={limit}"}, {"{offset}"}, {"{files}"}, {"{{x}}"}, {"--", "{rest}"}}
	for arguments, want := range map[string]string{
		`{}`: `["t" "{x}"]`,
		`{"fold": true, "pattern": "-a b;$(c)", "limit": 1234567890123456789, "offset": -1, "files": ["x y", "{limit}"], "rest": ["-z"]}`: `["t" "-i" "-e" "-a b;$(c)" "--limit=1234567890123456789" "-1" "x y" "{limit}" "{x}" "--" "-z"]`,
		`{"fold": false, "pattern": [], "limit": null}`: `["t" "{x}"]`,
		`{"files": ["a", "-rf"]}`:                       "invalid arguments: files: cannot start with -",
		`{"pattern": ["a", "-f"]}`:                      "invalid arguments: pattern: cannot start with -",
		`{"limit": "\u0000"}`:                           "invalid arguments: limit: cannot hold a NUL",
	} {
		call, err := (&module{Command: Command{Args: groups}}).call(&toolkit.Invocation{Call: toolkit.Call{Tool: "t", Arguments: []byte(arguments)}})
		if got := fmt.Sprintf("%q", call.Args); err == nil && got != want || err != nil && err.Error() != want {
			t.Errorf("%s gives %s, %v", arguments, got, err)
		}
	}
}
