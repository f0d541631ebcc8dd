package bind

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Error says that a value and a Go type do not fit, in either direction.
type Error struct {
	Line, Column int // when decoding a document that has positions
	Path         string
	Type         reflect.Type
	Err          error

	index int // of the value in its document, plus one
}

// Locate takes the position from a second parse of the same text, made with positions.
func (e *Error) Locate(doc *tape.Doc) {
	if e.index > 0 {
		e.Line, e.Column = doc.Value(e.index - 1).Position()
	}
}

func (e *Error) Error() string { return Describe(e.Line, e.Column, e.Path, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Describe writes an error's message from as much of its place as is known.
func Describe(line, column int, path string, cause error) string {
	switch {
	case line > 0 && path != "":
		return fmt.Sprintf("line %d, column %d, at %s: %v", line, column, path, cause)
	case line > 0:
		return fmt.Sprintf("line %d, column %d: %v", line, column, cause)
	case path != "":
		return fmt.Sprintf("at %s: %v", path, cause)
	}
	return fmt.Sprint(cause)
}

var errCycle = errors.New("the value contains itself")

func (e *Error) within(step string) *Error {
	e.Path = tape.PrependPath(step, e.Path)
	return e
}
