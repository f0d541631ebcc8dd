package sidecar

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/tokpare/tokpare/dense"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/reply"
	"github.com/tokpare/tokpare/toon"
)

func encode(r request) (answer, error) {
	to, err := format.Lookup(r.Format)
	if err != nil {
		return answer{}, err
	}
	value, err := tape.ParseJSON(r.body, tape.ParseOptions{})
	if err != nil {
		return answer{}, fmt.Errorf("JSON cannot hold this value: %v", err) // no place in a text that the user has seen
	}
	text, err := to.Append(nil, value)
	return answer{body: text}, err
}

func decode(r request) (answer, error) {
	toJSON, known := map[string]func(io.Writer, io.Reader) error{
		"toon":  func(w io.Writer, r io.Reader) error { return toon.ToJSON(w, r) },
		"dense": func(w io.Writer, r io.Reader) error { return dense.ToJSON(w, r) },
	}[r.Format]
	if !known {
		return answer{}, fmt.Errorf("%q cannot be decoded; use toon or dense", r.Format)
	}
	var out bytes.Buffer
	err := toJSON(&out, bytes.NewReader(r.body))
	return answer{body: out.Bytes()}, err
}

func repair(r request) (a answer, err error) {
	opts := reply.Options{Recount: r.Recount}
	if r.arguments != nil {
		if opts.Schema, err = reply.ParseSchema(r.arguments); err != nil {
			return a, fmt.Errorf("the schema is wrong: %v", err)
		}
	}
	result, err := reply.Parse(string(r.body), opts)
	type detail struct {
		Format string      `json:"format"`
		Fixes  []reply.Fix `json:"fixes"`
	}
	return answer{body: result.JSON, Detail: detail{result.Format, append([]reply.Fix{}, result.Fixes...)}}, err
}

// failure words an error, and says which of the libraries' exceptions it is.
func failure(err error) answer {
	type place struct {
		Line   int    `json:"line"`
		Column int    `json:"column"`
		Path   string `json:"path,omitempty"`
	}
	a := answer{Error: err.Error()}
	if _, ok := errors.AsType[policyError](err); ok {
		a.Kind = "policy"
	} else if refusal, ok := errors.AsType[*reply.Error](err); ok {
		a.Kind, a.Detail = "refusal", refusal
	} else if at, ok := errors.AsType[*toon.SyntaxError](err); ok {
		a.Kind, a.Detail = "syntax", place{at.Line, at.Column, at.Path}
	} else if at, ok := errors.AsType[*dense.SyntaxError](err); ok {
		a.Kind, a.Detail = "syntax", place{at.Line, at.Column, at.Path}
	}
	return a
}
