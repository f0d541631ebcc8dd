package mcpproxy

import (
	"maps"
	"slices"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// listTools makes a page of tools/list true of the shaped results, and has its
// definitions measured. It returns nil if the page is unchanged.
func (s *session) listTools(r *request, result rawjson.Value) rawjson.Value {
	s.learnServer(result.Get("_meta", jsonrpc.MetaServerInfo))
	definitions := result.Get("tools").Elements()
	names := make([]string, len(definitions))
	changed, omits := false, false
	for i, original := range definitions {
		names[i] = original.Get("name").Str()
		if rule, ok := s.config.Rules[names[i]]; ok {
			definitions[i] = s.shapeTool(names[i], original, rule, r.client)
			changed, omits = true, omits || rule.Omits()
		}
		s.recordDefinition(r.client, original, definitions[i])
	}
	if whole := r.first && result.Get("nextCursor").Str() == ""; whole {
		s.checkRules(names)
	} else {
		omits = r.first && s.pages() // the tool that needs it may be on a later page
	}
	if omits {
		changed, definitions = true, append(definitions, engine.PagingToolDefinition())
		s.recordDefinition(r.client, nil, engine.PagingToolDefinition())
	}
	if !changed {
		return nil
	}
	return result.With(rawjson.Array(definitions), "tools")
}

func (s *session) shapeTool(name string, definition rawjson.Value, rule policy.Rule, clientName string) rawjson.Value {
	err := guarded(func() error {
		tool, err := engine.ParseTool(definition)
		if err != nil {
			return err
		}
		if rule.FieldsArgument && tool.HasFieldsArgument() {
			s.ownFields.Store(name, true)
			s.warnf("%s already has an argument named fields, so fields_argument adds none", name)
		}
		client, _ := engine.LookupClient(s.profile(clientName))
		if client.ReadsStructured && tool.HasOutputSchema() && rule.Format != "" && !rule.DropStructured {
			s.warnf("%s: %s shows the model the structured data, so format: %s saves nothing without structured: drop",
				name, client.Name, rule.Format)
		}
		definition = tool.Shape(rule)
		return nil
	})
	if err == nil {
		return definition
	}
	// A schema that the results no longer meet would make the client reject them.
	s.warnf("%s: its definition could not be rewritten, so it is listed without an output schema: %v", name, err)
	return definition.Without("outputSchema")
}

// checkRules points out likely misspellings. A rule that is near no tool's name
// is taken to be for another server that shares the policy file.
func (s *session) checkRules(tools []string) {
	for _, name := range slices.Sorted(maps.Keys(s.config.Rules)) {
		if slices.Contains(tools, name) {
			continue
		}
		if near := words.Suggest(name, tools); len(near) > 0 {
			s.warnf("the policy names %s, but the server has no such tool; did you mean %s?", name, near[0])
		}
	}
}
