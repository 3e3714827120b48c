// Package units reads and writes sizes, times and counts as people put them in settings.
package units

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Unit reads and writes one kind of quantity.
type Unit struct {
	Parse  func(string) (int64, bool)
	Format func(int64) string
	Hint   string
}

// The units: of bytes, nanoseconds and things.
var (
	Sizes     = Unit{parseSize, formatSize, "write a size such as 512MiB, 1.5GB or 65536"}
	Durations = Unit{parseDuration, formatDuration, "write a time such as 30s, 500ms, 2m or 30"}
	Counts    = Unit{parseCount, formatCount, "write a whole number such as 100"}
)

var sizeUnits = map[string]int64{
	"": 1, "b": 1, "byte": 1, "bytes": 1,
	"k": 1e3, "kb": 1e3, "ki": 1 << 10, "kib": 1 << 10,
	"m": 1e6, "mb": 1e6, "mi": 1 << 20, "mib": 1 << 20,
	"g": 1e9, "gb": 1e9, "gi": 1 << 30, "gib": 1 << 30,
	"t": 1e12, "tb": 1e12, "ti": 1 << 40, "tib": 1 << 40,
}

var timeUnits = map[string]int64{
	"ms": 1e6,
	"":   1e9, "s": 1e9, "sec": 1e9, "secs": 1e9, "second": 1e9, "seconds": 1e9,
	"m": 60e9, "min": 60e9, "mins": 60e9, "minute": 60e9, "minutes": 60e9,
	"h": 3600e9, "hour": 3600e9, "hours": 3600e9,
	"d": 86400e9, "day": 86400e9, "days": 86400e9,
}

var quantity = regexp.MustCompile(`^(\d{1,20}(?:\.\d{1,20})?|\.\d{1,20})[\s\p{Zs}]*([a-z]*)$`)

// parseQuantity rounds down, so that a limit is never more than was written.
func parseQuantity(text string, units map[string]int64) (value int64, exact, ok bool) {
	match := quantity.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil || units[match[2]] == 0 {
		return 0, false, false
	}
	whole, fraction, _ := strings.Cut(match[1], ".")
	n, _ := new(big.Int).SetString(whole+fraction, 10)
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(fraction))), nil)
	n, rest := n.QuoRem(n.Mul(n, big.NewInt(units[match[2]])), scale, new(big.Int))
	return n.Int64(), rest.Sign() == 0, n.IsInt64()
}

func parseSize(text string) (int64, bool) {
	n, _, ok := parseQuantity(text, sizeUnits)
	return n, ok
}

func parseCount(text string) (int64, bool) {
	n, exact, ok := parseQuantity(text, map[string]int64{"": 1})
	return n, ok && exact
}

func parseDuration(text string) (int64, bool) {
	if n, _, ok := parseQuantity(text, timeUnits); ok {
		return n, true
	}
	d, err := time.ParseDuration(strings.ReplaceAll(strings.ToLower(text), " ", "")) // as in 1m30s
	return int64(d), err == nil && d >= 0 && !strings.ContainsAny(text, "+-") && !splitNumber.MatchString(text)
}

var splitNumber = regexp.MustCompile(`[\d.] +[\d.]`)

func formatSize(n int64) string {
	for _, name := range []string{"TiB", "GiB", "MiB", "TB", "GB", "MB", "KiB", "kB"} {
		if size := sizeUnits[strings.ToLower(name)]; n > 0 && n%size == 0 {
			return fmt.Sprintf("%d%s", n/size, name)
		}
	}
	return fmt.Sprintf("%dB", n)
}

func formatDuration(n int64) string { return time.Duration(n).String() }

func formatCount(n int64) string { return strconv.FormatInt(n, 10) }
