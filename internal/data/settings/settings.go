// Package settings reads files that someone wrote, such as a policy. It gathers
// the faults that their reader finds, so that one run reports them all.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/yamlcodec"
)

// A File is a parsed text of YAML, and so of JSON.
type File struct {
	Root   tape.Value
	name   string
	faults []error
}

// Parse reads a text of UTF-8. The name is for messages, and may be empty.
func Parse(name string, text []byte) (*File, error) {
	f := &File{name: name}
	root, err := yamlcodec.Decode(bytes.TrimPrefix(text, []byte("\uFEFF")), yamlcodec.Options{Positions: true})
	if err != nil {
		return nil, f.named(err)
	}
	f.Root = root
	return f, nil
}

// named places an error as compilers do, so that editors can jump to it.
func (f *File) named(err error) error {
	if f.name == "" {
		return err
	}
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d:%d: %v", f.name, at.Line, at.Column, at.Err)
	}
	return fmt.Errorf("%s: %v", f.name, err)
}

// Faultf notes a fault at a value of the file.
func (f *File) Faultf(at tape.Value, format string, args ...any) {
	line, column := at.Position()
	cause := &tape.SyntaxError{Line: max(line, 1), Column: max(column, 1), Err: fmt.Errorf(format, args...)}
	f.faults = append(f.faults, f.named(cause))
}

// CheckKeys notes a fault for each of an object's keys that is not known.
func (f *File) CheckKeys(object tape.Value, known ...string) {
	for member := range object.Children() {
		key := string(member.Key())
		if slices.Contains(known, key) {
			continue
		}
		if near := words.Suggest(key, known); len(near) > 0 {
			f.Faultf(member, "unknown key %q; did you mean %s?", key, near[0])
		} else {
			f.Faultf(member, "unknown key %q; the keys here are %s", key, strings.Join(known, ", "))
		}
	}
}

// Err joins the faults so far, each with its line and column.
func (f *File) Err() error { return errors.Join(f.faults...) }
