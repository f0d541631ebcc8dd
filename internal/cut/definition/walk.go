package definition

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// holdsNamed reports whether a keyword's value maps names to schemas.
func holdsNamed(keyword string) bool {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas", "dependencies":
		return true
	}
	return holdsDefinitions(keyword)
}

func holdsDefinitions(keyword string) bool { return keyword == "$defs" || keyword == "definitions" }

// holdsSchemas reports whether a keyword's value is a schema, or a list of them.
// That of any other keyword, such as default, is data, whatever it looks like.
func holdsSchemas(keyword string) bool {
	switch keyword {
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems", "unevaluatedItems",
		"contains", "additionalProperties", "unevaluatedProperties", "propertyNames":
		return true
	}
	return false
}

// anyKeyword reports whether a keyword of a schema, or of one inside it, passes a test.
func anyKeyword(schema tape.Value, test func(schema, keyword tape.Value) bool) bool {
	for child := range schema.Children() {
		if schema.Is(tape.Array) {
			if anyKeyword(child, test) {
				return true
			}
			continue
		}
		key := string(child.Key())
		if test(schema, child) || holdsSchemas(key) && anyKeyword(child, test) {
			return true
		}
		for named := range child.Children() {
			if holdsNamed(key) && anyKeyword(named, test) {
				return true
			}
		}
	}
	return false
}

// A filter copies a schema, less the parts that it drops.
type filter struct {
	// dropsKeyword is given the name that the schema stands under, if it has one.
	dropsKeyword func(schema, keyword tape.Value, name string) bool
	dropsEntry   func(keyword, entry tape.Value) bool // of a list or a map of schemas; may be nil
	reword       func(description string) string      // may be nil
}

func (f filter) apply(schema tape.Value, name string) tape.Value {
	var b tape.Builder
	f.schema(&b, schema, name)
	return b.Value()
}

func (f filter) schema(b *tape.Builder, schema tape.Value, name string) {
	if !schema.Is(tape.Object) {
		tape.Emit(b, schema)
		return
	}
	b.Open(tape.Object)
	for keyword := range schema.Children() {
		if f.dropsKeyword(schema, keyword, name) {
			continue
		}
		b.Key(keyword.Key())
		switch key := string(keyword.Key()); {
		case holdsNamed(key) && keyword.Is(tape.Object), holdsSchemas(key) && keyword.Is(tape.Array):
			f.entries(b, keyword)
		case holdsSchemas(key):
			f.schema(b, keyword, "")
		case key == "description" && keyword.Is(tape.String) && f.reword != nil:
			b.String(f.reword(keyword.Str()))
		default:
			tape.Emit(b, keyword)
		}
	}
	b.Close()
}

func (f filter) entries(b *tape.Builder, keyword tape.Value) {
	b.Open(keyword.Kind())
	for entry := range keyword.Children() {
		if f.dropsEntry != nil && f.dropsEntry(keyword, entry) {
			continue
		}
		name := ""
		if keyword.Is(tape.Object) {
			b.Key(entry.Key())
			name = string(entry.Key())
		}
		f.schema(b, entry, name)
	}
	b.Close()
}

// A resolver follows references that are JSON pointers into one schema.
type resolver struct {
	root    tape.Value
	members map[tape.Value]map[string]tape.Value // so that many definitions take linear time
}

func newResolver(root tape.Value) resolver {
	return resolver{root, make(map[tape.Value]map[string]tape.Value)}
}

// path returns the values that a reference steps through, from the root to its
// target. It is nil if the reference is not a pointer to something in the schema.
func (r resolver) path(reference string) []tape.Value {
	if plain, err := url.PathUnescape(reference); err == nil {
		reference = plain
	}
	steps := strings.Split(reference, "/")
	if steps[0] != "#" {
		return nil
	}
	path := []tape.Value{r.root}
	for _, step := range steps[1:] {
		next := r.member(path[len(path)-1], strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		if !next.Exists() {
			return nil
		}
		path = append(path, next)
	}
	return path
}

func (r resolver) member(parent tape.Value, step string) tape.Value {
	members := r.members[parent]
	if members == nil {
		members = make(map[string]tape.Value, parent.Len())
		for child := range parent.Children() {
			if parent.Is(tape.Object) {
				members[string(child.Key())] = child
			} else {
				members[strconv.Itoa(len(members))] = child
			}
		}
		r.members[parent] = members
	}
	return members[step]
}
