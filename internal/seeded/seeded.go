// Package seeded makes property tests repeatable. Pass -rapid.seed or -rapid.checks to explore further.
package seeded

import (
	"flag"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

// Check tries a property so many times with a fixed seed, unless the command line says otherwise.
func Check(t *testing.T, times int, property func(*rapid.T)) {
	t.Helper()
	settings := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(times), "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(settings, given.Name) })
	for name, value := range settings {
		_ = flag.Lookup(name).Value.Set(value)
	}
	rapid.Check(t, property)
}
