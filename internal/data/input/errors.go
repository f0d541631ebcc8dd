package input

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Error is a failure to read a file. It prints as compilers do, so that
// editors and terminals can jump to the place.
type Error struct {
	Name string
	Err  error // a [*tape.SyntaxError] where the place is known
}

func (e *Error) Error() string {
	if at, ok := errors.AsType[*tape.SyntaxError](e.Err); ok {
		return fmt.Sprintf("%s:%d:%d: %v%s", e.Name, at.Line, at.Column, at.Err, remedy(e.Err))
	}
	return fmt.Sprintf("%s: %v%s", e.Name, e.Err, remedy(e.Err))
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// remedy names the flag for causes from packages that know of no flags.
func remedy(err error) string {
	switch {
	case errors.Is(err, tape.ErrDepth):
		return "; raise it with --max-depth, up to 100000"
	case errors.Is(err, tape.ErrSize):
		return "; raise it with --max-size, up to 2GiB"
	case errors.Is(err, tape.ErrExpansion):
		return "; raise it with --max-expansion"
	case errors.Is(err, tape.ErrUTF8):
		return "; if the file is in a legacy encoding, name it, as in --encoding windows-1252"
	case errors.Is(err, tape.ErrDuplicateKey):
		return "; --no-strict keeps the last value"
	}
	if misnamed, ok := errors.AsType[misnamedError](err); ok {
		return fmt.Sprintf("; despite its name, the file reads as %s: use --from %[1]s", misnamed.format)
	}
	if guess, ok := errors.AsType[*guessError](err); ok {
		return fmt.Sprintf("; if this is not meant as %s, name its format with --from", guess.format)
	}
	return ""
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
