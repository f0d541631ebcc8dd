package shape

import (
	"context"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// An ownTool is one that a Shaper adds to a list, and answers itself.
type ownTool struct {
	name, definition string
	neededBy         func(policy.Rule) bool
	// answer sets the outcome's Output. Its error is worded for the model.
	answer func(*Shaper, context.Context, *Outcome) error
}

func ownTools() []ownTool {
	return []ownTool{
		{engine.PagingTool, engine.PagingToolDefinition, policy.Rule.Omits, (*Shaper).more},
	}
}

// Intercept looks at a call before its tool runs. If answer is nil, run the tool
// with the arguments that are returned, which lack any that the policy added, and
// shape its result under the same Call. Otherwise do not run it: the answer's
// Output is the JSON of the MCP result to give the model or, under [ByShell], its text.
func (s *Shaper) Intercept(ctx context.Context, call Call) (arguments []byte, answer *Outcome) {
	for _, tool := range ownTools() {
		// A policy that needs no such tool may stand before another that does.
		if tool.name == call.Tool && (call.Recall == ByShell || s.policy.Any(call.Server, tool.neededBy)) {
			return nil, s.answer(ctx, Outcome{Call: call}, func(o *Outcome) error { return tool.answer(s, ctx, o) })
		}
	}
	rule := s.policy.Rule(call.Server, call.Tool)
	fields := s.addedFields(call, rule)
	if fields == nil {
		return call.Arguments, nil
	}
	if _, err := engine.ParseFields(fields); err != nil {
		return nil, s.answer(ctx, Outcome{Call: call, Rule: rule.Stored()}, func(*Outcome) error { return err })
	}
	return rawjson.Value(call.Arguments).Without(engine.FieldsArgument), nil
}

func (s *Shaper) answer(ctx context.Context, o Outcome, answer func(*Outcome) error) *Outcome {
	o.Err = func() (err error) {
		defer engine.Recover(&err)
		return answer(&o)
	}()
	if o.Err != nil {
		if o.Output = []byte(o.Err.Error()); o.Call.Recall != ByShell {
			o.Output = engine.TextResult(o.Output, true)
		}
	}
	return new(s.observe(ctx, o))
}

// addedFields returns the argument that a rule added, which the tool must not see.
func (s *Shaper) addedFields(call Call, rule policy.Rule) rawjson.Value {
	if !rule.FieldsArgument || s.definitionOf(call).Get("inputSchema", "properties", engine.FieldsArgument) != nil {
		return nil
	}
	return rawjson.Value(call.Arguments).Get(engine.FieldsArgument)
}
