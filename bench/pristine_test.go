package bench

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/internal/portable"
	"github.com/belljar/belljar/policy"
	"github.com/belljar/belljar/runtimes/python"
)

func race(b *testing.B, code, want string, contenders ...contender) {
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) {
			run, err := c.start(b)
			if err != nil {
				b.Skip("missing: ", err)
			}
			sample(b, func() time.Duration {
				stdout, took := run(b, code)
				expect(b, stdout, want)
				return took
			})
		})
	}
}

// threeMounts has a table in /data.
func threeMounts(b *testing.B) *policy.Policy {
	spec := policy.Spec{Deny: []string{"**/.env", "**/*.pem", "/data/private/**"}}
	root := b.TempDir()
	for name, access := range map[string]policy.Access{"data": policy.Read, "notes": policy.Read, "out": policy.Write} {
		check(b, os.Mkdir(filepath.Join(root, name), 0o700))
		spec.Mounts = append(spec.Mounts, policy.Mount{Host: filepath.Join(root, name), Guest: "/" + name, Access: access})
	}
	write(b, filepath.Join(root, "data", "small.csv"), "north,12\n")
	write(b, filepath.Join(root, "data", "large.csv"), strings.Repeat("north,12\n", 1<<20))
	return must(policy.New(spec))(b)
}

var (
	withMounts = contender{"mounts", func(b *testing.B) (runner, error) { return sandboxed(interpreter(b), threeMounts(b)), nil }}
	copying    = contender{"portable", func(b *testing.B) (runner, error) {
		portable.Reset = true
		defer func() { portable.Reset = false }()
		return onWazero.start(b)
	}}
)

// BenchmarkPristine runs a script in a clean interpreter, back to back. belljar's time includes the reset.
func BenchmarkPristine(b *testing.B) {
	race(b, "print(1+1)", "2\n", subprocess, onWazero, withMounts, eryx, monty, onWasmtime, copying, stock, pyodide)
}

func BenchmarkImports(b *testing.B) {
	race(b, "import json, re, math, datetime, collections, csv\nprint(json.dumps([math.isqrt(4)]))", "[2]\n", subprocess, onWazero)
}

// BenchmarkRead reads a file of the host's, under deny rules.
func BenchmarkRead(b *testing.B) {
	b.Run("9B", func(b *testing.B) { race(b, "print(len(open('/data/small.csv', 'rb').read()))", "9\n", withMounts) })
	b.Run("9MiB", func(b *testing.B) {
		race(b, "print(len(open('/data/large.csv', 'rb').read()))", "9437184\n", withMounts)
	})
}

// BenchmarkThroughput makes pristine calls from a goroutine for each core.
func BenchmarkThroughput(b *testing.B) {
	py := interpreter(b)
	for i, name := range []string{"one-core", "two-cores"} {
		b.Run(name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(i + 1))
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if result, err := py.Run(b.Context(), python.Request{Code: "print(1+1)"}); err != nil || string(result.Stdout) != "2\n" {
						b.Errorf("got %+v, %v", result, err)
					}
				}
			})
		})
	}
}
