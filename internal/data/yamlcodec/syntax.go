package yamlcodec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"go.yaml.in/yaml/v4"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// documents yields the root of each document that is not empty, up to the first error.
func documents(text []byte, limits tape.Limits) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		guard := &depthGuard{limits: limits}
		loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(guard))
		for err == nil {
			var document yaml.Node
			err = loader.Load(&document)
			for _, root := range document.Content {
				empty := root.Kind == yaml.ScalarNode && root.Value == "" && root.Style == 0
				if !empty && !yield(root, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, syntaxError(text, err, guard.exceeded))
		}
	}
}

// depthGuard stops the library's scanner at our depth limit.
type depthGuard struct {
	limits   tape.Limits
	exceeded error
}

func (g *depthGuard) CheckDepth(depth int, _ *yaml.DepthContext) error {
	if depth > g.limits.Depth() {
		g.exceeded = g.limits.DepthError()
	}
	return g.exceeded
}

// CheckAlias allows all, since it is reader that expands aliases.
func (*depthGuard) CheckAlias(_, _ int) error { return nil }

func syntaxError(text []byte, err, cause error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return err
	}
	if cause == nil {
		cause = errors.New(describeFault(text, fault))
	}
	if fault.Mark.Line == 0 {
		return tape.ErrorAt(text, fault.Mark.Index, cause)
	}
	return &tape.SyntaxError{Line: fault.Mark.Line, Column: max(fault.Mark.Column, 1), Err: cause}
}

// describeFault adds the likely fix, where an invisible character is to blame.
func describeFault(text []byte, fault *yaml.LoadError) string {
	message := "invalid YAML: " + fault.Message
	first := fault.Mark.Line - 1
	if fault.ContextMsg != "" && fault.ContextMark.Line > 0 && fault.ContextMark.Line != fault.Mark.Line {
		message += fmt.Sprintf(" (%s from line %d)", fault.ContextMsg, fault.ContextMark.Line)
		first = fault.ContextMark.Line
	}
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case number < first:
		case number > fault.Mark.Line:
			return message
		case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
			return fmt.Sprintf("%s; indent line %d with spaces, not tabs", message, number)
		case bytes.Contains(line, []byte(":\u00a0")):
			return fmt.Sprintf("%s; replace the no-break space after the colon on line %d", message, number)
		}
	}
	return message
}

// IsRefusal reports whether a text is in the format, but cannot be read. To
// try another would turn YAML that is over a limit into TOON strings.
func IsRefusal(err error) bool {
	_, unfit := errors.AsType[unfitError](err)
	return unfit || errors.Is(err, tape.ErrDepth) || errors.Is(err, tape.ErrExpansion)
}

// unfitError is a fault in the meaning of a text whose syntax is valid.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }
