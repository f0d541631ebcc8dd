package gateway

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

var errTooLarge = errors.New("the request is too large")

// readAll reads up to a limit. The expected size may be -1.
func readAll(r io.Reader, expected int64, limit int) ([]byte, error) {
	if expected > int64(limit) {
		return nil, errTooLarge
	}
	const trusted = 4 << 20 // a client could announce any length, and send nothing
	text := bytes.NewBuffer(make([]byte, 0, min(max(expected, 0), trusted)+bytes.MinRead))
	if _, err := text.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return nil, err
	} else if text.Len() > limit {
		return nil, errTooLarge
	}
	return text.Bytes(), nil
}

// decompress undoes a request's Content-Encoding. Codex uses zstd.
func decompress(body []byte, encoding string, limit int) ([]byte, error) {
	switch strings.ToLower(encoding) {
	case "", "identity":
		return body, nil
	case "gzip", "x-gzip":
		r, err := gzip.NewReader(bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		return readAll(r, -1, limit)
	case "zstd":
		const window = 8 << 20 // the most that RFC 9659 allows
		r, err := zstd.NewReader(bytes.NewReader(body), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(uint64(max(window, limit))))
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return readAll(r, -1, limit)
	}
	return nil, fmt.Errorf("its encoding is %.20q, not gzip or zstd", encoding)
}

// An outbound is a body that can be sent again until the answer begins. It is then
// let go, since a stream may last minutes, and net/http keeps its request that long.
type outbound struct {
	mu   sync.Mutex
	text []byte
}

func (o *outbound) attachTo(r *http.Request) {
	r.Body, r.ContentLength, r.TransferEncoding = o.open(), int64(len(o.text)), nil
	r.GetBody = func() (io.ReadCloser, error) { return o.open(), nil }
}

func (o *outbound) open() io.ReadCloser {
	o.mu.Lock()
	defer o.mu.Unlock()
	return io.NopCloser(&draining{o.text})
}

func (o *outbound) release() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = nil
}

// draining is a reader that does not hold on to its text once that is read.
type draining struct{ rest []byte }

func (d *draining) Read(p []byte) (int, error) {
	n := copy(p, d.rest)
	if d.rest = d.rest[n:]; len(d.rest) == 0 {
		d.rest = nil
		return n, io.EOF
	}
	return n, nil
}
