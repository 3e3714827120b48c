package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/toolkit"
)

// maxMessage leaves room for arguments that are too large to be told so by the gate.
const maxMessage = 4 * toolkit.MaxArguments

// ServeStreams serves one client, a message to a line, until in or ctx ends.
func (s *Server) ServeStreams(ctx context.Context, caller Caller, in io.Reader, out io.Writer) error {
	replies := &lockedWriter{to: out}
	screened, pass := io.Pipe()
	go func() { pass.CloseWithError(screen(in, pass, replies)) }()
	transport := &mcp.IOTransport{Reader: screened, Writer: replies, MaxLineLength: -1}
	err := s.serverOf(caller.Agent).Run(context.WithValue(ctx, subjectKey{}, caller.Subject), transport)
	if ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, mcp.ErrConnectionClosed) {
		err = nil
	}
	return err
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}

func (*lockedWriter) Close() error { return nil }

// screen answers the lines that are not messages, over which the SDK would end the connection.
func screen(in io.Reader, pass, replies io.Writer) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, tooLong, err := readLine(lines)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		code, problem := jsonrpc.CodeInvalidRequest, ""
		switch {
		case tooLong:
			problem = fmt.Sprintf("the message is larger than %d MiB", maxMessage>>20)
		case len(line) == 0:
		case !json.Valid(line):
			code, problem = jsonrpc.CodeParseError, "the line is not JSON"
		case !isMessage(line):
			problem = "the line is not one JSON-RPC 2.0 message"
		default:
			if _, err := pass.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if problem != "" {
			fmt.Fprintf(replies, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", leadingID(line), code, problem)
		}
		if err != nil {
			return err
		}
	}
}

func isMessage(line []byte) bool {
	_, err := jsonrpc.DecodeMessage(line)
	return err == nil
}

// readLine keeps only the start of a line that is too long.
func readLine(from *bufio.Reader) (line []byte, tooLong bool, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = from.ReadSlice('\n')
		if tooLong = tooLong || len(line)+len(part) > maxMessage; !tooLong {
			line = append(line, part...)
		}
	}
	return line, tooLong, err
}

// leadingID finds a broken request's ID, if it comes before the fault.
func leadingID(line []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(line))
	for key, err := decoder.Token(); err == nil && key == json.Delim('{'); {
		var name json.Token
		var value json.RawMessage
		if name, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
		}
		if err == nil && name == "id" && len(value) < 200 && (value[0] == '"' || value[0] >= '0' && value[0] <= '9') {
			return value
		}
	}
	return []byte("null")
}
