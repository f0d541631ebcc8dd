package input

import (
	"bytes"
	"compress/flate"
	"io"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// ByLines returns the same stream, for a reader that holds a line at a time. In a
// compressed file, a line past the size limit fails before much of it is given out.
func (f *File) ByLines() io.Reader {
	if !f.packed {
		return f
	}
	return &lineMeter{source: f, limits: f.opts.Limits}
}

// A lineMeter reads to the end of a long line before it passes on the rest, which
// it keeps compressed meanwhile: a stream cannot be unpacked twice.
type lineMeter struct {
	source       io.Reader
	limits       tape.Limits
	ended, since int // lines, and bytes after the last of them

	ahead io.Reader // what has been measured but not passed on
	err   error     // what came after that
}

func (m *lineMeter) Read(p []byte) (int, error) {
	if m.ahead == nil && m.err == nil && m.since > unpackedOnTrust {
		m.readAhead()
	}
	if m.ahead != nil {
		if n, _ := m.ahead.Read(p); n > 0 { // it fails only by ending
			return n, nil
		}
		m.ahead = nil
	}
	if m.err != nil {
		return 0, m.err
	}
	return m.read(p)
}

func (m *lineMeter) read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	if lines := bytes.Count(p[:n], []byte("\n")); lines > 0 {
		m.ended, m.since = m.ended+lines, n-1-bytes.LastIndexByte(p[:n], '\n')
	} else {
		m.since += n
	}
	return n, err
}

func (m *lineMeter) readAhead() {
	var kept bytes.Buffer
	packer, _ := flate.NewWriter(&kept, flate.BestSpeed) // neither the level nor the buffer can fail
	for chunk, line := make([]byte, 64<<10), m.ended; m.ended == line && m.err == nil; {
		if m.since > m.limits.Bytes() {
			m.err = &tape.SyntaxError{Line: line + 1, Column: 1, Err: m.limits.SizeError()}
			return
		}
		var n int
		n, m.err = m.read(chunk)
		_, _ = packer.Write(chunk[:n])
	}
	_ = packer.Close()
	m.ahead = flate.NewReader(&kept)
}
