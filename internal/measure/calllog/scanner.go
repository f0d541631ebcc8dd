package calllog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A scanner cuts a stream into JSON records, be it JSON Lines, one document or
// several. A value that ends within the window is parsed whole. One that does
// not, or that is faulty, is taken apart: each element of its lists becomes a
// record, and the rest of it one more. So memory is bounded by the largest
// record, and a fault costs only the record that it is in.
type scanner struct {
	source io.Reader
	limits tape.Limits
	window int

	record func(tape.Value) // the value is valid only during the call
	enter  func(tape.Value) // told of an object's members so far, before its list is taken apart
	fault  func(reason error, line int)

	ctx     context.Context
	buf     []byte
	pos     int
	line    int   // at pos
	err     error // why there is no more to read
	records int
	doc     tape.Doc
}

const (
	defaultWindow = 4 << 20
	readSize      = 32 << 10
	maxPartsDepth = 12 // OTLP, the deepest, has its spans at 6
	byteOrderMark = "\uFEFF"
)

// The faults for which a record is skipped.
var (
	errTorn   = errors.New("a record that is cut short")
	errSyntax = errors.New("text that is not valid JSON")
	errUTF8   = remedy.Errorf("text that is not UTF-8 (see %s)", remedy.Encoding)
	errDeep   = remedy.Errorf("a record nested deeper than %s", remedy.MaxDepth)
	errLarge  = remedy.Errorf("a record larger than %s", remedy.MaxSize)
)

func reasonFor(err error) error {
	switch {
	case errors.Is(err, errTorn), errors.Is(err, rawjson.ErrTorn):
		return errTorn
	case errors.Is(err, tape.ErrUTF8):
		return errUTF8
	case errors.Is(err, tape.ErrDepth):
		return errDeep
	case errors.Is(err, tape.ErrSize):
		return errLarge
	}
	return errSyntax // the parser's own words could quote a secret
}

