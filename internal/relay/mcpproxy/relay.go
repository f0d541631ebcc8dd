package mcpproxy

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// Relay carries one client's messages, a line each, to a server and back.
//
// When the client's input ends, or its output fails, the server is closed, which
// must end its input only. Relay returns when the server's output ends. A read
// of the client's input may then still be waiting, since that cannot be undone.
func (p *Proxy) Relay(clientIn io.Reader, clientOut io.Writer, server io.ReadWriteCloser) error {
	s := p.newSession("", false) // the only client, so that its handles are the same in every run
	defer s.end(meter.Unanswered)
	closeServer := sync.OnceFunc(func() { _ = server.Close() })
	defer closeServer()

	var mu sync.Mutex // both directions write to the client
	var clientErr error
	toClient := func(line []byte) {
		mu.Lock()
		defer mu.Unlock()
		if clientErr == nil {
			if _, clientErr = clientOut.Write(line); clientErr != nil {
				go closeServer() // its output is still drained, so that it can finish
			}
		}
	}

	ctx, serverEnded := context.WithCancel(context.Background())
	defer serverEnded()
	u := &usher{session: s, ctx: ctx, toClient: toClient, server: server}
	go func() {
		defer closeServer()
		// A write fails only if the server is going, and its end will tell why.
		_ = p.eachLine(clientIn, u.admit)
		u.emptying.Wait()
		s.letFinish(server)
	}()
	err := p.eachLine(server, func(line rawjson.Value, whole bool) error {
		if whole {
			line = s.fromServer(line)
		}
		if line != nil {
			toClient(line)
		}
		return nil
	})
	mu.Lock()
	defer mu.Unlock()
	return errors.Join(err, clientErr)
}

// letFinish ends the input of a server that closing would soon stop,
// and waits for the calls under way: a script may send its requests and leave.
func (s *session) letFinish(server io.Closer) {
	const poll = 50 * time.Millisecond
	if input, ok := server.(interface{ CloseWrite() error }); ok && input.CloseWrite() == nil {
		for deadline := time.Now().Add(transport.FinishGrace); s.requests.Len() > 0 && time.Now().Before(deadline); {
			time.Sleep(poll)
		}
	}
}

func (p *Proxy) eachLine(r io.Reader, handle func(line rawjson.Value, whole bool) error) error {
	for lines := jsonrpc.NewLineReader(r, p.config.MaxMessageBytes); ; {
		line, whole, err := lines.Next()
		if !whole {
			p.warnTooLarge()
		}
		if len(line) > 0 {
			if err := handle(line, whole); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (p *Proxy) warnTooLarge() {
	p.warnf("a message of over %d bytes went through unexamined; raise %s", p.config.MaxMessageBytes, p.config.Names.Of(remedy.MaxSize))
}
