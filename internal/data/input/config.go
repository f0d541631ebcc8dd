package input

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Config is a file of settings that someone wrote, such as a policy. It
// gathers the faults that its reader finds, so that one run reports them all.
type Config struct {
	Document
	faults []error
}

// LoadConfig reads a file of YAML, and so of JSON.
func LoadConfig(path string) (*Config, error) {
	doc, err := Load(path, Options{Format: "yaml", Positions: true})
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		at.Err = errors.New(at.Err.Error()) // or the message would recommend flags that apply to data files only
	}
	if err != nil {
		return nil, err
	}
	return &Config{Document: doc}, nil
}

// Faultf notes a fault at a value of the file.
func (c *Config) Faultf(at tape.Value, format string, args ...any) {
	line, column := at.Position()
	cause := &tape.SyntaxError{Line: max(line, 1), Column: max(column, 1), Err: fmt.Errorf(format, args...)}
	c.faults = append(c.faults, &Error{Name: c.Name, Err: cause})
}

// CheckKeys notes a fault for each of an object's keys that is not known.
func (c *Config) CheckKeys(object tape.Value, known ...string) {
	for member := range object.Children() {
		key := string(member.Key())
		if slices.Contains(known, key) {
			continue
		}
		if near := Suggest(key, known); len(near) > 0 {
			c.Faultf(member, "unknown key %q; did you mean %s?", key, near[0])
		} else {
			c.Faultf(member, "unknown key %q; the keys here are %s", key, strings.Join(known, ", "))
		}
	}
}

// Err joins the faults so far, each with its line and column.
func (c *Config) Err() error { return errors.Join(c.faults...) }
