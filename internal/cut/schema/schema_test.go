package schema

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func validate(t *testing.T, schema, json string) error {
	t.Helper()
	s, err := Parse([]byte(schema))
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	v, err := tape.ParseJSON([]byte(json), tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return s.Validate(v)
}

func draft(number int, keywords string) string {
	return fmt.Sprintf(`{"$schema":"http://json-schema.org/draft-0%d/schema#",%s}`, number, keywords)
}

func TestWarnings(t *testing.T) {
	for schema, want := range map[string]string{
		`{"properties":{"a":{"maxLenght":1}}}`: "properties.a.maxLenght is not a keyword, so it has no effect; did you mean maxLength?",
		`{"requierd":[]}`:                      "required", `{"additional_properties":false}`: "additionalProperties", `{"tpye":"null"}`: "type", `{"anyof":[]}`: "anyOf",
		`{"item":{}}`: "items", `{"ref":"#"}`: "$ref", `{"min":1}`: "minimum", draft(7, `"items":{"$ref":"#","minItems":1}`): "beside $ref",
		`{"properties":{"maxLenght":{}},"default":{"tpye":1}}`: "",
		`{"title":"","id":"a","$defs":{},"examples":[],"example":1,"deprecated":true,"discriminator":{},"x-type":1,"note":"","enumNames":[],"propertyOrdering":[],"strict":true}`: "",
	} {
		s, err := Parse([]byte(schema))
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Warnings(); len(got) != min(1, len(want)) || !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("%s: got %v; want %q", schema, got, want)
		}
	}
}

func TestKeywords(t *testing.T) {
	const pet = `{"properties":{"kind":{"const":%q},%q:{"type":"integer"}},"required":["kind",%[2]q]}`
	pets := `{"oneOf":[` + fmt.Sprintf(pet, "cat", "lives") + "," + fmt.Sprintf(pet, "dog", "tricks") + `]}`
	for _, c := range []struct{ schema, valid, invalid, message string }{
		{`{"type":"integer"}`, `1.0`, `1.5`, `must be an integer, not 1.5`},
		{`{"type":"string","nullable":true}`, `null`, `[]`, `must be a string or null, not an array`},
		{`{"enum":[1e30,{"a":1,"b":2}]}`, `{"b":2.0,"a":1}`, `1000000000000000000000000000001`, `must be 1e30 or`},
		{`{"const":1e30}`, `1000000000000000000000000000000`, `1`, `must be 1e30`},
		{`{"exclusiveMinimum":0}`, `1e-999999999`, `0`, `must be above 0`},
		{`{"maximum":5,"exclusiveMaximum":true}`, `4.9`, `5`, `must be below 5`},
		{`{"multipleOf":0.01}`, `19.99`, `19.999`, `a multiple of 0.01`},
		{`{"maxLength":1}`, `"😀"`, `"ab"`, `at most 1 character, not 2`},
		{`{"pattern":"^(?!\\.)\\w"}`, `"a"`, `".a"`, `must match`},
		{`{"format":"date"}`, `"2000-02-29"`, `"1900-02-29"`, `as in 2025-03-14`},
		{`{"items":[{"type":"null"}],"additionalItems":false}`, `[null]`, `[null,1]`, `[1] is not allowed`},
		{`{"uniqueItems":true}`, `[1,"1",[1]]`, `[1,2,1.0]`, `[2] repeats item 0`},
		{`{"contains":{"const":1},"maxContains":1}`, `[1,2]`, `[1,1]`, `too many items`},
		{`{"properties":{"a":true},"additionalProperties":false}`, `{"a":1}`, `{"b":1}`, `b is not a known key; use a`},
		{`{"patternProperties":{"^n":{"type":"number"}},"additionalProperties":false}`, `{"n1":1}`, `{"x":1}`, `x is not allowed`},
		{`{"propertyNames":{"maxLength":1}}`, `{"a":1}`, `{"ab":1}`, `has a key that`},
		{`{"dependentRequired":{"a":["b"]}}`, `{"b":1}`, `{"a":1}`, `lacks the required key "b"`},
		{`{"if":{"type":"number"},"then":{"minimum":1},"else":{"type":"null"}}`, `null`, `0`, `at least 1`},
		{`{"allOf":[{"properties":{"a":true}}],"unevaluatedProperties":false}`, `{"a":1}`, `{"a":1,"b":1}`, `b is not allowed`},
		{`{"anyOf":[{"type":"null"},{"items":{"type":"null"},"type":"array"}]}`, `null`, `[1]`, `[0] must be null`},
		{`{"$ref":"#/$defs/a~1b%20c","$defs":{"a/b c":{"$ref":"#n"},"d":{"$anchor":"n","type":"null"}}}`, `null`, `1`, `must be null`},
		{`{"items":{"$ref":"item.json"},"$defs":{"i":{"$id":"item.json","type":"null"}}}`, `[null]`, `[1]`, `must be null`},
		{`{"$defs":{"t":{"type":"string"}},"items":{"$id":"inner","$ref":"#/$defs/t","$defs":{"t":{"type":"null"}}}}`, `[null]`, `["a"]`, `must be null`},
		{`{"$id":"https://a.example/x/top","$ref":"sub/one","$defs":{"a":{"$id":"sub/one","$ref":"two"},"b":{"$id":"two"},"c":{"$id":"/x/sub/two","type":"null"}}}`, `null`, `1`, `must be null`},
		{`{"$ref":"b#n","$defs":{"a":{"$anchor":"n"},"b":{"$id":"b","$defs":{"c":{"$anchor":"n","type":"null"}}}}}`, `null`, `1`, `must be null`},
		{`{"enum":[null,1,{"$id":"b"}],"$ref":"b","$defs":{"b":{"$id":"b","type":"null"}}}`, `null`, `1`, `must be null`},
		{`{"items":{"$id":"item","$ref":"#/$defs/t"},"$defs":{"t":{"type":"null"}}}`, `[null]`, `[1]`, `must be null`},
		{draft(7, `"items":{"$ref":"#n","type":"string"},"definitions":{"a":{"$id":"#n","type":"null"}}`), `[null]`, `["a"]`, `must be null`},
		{draft(4, `"items":{"$ref":"a.json"},"definitions":{"a":{"id":"a.json","type":"null"}}`), `[null]`, `[1]`, `must be null`},
		{`{"$dynamicAnchor":"n","maxItems":1,"$ref":"tree","$defs":{"t":{"$id":"tree","$dynamicAnchor":"n","items":{"$dynamicRef":"#n"}}}}`, `[[1]]`, `[[1,2]]`, `at most 1`},
		{`{"$recursiveAnchor":true,"type":"array","items":{"$recursiveRef":"#"}}`, `[[]]`, `[1]`, `must be an array`},
		{pets, `{"kind":"dog","tricks":1}`, `{"kind":"dog"}`, `lacks the required key "tricks"`},
		{pets, `{"kind":"cat","lives":9}`, `{"kind":"cow"}`, `kind must be "cat" or "dog", not "cow"`},
	} {
		if err := validate(t, c.schema, c.valid); err != nil {
			t.Errorf("%s refuses %s: %v", c.schema, c.valid, err)
		}
		if err := validate(t, c.schema, c.invalid); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s on %s: got %v; want %q", c.schema, c.invalid, err, c.message)
		}
	}
}

