package repair

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A source is a reply's text. Places in it are byte offsets.
type source struct {
	text       string
	lineStarts []int
	last       struct{ offset, line, column int } // keeps a walk along one long line linear
}

func (s *source) locate(offset int) (line, column int) {
	if s.lineStarts == nil {
		s.lineStarts = []int{0}
		for i := range len(s.text) {
			if s.text[i] == '\n' {
				s.lineStarts = append(s.lineStarts, i+1)
			}
		}
	}
	line, _ = slices.BinarySearch(s.lineStarts, offset+1)
	if s.last.line != line {
		s.last.offset, s.last.line, s.last.column = s.lineStarts[line-1], line, 1
	}
	if offset < s.last.offset {
		s.last.column -= utf8.RuneCountInString(s.text[offset:s.last.offset])
	} else {
		s.last.column += utf8.RuneCountInString(s.text[s.last.offset:offset])
	}
	s.last.offset = offset
	return line, s.last.column
}

func (s *source) refuse(offset int, reason, format string, args ...any) error {
	line, column := s.locate(offset)
	return &Refusal{Line: line, Column: column, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func excerpt(text string) string { return tape.Excerpt([]byte(text[:min(len(text), 400)])) }

// A piece is a part of the reply, with its offset.
type piece struct {
	text string
	at   int
}

func (p piece) end() int          { return p.at + len(p.text) }
func (p piece) from(i int) piece  { return piece{p.text[i:], p.at + i} }
func (p piece) until(i int) piece { return piece{p.text[:i], p.at} }

// inside drops a piece's first and last byte.
func (p piece) inside() piece { return p.until(len(p.text) - 1).from(1) }

// trim removes spaces. Tabs stay, since one may be a delimiter.
func (p piece) trim() piece {
	p = p.from(len(p.text) - len(strings.TrimLeft(p.text, " ")))
	return piece{strings.TrimRight(p.text, " "), p.at}
}

// A line is one that is not blank, without its indentation.
type line struct {
	piece
	margin     string // the indentation as written
	indent     int    // and in columns
	afterBlank bool
}

func (s *source) lines(start, end int) iter.Seq[line] {
	return func(yield func(line) bool) {
		afterBlank := false
		for raw := range strings.Lines(s.text[start:end]) {
			content := strings.TrimLeft(raw, " \t")
			if strings.HasPrefix(raw, "\u00a0\u00a0") || strings.HasPrefix(raw, "\u00a0 ") { // as pasted from a web page
				content = strings.TrimLeft(raw, " \u00a0")
			}
			margin := raw[:len(raw)-len(content)]
			l := line{piece{strings.TrimRight(content, " \r\n"), start + len(margin)}, margin, 0, afterBlank}
			if start, afterBlank = start+len(raw), l.text == ""; !afterBlank && !yield(l) {
				return
			}
		}
	}
}

func (s *source) firstLine(start, end int) (first line, found bool) {
	for l := range s.lines(start, end) {
		return l, true
	}
	return line{}, false
}

// quoteEnd returns the offset after the quoted text that opens text, or -1.
func quoteEnd(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i + 1
		case '\\':
			i++
		}
	}
	return -1
}
