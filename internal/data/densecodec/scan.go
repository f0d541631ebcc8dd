package densecodec

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func (p *parser) name() []byte {
	start := p.pos
	p.pos = nameEnd(p.src, start)
	return p.src[start:p.pos]
}

// accept passes over text if it comes next.
func (p *parser) accept(text string) bool {
	found := bytes.HasPrefix(p.src[p.pos:], []byte(text))
	if found {
		p.pos += len(text)
	}
	return found
}

// peek returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.pos < len(p.src) {
		return p.src[p.pos]
	}
	return 0
}

// skipBlanks passes over white space on this line, and returns the next byte.
func (p *parser) skipBlanks() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c > ' ' || c != ' ' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// skipSpace passes over all white space, and returns the next byte.
func (p *parser) skipSpace() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) fail(at int, cause error) error { return tape.ErrorAt(p.src, at, cause) }

func (p *parser) failf(at int, format string, args ...any) error {
	return p.fail(at, fmt.Errorf(format, args...))
}

func (p *parser) unexpected(want string) error { return p.unexpectedAt(p.pos, want) }

func (p *parser) unexpectedAt(at int, want string) error {
	rest := p.src[at:]
	switch {
	case len(rest) == 0:
		return p.failf(at, "the text ends where %s should be; was it cut off?", want)
	case rest[0] == '\n':
		return p.failf(at, "the line ends where %s should be", want)
	}
	_, size := utf8.DecodeRune(rest)
	found := tape.Excerpt(rest[:max(size, bareEnd(rest, 0))])
	if endsBare.Has(rest[0]) && at > 0 && !endsBare.Has(p.src[at-1]) && bytes.IndexByte([]byte(`:("\`), rest[0]) >= 0 {
		return p.failf(at, "found %s where dense needs %s; a string that holds it needs quotes", found, want)
	}
	return p.failf(at, "found %s where dense needs %s", found, want)
}