func TestFaultySchemas(t *testing.T) {
	union := `{"anyOf":[{"minimum":1},{"maximum":1}]}`
	for schema, message := range map[string]string{
		`[]`:                                  "must be a schema",
		`{"properties":{"a":{"type":"int"}}}`: `properties.a.type cannot be "int"`,
		`{"properties":{"a":"string"}}`:       "properties.a must be a schema",
		`{"$ref":"https://example.com/item.json"}`: "never fetched",
		`{"$ref":"file:///etc/item.json"}`:         "never fetched",
		`{"$ref":"#/$defs/a"}`:                     "does not have",
		`{"anyOf":[{"$ref":"#"}]}`:                 "refers to itself",
		`{"pattern":"("}`:                          "not a regular expression",
		`{"anyOf":[]}`:                             "at least one",
		`{"type":[]}`:                              "must name a type",
		`{"uniqueItems":"true"}`:                   "true or false",
		`{"minItems":-1}`:                          "0 or more",
		`{"multipleOf":0}`:                         "above 0",
		`{"required":"a"}`:                         "array of strings",
		`{"allOf":[` + strings.Repeat(union+",", 40) + `{}]}`: "too many combinations",
	} {
		if _, err := Parse([]byte(schema)); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.60s: got %v; want %q", schema, err, message)
		}
	}
}

func TestNestedUnionsAreNotExponential(t *testing.T) {
	const branch = `{"type":"array","items":{"$ref":"#"}}`
	if validate(t, `{"anyOf":[`+branch+","+branch+`]}`, strings.Repeat("[", 200)+"1"+strings.Repeat("]", 200)) == nil {
		t.Error("the innermost value is no array")
	}
}

type part struct {
	Parts []part `json:"parts,omitempty"`
}

func TestFromType(t *testing.T) {
	type base struct {
		ID uint8 `json:"id"`
	}
	type record struct {
		base
		Role   *string `json:"role" enum:"a, b" description:"Who"`
		Count  int     `json:"count,string,omitzero"`
		At     time.Time
		Host   netip.Addr
		Pair   [2]float64
		Extra  map[string]json.RawMessage
		Part   part
		Hidden func() `json:"-"`
	}
	s, err := FromType(reflect.TypeFor[*record]())
	if err != nil {
		t.Fatal(err)
	}
	want := `{"type":"object","properties":{"id":{"type":"integer","minimum":0},` +
		`"role":{"description":"Who","anyOf":[{"type":"string","enum":["a","b"]},{"type":"null"}]},"count":{"type":"string"},` +
		`"At":{"type":"string","format":"date-time"},"Host":{"type":"string"},"Pair":{"type":"array","items":{"type":"number"},"minItems":2,"maxItems":2},` +
		`"Extra":{"type":"object","additionalProperties":{}},"Part":{"$ref":"#/$defs/part1"}},` +
		`"required":["id","role","At","Host","Pair","Extra","Part"],"additionalProperties":false,"$defs":{"part1":{"type":"object",` +
		`"properties":{"parts":{"type":"array","items":{"$ref":"#/$defs/part1"}}},"required":[],"additionalProperties":false}}}`
	if got := s.Source.String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if _, err := FromType(reflect.TypeFor[struct{ C chan int }]()); err == nil {
		t.Error("no error for a channel")
	}
}
