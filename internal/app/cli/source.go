package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
)

// source is a reader that gives up when its context ends.
type source struct {
	ctx     context.Context
	r       io.Reader
	close   func() error
	regular bool   // a read never waits for long
	buf     []byte // what an abandoned read may still write to
}

func newSource(ctx context.Context, r io.Reader, closeFunc func() error) *source {
	s := &source{ctx: ctx, r: r, close: closeFunc}
	info, err := s.Stat()
	s.regular = err == nil && info.Mode().IsRegular()
	return s
}

func (s *source) Read(p []byte) (int, error) {
	if s.ctx.Err() != nil {
		return 0, context.Cause(s.ctx)
	}
	if s.regular {
		return s.r.Read(p)
	}
	if s.buf == nil {
		s.buf = make([]byte, 64<<10) // a pipe's capacity
	}
	buf := s.buf[:min(len(p), len(s.buf))]
	n, err := interruptibly(s.ctx, func() (int, error) { return s.r.Read(buf) })
	return copy(p, buf[:n]), err
}

// Stat lets a caller that reads the whole file allocate once.
func (s *source) Stat() (fs.FileInfo, error) {
	if f, ok := s.r.(*os.File); ok {
		return f.Stat()
	}
	return nil, errors.ErrUnsupported
}

// Seek lets a caller read a file again, in place of keeping it.
func (s *source) Seek(offset int64, whence int) (int64, error) {
	if f, ok := s.r.(io.Seeker); ok {
		return f.Seek(offset, whence)
	}
	return 0, errors.ErrUnsupported
}

func (s *source) Close() error { return s.close() }

// interruptibly waits for a system call that cannot be cancelled, and abandons
// it if ctx ends first.
func interruptibly[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var zero T
		return zero, context.Cause(ctx)
	}
}