// scan reads to the end, and returns an error only for a failed read.
func (s *scanner) scan(ctx context.Context) error {
	s.ctx, s.line = ctx, 1
	if s.has(1) && isBinary(s.rest()) {
		return fmt.Errorf("%w: it is not text", ErrNotALog)
	}
	for s.skipSeparators() {
		line := s.line
		if !s.atRecord() {
			s.fault(errSyntax, line)
			s.skipLine()
		} else if err := s.whole(); err == nil {
			continue
		} else if s.atBadLine() {
			s.fault(reasonFor(err), line)
			s.skipLine()
		} else if err := s.inParts(0); err != nil {
			s.fault(reasonFor(err), s.line)
			s.skipToRecord(line)
		}
	}
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// isBinary spares a log that a crash has padded with zeros.
func isBinary(head []byte) bool {
	return head[0] != '{' && bytes.IndexByte(head[:min(len(head), 512)], 0) > 0
}

// atRecord tells JSON from a line such as "[INFO] started".
func (s *scanner) atRecord() bool {
	return s.at('{') || s.at('[') && s.has(2) && bytes.IndexByte([]byte("{[] \t\r\n"), s.rest()[1]) >= 0
}

// atBadLine tells a faulty line of JSON Lines from the start of a document.
func (s *scanner) atBadLine() bool {
	end := bytes.IndexByte(s.rest(), '\n')
	if end < 0 || end > s.window { // it may just be long
		return false
	}
	next := end
	for next-end < s.window && s.has(next+1) && (s.rest()[next] == '\n' || s.rest()[next] == '\r') {
		next++
	}
	line := bytes.TrimSpace(s.rest()[:end])
	opensList := line[0] == '[' || line[len(line)-1] == '['
	return s.has(next+1) && s.rest()[next] == '{' && (s.records > 0 || !opensList)
}

// whole passes on the next value as one record, or else consumes nothing.
func (s *scanner) whole() error {
	v, n, err := s.parseNext()
	if err == nil {
		s.records++
		s.record(v)
		s.advance(n)
	}
	return err
}

func (s *scanner) parseNext() (v tape.Value, length int, err error) {
	if length, err = s.extent(min(s.window, s.limits.Bytes())); err == nil {
		v, err = s.parse(s.rest()[:length])
	}
	return v, length, err
}

func (s *scanner) parse(text []byte) (tape.Value, error) {
	opts := tape.ParseOptions{Limits: s.limits, LastKeyWins: true, Relaxed: true}
	v, err := s.doc.ParseJSON(text, opts)
	for _, mend := range []func([]byte) []byte{withoutLoneSurrogates, withoutNonFinite} {
		if err == nil {
			break
		}
		if mended := mend(text); mended != nil {
			text = mended
			v, err = s.doc.ParseJSON(text, opts)
		}
	}
	return v, err
}

// inParts consumes the next value piece by piece. It fails if the value's end
// cannot be found.
func (s *scanner) inParts(depth int) error {
	switch {
	case s.at('{') && depth < maxPartsDepth:
		return s.objectInParts(depth)
	case s.at('[') && depth < maxPartsDepth:
		for s.advance(1); s.skipSeparators() && !s.at(']'); {
			if s.whole() == nil {
				continue
			}
			if err := s.inParts(depth + 1); err != nil {
				return err
			}
		}
		return s.expect(']')
	}
	n, err := s.extent(s.limits.Bytes())
	if err == nil {
		s.fault(errSyntax, s.line)
		s.advance(n)
	}
	return err
}

func (s *scanner) objectInParts(depth int) error {
	line, members, tookApart := s.line, []byte("{"), false
	for s.advance(1); s.skipSeparators() && s.at('"'); {
		start := len(members)
		if err := s.take(&members); err != nil {
			return err
		}
		isList := holdsRecords(members[start+1 : len(members)-1])
		if s.skipSeparators(); !s.at(':') {
			return s.expect(':')
		}
		s.advance(1)
		if s.skipSeparators(); isList && (s.at('[') || s.at('{')) {
			if _, _, err := s.parseNext(); err != nil {
				members, tookApart = members[:start], true
				if v, err := s.parse(append(members, '}')); err == nil {
					s.enter(v)
				}
				if err := s.inParts(depth + 1); err != nil {
					return err
				}
				continue
			}
		}
		members = append(members, ':')
		if err := s.take(&members); err != nil {
			return err
		}
		members = append(members, ',')
	}
	if err := s.expect('}'); err != nil {
		return err
	}
	if v, err := s.parse(append(members, '}')); err != nil {
		s.fault(reasonFor(err), line)
	} else if !tookApart || slices.ContainsFunc(slices.Collect(v.Children()), isRecordList) || v.Get("tool").Exists() {
		s.record(v)
	}
	return nil
}

func isRecordList(member tape.Value) bool { return holdsRecords(member.Key()) }

// take moves the next value to the end of dst.
func (s *scanner) take(dst *[]byte) error {
	n, err := s.extent(s.limits.Bytes() - len(*dst))
	if err == nil {
		*dst = append(*dst, s.rest()[:n]...)
		s.advance(n)
	}
	return err
}

func (s *scanner) expect(c byte) error {
	switch {
	case s.at(c):
		s.advance(1)
		return nil
	case !s.has(1), s.at('{'):
		return errTorn
	}
	return errSyntax
}

// extent returns the length of the next value, reading as much as that takes.
func (s *scanner) extent(limit int) (int, error) {
	skimmer := rawjson.Skimmer{MaxDepth: s.limits.Depth()}
	for seen := 0; s.has(seen + 1); {
		seen = min(len(s.rest())-1, max(limit, 0)) + 1
		if n, found, err := skimmer.End(s.rest()[:seen]); found || err != nil {
			return n, err
		}
		if seen > limit {
			return 0, tape.ErrSize
		}
	}
	return 0, errTorn
}

func (s *scanner) rest() []byte { return s.buf[s.pos:] }

func (s *scanner) at(c byte) bool { return s.has(1) && s.buf[s.pos] == c }

// has reads until n bytes are at hand, and reports whether they are.
func (s *scanner) has(n int) bool {
	for len(s.buf)-s.pos < n && s.err == nil {
		if s.err = s.ctx.Err(); s.err != nil {
			break
		}
		if s.pos > 0 {
			s.buf, s.pos = s.buf[:copy(s.buf, s.rest())], 0
		}
		if cap(s.buf)-len(s.buf) < readSize/2 {
			s.buf = slices.Grow(s.buf, max(readSize, len(s.buf)))
		}
		var read int
		read, s.err = s.source.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+read]
	}
	return len(s.buf)-s.pos >= n
}

func (s *scanner) advance(n int) {
	s.line += bytes.Count(s.rest()[:n], []byte("\n"))
	s.pos += n
}

// skipSeparators passes commas, white space, control bytes and the marks of
// files that were joined, and reports whether anything follows.
func (s *scanner) skipSeparators() bool {
	for s.has(1) {
		switch c := s.buf[s.pos]; {
		case c <= ' ' || c == ',':
			s.advance(1)
		case c == byteOrderMark[0] && s.has(len(byteOrderMark)) && bytes.HasPrefix(s.rest(), []byte(byteOrderMark)):
			s.advance(len(byteOrderMark))
		default:
			return true
		}
	}
	return false
}

func (s *scanner) skipLine() {
	for s.has(1) {
		if end := bytes.IndexByte(s.rest(), '\n'); end >= 0 {
			s.advance(end + 1)
			return
		}
		s.pos = len(s.buf)
	}
}

// skipToRecord goes to the next object that starts a line after the given one.
func (s *scanner) skipToRecord(after int) {
	for s.has(1) && (s.line == after || !s.at('{') || s.pos > 0 && s.buf[s.pos-1] != '\n') {
		s.skipLine()
	}
}
