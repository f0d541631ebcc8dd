package tape

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// ErrDuplicateKey is wrapped by the error for a key that an object has twice.
var ErrDuplicateKey = errors.New("duplicate key")

// ErrUTF8 is wrapped by the error for a byte that is not valid UTF-8.
var ErrUTF8 = errors.New("not valid UTF-8")

// SyntaxError says where a text stops being valid, and why. Readers of every
// format return it.
type SyntaxError struct {
	Line   int    // from 1
	Column int    // from 1, in characters
	Path   string // of the value that was being read, where the reader tracks it
	Err    error  // the cause and, where one is known, the fix
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err)
}

// Unwrap returns the cause.
func (e *SyntaxError) Unwrap() error { return e.Err }

// Within adds steps to the front of a syntax error's path, and returns err.
func Within(steps string, err error) error {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		syntax.Path = PrependPath(steps, syntax.Path)
	}
	return err
}

// ErrorAt returns the error for a fault at a byte offset in src.
func ErrorAt(src []byte, offset int, cause error) *SyntaxError {
	before := src[:min(offset, len(src))]
	lineStart := bytes.LastIndexByte(before, '\n') + 1
	return &SyntaxError{
		Line:   bytes.Count(before, []byte{'\n'}) + 1,
		Column: utf8.RuneCount(before[lineStart:]) + 1,
		Err:    cause,
	}
}

// DuplicateKeyError returns the cause for a key that an object has twice.
func DuplicateKeyError(name []byte) error {
	return fmt.Errorf("%w %s", ErrDuplicateKey, Excerpt(name))
}

// CheckUTF8 returns the offset of the first byte that is not valid UTF-8 and
// the cause to report, or a nil error.
func CheckUTF8(text []byte) (offset int, cause error) {
	if vector.ValidUTF8(text) {
		return 0, nil
	}
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size == 1 {
			return offset, fmt.Errorf("byte 0x%02X is %w", text[offset], ErrUTF8)
		}
		offset += size
	}
}

// Excerpt quotes a piece of input for a message, short and safe to print.
func Excerpt(text []byte) string {
	const most = 40
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end]) + "…")
}

// ErrorIn returns the error for a fault in a value that [ParseJSON] read with
// no options. A tape keeps no offsets, so it counts values in the source again.
func ErrorIn(v Value, cause error) *SyntaxError {
	p := parser{src: v.doc.text[0]}
	var scratch []byte
	for i, left := 0, v.Index(); ; {
		c, start := p.peek(i)
		isValue := true
		switch i = start + 1; c {
		case ',', ':', ']', '}':
			isValue = false
		case '"':
			scratch, i, _ = AppendUnquoted(scratch[:0], p.src, start) // it has been parsed
			next, _ := p.peek(i)
			isValue = next != ':'
		case '[', '{':
		default:
			for i < len(p.src) && p.src[i] > ' ' && p.src[i] != ',' && p.src[i] != ']' && p.src[i] != '}' {
				i++
			}
		}
		if isValue && left == 0 {
			return ErrorAt(p.src, start, cause)
		} else if isValue {
			left--
		}
	}
}

// ErrNoData is the error for a text that holds no document.
var ErrNoData = errors.New("there is no data: the input is empty")
