package tape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// Limits bounds what reading a document may cost. A zero field means its default.
type Limits struct {
	MaxDepth     int // levels of nesting
	MaxBytes     int // size of what is held in memory at once
	MaxExpansion int // growth through references and aliases, as a multiple of the input
}

// The defaults of [Limits].
const (
	DefaultMaxDepth     = 1000
	DefaultMaxBytes     = 1 << 30
	DefaultMaxExpansion = 100
)

// depthCeiling keeps every recursive walk well within a goroutine's stack.
const depthCeiling = 100_000

// Errors that a reader wraps when it meets one of the [Limits].
var (
	ErrDepth     = errors.New("nesting is too deep")
	ErrSize      = errors.New("the document is too large")
	ErrExpansion = errors.New("the document expands too much")
)

// Depth returns the deepest nesting allowed. It is never above 100,000.
func (l Limits) Depth() int {
	if l.MaxDepth <= 0 {
		return DefaultMaxDepth
	}
	return min(l.MaxDepth, depthCeiling)
}

// Bytes returns the largest size allowed. It is never above 2 GiB.
func (l Limits) Bytes() int {
	if l.MaxBytes <= 0 {
		return DefaultMaxBytes
	}
	return min(l.MaxBytes, maxText-1)
}

// Inputs count as at least this size, since a small one can grow by a large factor and do no harm.
const smallInput = 64 << 10

// Expanded returns the size to which an input may expand.
func (l Limits) Expanded(inputSize int) int {
	input := max(inputSize, smallInput)
	if l.expansion() > l.Bytes()/input {
		return l.Bytes()
	}
	return input * l.expansion()
}

// Overexpanded is the test of [Limits.Expanded] for a stream, to which the size limit does not apply.
func (l Limits) Overexpanded(inputSize, outputSize int) bool {
	return outputSize/max(inputSize, smallInput) >= l.expansion()
}

func (l Limits) expansion() int {
	if l.MaxExpansion <= 0 {
		return DefaultMaxExpansion
	}
	return l.MaxExpansion
}

// DepthError returns the error for nesting beyond the limit.
func (l Limits) DepthError() error {
	return fmt.Errorf("%w: the depth limit is %d levels", ErrDepth, l.Depth())
}

// SizeError returns the error for a document beyond the size limit.
func (l Limits) SizeError() error {
	return fmt.Errorf("%w: the size limit is %d bytes", ErrSize, l.Bytes())
}

// ExpansionError returns the error for references that expand beyond the limit.
func (l Limits) ExpansionError() error {
	return fmt.Errorf("%w: the expansion limit is %d times the input", ErrExpansion, l.expansion())
}

// ReadAll reads r to its end, within the size limit, reusing buf's memory.
// Where r knows its size there is one allocation at most.
func (l Limits) ReadAll(buf []byte, r io.Reader) ([]byte, error) {
	size := remaining(r)
	if size > int64(l.Bytes()) {
		return nil, l.SizeError()
	}
	// Full chunks are joined once at the end: growing one buffer would leave
	// several times the input behind as garbage.
	var full [][]byte
	chunk, total := reserve(buf, int(size)+512), 0
	for {
		n, err := r.Read(chunk[len(chunk):cap(chunk)])
		chunk, total = chunk[:len(chunk)+n], total+n
		switch {
		case total > l.Bytes():
			return nil, l.SizeError()
		case err == io.EOF && full == nil:
			return chunk, nil
		case err == io.EOF:
			return bytes.Join(append(full, chunk), nil), nil
		case err != nil:
			return nil, err
		case len(chunk) == cap(chunk):
			full = append(full, chunk)
			chunk = make([]byte, 0, min(2*total, 4<<20))
		}
	}
}

// remaining returns how many bytes r has left, or 0 if it cannot tell.
func remaining(r io.Reader) int64 {
	switch r := r.(type) {
	case interface{ Len() int }:
		return int64(r.Len())
	case interface{ Stat() (fs.FileInfo, error) }:
		if info, err := r.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}
