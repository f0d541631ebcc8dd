package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/relay/mcpproxy"
	"github.com/tokpare/tokpare/internal/relay/transport"
	"github.com/tokpare/tokpare/shape"
)

// A Server is an MCP server: a command to start, or else a remote to dial.
type Server struct {
	Command []string
	Remote  *transport.Remote
	URL     string        // the remote's
	Timeout time.Duration // of one request, the first of which waits for the start
}

// A connection is a client of a fresh server, with the proxy between them.
type connection struct {
	*client
	instructions string
	definitions  []rawjson.Value

	process *transport.Process // nil for a remote
	stderr  tail
	abort   context.CancelFunc
	status  int // the process's, once closed
	close   func()

	serverName func() string
}

// connect returns a connection that has listed its tools. It must be closed.
func (b *Bench) connect(ctx context.Context, rules *policy.File) (*connection, error) {
	c := new(connection)
	config := mcpproxy.Config{Policy: (*shape.Policy)(rules), Tokenizer: b.Tokenizer, Profile: b.Client.ID, Warn: b.warnOnce, Names: b.Names}
	err := c.start(ctx, b.Server, config)
	if err != nil {
		return nil, err
	}
	if c.instructions, err = c.handshake(ctx); err == nil {
		c.definitions, err = c.listTools(ctx)
	}
	if err != nil {
		return nil, c.explain(fmt.Errorf("cannot list the server's tools: %w", err))
	}
	return c, nil
}

func (c *connection) start(ctx context.Context, server Server, config mcpproxy.Config) (err error) {
	ctx, c.abort = context.WithCancel(ctx)
	var upstream io.ReadWriteCloser
	if server.Remote != nil {
		upstream = server.Remote.Dial(ctx)
	} else if c.process, err = (transport.Command{Args: server.Command, Stderr: &c.stderr}).Start(ctx); err == nil {
		upstream = c.process
	} else {
		c.abort()
		return err
	}
	relay := mcpproxy.New(config)
	c.serverName = relay.ServerName
	requests, toRelay := io.Pipe()
	fromRelay, responses := io.Pipe()
	go func() {
		_ = relay.Relay(requests, responses, upstream) // to the client, any end is the same
		requests.Close()
		responses.Close()
	}()
	c.client = newClient(fromRelay, toRelay, server.Timeout, config.Names)
	c.close = sync.OnceFunc(func() {
		c.hangUp()
		if c.process != nil {
			c.status = c.process.Wait()
			c.process.Kill()
		}
		relay.Close()
		c.abort()
	})
	return nil
}

// explain closes the connection after a failure, and adds what the server's end tells.
func (c *connection) explain(err error) error {
	if !errors.Is(err, errClosed) {
		c.abort() // a server that hangs would not notice the end of its input
	}
	c.close()
	if errors.Is(err, errClosed) && c.process != nil {
		err = fmt.Errorf("%w and exited with status %d", err, c.status)
	}
	if said := strings.TrimSpace(strings.ToValidUTF8(string(c.stderr), "")); said != "" {
		err = fmt.Errorf("%w; its last output: %s", err, llm.RedactKeys(said))
	}
	return err
}

func (c *connection) toolNames() []string {
	names := make([]string, len(c.definitions))
	for i, definition := range c.definitions {
		names[i] = definition.Get("name").Str()
	}
	return names
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const size = 600
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-size, 0):]
	return len(p), nil
}
