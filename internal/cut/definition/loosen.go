package definition

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

const noticeSchema = `{"type":"string"}`

// A loosener rewrites a JSON Schema so that it holds for any selection from a
// document that it held for. Which part of a result is the records is known only
// once there is a result, so it withdraws every promise that something is
// present, and keeps every promise about what is. The properties all stay
// listed: they are what an agent can ask the paging tool for.
type loosener struct {
	out       *tape.Builder
	rootIsRef bool // so that any of the definitions may describe the root
	cutsText  bool // a cap in tokens may shorten any string
}

func loosen(schema tape.Value, rule policy.Rule) tape.Value {
	var b tape.Builder
	loosener{out: &b, rootIsRef: refersElsewhere(schema), cutsText: rule.MaxTokens > 0}.schema(schema, true)
	return b.Value()
}

// refersElsewhere reports whether a schema, or one that it combines, is a $ref.
func refersElsewhere(schema tape.Value) bool {
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		if slices.ContainsFunc(slices.Collect(schema.Get(combinator).Children()), refersElsewhere) {
			return true
		}
	}
	return schema.Get("$ref").Exists()
}

// schema writes one schema. If it may describe the root, it admits the notice.
func (l loosener) schema(schema tape.Value, atRoot bool) {
	if schema.Is(tape.Array) {
		l.each(schema, atRoot)
		return
	} else if !schema.Is(tape.Object) {
		tape.Emit(l.out, schema)
		return
	}
	l.out.Open(tape.Object)
	for keyword := range schema.Children() {
		l.keyword(keyword, atRoot)
	}
	if atRoot {
		addProperty(l.out, schema, engine.NoticeKey, noticeSchema, func(v tape.Value) { l.schema(v, false) })
	}
	l.out.Close()
}

func (l loosener) keyword(keyword tape.Value, atRoot bool) {
	key := string(keyword.Key())
	switch key {
	case "required", "dependentRequired", "dependentSchemas", "dependencies", "minProperties", "minItems",
		"contains", "minContains", "maxContains", "uniqueItems", "not", "if", "then", "else",
		"unevaluatedProperties", "unevaluatedItems":
		return
	case "maxProperties", "propertyNames":
		if atRoot {
			return
		}
	case "pattern", "format", "minLength", "contentEncoding", "contentMediaType", "contentSchema":
		if l.cutsText {
			return
		}
	case "oneOf": // with less in it, a value may match several
		key = "anyOf"
	case "const", "enum":
		if l.mayCut(keyword) {
			return
		}
	}
	l.out.Key([]byte(key))
	switch key {
	case "properties":
		l.each(keyword, false)
	case "patternProperties":
		l.patterns(keyword, atRoot)
	case "$defs", "definitions":
		l.each(keyword, atRoot && l.rootIsRef)
	case "allOf", "anyOf":
		l.each(keyword, atRoot)
	case "items", "prefixItems", "additionalItems", "additionalProperties":
		l.schema(keyword, false)
	case "$ref":
		l.out.Scalar(tape.String, []byte(strings.ReplaceAll(keyword.Str(), "/oneOf/", "/anyOf/")))
	case "type":
		l.types(keyword, atRoot)
	default:
		tape.Emit(l.out, keyword)
	}
}

// mayCut reports whether a value that const or enum names could be left incomplete.
func (l loosener) mayCut(keyword tape.Value) bool {
	values := []tape.Value{keyword}
	if string(keyword.Key()) == "enum" {
		values = slices.Collect(keyword.Children())
	}
	const word = 64 // bytes; the pager cuts only far longer strings
	return slices.ContainsFunc(values, func(v tape.Value) bool { return !v.IsScalar() || l.cutsText && len(v.Str()) > word })
}

// each writes a list or a map of schemas.
func (l loosener) each(schemas tape.Value, atRoot bool) {
	if schemas.IsScalar() {
		tape.Emit(l.out, schemas)
		return
	}
	l.out.Open(schemas.Kind())
	for schema := range schemas.Children() {
		if schemas.Is(tape.Object) {
			l.out.Key(schema.Key())
		}
		l.schema(schema, atRoot)
	}
	l.out.Close()
}

// patterns keeps those of the root from claiming the notice, as ^.*$ would.
func (l loosener) patterns(schemas tape.Value, atRoot bool) {
	if !atRoot || !schemas.Is(tape.Object) {
		l.each(schemas, false)
		return
	}
	notice := mustParse(noticeSchema)
	l.out.Open(tape.Object)
	for schema := range schemas.Children() {
		l.out.Key(schema.Key())
		l.out.Open(tape.Object)
		l.out.Key([]byte("anyOf"))
		l.out.Open(tape.Array)
		l.schema(schema, false)
		tape.Emit(l.out, notice)
		l.out.Close()
		l.out.Close()
	}
	l.out.Close()
}

// types lets the root be an object, since a list is put in one with its notice.
func (l loosener) types(keyword tape.Value, atRoot bool) {
	names := slices.Collect(keyword.Children())
	if keyword.IsScalar() {
		names = []tape.Value{keyword}
	}
	if !atRoot || slices.ContainsFunc(names, func(v tape.Value) bool { return v.Str() == "object" }) {
		tape.Emit(l.out, keyword)
		return
	}
	l.out.Open(tape.Array)
	for _, name := range names {
		tape.Emit(l.out, name)
	}
	l.out.Scalar(tape.String, []byte("object"))
	l.out.Close()
}
