// Package schema reads JSON Schema, from draft 4 to 2020-12, and gives two
// views of it. [Schema.Validate] is the exact one: it applies every keyword to
// a tape. [Shape] is the plain one, from which prompts, grammars and repairs
// are made: references are followed, and combinators multiplied out.
//
// The validator is our own because the libraries either round numbers to
// float64 or compile their metaschemas at start-up, and none knows a value's
// line. It reads nothing but the schema it is given.
package schema

import (
	"fmt"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Schema is a compiled schema. It is immutable, and safe to share.
type Schema struct {
	Source tape.Value
	Shape  *Shape

	root    *node
	ignored []tape.Value
}

// Compile reads a schema. A fault in it is an [*Error].
func Compile(source tape.Value) (*Schema, error) {
	root, ignored, err := compile(source)
	if err != nil {
		return nil, err
	}
	shape, err := shapeOf(root)
	if err != nil {
		return nil, err
	}
	return &Schema{Source: source, Shape: shape, root: root, ignored: ignored}, nil
}

// Parse compiles a schema from its JSON text, which must not change afterwards.
func Parse(text []byte) (*Schema, error) {
	source, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err != nil {
		return nil, err
	}
	return Compile(source)
}

// Error is a fault at one value: of a schema that does not compile, or of a
// document that does not validate.
type Error struct {
	At      tape.Value
	Problem string // a predicate of the value, such as "must be at least 1"
}

func (e *Error) Error() string {
	subject := e.At.Path()
	if subject == "" {
		subject = "the top level"
	}
	return subject + " " + e.Problem
}

func errorAt(v tape.Value, format string, args ...any) *Error {
	return &Error{At: v, Problem: fmt.Sprintf(format, args...)}
}

// HasKeywords is false for an object that has members, but none that say what
// a value is. It is a valid schema, and far more likely data given by mistake.
func (s *Schema) HasKeywords() bool {
	n := s.root
	return !n.constrains() || n.types != nil || n.listed != nil || len(n.inPlace()) > 0 || len(s.Shape.Forms) == 1
}
