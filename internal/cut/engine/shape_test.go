package engine

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func quoted(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }

// resultOf returns a result with some structured data, unless that is empty, and text blocks.
func resultOf(structured string, texts ...string) string {
	for i, text := range texts {
		texts[i] = string(appendTextBlock(nil, []byte(text)))
	}
	if structured != "" {
		structured = `,"structuredContent":` + structured
	}
	return `{"content":[` + strings.Join(texts, ",") + `]` + structured + `}`
}

func mustParse(t testing.TB, result string) *Result {
	t.Helper()
	r, err := Parse([]byte(result))
	if err != nil {
		t.Fatalf("%v in %s", err, result)
	}
	return r
}

// shipped returns a result as the client gets it.
func shipped(t testing.TB, result string, rule policy.Rule) string {
	t.Helper()
	shaped, err := mustParse(t, result).Shape(rule, ShapeOptions{Counter: o200k.Encoding()})
	if err != nil {
		t.Fatal(err)
	} else if shaped.JSON == nil {
		return result
	}
	return string(shaped.JSON)
}

func TestShape(t *testing.T) {
	const (
		a, b  = `{"id":9007199254740993,"z":"x"}`, `{"id":2,"z":"y"}`
		list  = `[` + a + `,` + b + `]`
		table = "[2]{id,z}:\n  9007199254740993,x\n  2,y"
		cut   = "records 1-1 of 2"
	)
	toon := policy.Rule{Policy: policy.Policy{Format: "toon"}}
	drop := policy.Rule{Policy: toon.Policy, DropStructured: true}
	first := policy.Rule{Policy: policy.Policy{Limit: 1}}
	for _, tt := range []struct {
		name     string
		rule     policy.Rule
		in, want string // want is empty for no change
	}{
		{"a format leaves the structured data", toon, resultOf(`{"r":`+list+`}`, list), resultOf(`{"r":`+list+`}`, table)},
		{"drop does not repeat the text", drop, resultOf(`{"r":`+list+`}`, list), resultOf("", table)},
		{"drop keeps a summary", drop, resultOf(list, "Found 2."), resultOf("", "Found 2.", table)},
		{"drop keeps other JSON", drop, resultOf(list, `{"n":2}`), resultOf("", "n: 2", table)},
		{"drop with no content", drop, `{"structuredContent":` + list + `}`, resultOf("", table)},
		{"drop of wrapped prose", drop, resultOf(`{"content":"Hi."}`, "Hi."), resultOf("", "Hi.")},
		{"a block for each element", toon, resultOf("", a, b), resultOf("", table)},
		{"blocks that are no list", toon, resultOf("", b, `{"next":null}`), resultOf("", "id: 2\nz: y", "next: null")},
		{
			"a cap covers both channels", first, resultOf(`{"result":`+list+`}`, a, b),
			resultOf(`{"result":[`+a+`],"_omitted":"`+cut+`"}`, `[`+a+`]`, `[`+cut+`]`),
		},
		{
			"JSON in a string", first, resultOf(`{"content":`+quoted(list)+`}`, list),
			resultOf(`{"content":`+quoted(`[`+a+`]`)+`,"_omitted":"`+cut+`"}`, `[`+a+`]`, `[`+cut+`]`),
		},
		{"a bare list", first, resultOf(list, "Found 2."), resultOf(`{"value":[`+a+`],"_omitted":"`+cut+`"}`, "Found 2.")},
		{
			"paths start inside a wrapper", policy.Rule{Policy: policy.Policy{Fields: []string{"z"}}}, resultOf(`{"result":`+b+`}`, b),
			resultOf(`{"result":{"z":"y"},"_omitted":"1 field omitted"}`, `{"z":"y"}`, "[1 field omitted]"),
		},
		{
			"other members stay", toon,
			`{"x":1.50,"content":[{"type":"image","data":"AA"},{"text":"{\"a\":1}","type":"text","annotations":{}},{"type":"new"}]}`,
			`{"x":1.50,"content":[{"type":"image","data":"AA"},{"text":"a: 1","type":"text","annotations":{}},{"type":"new"}]}`,
		},
		{"no text is left empty", toon, resultOf("", "{ }"), resultOf("", "{}")},
		{"a cap that is not reached", first, resultOf(`{"r":[1]}`, "[ 1 ]"), ""},
		{"an error", drop, `{"isError":true,` + resultOf(list, list)[1:], ""},
		{"not JSON", toon, resultOf("", "[FILE] a.txt", "42", `{"a":1,"a":2}`), ""},
	} {
		if tt.want == "" {
			tt.want = tt.in
		}
		if got := shipped(t, tt.in, tt.rule); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}

// layouts returns the ways in which servers put a document in a result.
func layouts(document string) []string {
	return []string{
		resultOf("", document), resultOf(document), resultOf(document, document), resultOf(document, "A summary."),
		resultOf(`{"result":`+document+`}`, document), resultOf(`{"content":`+quoted(document)+`}`, document),
		resultOf(`{"content":` + quoted(document) + `}`), resultOf(`{"result":[`+document+`,`+document+`]}`, document, document),
		resultOf("", document, document, "More.", `{"page":1}`), `{"isError":true,` + resultOf(document, document)[1:],
	}
}

func TestPredictionEqualsShipment(t *testing.T) {
	meter := Meter{o200k.Encoding()}
	documents := []string{string(testgen.Flat(8)), string(testgen.Nested(3)), `[]`, `{}`, `7`, `"a"`, `null`}
	for seed := range uint64(testgen.Cases(30)) {
		documents = append(documents, string(testgen.New(seed).Document()))
	}
	for _, document := range documents {
		for _, result := range layouts(document) {
			call := meter.Measure(mustParse(t, result))
			for _, id := range Candidates() {
				for _, drop := range []bool{false, true} {
					after := call
					after.After = meter.Cost(mustParse(t, shipped(t, result, policy.Rule{Policy: policy.Policy{Format: id}, DropStructured: drop})))
					for _, client := range clients[:2] {
						if predicted, seen := client.Predict(&call, id, drop), client.Seen(&after).Tokens; predicted != seen {
							t.Fatalf("%s, drop %v, %s: predicted %d, shipped %d of %s", id, drop, client.ID, predicted, seen, result)
						}
					}
				}
			}
		}
	}
}

func TestPagesFitAndCoverEveryRecordOnce(t *testing.T) {
	const budget, records = 300, 40
	var rows []string
	for i := range records {
		rows = append(rows, fmt.Sprintf(`{"id":"row%dx","note":%q}`, i, strings.Repeat("word ", i%9)))
	}
	document, meter := `{"rows":[`+strings.Join(rows, ",")+`],"total":40}`, Meter{o200k.Encoding()}
	rule := policy.Rule{Policy: policy.Policy{Format: "toon", MaxTokens: budget}}
	ids, next := regexp.MustCompile(`row\d+x`), regexp.MustCompile(PagingTool+` (\{.*?\})`)
	for _, result := range []string{resultOf("", document), resultOf(document, document), resultOf(`{"content":`+quoted(document)+`}`, document)} {
		var held []byte
		page, err := mustParse(t, result).Shape(rule, ShapeOptions{Counter: meter.Tokenizer, Hold: func(v tape.Value) string {
			held = tape.AppendJSON(nil, v)
			return "h"
		}})
		var seen []string
		for err == nil {
			r := mustParse(t, string(page.JSON))
			text := DefaultClient().Show(r)
			if cost := meter.Cost(r); max(cost.Text.Tokens, cost.Structured.Tokens) > budget {
				t.Errorf("over the budget: %+v", cost)
			}
			if inText, structured := ids.FindAllString(text, -1), ids.FindAllString(clients[1].Show(r), -1); len(inText) != len(structured) {
				t.Errorf("the text has %v, the structured data %v", inText, structured)
			}
			seen = append(seen, ids.FindAllString(text, -1)...)
			call := next.FindStringSubmatch(text)
			if call == nil {
				break
			}
			request, _ := ParsePageRequest([]byte(call[1]))
			page, err = request.Page(held, rule, meter.Tokenizer)
		}
		if want := ids.FindAllString(document, -1); err != nil || fmt.Sprint(seen) != fmt.Sprint(want) {
			t.Errorf("got %v, %v", seen, err)
		}
	}
}

func TestShapedSchemaAdmitsShapedResults(t *testing.T) {
	const (
		row  = `{"type":"object","properties":{"id":{"type":"integer"},"required":{"type":"string"}},"required":["id","required"],"additionalProperties":false}`
		rows = `[{"id":1,"required":"a"},{"id":2,"required":"b"}]`
	)
	rule := policy.Rule{Policy: policy.Policy{Fields: []string{"id"}, Limit: 1}}
	validate := func(schemaText, document string) error {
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
	page := `{"type":"object","properties":{"items":{"type":"array","minItems":2,"items":` + row + `}},"additionalProperties":false,"maxProperties":1}`
	for schema, document := range map[string]string{
		page: `{"items":` + rows + `}`,
		`{"anyOf":[{"$ref":"#/$defs/page"}],"$defs":{"page":` + page + `}}`:                            `{"items":` + rows + `}`,
		`{"type":"object","patternProperties":{"^.*$":{"type":"array","items":` + row + `}}}`:          `{"items":` + rows + `}`,
		`{"$ref":"#/$defs/page","$defs":{"page":` + page + `}}`:                                        `{"items":` + rows + `}`,
		`{"oneOf":[` + page + `,{"required":["error"],"properties":{"items":{"items":` + row + `}}}]}`: `{"items":` + rows + `}`,
		`{"type":"array","items":{"$ref":"#/$defs/row"},"$defs":{"row":` + row + `}}`:                  rows,
	} {
		tool, _ := ParseTool([]byte(`{"name":"t","outputSchema":` + schema + `}`))
		listed, _ := ParseTool(tool.Shape(rule))
		loosened := listed.value.Get("outputSchema").String()
		cut := mustParse(t, shipped(t, resultOf(document), rule)).structured.String()
		if validate(schema, document) != nil || validate(schema, cut) == nil {
			t.Errorf("%s does not put the rewriting to the test", schema)
		}
		for _, valid := range []string{document, cut} {
			if err := validate(loosened, valid); err != nil {
				t.Errorf("%s refuses %s: %v", loosened, valid, err)
			}
		}
		if validate(loosened, strings.Replace(document, `"a"`, "5", 1)) == nil {
			t.Errorf("%s has lost its types", loosened)
		}
	}
}

func TestMeasurementHoldsNoValues(t *testing.T) {
	for _, document := range []string{
		`{"ann.secret@example.com":"admin","bob.secret@example.com":"user"}`,
		`[{"id":1,"files":{"/home/secret/a.txt":"secret","/home/secret/b.txt":"secret text that is long enough to be most of it"}}]`,
		`{"secret-48213":true,"The secret is in this key":1,"name":"secret"}`,
	} {
		if call := (Meter{o200k.Encoding()}).Measure(FromText([]byte(document), false)); len(call.Fields) == 0 || strings.Contains(fmt.Sprint(call), "secret") {
			t.Errorf("%s gave %+v", document, call.Fields)
		}
	}
}

func TestSalvageCountsWhatParseRefuses(t *testing.T) {
	result := []byte(`{"content":[{"type":"text","text":"cut \ud83d"}],"structuredContent":{"a":[1.50,null,{}],"b":1,"b":true}}`)
	if _, err := Parse(result); err == nil {
		t.Fatal("parsed")
	}
	r, err := Salvage(result)
	if err != nil || DefaultClient().Show(r) != "cut \uFFFD" || clients[1].Show(r) != `{"a":[1.50,null,{}],"b":true}` {
		t.Errorf("got %v, %v", r, err)
	}
}
