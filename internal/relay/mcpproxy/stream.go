package mcpproxy

import (
	"bytes"
	"io"

	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// A streamRelay reads as a response's body does, with each message in it put
// through a session as soon as it is whole.
type streamRelay struct {
	next   func() ([]byte, error)
	unread []byte
	err    error
}

func (r *streamRelay) Read(buf []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.unread, r.err = r.next()
	}
	n := copy(buf, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (s *session) nextEvent(body io.Reader) func() ([]byte, error) {
	events := sse.NewReader(body, s.config.MaxMessageBytes)
	return func() ([]byte, error) {
		event, whole, err := events.Next()
		if whole {
			data := event.Field("data")
			if shaped := s.fromServer(data); !bytes.Equal(shaped, data) {
				event = event.WithData(shaped)
			}
		} else if err == nil {
			s.warnTooLarge()
		}
		return event, err
	}
}

func (s *session) nextMessage(body io.Reader) func() ([]byte, error) {
	messages := jsonrpc.NewBodyReader(body, s.config.MaxMessageBytes)
	return func() ([]byte, error) {
		text, whole, err := messages.Next()
		if whole {
			text = s.fromServer(text)
		} else if len(text) > s.config.MaxMessageBytes {
			s.warnTooLarge()
		}
		return text, err
	}
}
