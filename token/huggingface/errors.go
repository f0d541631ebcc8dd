package huggingface

import (
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A fileError prints as compilers do, so that editors can jump to the place.
type fileError struct {
	name string
	err  error
}

func (e *fileError) Error() string {
	if at, ok := errors.AsType[*tape.SyntaxError](e.err); ok {
		return fmt.Sprintf("%s:%d:%d: %v", e.name, at.Line, at.Column, at.Err)
	}
	return fmt.Sprintf("%s: %v", e.name, e.err)
}

func (e *fileError) Unwrap() error { return e.err }

// An unsupportedError names a feature of a sound file that we do not implement.
type unsupportedError struct{ path, feature string }

func (e *unsupportedError) Error() string {
	return fmt.Sprintf("%s: %s is not supported, so counts would not be exact", e.path, e.feature)
}

func (e *unsupportedError) Unwrap() error { return errors.ErrUnsupported }

func unsupported(at tape.Value, format string, args ...any) error {
	return tape.ErrorIn(at, &unsupportedError{at.Path(), fmt.Sprintf(format, args...)})
}

func damaged(at tape.Value, format string, args ...any) error {
	return tape.ErrorIn(at, fmt.Errorf("%s: %s; the file is damaged, so download it again", at.Path(), fmt.Sprintf(format, args...)))
}
