package mcpproxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// asker returns one that borrows a client's request, with its session and credentials.
func (x *exchange) asker(r *http.Request, w *earlyStream) asker {
	return func(ctx context.Context, m jsonrpc.Message) (jsonrpc.Message, error) {
		response, err := x.server.RoundTrip(transport.InPlaceOf(ctx, r, m))
		if err != nil {
			return jsonrpc.Message{}, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return jsonrpc.Message{}, fmt.Errorf("it answered with status %d", response.StatusCode)
		}
		if !sse.IsStream(response.Header) {
			body, _, err := x.readBody(&response.Body)
			return jsonrpc.Parse(body), err
		}
		for events := sse.NewReader(response.Body, x.config.MaxMessageBytes); ; {
			event, whole, err := events.Next()
			if err != nil || !whole {
				return jsonrpc.Message{}, errors.New("its stream broke off, or had too large a message")
			}
			for _, received := range jsonrpc.ParseBatch(event.Field("data")) {
				if x.isOwn(received) {
					return received, nil
				} else if received.Method != "" {
					w.send(x.session.fromServer(received.Raw))
				}
			}
		}
	}
}

// An earlyStream is the response to a call that waits for a list. The server may
// use the list's stream to ask the client something, and wait for the answer. The
// response then opens as a stream, and what it would have been follows as events.
type earlyStream struct {
	http.ResponseWriter
	later http.Header // once the stream is open, in place of the real one
	body  []byte      // of a response that is not a stream itself
}

func (w *earlyStream) send(message rawjson.Value) {
	if w.later == nil {
		w.Header().Set("Content-Type", sse.MediaType)
		w.later = make(http.Header)
	}
	_, _ = w.ResponseWriter.Write(sse.Message(nil).WithData(bytes.TrimSpace(message))) // these fail only if the client has gone
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *earlyStream) Header() http.Header {
	if w.later != nil {
		return w.later
	}
	return w.ResponseWriter.Header()
}

func (w *earlyStream) WriteHeader(status int) {
	if w.later == nil {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *earlyStream) Write(text []byte) (int, error) {
	if w.later == nil || sse.IsStream(w.later) {
		return w.ResponseWriter.Write(text)
	}
	w.body = append(w.body, text...)
	return len(text), nil
}

// Unwrap lets an [http.ResponseController] flush.
func (w *earlyStream) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *earlyStream) finish() {
	if len(w.body) > 0 {
		w.send(w.body)
	}
}
