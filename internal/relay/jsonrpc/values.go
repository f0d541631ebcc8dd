package jsonrpc

import (
	"bytes"
	"io"
	"slices"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A BodyReader reads an HTTP body that should be one message, without waiting for
// its end: some servers send white space to keep it open, or one message after another.
type BodyReader struct {
	r      io.Reader
	limit  int
	unread []byte
	err    error
	opaque bool // what is left is not JSON, or is over the limit
}

// NewBodyReader returns a reader that holds about limit bytes at most.
func NewBodyReader(r io.Reader, limit int) *BodyReader { return &BodyReader{r: r, limit: limit} }

// Next returns the next object or array as soon as it is whole, or else some bytes
// that are not part of one. There is either text or an error.
func (b *BodyReader) Next() (text rawjson.Value, whole bool, err error) {
	for len(b.unread) == 0 {
		if b.err != nil {
			return nil, false, b.err
		}
		b.fill()
	}
	if space := len(b.unread) - len(bytes.TrimLeft(b.unread, " \t\r\n")); space > 0 {
		return b.take(space), false, nil
	}
	for skimmer := (rawjson.Skimmer{MaxDepth: b.limit}); !b.opaque && (b.unread[0] == '{' || b.unread[0] == '['); b.fill() {
		end, found, err := skimmer.End(b.unread)
		if found && err == nil && end <= b.limit {
			return b.take(end), true, nil
		} else if err != nil || b.err != nil || len(b.unread) > b.limit {
			break
		}
	}
	b.opaque = true
	return b.take(len(b.unread)), false, nil //nolint:nilerr // what is not JSON passes too, and a failed read is told after it
}

func (b *BodyReader) take(n int) (text []byte) {
	text, b.unread = b.unread[:n:n], b.unread[n:]
	return text
}

func (b *BodyReader) fill() {
	const least = 16 << 10
	if cap(b.unread)-len(b.unread) < least {
		b.unread = slices.Grow(b.unread, max(least, len(b.unread)))
	}
	var n int
	n, b.err = b.r.Read(b.unread[len(b.unread):cap(b.unread)])
	b.unread = b.unread[:len(b.unread)+n]
}
