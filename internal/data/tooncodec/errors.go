package tooncodec

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// ErrIndent opens the errors that a wrong [DecodeOptions.Indent] would explain.
var ErrIndent = errors.New("the line is indented by")

// column returns where a piece of the current line starts.
func (r *lineReader) column(piece []byte) int {
	return utf8.RuneCount(r.raw[:min(cap(r.raw)-cap(piece), len(r.raw))]) + 1
}

func (r *lineReader) errorAt(piece []byte, cause error) error {
	return &tape.SyntaxError{Line: r.number, Column: r.column(piece), Err: cause}
}

func (r *lineReader) errorf(piece []byte, format string, args ...any) error {
	return r.errorAt(piece, fmt.Errorf(format, args...))
}

func (r *lineReader) blankLineError() error {
	return &tape.SyntaxError{Line: r.blankBefore, Column: 1, Err: errors.New("a blank line inside a table or list; remove it")}
}

func (d *decoder) missingColon(text []byte) error {
	if text[0] == '-' {
		return d.errorf(text, "a list item outside a list; a list needs a header such as key[2]:")
	}
	return d.errorf(text, `%s has no colon; a field is written "key: value"`, tape.Excerpt(text))
}

func (d *decoder) duplicateKey(at []byte, key tape.KeyID) error {
	name, _ := d.keys.names.Key(key)
	return d.errorAt(at, tape.DuplicateKeyError(name))
}

func (d *decoder) depthError(at []byte) error { return d.errorAt(at, d.opts.DepthError()) }

func (d *decoder) strayLine() error {
	return d.errorf(d.text, "the line's indentation puts it in no object, table or list")
}

func (d *decoder) widthError(h *header, cells, at []byte) error {
	count := 0
	for more := len(cells) > 0; more; count++ {
		_, cells, more = cutCell(cells, h.delimiter)
	}
	fix := ""
	if count > d.table.leaves {
		fix = fmt.Sprintf("; quote a value that holds %q", h.delimiter)
	}
	return d.errorf(at, "the row has %s but the header on line %d has %s%s",
		plural(count, "cell"), h.line, plural(d.table.leaves, "field"), fix)
}

func (h *header) countError(found int, noun string) error {
	declared := plural(h.count, noun)
	if h.count == math.MaxInt {
		declared = "a length too large to be met"
	}
	return &tape.SyntaxError{Line: h.line, Column: h.column, Err: fmt.Errorf("the header declares %s but has %d", declared, found)}
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case noun == "entry":
		noun = "entrie"
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
