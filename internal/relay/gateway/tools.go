package gateway

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
)

// A toolList is one array of definitions.
type toolList struct {
	node
	tools      []tool
	namespace  string
	schemaKeys []string // under which a declaration may have its arguments' schema
}

type tool struct {
	entry       node // in the array
	declaration node // with the name and description; absent if the provider defines the tool
}

// plainList reads an array whose entries are declarations.
func plainList(array node, schemaKeys ...string) toolList {
	list := toolList{node: array, schemaKeys: schemaKeys}
	for entry := range array.elements() {
		list.tools = append(list.tools, tool{entry, entry})
	}
	return list
}

// isDeferred reports whether a tool costs nothing until a search finds it.
func isDeferred(entry node) bool { return entry.get("defer_loading").isTrue() }

func (t *turn) shapeTools(ctx context.Context) {
	if !t.tools.Present() {
		return
	}
	shaped := t.remembered(digestOf([]byte(t.name), t.tools.Value, t.choice.Value), func() *rewrite {
		s := toolShaping{turn: t}
		s.shape(context.WithoutCancel(ctx), t.lists(outline(t.tools.Value)))
		s.made.tools = s.changes.apply(t.tools.Value)
		return new(s.made)
	})
	if t.fileReaders = shaped.fileReaders; shaped.tools != nil {
		t.edits.replace(t.tools, shaped.tools)
	}
}

// A toolShaping puts a request's tools through the shaper in MCP's form, and
// carries over to the originals only the descriptions and schemas that changed.
type toolShaping struct {
	*turn
	changes edits
	made    rewrite
}

func (s *toolShaping) shape(ctx context.Context, lists []toolList) {
	needsPaging := s.config.Recall == InHistory && s.omits
	for _, list := range lists {
		s.shapeList(ctx, list)
		needsPaging = needsPaging && !slices.ContainsFunc(list.tools, func(t tool) bool { return t.declaration.str("name") == engine.PagingTool })
	}
	// It is listed whichever tools are: a notice may be from one that has since gone.
	if needsPaging && len(lists) > 0 && lists[0].IsArray() && len(lists[0].tools) > 0 {
		paging := rawjson.Value(engine.PagingToolDefinition)
		s.changes.extend(lists[0].node, fmt.Appendf(nil, s.declaration, paging.Get("name"), paging.Get("description"), paging.Get("inputSchema")))
		s.made.removed -= s.tokensOf(paging)
	}
}

func (s *toolShaping) shapeList(ctx context.Context, list toolList) {
	originals, byServer := make([]rawjson.Value, len(list.tools)), make(map[string][]int)
	for i, t := range list.tools {
		if name := t.declaration.str("name"); name != "" && name != engine.PagingTool {
			server, tool := s.identify(list.namespace, name)
			originals[i], byServer[server] = list.asMCP(t, tool), append(byServer[server], i)
			if harm.Kind(harm.Call{Tool: tool, Description: t.declaration.str("description")}) == harm.Verbatim {
				s.made.fileReaders = append(s.made.fileReaders, name)
			}
		}
	}
	hidden := make([]bool, len(list.tools))
	for server, indexes := range byServer {
		definitions := make([]rawjson.Value, len(indexes))
		for n, i := range indexes {
			definitions[n] = originals[i]
		}
		listed := s.listed(ctx, server, definitions)
		for _, i := range indexes {
			t, shaped := list.tools[i], listed[originals[i].Get("name").Str()]
			if shaped == nil {
				hidden[i] = s.mayHide(t)
			} else if shaped.Present() {
				s.carryOver(list, t, originals[i], shaped)
			}
		}
	}
	s.hide(list, originals, hidden)
}

// listed returns a server's shaped definitions by name. A name that two share is null.
func (s *toolShaping) listed(ctx context.Context, server string, definitions []rawjson.Value) map[string]rawjson.Value {
	o := s.toolShaper.Tools(ctx, shape.Call{Server: server, Client: readsText, Recall: shape.Never}, rawjson.Array(definitions))
	if s.report(o); !s.counts {
		s.collector.AddTools(o, s.client, s.config.Policy)
	}
	listed := make(map[string]rawjson.Value)
	for _, definition := range rawjson.Value(o.Output).Elements() {
		name := definition.Get("name").Str()
		if listed[name] != nil {
			definition = rawjson.Value("null")
		}
		listed[name] = definition
	}
	return listed
}

func (l toolList) asMCP(t tool, name string) rawjson.Value {
	definition := rawjson.Value("{}") // With adds at the start
	if strict := t.declaration.get("strict"); strict.Present() {
		definition = definition.With(strict.Value, "strict")
	}
	if schema := t.declaration.get(l.schemaKeys...); schema.Present() {
		definition = definition.With(schema.Value, "inputSchema")
	}
	if description := t.declaration.get("description"); description.isString() {
		definition = definition.With(description.Value, "description")
	}
	return definition.With(rawjson.Quote(name), "name")
}

func (s *toolShaping) carryOver(list toolList, t tool, original, shaped rawjson.Value) {
	if description := shaped.Get("description"); description != nil && description.Str() != original.Get("description").Str() {
		s.changes.set(t.declaration, "description", description)
	}
	if old, schema := t.declaration.get(list.schemaKeys...), shaped.Get("inputSchema"); old.Present() && schema != nil && !bytes.Equal(old.Value, schema) {
		s.changes.replace(old, schema)
	}
	if !isDeferred(t.entry) && !bytes.Equal(original, shaped) {
		s.made.removed += s.tokensOf(original) - s.tokensOf(shaped)
	}
}

// mayHide is false for a tool without which the provider would refuse the request.
func (s *toolShaping) mayHide(t tool) bool {
	name := t.declaration.get("name")
	if isDeferred(t.entry) || bytes.Contains(s.choice.Value, name.Value) {
		s.warnf("%s is not hidden, since a request defers it or names it as a choice", name.Str())
		return false
	}
	return true
}

func (s *toolShaping) hide(list toolList, originals []rawjson.Value, hidden []bool) {
	if !slices.Contains(hidden, true) {
		return
	}
	entries, remains, tokens := make([]node, len(hidden)), false, 0
	for i, t := range list.tools {
		if entries[i] = t.entry; hidden[i] {
			tokens += s.tokensOf(originals[i])
		} else if !isDeferred(t.entry) {
			remains = true
		}
	}
	if !remains {
		s.warnf("the policy hides every tool of a list, which providers refuse, so none of those is hidden")
		return
	}
	s.changes.remove(entries, hidden)
	s.made.removed += tokens
}

func (s *toolShaping) tokensOf(definition rawjson.Value) int {
	size, _ := meter.Meter{Tokenizer: s.config.Tokenizer}.DefinitionSize(definition) // the collector warns of one that is not JSON
	return size.Tokens
}
