// Package jsonrpc reads and edits JSON-RPC messages in place.
//
// A relay cannot use an SDK's typed messages: they round large numbers, sort
// keys and drop what they do not know. Here a message stays the bytes that it
// arrived as, and an edit replaces only the bytes of one value.
package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// The keys of _meta that replace the handshake from revision 2026-07-28 on.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Message is a request, a notification or a response. Text that is none of
// these has only Raw set.
type Message struct {
	Raw                       rawjson.Value
	Method                    string
	ID, Params, Result, Error rawjson.Value

	resultAt int // Result's offset in Raw
}

// Parse finds the members of one message.
func Parse(raw rawjson.Value) Message {
	m := Message{Raw: raw}
	for member := range raw.Children() {
		switch value := member.Value; member.Key {
		case "id":
			m.ID = value
		case "method":
			m.Method = value.Str()
		case "params":
			m.Params = value
		case "result":
			m.Result, m.resultAt = value, member.Offset
		case "error":
			m.Error = value
		}
	}
	return m
}

// ParseBatch returns the messages in a batch, or the one message that raw is.
func ParseBatch(raw rawjson.Value) []Message {
	if !raw.IsArray() {
		return []Message{Parse(raw)}
	}
	var messages []Message
	for _, element := range raw.Elements() {
		messages = append(messages, Parse(element))
	}
	return messages
}

// IsRequest reports whether m expects a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Present() }

// IsResponse reports whether m answers a request that can be identified.
func (m Message) IsResponse() bool { return m.Method == "" && m.ID.Present() }

// StatelessVersion returns the revision that a message names for itself, as
// requests do from 2026-07-28 on. It is empty in the earlier revisions.
func (m Message) StatelessVersion() string { return m.Params.Get("_meta", MetaVersion).Str() }

// WithResult returns a response's text with another result. It is [rawjson.Value.With]
// without a second pass over a result that may be large.
func (m Message) WithResult(result rawjson.Value) rawjson.Value {
	return bytes.Join([][]byte{m.Raw[:m.resultAt], result, m.Raw[m.resultAt+len(m.Result):]}, nil)
}

// Key returns the same text for every spelling of an ID, since a peer may write
// back 1.0 as 1, or an escaped letter as itself.
func Key(id rawjson.Value) string {
	if tape.IsNumber(id) {
		return string(tape.AppendCanonical(nil, id))
	}
	return `"` + id.Str()
}

// Response returns the response that carries a result.
func Response(id, result rawjson.Value) rawjson.Value {
	return slices.Concat(rawjson.Value(`{"jsonrpc":"2.0","id":`), id, rawjson.Value(`,"result":`), result, rawjson.Value("}"))
}

// The error codes that the proxy itself answers with.
const (
	CodeInvalidRequest = -32600
	CodeInternal       = -32603
	CodeHeaderMismatch = -32020
)

// ErrorResponse returns the response that carries an error. The ID may be nil.
func ErrorResponse(id rawjson.Value, code int, message string) rawjson.Value {
	if id == nil {
		id = rawjson.Value("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, rawjson.Quote(message))
}

// A LineReader reads the stdio transport, in which each message is a line.
type LineReader struct {
	r       *bufio.Reader
	limit   int
	partway bool // inside a line that is over the limit
	spare   [spareParts][]byte
}

// A long line is gathered in parts, of which some are kept for the next.
const partBytes, spareParts = 64 << 10, 32

// NewLineReader returns a reader that holds about limit bytes at most.
func NewLineReader(r io.Reader, limit int) *LineReader {
	return &LineReader{r: bufio.NewReaderSize(r, partBytes), limit: limit}
}

// Next returns the next line with its ending, in memory that the caller owns.
// A line over the limit comes in parts, none of which is whole. As with
// [io.Reader], there may be both text and an error.
func (l *LineReader) Next() (line rawjson.Value, whole bool, err error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := l.r.ReadSlice('\n')
		unfinished := errors.Is(err, bufio.ErrBufferFull)
		if size += len(part); unfinished && !l.partway && size <= l.limit {
			parts = append(parts, append(l.room(len(parts)), part...))
			continue
		}
		whole, l.partway = !unfinished && !l.partway, unfinished
		if unfinished {
			err = nil
		}
		return bytes.Join(append(parts, part), nil), whole, err // unlike slices.Concat, it clears nothing first
	}
}

// room returns the memory for a line's i-th part.
func (l *LineReader) room(i int) []byte {
	if i >= spareParts {
		return nil
	}
	if l.spare[i] == nil {
		l.spare[i] = make([]byte, 0, partBytes)
	}
	return l.spare[i]
}
