// Package sse reads server-sent events and keeps their bytes, so that a relay
// can pass on comments, IDs, retry times and empty events as they came.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"mime"
	"net/http"
	"slices"
)

// MediaType is that of an event stream.
const MediaType = "text/event-stream"

// IsStream reports whether a response is an event stream.
func IsStream(header http.Header) bool {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return mediaType == MediaType
}

// Event is the text of an event, up to and with the blank line that ends it.
type Event []byte

// Message returns the event that carries one line of data.
func Message(data []byte) Event {
	return slices.Concat([]byte("event: message\ndata: "), data, []byte("\n\n"))
}

// fields yields each line's name and the line.
func (e Event) fields() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for line := range bytes.Lines(e) {
			name, _, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
			if !yield(string(bytes.TrimPrefix(name, []byte("\ufeff"))), line) {
				return
			}
		}
	}
}

// Field returns a field's value, with its lines joined, or nil if it has none.
func (e Event) Field(name string) []byte {
	var values [][]byte
	for field, line := range e.fields() {
		if field == name {
			_, value, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
			values = append(values, bytes.TrimPrefix(value, []byte(" ")))
		}
	}
	if len(values) == 1 {
		return values[0]
	} else if values == nil {
		return nil
	}
	return bytes.Join(values, []byte("\n"))
}

// WithData returns a copy of the event with other data.
func (e Event) WithData(data []byte) Event {
	var out Event
	for field, line := range e.fields() {
		if field != "data" {
			out = append(out, line...)
			continue
		}
		for part := range bytes.Lines(data) {
			out = append(append(append(out, "data: "...), bytes.TrimRight(part, "\r\n")...), '\n')
		}
		data = nil
	}
	return out
}

// Reader splits a stream into events. Lines end in LF or CRLF.
type Reader struct {
	r       *bufio.Reader
	limit   int
	inLine  bool // the last read stopped short of a line's end
	partway bool // inside an event that is over the limit
}

// NewReader returns a reader that holds about limit bytes at most.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{r: bufio.NewReaderSize(r, 32<<10), limit: limit}
}

// Next returns the next event, in memory that the caller owns. A comment between
// events, such as a keep-alive, is returned at once. An event that is over the
// limit, or that the stream's end cuts short, comes in parts that are not whole.
func (r *Reader) Next() (event Event, whole bool, err error) {
	var parts [][]byte
	for size := 0; ; {
		part, err := r.r.ReadSlice('\n')
		startsLine := !r.inLine
		if r.inLine = errors.Is(err, bufio.ErrBufferFull); r.inLine {
			err = nil
		}
		ends := err == nil && startsLine && !r.inLine &&
			(len(bytes.TrimRight(part, "\r\n")) == 0 || part[0] == ':' && size == 0 && !r.partway)
		if size += len(part); !ends && err == nil && !r.partway && size <= r.limit {
			parts = append(parts, slices.Clone(part))
			continue
		}
		whole, r.partway = ends && !r.partway, !ends
		return slices.Concat(append(parts, part)...), whole, err
	}
}
