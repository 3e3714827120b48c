package fold

import "testing"

func TestName(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"belljar.yaml", "BellJar.YAML", true},
		{"belljar.lock", "belljar.loc\u212a", true},
		{"caf\u00e9", "CAFE\u0301", true},
		{"secret", "\u017fecret", true},
		{"strasse", "stra\u00dfe", true},
		{"private", "pr\u0131vate", true},
		{".env", ".e\u200cnv", true},
		{"cafe", "caf\u00e9", false},
		{".env", ".env2", false},
	} {
		if got := Name(c.a) == Name(c.b); got != c.same {
			t.Errorf("%+q and %+q: same = %v, want %v", c.a, c.b, got, c.same)
		}
	}
}
