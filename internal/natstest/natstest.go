// Package natstest runs the real NATS server on loopback, for tests and benchmarks.
package natstest

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// program builds the version that go.mod names.
var program = sync.OnceValues(exec.Command("go", "tool", "-n", "nats-server").Output)

// Server has JetStream, and keeps its address and its data when it is started again.
type Server struct {
	Address string

	t    testing.TB
	args []string
	cmd  *exec.Cmd
}

// FreeAddress returns one on which nothing listens.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// Start runs a server with a configuration, which may be empty.
func Start(t testing.TB, configuration string) *Server {
	s, dir := &Server{Address: FreeAddress(t), t: t}, t.TempDir()
	host, port, _ := net.SplitHostPort(s.Address)
	s.args = []string{"-a", host, "-p", port, "-js", "-sd", dir, "-c", filepath.Join(dir, "nats.conf")}
	if err := os.WriteFile(s.args[len(s.args)-1], []byte("max_control_line: 4096\n"+configuration), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Kill)
	s.Restart()
	return s
}

// Cluster runs three servers that know of each other.
func Cluster(t testing.TB) (servers []*Server) {
	routes := []string{FreeAddress(t), FreeAddress(t), FreeAddress(t)}
	for i, route := range routes {
		servers = append(servers, Start(t, fmt.Sprintf("server_name: s%d\ncluster {name: c, listen: %q, routes: [nats://%s]}", i, route, strings.Join(routes, ", nats://"))))
	}
	return servers
}

// PID is that of the running server.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Kill gives the server no time to tidy up.
func (s *Server) Kill() {
	if s.cmd != nil {
		_, _ = s.cmd.Process.Kill(), s.cmd.Wait()
	}
	s.cmd = nil
}

// Restart returns when the server is listening.
func (s *Server) Restart() {
	s.Kill()
	path, err := program()
	log := new(strings.Builder)
	cmd := exec.Command(strings.TrimSpace(string(path)), s.args...)
	if cmd.Stderr = log; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.cmd = cmd
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", s.Address); err == nil {
			_, _ = bufio.NewReader(conn).ReadByte()
			_ = conn.Close()
			return
		}
	}
	s.Kill()
	s.t.Fatalf("NATS did not start: %s", log)
}
