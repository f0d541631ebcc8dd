package input

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/yamlcodec"
)

// Error is a failure to read a file. It prints as compilers do, so that
// editors and terminals can jump to the place.
type Error struct {
	Name string
	Err  error // a [*tape.SyntaxError] where the place is known
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s: %v", e.Name, e.Err)
	if at, ok := errors.AsType[*tape.SyntaxError](e.Err); ok {
		message = fmt.Sprintf("%s:%d:%d: %v", e.Name, at.Line, at.Column, at.Err)
	}
	if advice := adviceFor(e.Err); advice != nil {
		message += "; " + advice.Error()
	}
	return message
}

// Unwrap returns the cause, and the advice for it if there is any.
func (e *Error) Unwrap() []error {
	if advice := adviceFor(e.Err); advice != nil {
		return []error{e.Err, advice}
	}
	return []error{e.Err}
}

// adviceFor names the setting for a cause from a codec, whose other callers have no such settings.
func adviceFor(err error) error {
	switch {
	case errors.Is(err, tape.ErrDepth):
		return remedy.Errorf("raise it with %s, up to 100000", remedy.MaxDepth)
	case errors.Is(err, tape.ErrSize):
		return remedy.Errorf("raise it with %s, up to 2GiB", remedy.MaxSize)
	case errors.Is(err, tape.ErrExpansion):
		return remedy.Errorf("raise it with %s", remedy.MaxExpansion)
	case errors.Is(err, tape.ErrUTF8):
		return remedy.Errorf("if the file is in a legacy encoding, name it, as in %s windows-1252", remedy.Encoding)
	case errors.Is(err, tape.ErrDuplicateKey):
		return remedy.Errorf("%s keeps the last value", remedy.Lenient)
	case errors.Is(err, yamlcodec.ErrTag):
		return remedy.Errorf("%s drops tags", remedy.Lenient)
	case errors.Is(err, yamlcodec.ErrNotFinite):
		return remedy.Errorf("or %s keeps it as text", remedy.Lenient)
	}
	if misnamed, ok := errors.AsType[misnamedError](err); ok {
		return remedy.Errorf("despite its name, the file reads as %s: use %s %[1]s", misnamed.format, remedy.Format)
	}
	if guess, ok := errors.AsType[*guessError](err); ok {
		return remedy.Errorf("if this is not meant as %s, name its format with %s", guess.format, remedy.Format)
	}
	return nil
}

// fileError puts a file's name to an error, once.
func fileError(name string, err error) error {
	if _, named := errors.AsType[*Error](err); named || err == nil {
		return err
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{name, err}
}
