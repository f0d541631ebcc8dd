package dense

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// SyntaxError says that the input is not valid dense (or, for [FromJSON], valid
// JSON), or that it passes a limit.
type SyntaxError struct {
	Line   int    // from 1
	Column int    // from 1, in characters
	Path   string // of the innermost value that was being read, such as users[3]; empty in a definition
	Err    error  // the cause and, where one is known, the fix
}

func (e *SyntaxError) Error() string {
	return "dense: " + bind.Describe(e.Line, e.Column, e.Path, e.Err)
}

// Unwrap returns the cause.
func (e *SyntaxError) Unwrap() error { return e.Err }

// TypeError says that a value does not fit its Go type when decoding, or that a
// Go value has no dense form when encoding.
type TypeError struct {
	Line, Column int          // from 1; 0 when encoding
	Path         string       // such as users[3].age; empty for the root
	Type         reflect.Type // the Go type
	Err          error        // the cause, which wraps any error from a marshaler
}

func (e *TypeError) Error() string {
	return "dense: " + bind.Describe(e.Line, e.Column, e.Path, e.Err)
}

// Unwrap returns the cause.
func (e *TypeError) Unwrap() error { return e.Err }

// publicError leaves the errors of the caller's readers and writers as they are.
func publicError(err error) error {
	if misfit, ok := errors.AsType[*bind.Error](err); ok {
		return &TypeError{misfit.Line, misfit.Column, misfit.Path, misfit.Type, misfit.Err}
	}
	if syntax, ok := errors.AsType[*tape.SyntaxError](err); ok {
		return (*SyntaxError)(syntax)
	}
	if errors.Is(err, tape.ErrSize) {
		return fmt.Errorf("dense: %w", err)
	}
	return err
}
