package shape

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// maxServers bounds those whose way of paging a Shaper remembers.
const maxServers = 1 << 10

// Tools shapes a list of tool definitions in MCP's form: a result of tools/list,
// or just its array. It cuts each definition as its rule says, makes it true of the
// shaped results, and adds the tools that the policy needs to the first page. A
// definition that does not change keeps its bytes, and a hidden one is left out.
// Unless the call's Recall is [ByTool], no tool is added, so brief is taken as trim.
//
// The call names no Tool. Its Arguments are the parameters of tools/list, and
// matter only if they hold a cursor. The definitions are remembered for its Owner
// or, if it has none, for all.
func (s *Shaper) Tools(ctx context.Context, call Call, list []byte) Outcome {
	o := Outcome{Call: call, Input: list, Output: list}
	result := rawjson.Value(list)
	array, next := result, rawjson.Value(nil)
	if !result.IsArray() {
		array, next = result.Get("tools"), result.Get("nextCursor")
	}
	if !array.IsArray() {
		o.Err = errors.New(`a list of tools must be an array, or an object that has one as "tools"`)
		return s.observe(ctx, o)
	}
	first, definitions := s.isFirstPage(call, next), array.Elements()
	whole := first && !next.Present()
	s.listed.add(call, definitions, whole && !result.IsArray()) // an array may be only some of the tools
	names, changed := make([]string, len(definitions)), false
	for i, original := range definitions {
		call.Tool = original.Get("name").Str()
		names[i], definitions[i] = call.Tool, s.definition(&o, call, s.listingRule(call), original)
		changed = changed || !bytes.Equal(definitions[i], original)
	}
	definitions = slices.DeleteFunc(definitions, func(d rawjson.Value) bool { return d == nil })
	if whole {
		s.checkRules(&o, names)
	}
	for _, tool := range ownTools() {
		needs := func(name string) bool { return tool.neededBy(s.policy.Rule(call.Server, name)) }
		// In a list of several pages, the tool that needs it may be on a later one.
		needed := slices.ContainsFunc(names, needs) || !whole && s.policy.Any(call.Server, tool.neededBy)
		if first && needed && call.Recall == ByTool && !slices.Contains(names, tool.name) {
			changed, definitions = true, append(definitions, rawjson.Value(tool.definition))
		}
	}
	if changed && result.IsArray() {
		o.Output = rawjson.Array(definitions)
	} else if changed {
		o.Output = result.With(rawjson.Array(definitions), "tools")
	}
	return s.observe(ctx, o)
}

// isFirstPage takes an empty cursor for none, as some clients mean it, unless the
// server has handed one out.
func (s *Shaper) isFirstPage(call Call, next rawjson.Value) bool {
	cursor := rawjson.Value(call.Arguments).Get("cursor")
	_, givesEmpty := s.emptyCursors.Get(call.Server)
	if string(next) == `""` {
		s.emptyCursors.Put(call.Server, true, 1)
	}
	return !cursor.Present() || string(cursor) == `""` && !givesEmpty
}

// definitionOf returns a tool's definition as its server gave it, or nil.
func (s *Shaper) definitionOf(call Call) rawjson.Value { return s.listed.get(call) }

// listingRule returns a tool's rule as far as the caller can honour it: where
// nothing can give a model the rest of a definition, it must have all of it.
func (s *Shaper) listingRule(call Call) policy.Rule {
	rule := s.policy.Rule(call.Server, call.Tool)
	if rule.IsBrief() && call.Recall != ByTool {
		rule.Definition = policy.Trim
	}
	return rule
}

// definition returns what is listed of a tool under a rule, or nil if nothing is.
func (s *Shaper) definition(o *Outcome, call Call, rule policy.Rule, original rawjson.Value) (shaped rawjson.Value) {
	if rule.IsZero() {
		return original
	} else if rule.Definition == policy.Hide {
		return nil
	}
	rule.DropStructured = rule.DropStructured || mayDrop(call, rule, original)
	err := func() (err error) {
		defer engine.Recover(&err)
		tool, err := definition.Parse(original)
		if err != nil {
			return err
		}
		checkRule(o, call, rule, tool)
		shaped = tool.Shape(rule)
		return nil
	}()
	switch {
	case err == nil:
		return shaped
	case (rule.DropStructured || rule.Omits()) && original.Get("outputSchema") != nil:
		// A schema that the results no longer meet would make the client reject them.
		o.warnf("%s: its definition could not be rewritten, so it is listed without an output schema: %v", call.Tool, err)
		return original.Without("outputSchema")
	}
	o.warnf("%s: its definition could not be rewritten, so it is listed as it is: %v", call.Tool, err)
	return original
}

// checkRule points out the parts of a rule that can do nothing for a tool.
func checkRule(o *Outcome, call Call, rule policy.Rule, tool definition.Tool) {
	if rule.FieldsArgument && tool.HasFieldsArgument() {
		o.warnf("%s already has an argument named fields, so fields_argument adds none", call.Tool)
	}
	client := profile.Find(call.Client)
	if client.ReadsStructured && tool.HasOutputSchema() && rule.Named && !rule.AutoStructured && rule.Format != "" && !rule.DropStructured {
		o.warnf("%s: %s shows the model the structured data, so format: %s saves nothing without structured: drop",
			call.Tool, client.Name, rule.Format)
	}
	if rule.IsBrief() {
		if _, err := tool.Faults(nil); err != nil {
			o.warnf("%s is brief, but only the server can check its arguments: %v", call.Tool, err)
		}
	}
}

// checkRules points out rules for this very server that name none of its tools.
// The policy's other rules may be for other servers that share it.
func (s *Shaper) checkRules(o *Outcome, tools []string) {
	for _, name := range slices.Sorted(maps.Keys(s.policy.Servers[o.Call.Server].Tools)) {
		if policy.IsPattern(name) || slices.Contains(tools, name) {
			continue
		}
		hint := ""
		if near := words.Suggest(name, tools); len(near) > 0 {
			hint = "; did you mean " + near[0] + "?"
		}
		o.warnf("the policy names %s, but the server has no such tool%s", name, hint)
	}
}

func (o *Outcome) warnf(format string, args ...any) {
	o.Warnings = append(o.Warnings, fmt.Sprintf(format, args...))
}
