// Package remedy lets an error advise changing a setting without knowing how its
// reader changes it: with a flag, a control on a page, or a field in Go.
//
// The package that fails passes a [Setting] to [Errorf]. Whoever shows the error
// to a person calls [Names.Word]. A package that itself turns a fault into text,
// for a warning or a response, takes [Names] among its options.
package remedy

import (
	"fmt"
	"slices"
	"strings"
)

// A Setting is something that a user can change. Its value is what it is called
// where nobody has a better name for it.
type Setting string

// Names holds what one interface calls each setting. It may be nil.
type Names map[Setting]string

// Of returns a setting's name.
func (n Names) Of(s Setting) string {
	if name, ok := n[s]; ok {
		return name
	}
	return string(s)
}

// Errorf is [fmt.Errorf] for a message that has a [Setting] among its arguments.
func Errorf(format string, args ...any) error {
	return &advice{fmt.Errorf(format, args...), format, args}
}

type advice struct {
	error
	format string
	args   []any
}

func (a *advice) Unwrap() error { return a.error }

// Word returns err with these names in its message, however deep in it the
// settings are. The result wraps err, and is err if there is nothing to name.
func (n Names) Word(err error) error {
	if err == nil {
		return nil
	}
	plain := err.Error()
	message := plain
	walk(err, func(a *advice) {
		args := slices.Clone(a.args)
		for i, arg := range args {
			if s, ok := arg.(Setting); ok {
				args[i] = n.Of(s)
			}
		}
		message = strings.Replace(message, a.Error(), fmt.Errorf(a.format, args...).Error(), 1)
	})
	if message == plain {
		return err
	}
	return &worded{message, err}
}

type worded struct {
	message string
	err     error
}

func (w *worded) Error() string { return w.message }
func (w *worded) Unwrap() error { return w.err }

// Settings returns those that err advises changing.
func Settings(err error) (settings []Setting) {
	walk(err, func(a *advice) {
		for _, arg := range a.args {
			if s, ok := arg.(Setting); ok {
				settings = append(settings, s)
			}
		}
	})
	return settings
}

// walk visits outer errors first, since their messages hold the inner ones'.
func walk(err error, visit func(*advice)) {
	if a, ok := err.(*advice); ok { //nolint:errorlint // every link is visited
		visit(a)
	}
	switch err := err.(type) { //nolint:errorlint // as above
	case interface{ Unwrap() error }:
		walk(err.Unwrap(), visit)
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			walk(part, visit)
		}
	}
}
