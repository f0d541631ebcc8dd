package shape

import (
	"context"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/definition"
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
		{definition.DescribeTool, definition.DescribeToolDefinition, policy.Rule.IsBrief, (*Shaper).describe},
	}
}

// Intercept looks at a call before its tool runs. If answer is nil, run the tool
// with the arguments that are returned, which lack any that the policy added, and
// shape its result under the same Call. Otherwise do not run it: the answer's
// Output is the JSON of the MCP result to give the model or, under [ByShell], its text.
//
// It answers calls to the tools that [Shaper.Tools] adds, and refuses those to a
// hidden tool, and those to a brief one whose arguments fail its whole schema.
func (s *Shaper) Intercept(ctx context.Context, call Call) (arguments []byte, answer *Outcome) {
	for _, tool := range ownTools() {
		// A policy that needs no such tool may stand before another that does.
		if tool.name == call.Tool && (call.Recall == ByShell || s.policy.Any(call.Server, tool.neededBy)) {
			return nil, s.answer(ctx, Outcome{Call: call}, func(o *Outcome) error { return tool.answer(s, ctx, o) })
		}
	}
	rule := s.policy.Rule(call.Server, call.Tool)
	refuse := func(reason func(*Outcome) error) ([]byte, *Outcome) {
		return nil, s.answer(ctx, Outcome{Call: call, Rule: rule.Stored()}, reason)
	}
	if rule.Definition == policy.Hide {
		return refuse(func(*Outcome) error {
			return fmt.Errorf("%s was not run: the user's policy hides this tool, so use one of those listed", call.Tool)
		})
	}
	arguments = call.Arguments
	if fields := s.addedFields(call, rule); fields != nil {
		if _, err := engine.ParseFields(fields); err != nil {
			return refuse(func(*Outcome) error { return err })
		}
		arguments = rawjson.Value(arguments).Without(engine.FieldsArgument)
	}
	if rule.IsBrief() && call.Recall == ByTool {
		if faults := s.faults(call, arguments); faults != nil {
			return refuse(func(o *Outcome) error { return s.correction(o, faults) })
		}
	}
	return arguments, nil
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
	} else if o.Call.Recall != ByShell {
		o.Output = s.parsable(Call{Client: o.Call.Client}, o.Output)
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
