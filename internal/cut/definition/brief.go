package definition

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// DescribeTool is the tool that gives the whole definition of a brief one.
const DescribeTool = "tokpare_describe"

// briefMark ends the description of a tool of which there is more to learn.
const briefMark = "…"

// DescribeToolDefinition is its entry in a list of tools.
const DescribeToolDefinition = `{"name":"` + DescribeTool + `",` +
	`"description":"Get the full definition of a tool whose description ends in ` + briefMark + `, if unsure how to call it",` +
	`"inputSchema":{"type":"object","properties":{"tool":{"type":"string"}},"required":["tool"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`

// headerKeyword has a client copy an argument into an HTTP header, without
// which the server refuses the call.
const headerKeyword = "x-mcp-header"

// open keeps a client that makes schemas strict from closing an object whose
// properties it cannot see.
const open = `,"additionalProperties":true`

// abridge returns the names and types of the arguments in a trimmed schema. The
// outcome admits all that the schema does, since a client may check calls by it.
func abridge(schema tape.Value, strict bool) tape.Value {
	if strict || needsStructure(schema) {
		return filter{dropsKeyword: func(_, keyword tape.Value, _ string) bool { return isProse(string(keyword.Key())) }}.apply(schema, "")
	}
	var b tape.Builder
	b.Open(tape.Object)
	a := abridger{newResolver(schema), make(map[visit][]string)}
	for keyword := range schema.Children() {
		switch key := string(keyword.Key()); {
		case key == "type", key == "required" && keyword.Len() > 0:
			b.Key(keyword.Key())
			tape.Emit(&b, keyword)
		case key == "properties":
			b.Key(keyword.Key())
			b.Open(tape.Object)
			for property := range keyword.Children() {
				b.Key(property.Key())
				tape.Emit(&b, mustParse(anyOf(a.outlines(property, 0))))
			}
			b.Close()
		case key == "additionalProperties" && keyword.String() != "false":
			b.Key(keyword.Key())
			tape.Emit(&b, mustParse("true"))
		}
	}
	b.Close()
	return b.Value()
}

// needsStructure reports whether a schema can lose only its prose: its arguments
// are not simply its properties, or a client or a provider acts on the rest.
func needsStructure(schema tape.Value) bool {
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "patternProperties"} {
		if schema.Get(keyword).Exists() {
			return true
		}
	}
	return !schema.Get("properties").Is(tape.Object) || looksStrict(schema) ||
		anyKeyword(schema, func(_, keyword tape.Value) bool { return string(keyword.Key()) == headerKeyword })
}

// looksStrict reports whether every object is closed and requires all its
// properties, as OpenAI's strict mode demands. Under it, a model can write only
// what the listed schema spells out.
func looksStrict(schema tape.Value) bool {
	return !anyKeyword(schema, func(object, keyword tape.Value) bool {
		closed := object.Get("additionalProperties")
		required := object.Get("required")
		return string(keyword.Key()) == "properties" &&
			(!closed.Exists() || closed.String() != "false" || keyword.Len() > 0 && (!required.Exists() || required.Len() < keyword.Len()))
	})
}

type abridger struct {
	resolver
	known map[visit][]string
}

type visit struct {
	schema tape.Value
	depth  int
}

// outlines returns a short schema, as JSON, for each type that a value may have.
// It returns nil if the value may be anything.
func (a abridger) outlines(schema tape.Value, depth int) []string {
	const deepest = 6 // which also ends a loop of references
	at := visit{schema, depth}
	outlines, known := a.known[at]
	if !known && depth <= deepest && schema.Is(tape.Object) {
		outlines = a.find(schema, depth)
		a.known[at] = outlines
	}
	return outlines
}

func (a abridger) find(schema tape.Value, depth int) []string {
	if reference := schema.Get("$ref"); reference.Exists() {
		if path := a.path(reference.Str()); path != nil {
			return a.outlines(path[len(path)-1], depth+1)
		}
		return nil
	}
	if schema.Get("type").Exists() {
		return []string{a.typed(schema, depth)}
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := schema.Get(keyword); branches.Is(tape.Array) {
			return a.union(branches, depth)
		}
	}
	if values := schema.Get("enum"); isShort(values) {
		return []string{`{"enum":` + values.String() + `}`}
	}
	return a.outlines(schema.Get("allOf").At(0), depth+1)
}

func (a abridger) union(branches tape.Value, depth int) (all []string) {
	const most = 8
	for branch := range branches.Children() {
		outlines := a.outlines(branch, depth+1)
		for _, outline := range outlines {
			if !slices.Contains(all, outline) {
				all = append(all, outline)
			}
		}
		if outlines == nil || len(all) > most {
			return nil
		}
	}
	return all
}

func (a abridger) typed(schema tape.Value, depth int) string {
	types := schema.Get("type")
	is := func(name string) bool {
		return types.Str() == name || slices.ContainsFunc(slices.Collect(types.Children()), func(v tape.Value) bool { return v.Str() == name })
	}
	outline := `{"type":` + types.String()
	if values := schema.Get("enum"); isShort(values) {
		outline += `,"enum":` + values.String()
	}
	if nullable := schema.Get("nullable"); nullable.Exists() {
		outline += `,"nullable":` + nullable.String()
	}
	if is("array") { // which providers refuse without items
		items := schema.Get("items")
		if schema.Get("prefixItems").Exists() {
			items = tape.Value{}
		}
		outline += `,"items":` + anyOf(a.outlines(items, depth+1))
	}
	if types.Str() == "object" {
		outline += open
	}
	return outline + "}"
}

// isShort reports whether a list of values costs less than one wrong guess at them.
func isShort(values tape.Value) bool {
	const longest = 120 // bytes
	return values.Is(tape.Array) && values.Bytes() <= longest
}

func anyOf(outlines []string) string {
	switch len(outlines) {
	case 0:
		return "{}"
	case 1:
		return outlines[0]
	}
	var branches, types []rawjson.Value
	for _, outline := range outlines {
		branch := rawjson.Value(outline)
		if name := branch.Get("type"); name.Str() != "" && strings.Replace(outline, open, "", 1) == `{"type":`+string(name)+"}" {
			types = append(types, name)
		}
		branches = append(branches, branch)
	}
	if len(types) == len(branches) {
		return `{"type":` + string(rawjson.Array(types)) + "}"
	}
	return `{"anyOf":` + string(rawjson.Array(branches)) + "}"
}
