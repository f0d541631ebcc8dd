package definition

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func validate(t *testing.T, schemaText, document string) error {
	t.Helper()
	var schema jsonschema.Schema
	var value any
	if json.Unmarshal([]byte(schemaText), &schema) != nil || json.Unmarshal([]byte(document), &value) != nil {
		t.Fatalf("bad JSON: %s, %s", schemaText, document)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

func TestShapedSchemaAdmitsShapedResults(t *testing.T) {
	const (
		row  = `{"type":"object","properties":{"id":{"type":"integer"},"required":{"type":"string"}},"required":["id","required"],"additionalProperties":false}`
		rows = `[{"id":1,"required":"a"},{"id":2,"required":"b"}]`
	)
	rule := policy.Rule{Policy: policy.Policy{Fields: []string{"id"}, Limit: 1}}
	page := `{"type":"object","properties":{"items":{"type":"array","minItems":2,"items":` + row + `}},"additionalProperties":false,"maxProperties":1}`
	for schema, document := range map[string]string{
		page: `{"items":` + rows + `}`,
		`{"anyOf":[{"$ref":"#/$defs/page"}],"$defs":{"page":` + page + `}}`:                            `{"items":` + rows + `}`,
		`{"type":"object","patternProperties":{"^.*$":{"type":"array","items":` + row + `}}}`:          `{"items":` + rows + `}`,
		`{"$ref":"#/$defs/page","$defs":{"page":` + page + `}}`:                                        `{"items":` + rows + `}`,
		`{"oneOf":[` + page + `,{"required":["error"],"properties":{"items":{"items":` + row + `}}}]}`: `{"items":` + rows + `}`,
		`{"type":"array","items":{"$ref":"#/$defs/row"},"$defs":{"row":` + row + `}}`:                  rows,
	} {
		tool, _ := Parse([]byte(`{"name":"t","outputSchema":` + schema + `}`))
		listed, _ := Parse(tool.Shape(rule))
		loosened := listed.value.Get("outputSchema").String()
		result, _ := engine.Parse([]byte(testgen.Result(document)))
		shaped, _ := result.Shape(rule, engine.Options{Counter: o200k.Encoding()})
		cut := string(rawjson.Value(shaped.JSON()).Get("structuredContent"))
		if validate(t, schema, document) != nil || validate(t, schema, cut) == nil {
			t.Errorf("%s does not put the rewriting to the test", schema)
		}
		for _, valid := range []string{document, cut} {
			if err := validate(t, loosened, valid); err != nil {
				t.Errorf("%s refuses %s: %v", loosened, valid, err)
			}
		}
		if validate(t, loosened, strings.Replace(document, `"a"`, "5", 1)) == nil {
			t.Errorf("%s has lost its types", loosened)
		}
	}
}

func TestShapedSchemaAdmitsWhatACapLeaves(t *testing.T) {
	long, numbers := strings.Repeat("word ", 400)+"end", "["+strings.Repeat("12345,", 299)+"1]"
	const list = `{"type":"array","minItems":300}`
	for _, tt := range [][2]string{
		{`{"body":{"type":"string","pattern":"end$","minLength":2000}}`, `{"body":"` + long + `"}`},
		{`{"body":{"enum":["` + long + `"]}}`, `{"body":"` + long + `"}`},
		{`{"x":` + list + `,"y":{"const":` + numbers + `}}`, `{"x":` + numbers + `,"y":` + numbers + `}`},
		{`{"rows":{"items":{"properties":{"inner":` + list + `}}}}`, `{"rows":[{"inner":` + numbers + `},{"inner":` + numbers + `}]}`},
	} {
		schema, rule := `{"type":"object","properties":`+tt[0]+`}`, policy.Rule{MaxTokens: 150}
		tool, _ := Parse([]byte(`{"name":"t","outputSchema":` + schema + `}`))
		result, _ := engine.Parse([]byte(testgen.Result(tt[1])))
		shaped, _ := result.Shape(rule, engine.Options{Counter: o200k.Encoding()})
		cut := string(rawjson.Value(shaped.JSON()).Get("structuredContent"))
		if validate(t, schema, tt[1]) != nil || validate(t, schema, cut) == nil {
			t.Errorf("%.80s does not put the rewriting to the test", schema)
		}
		if err := validate(t, string(rawjson.Value(tool.Shape(rule)).Get("outputSchema")), cut); err != nil {
			t.Errorf("%.80s: %.300v", schema, err)
		}
	}
}
