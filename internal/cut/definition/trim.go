package definition

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// trim returns a tool's input schema without what means nothing to a model or a
// validator. It only ever removes, since each provider takes its own subset of
// JSON Schema, and a shorter spelling might be outside it. It also leaves
// "required": [], "properties": {} and "additionalProperties": true, which a
// validator ignores but strict function calling reads.
func trim(schema tape.Value, tool string) tape.Value {
	t := trimmer{resolver: newResolver(schema), needed: make(map[tape.Value]bool), read: make(map[tape.Value]bool)}
	t.opaque = anyKeyword(schema, t.hidesTargets)
	t.reach(schema)
	trimmed := filter{dropsKeyword: t.dropsKeyword, dropsEntry: t.dropsEntry, reword: tidy}.apply(schema, tool)
	if !t.opaque && !dialectMatters(trimmed) {
		trimmed = filter{dropsKeyword: func(schema, keyword tape.Value, _ string) bool {
			return schema == trimmed && string(keyword.Key()) == "$schema"
		}}.apply(trimmed, tool)
	}
	return trimmed
}

type trimmer struct {
	resolver
	opaque bool                // references cannot all be followed, so whatever might be a target stays
	needed map[tape.Value]bool // what some reference steps through
	read   map[tape.Value]bool
}

// hidesTargets reports whether a keyword refers to something other than by a
// pointer, or changes what pointers are relative to.
func (t trimmer) hidesTargets(schema, keyword tape.Value) bool {
	switch string(keyword.Key()) {
	case "$ref":
		return t.path(keyword.Str()) == nil || !staysInSchemas(keyword.Str())
	case "$id", "id":
		return schema != t.root
	case "$dynamicRef", "$recursiveRef":
		return true
	}
	return false
}

// staysInSchemas is false for a reference such as #/components/schemas/Pet,
// which leads where no keyword says that there are schemas.
func staysInSchemas(reference string) bool {
	steps := strings.SplitN(reference, "/", 3)
	return len(steps) == 1 || holdsNamed(steps[1]) || holdsSchemas(steps[1])
}

// reach marks all that a schema refers to. Any string that is a pointer counts,
// as those of an OpenAPI discriminator are: at worst a definition too many stays.
func (t trimmer) reach(schema tape.Value) {
	for pending := []tape.Value{schema}; len(pending) > 0; {
		v := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; t.read[v] {
			continue
		}
		t.read[v] = true
		if v.Is(tape.String) && strings.HasPrefix(v.Str(), "#") {
			for _, step := range t.path(v.Str()) {
				// A definition stays whole, even if only a part of it is referred to.
				if t.needed[step] = true; step != t.root && !holdsDefinitions(string(step.Key())) {
					pending = append(pending, step)
				}
			}
		}
		for child := range v.Children() {
			if v != t.root || !holdsDefinitions(string(child.Key())) {
				pending = append(pending, child)
			}
		}
	}
}

func (t trimmer) dropsKeyword(schema, keyword tape.Value, name string) bool {
	if t.needed[keyword] {
		return false
	}
	switch key := string(keyword.Key()); key {
	case "$defs", "definitions":
		return schema == t.root && !t.opaque && keyword.Is(tape.Object)
	case "title":
		return keyword.Is(tape.String) && (repeats(keyword.Str(), name) || keyword.Str() == schema.Get("description").Str() ||
			schema == t.root && slices.ContainsFunc(modelSuffixes(), func(suffix string) bool { return repeats(keyword.Str(), name+suffix) }))
	case "description":
		return keyword.Is(tape.String) && strings.TrimSpace(keyword.Str()) == ""
	case "minLength", "minItems", "minProperties":
		return keyword.String() == "0"
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return keyword.String() == "false"
	case "propertyNames": // as Zod writes for a record
		return !t.opaque && keyword.Len() == 1 && keyword.Get("type").Str() == "string"
	}
	return false
}

// modelSuffixes are what SDKs add to a tool's name to name the class of its arguments.
func modelSuffixes() []string { return []string{"Arguments", "Args", "Input", "Params", "Schema"} }

func (t trimmer) dropsEntry(keyword, entry tape.Value) bool {
	if t.opaque {
		return false
	}
	const mostBranches = 32 // each is compared with all before it
	switch key := string(keyword.Key()); {
	case holdsDefinitions(key):
		return keyword == t.root.Get(key) && !t.needed[entry]
	case key == "anyOf" && !t.needed[keyword] && keyword.Len() <= mostBranches:
		for earlier := range keyword.Children() {
			if earlier == entry || tape.Equal(earlier, entry) {
				return earlier != entry
			}
		}
	}
	return false
}

// dialectMatters reports whether a schema might be read otherwise without its
// $schema. A validator then assumes 2020-12, as MCP says to, or else draft 7.
func dialectMatters(schema tape.Value) bool {
	_, dialect, _ := strings.Cut(strings.TrimSuffix(schema.Get("$schema").Str(), "#"), "://json-schema.org/")
	isDraft7 := dialect == "draft-07/schema"
	if !isDraft7 && dialect != "draft/2019-09/schema" && dialect != "draft/2020-12/schema" {
		return true
	}
	return anyKeyword(schema, func(parent, keyword tape.Value) bool {
		switch string(keyword.Key()) {
		case "prefixItems", "additionalItems", "unevaluatedItems", "unevaluatedProperties", "minContains", "maxContains",
			"dependencies", "dependentRequired", "dependentSchemas",
			"$id", "$anchor", "$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor", "$vocabulary":
			return true
		case "format", "contentEncoding", "contentMediaType": // which later drafts no longer assert
			return isDraft7
		case "items":
			return keyword.Is(tape.Array)
		case "$ref": // whose siblings draft 7 ignores
			return slices.ContainsFunc(slices.Collect(parent.Children()), func(sibling tape.Value) bool {
				key := string(sibling.Key())
				return sibling != keyword && !isProse(key) && !holdsDefinitions(key) && key != "default" && key != "$schema"
			})
		}
		return false
	})
}

// isProse reports whether a keyword is only for reading.
func isProse(keyword string) bool {
	return keyword == "description" || keyword == "title" || keyword == "examples" || keyword == "$comment"
}
