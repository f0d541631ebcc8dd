package engine

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func TestSkimAgreesWithParse(t *testing.T) {
	results := []string{
		`{}`, `[]`, ``, `{} x`, `{"a":1,}`, `{"a":[1,]}`, `{"a":01}`, `{"a":nulls}`, `{"a":"\x"}`, `{"a":"\u12"}`, "{\"a\":\"\xff\"}", "{\"a\":\"\t\"}",
		` {"isError": true, "content": {"text":"a"}, "structuredContent": null} `,
		`{"isError":"true","content":[1,null,{"text":2},{"text":"a"},{"t\u0079pe":"im\u0061ge"},{"type":"audio"},{"type":"resource_link","uri":"a:\/b"},
			{"type":"resource","resource":{"blob":""}},{"type":"resource","resource":{"text":null}},{"type":"resource","resource":{"text":"r"}}]}`,
		`{"structuredContent": { "\u0061" : [ 1.50 , -0 , { } , [ ] ] , "b" : "\/\u0008\u000C\u001F\u000a\u0022\u007f\u2028\uD83D\uDE00" } }`,
		`{"structuredContent":{"a":NaN,"a":-Infinity,"b":"\uD800\u0041\udc00"},"content":[{"text":"x\ud800y","text":"z"}],"content":[]}`,
	}
	for _, depth := range []int{999, 1000} {
		results = append(results, `{"structuredContent":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+"}")
	}
	g := testgen.New(1)
	for range testgen.Cases(2000) {
		result := testgen.Result(string(g.Document()), g.Text(), string(g.Document()))
		results = append(results, result, string(g.Mutate([]byte(result))))
	}
	for _, result := range results {
		r, want := Parse([]byte(result))
		s, err := NewSkim([]byte(result))
		switch {
		case (err == nil) != (want == nil):
			t.Errorf("%q: the error is %v, want %v", result, err, want)
		case err != nil:
		case !bytes.Equal(s.Structured(), r.Structured()):
			t.Errorf("%q: the data is %q, want %q", result, s.Structured(), r.Structured())
		case !slices.EqualFunc(slices.Collect(s.Texts()), r.Texts(), bytes.Equal):
			t.Errorf("%q: the texts are %q, want %q", result, slices.Collect(s.Texts()), r.Texts())
		case s.IsError != r.IsError() || s.MediaBlocks != r.Outline().MediaBlocks:
			t.Errorf("%q: %+v", result, s)
		}
	}
}
