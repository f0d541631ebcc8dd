package shape

import (
	"context"
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Result shapes the JSON of an MCP CallToolResult.
func (s *Shaper) Result(ctx context.Context, call Call, result []byte) Outcome {
	return s.observe(ctx, s.result(ctx, call, result))
}

// Text shapes a result that is one text. A notice, if any, is its last line.
func (s *Shaper) Text(ctx context.Context, call Call, text []byte) Outcome {
	o := s.result(ctx, call, engine.TextResult(text, false))
	if shaped := o.Output; o.Changed() {
		o.Output = textOf(shaped)
	} else {
		o.Output = text
	}
	o.Input = text
	return s.observe(ctx, o)
}

func textOf(result []byte) []byte {
	parsed, _ := engine.Parse(result)
	return []byte(parsed.Shown(profile.Client{}))
}

func (s *Shaper) result(ctx context.Context, call Call, result []byte) Outcome {
	rule := s.policy.Rule(call.Server, call.Tool)
	o := Outcome{Call: call, Rule: rule.JSON(), Input: result, Output: result}
	if rule.ShapesResults() {
		o.Err = s.apply(ctx, &o, rule)
	}
	return o
}

func (s *Shaper) apply(ctx context.Context, o *Outcome, rule policy.Rule) (err error) {
	defer engine.Recover(&err)
	parsed, err := engine.Parse(o.Input)
	if err != nil {
		return err
	}
	fields, _ := engine.ParseFields(s.addedFields(o.Call, rule)) // Intercept refuses those that are wrong
	shaped, err := parsed.Shape(rule, engine.ShapeOptions{Counter: s.counter, Fields: fields, Hold: func(payload tape.Value) string {
		if o.Call.Recall == Never {
			return ""
		}
		entry := hold.Entry{Server: o.Call.Server, Tool: o.Call.Tool, Rule: o.Rule, Texts: [][]byte{tape.AppendJSON(nil, payload)}}
		handle, err := s.vault.Put(ctx, o.Call.Owner, entry)
		if err != nil {
			o.Warnings = append(o.Warnings, fmt.Sprintf("%s: a result cannot be held for paging: %v", o.Call.Tool, err))
			return ""
		}
		return handle
	}})
	if err != nil {
		return err
	}
	if len(shaped.Unmatched) > 0 && fields == nil {
		o.Warnings = append(o.Warnings, fmt.Sprintf("%s: no record in a result has %s; check the policy", o.Call.Tool, strings.Join(shaped.Unmatched, ", ")))
	}
	if shaped.JSON != nil {
		o.Output, o.Records, o.Kept = shaped.JSON, shaped.Omission.Records, shaped.Omission.Kept
	}
	return nil
}
