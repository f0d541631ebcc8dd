package definition

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

const (
	draft7 = `"$schema":"http://json-schema.org/draft-07/schema#"`
	latest = `"$schema":"https://json-schema.org/draft/2020-12/schema"`
)

func toolWith(t *testing.T, description, schema string) Tool {
	t.Helper()
	tool, err := Parse(fmt.Appendf(nil, `{"name":"get_page","description":%s,"inputSchema":%s}`, rawjson.Quote(description), schema))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func schemaAt(t *testing.T, level, schema string) string {
	t.Helper()
	tool := toolWith(t, "Get a page. It has more to say than that.", schema)
	return string(rawjson.Value(tool.Shape(policy.Rule{Definition: level})).Get("inputSchema"))
}

func TestTrimRemoves(t *testing.T) {
	for _, tt := range [][2]string{
		{`{"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"$ref":"#/$defs/a"}},"type":"object"}`, `{"type":"object"}`},
		{
			`{"definitions":{"a/b":{"items":{"$ref":"#/definitions/c%20d"}},"c d":{},"e":{}},"items":{"$ref":"#/definitions/a~1b/items"}}`,
			`{"definitions":{"a/b":{"items":{"$ref":"#/definitions/c%20d"}},"c d":{}},"items":{"$ref":"#/definitions/a~1b/items"}}`,
		},
		{`{"$defs":{"a":{}},"items":{"$ref":"#"}}`, `{"items":{"$ref":"#"}}`},
		{
			`{"title":"get_pageArguments","properties":{"page_id":{"title":"Page Id"},"title":{"title":"Title"},"n":{"title":"Count"}}}`,
			`{"properties":{"page_id":{},"title":{},"n":{"title":"Count"}}}`,
		},
		{`{` + draft7 + `,"properties":{"format":{"maximum":12345678901234567890}}}`, `{"properties":{"format":{"maximum":12345678901234567890}}}`},
		{`{` + latest + `,"format":"uri"}`, `{"format":"uri"}`},
		{`{` + draft7 + `,"$defs":{"unused":{"items":[]}}}`, `{}`},
		{`{"anyOf":[{"type":"string"},{"type":"string"},{"type":"null"}]}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`},
		{`{"minLength":0,"uniqueItems":false,"description":" ","propertyNames":{"type":"string"}}`, `{}`},
		{`{"items":{"description":"\n    One\n      two\n  "}}`, `{"items":{"description":"One\n  two"}}`},
	} {
		if got := schemaAt(t, policy.Trim, tt[0]); got != tt[1] {
			t.Errorf("%s\n got %s\nwant %s", tt[0], got, tt[1])
		}
	}
}

func TestTrimKeepsEveryByteOf(t *testing.T) {
	for _, schema := range []string{
		`{ "type": "object", "properties": {}, "required": [], "additionalProperties": true, "description": "caf\u00e9" }`,
		`{"default":{"title":"","description":" x ","minLength":0},"enum":[{"$defs":{}}],"x-own":{"description":""}}`,
		`{"oneOf":[{"type":"string"},{"type":"string"}]}`,
		`{"anyOf":[{},{},{"type":"null"}],"not":{"$ref":"#/anyOf/2"}}`,
		`{"propertyNames":{"type":"string"},"items":{"$ref":"#/propertyNames"}}`,
		`{"$defs":{"a":{"$anchor":"a"}},"items":{"$ref":"#a"}}`,
		`{"$defs":{"a":{"$dynamicAnchor":"a"}},"items":{"$dynamicRef":"#a"}}`,
		`{"$id":"urn:x","$defs":{"a":{}},"items":{"$ref":"urn:x#/$defs/a"}}`,
		`{"$defs":{"cat":{}},"discriminator":{"mapping":{"cat":"#/$defs/cat"}}}`,
		`{` + draft7 + `,"items":[{"type":"string"}]}`,
		`{` + draft7 + `,"items":{"format":"uuid"}}`,
		`{` + draft7 + `,"items":{"$ref":"#","maxItems":1}}`,
		`{` + draft7 + `,"items":{"$ref":"#/components/pair"},"components":{"pair":{"items":[{}]}}}`,
		`{` + latest + `,"prefixItems":[{}]}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#","type":"integer"}`,
		`null`, `true`, `{"properties":3,"$defs":[],"anyOf":{},"$ref":1,"title":2,"propertyNames":null}`,
	} {
		tool := toolWith(t, "As it is.", schema)
		if got := tool.Shape(policy.Rule{Definition: policy.Trim}); !slices.Equal(got, tool.text) {
			t.Errorf("%s became %s", tool.text, got)
		}
		tool.Shape(policy.Rule{Definition: policy.Brief}) // which must not panic
	}
}

func TestTidy(t *testing.T) {
	for _, tt := range [][2]string{
		{"Add.\n\n    Args:\n        a: first  \n\n\n    Done\n    ", "Add.\n\nArgs:\n    a: first\n\nDone"},
		{"config:\n  depth: 1\n  wide: 2", "config:\n  depth: 1\n  wide: 2"},
		{"\r\n\tOne\r\n\tTwo\r\n", "One\nTwo"},
		{"Use\n  ```\n  a  \n\n\n    b\n  ```", "Use\n```\na  \n\n\n  b\n```"},
	} {
		if got := tidy(tt[0]); got != tt[1] {
			t.Errorf("%q became %q, want %q", tt[0], got, tt[1])
		}
	}
}

func TestFirstSentence(t *testing.T) {
	for _, tt := range [][2]string{
		{"Read a file, e.g. README.md. Then stop.", "Read a file, e.g. README.md."},
		{"Notion | Create a page\nError Responses:\n400: Bad request", "Notion | Create a page"},
		{"🎯 Purpose:\n  1. Lists deals, by\n     their stage.\n  2. More.", "Lists deals, by their stage."},
		{"Guardrails:\n  1. It writes.\n\nPurpose\n  1. Adds a deal.", "Adds a deal."},
		{"## Usage", "## Usage"},
		{"ページを取得します。詳細は後で。", "ページを取得します。"},
		{strings.Repeat("word ", 100), strings.Repeat("word ", 39) + "word"},
		{"", ""},
	} {
		if got := firstSentence(tt[0]); got != tt[1] {
			t.Errorf("%q gave %q, want %q", tt[0], got, tt[1])
		}
	}
}

func TestBrief(t *testing.T) {
	for _, tt := range [][2]string{
		{
			`{"type":"object","properties":{"id":{"type":"string","pattern":"^a","description":"Which"},"order":{"type":"string","enum":["asc","desc"]}},` +
				`"required":["id"],"additionalProperties":false}`,
			`{"type":"object","properties":{"id":{"type":"string"},"order":{"type":"string","enum":["asc","desc"]}},"required":["id"]}`,
		},
		{
			`{"$defs":{"row":{"type":"object","properties":{"a":{}}},"loop":{"anyOf":[{"$ref":"#/$defs/loop"}]}},"properties":{` +
				`"rows":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/row"}},{"type":"null"}]},"loop":{"$ref":"#/$defs/loop"},"pair":{"type":"array","items":[{}]}}}`,
			`{"properties":{"rows":{"anyOf":[{"type":"array","items":{"type":"object","additionalProperties":true}},{"type":"null"}]},"loop":{},"pair":{"type":"array","items":{}}}}`,
		},
		{`{"properties":{"at":{"oneOf":[{"type":"object","minProperties":1},{"type":"string"},{"type":"object"}]}}}`, `{"properties":{"at":{"type":["object","string"]}}}`},
		{ // strict, so that the model can write only what is spelt out
			`{"properties":{"at":{"description":"Where","properties":{"x":{}},"required":["x"],"additionalProperties":false}},"required":["at"],"additionalProperties":false}`,
			`{"properties":{"at":{"properties":{"x":{}},"required":["x"],"additionalProperties":false}},"required":["at"],"additionalProperties":false}`,
		},
		{`{"properties":{"region":{"description":"Where","x-mcp-header":"Region"}}}`, `{"properties":{"region":{"x-mcp-header":"Region"}}}`},
		{`{"oneOf":[{"properties":{"description":{"description":"What"}}}]}`, `{"oneOf":[{"properties":{"description":{}}}]}`},
	} {
		if got := schemaAt(t, policy.Brief, tt[0]); got != tt[1] {
			t.Errorf("%s\n got %s\nwant %s", tt[0], got, tt[1])
		}
	}
	short := toolWith(t, "Ping.", `{"type":"object","properties":{}}`)
	if got := short.Shape(policy.Rule{Definition: policy.Brief}); !slices.Equal(got, short.text) {
		t.Errorf("a tool with nothing more to say became %s", got)
	}
}

func TestPrimerSurvivesTheCut(t *testing.T) {
	for _, description := range []string{"Short.", strings.Repeat("x", 1990), strings.Repeat("😀", 1020), strings.Repeat("x", 5000)} {
		shaped := toolWith(t, description, "{}").Shape(policy.Rule{Policy: policy.Policy{Format: "toon"}})
		got, primer := rawjson.Value(shaped).Get("description").Str(), Primer("toon")
		if want := description + "\n\n" + primer; got != want && description == "Short." || got != primer+"\n\n"+description && description != "Short." {
			t.Errorf("the primer is at %d of %d bytes", strings.Index(got, primer), len(got))
		}
	}
}

func TestFaults(t *testing.T) {
	tool := toolWith(t, "", `{"type":"object","required":["id","title"],"additionalProperties":false,"maxProperties":3,"properties":{`+
		`"id":{"type":"string","format":"uuid"},"title":{},"format":{"enum":["md"]},"tags":{"items":{"type":"string"}}}}`)
	for arguments, want := range map[string]string{
		``:                                     "id is required; title is required",
		`null`:                                 "id is required; title is required",
		`{"id":"no-uuid","title":1}`:           "",
		`{"id":1,"tags":["a",2],"format":"x"}`: `id must be a string, not 1; tags[1] must be a string, not 2; format must be "md", not "x"; title is required`,
		`[]`:                                   "the top level must be an object, not an array",
		`{"id":"","title":1,"tags":[],"format":"md"}`: "the top level must have at most 3 keys, not 4",
	} {
		if faults, err := tool.Faults(rawjson.Value(arguments)); err != nil || strings.Join(faults, "; ") != want {
			t.Errorf("%s: %q, %v; want %s", arguments, faults, err, want)
		}
	}
	if faults, err := toolWith(t, "", `{"required":["a"],"$ref":"other.json"}`).Faults(nil); faults != nil || err == nil {
		t.Errorf("a schema that does not compile gave %q, %v", faults, err)
	}
}
