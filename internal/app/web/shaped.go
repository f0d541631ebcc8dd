package web

import (
	"bytes"
	"context"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/relay/shell"
)

// shaped is any text as "tokpare shape" prints it.
type shaped struct {
	Before      int      `json:"before"`
	After       int      `json:"after"`
	Change      change   `json:"change"`
	PriceBefore string   `json:"price_before"`
	PriceAfter  string   `json:"price_after"`
	Preview     preview  `json:"preview"`
	Warnings    []string `json:"warnings,omitempty"`
	Failure     string   `json:"failure"` // in place of the figures
	Command     string   `json:"command"`
}

// forgetful holds nothing. A handle is a hash of the text, so it is still the one that
// the command gives.
type forgetful struct{}

func (forgetful) Put(context.Context, string, []byte) error   { return nil }
func (forgetful) Get(context.Context, string) ([]byte, error) { return nil, nil }

// shapeRule leaves the fields and records to a query, if there is one.
func (q question) shapeRule() policy.Rule {
	if q.jq != "" {
		return policy.Rule{MaxTokens: q.maxTokens}
	}
	return policy.Rule{Policy: q.policy(), MaxTokens: q.maxTokens}
}

func (q question) shape(ctx context.Context, data []byte) (text []byte, warnings []string, err error) {
	filter := shell.Filter{
		Rule: policy.Auto().Rule("", "").With(q.shapeRule()), Query: q.jq, Counter: q.tokenizer, Cache: forgetful{},
		Warn: func(message string) { warnings = append(warnings, message) },
	}
	var out bytes.Buffer
	err = filter.Copy(ctx, &out, bytes.NewReader(data))
	return out.Bytes(), warnings, err
}

func (q question) shaped(ctx context.Context, data []byte, file string) *shaped {
	s := &shaped{Command: q.shapeCommand(file)}
	if !utf8.Valid(data) {
		s.Failure = "tokpare shape passes a file that is not plain UTF-8 as it is. Unpack or convert it first."
		return s
	}
	text, warnings, err := q.shape(ctx, data)
	if err != nil {
		s.Failure = err.Error()
		return s
	}
	counter := cancellable{q.tokenizer, ctx}
	s.Before, s.After, s.Warnings = counter.Count(data), counter.Count(text), warnings
	s.Change, s.PriceBefore, s.PriceAfter = changeOf(s.After, s.Before), q.price(s.Before), q.price(s.After)
	s.Preview = previewOfText(text[:min(len(text), previewBytes)], q.tokenizer)
	return s
}
