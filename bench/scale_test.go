package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

// BenchmarkScale does each kind of work, and then ten times as much.
func BenchmarkScale(b *testing.B) {
	py, roomy := interpreter(b), must(policy.New(policy.Spec{Limits: policy.Limits{Output: 64 << 20}}))(b)
	for _, kind := range []struct {
		name    string
		request func(n int) python.Request
	}{
		{"input", func(n int) python.Request {
			return python.Request{Code: "assert len(text) > 0", Inputs: map[string]any{"text": strings.Repeat("x", n<<20)}}
		}},
		{"output", func(n int) python.Request {
			return python.Request{Code: fmt.Sprintf("for _ in range(%d): print('x' * 99)", n*10_000), Policy: roomy}
		}},
		{"files", func(n int) python.Request {
			return python.Request{Code: fmt.Sprintf("for n in range(%d): open(str(n), 'w').write('x')", n*500)}
		}},
	} {
		for _, n := range []int{1, 10} {
			b.Run(fmt.Sprintf("%s/%dx", kind.name, n), func(b *testing.B) {
				b.ReportAllocs()
				request := kind.request(n)
				measure(b, func() { run(b, py, request) })
			})
		}
	}
}
