package mcpproxy

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// An usher passes a stream's messages to the server in order, and holds them back
// while the proxy lists the tools for one of them. Only the client's answers to
// the server's own requests go ahead, since the list may be waiting on those.
type usher struct {
	session  *session
	ctx      context.Context // ends with the server's output
	toClient func(line []byte)

	writing sync.Mutex
	server  io.Writer

	mu        sync.Mutex
	held      []rawjson.Value // the first is being dealt with
	heldBytes int
	emptying  sync.WaitGroup
}

// admit takes the next line from the client, or the next part of one that is too
// long to examine. It is for one goroutine.
func (u *usher) admit(line rawjson.Value, whole bool) error {
	u.mu.Lock()
	holding := len(u.held) > 0
	fits := whole && u.heldBytes+len(line) <= u.session.config.MaxMessageBytes
	switch {
	case holding && whole && isAnswer(line):
		u.mu.Unlock()
		return u.write(line)
	case holding && fits:
		u.held, u.heldBytes = append(u.held, line), u.heldBytes+len(line)
		u.mu.Unlock()
		return nil
	}
	u.mu.Unlock()
	if u.emptying.Wait(); !whole {
		return u.write(line)
	}
	if _, needsList := u.session.callNeedingList(line); !needsList {
		return u.pass(line)
	}
	u.held, u.heldBytes = []rawjson.Value{line}, len(line)
	u.emptying.Go(u.empty)
	return nil
}

func isAnswer(line rawjson.Value) bool {
	return !slices.ContainsFunc(jsonrpc.ParseBatch(line), func(m jsonrpc.Message) bool { return !m.IsResponse() })
}

func (u *usher) empty() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for len(u.held) > 0 {
		line := u.held[0]
		u.mu.Unlock()
		if call, needsList := u.session.callNeedingList(line); needsList {
			u.session.learnTools(u.ctx, call, u.ask)
		}
		_ = u.pass(line) // fails only if the server is going, and its end will tell why
		u.mu.Lock()
		u.held[0] = nil
		u.held, u.heldBytes = u.held[1:], u.heldBytes-len(line)
	}
}

func (u *usher) pass(line rawjson.Value) error {
	forward, response := u.session.fromClient(line)
	if response != nil {
		u.toClient(append(response, '\n'))
		return nil
	}
	return u.write(forward)
}

func (u *usher) write(line []byte) error {
	u.writing.Lock()
	defer u.writing.Unlock()
	_, err := u.server.Write(line)
	return err
}

func (u *usher) ask(ctx context.Context, m jsonrpc.Message) (jsonrpc.Message, error) {
	reply := make(chan jsonrpc.Message, 1)
	u.session.await(m, &request{method: m.Method, reply: reply})
	defer u.session.requests.Take(jsonrpc.Key(m.ID))
	if err := u.write(append(m.Raw, '\n')); err != nil {
		return jsonrpc.Message{}, err
	}
	select {
	case response := <-reply:
		return response, nil
	case <-ctx.Done():
		return jsonrpc.Message{}, ctx.Err()
	}
}
