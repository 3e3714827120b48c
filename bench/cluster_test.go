package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belljar/belljar/internal/natstest"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
	tools "github.com/belljar/belljar/toolkit/sandboxed"
)

const onePlusOne = `{"code": "print(1+1)"}`

func openService(b *testing.B, settings string) (_ *toolkit.Kit, file string) {
	must(builtImage())(b)
	file = write(b, filepath.Join(b.TempDir(), config.FileName), "version: 1\nstate: state\npython: {image: base}\n"+settings)
	service := must(config.Open(b.Context(), must(config.Load(file))(b), config.Options{}))(b)
	b.Cleanup(func() { check(b, service.Close(context.Background())) })
	return service.Kit, file
}

// BenchmarkCluster calls execute_python on one machine's durable state, and through a replica in this
// process, NATS and a worker. The last two are processes of their own, on loopback.
func BenchmarkCluster(b *testing.B) {
	b.Run("alone", func(b *testing.B) {
		kit, _ := openService(b, "")
		measureCalls(b, kit, tools.ExecuteName, onePlusOne, `2\n`)
	})
	server := natstest.Start(b, "")
	kit, file := openService(b, "cluster: {nats: '"+server.Address+"'}")
	worker := exec.CommandContext(b.Context(), build(b, "cmd/belljar"), "worker", "--config", file, "--log-level", "error")
	ready := must(worker.StdoutPipe())(b)
	check(b, worker.Start())
	b.Cleanup(func() { _ = worker.Wait() })
	must(ready.Read(make([]byte, 1)))(b)

	b.Run("hop", func(b *testing.B) { measureCalls(b, kit, tools.ExecuteName, onePlusOne, `2\n`) })
	b.Run("load", func(b *testing.B) {
		processes := map[string]int{"replica": os.Getpid(), "nats": server.PID(), "worker": worker.Process.Pid}
		before := map[string]time.Duration{}
		for name, pid := range processes {
			before[name] = processorTime(pid)
		}
		b.SetParallelism(4)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				if outcome, err := kit.Call(b.Context(), toolkit.Call{Tool: tools.ExecuteName, Arguments: []byte(onePlusOne)}); !outcome.Success {
					b.Errorf("got %+v, %v", outcome, err)
				}
			}
		})
		for name, pid := range processes {
			if used := processorTime(pid) - before[name]; used > 0 {
				b.ReportMetric(float64(used)/float64(b.N), name+"-cpu-ns")
			}
		}
	})
}

// processorTime is 0 where there is no /proc.
func processorTime(pid int) time.Duration {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var user, system time.Duration
	if fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:])); len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return (user + system) * 10 * time.Millisecond
}
