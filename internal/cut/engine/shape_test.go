package engine

import (
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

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
	shaped, err := mustParse(t, result).Shape(rule, Options{Counter: o200k.Encoding()})
	if err != nil {
		t.Fatal(err)
	} else if !shaped.Changed {
		return result
	}
	return string(shaped.JSON())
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
		{"a format leaves the structured data", toon, testgen.Result(`{"r":`+list+`}`, list), testgen.Result(`{"r":`+list+`}`, table)},
		{"drop does not repeat the text", drop, testgen.Result(`{"r":`+list+`}`, list), testgen.Result("", table)},
		{"drop keeps a summary", drop, testgen.Result(list, "Found 2."), testgen.Result("", "Found 2.", table)},
		{"drop keeps other JSON", drop, testgen.Result(list, `{"n":2}`), testgen.Result("", "n: 2", table)},
		{"drop with no content", drop, `{"structuredContent":` + list + `}`, testgen.Result("", table)},
		{"drop of wrapped prose", drop, testgen.Result(`{"content":"Hi."}`, "Hi."), testgen.Result("", "Hi.")},
		{"a block for each element", toon, testgen.Result("", a, b), testgen.Result("", table)},
		{"blocks that are no list", toon, testgen.Result("", b, `{"next":null}`), testgen.Result("", "id: 2\nz: y", "next: null")},
		{
			"a cap covers both channels", first, testgen.Result(`{"result":`+list+`}`, a, b),
			testgen.Result(`{"result":[`+a+`],"_omitted":"`+cut+`"}`, `[`+a+`]`, `[`+cut+`]`),
		},
		{
			"JSON in a string", first, testgen.Result(`{"content":`+testgen.Quoted(list)+`}`, list),
			testgen.Result(`{"content":`+testgen.Quoted(`[`+a+`]`)+`,"_omitted":"`+cut+`"}`, `[`+a+`]`, `[`+cut+`]`),
		},
		{"a bare list", first, testgen.Result(list, "Found 2."), testgen.Result(`{"value":[`+a+`],"_omitted":"`+cut+`"}`, "Found 2.")},
		{
			"paths start inside a wrapper", policy.Rule{Policy: policy.Policy{Fields: []string{"z"}}}, testgen.Result(`{"result":`+b+`}`, b),
			testgen.Result(`{"result":{"z":"y"},"_omitted":"1 field omitted"}`, `{"z":"y"}`, "[1 field omitted]"),
		},
		{
			"other members stay", toon,
			`{"x":1.50,"content":[{"type":"image","data":"AA"},{"text":"{\"a\":1}","type":"text","annotations":{}},{"type":"new"}]}`,
			`{"x":1.50,"content":[{"type":"image","data":"AA"},{"text":"a: 1","type":"text","annotations":{}},{"type":"new"}]}`,
		},
		{"no text is left empty", toon, testgen.Result("", "{ }"), testgen.Result("", "{}")},
		{"a cap that is not reached", first, testgen.Result(`{"r":[1]}`, "[ 1 ]"), ""},
		{"an error", drop, `{"isError":true,` + testgen.Result(list, list)[1:], ""},
		{"not JSON", toon, testgen.Result("", "[FILE] a.txt", "42", `{"a":1,"a":2}`), ""},
	} {
		if tt.want == "" {
			tt.want = tt.in
		}
		if got := shipped(t, tt.in, tt.rule); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, got, tt.want)
		}
	}
}
