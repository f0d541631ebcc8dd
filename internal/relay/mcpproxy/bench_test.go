package mcpproxy

import (
	"fmt"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// BenchmarkSession is the work on the path of a 1 MB result, with no pipes, for profiling.
func BenchmarkSession(b *testing.B) {
	document := testgen.Nested(1_010_000 * 500 / len(testgen.Nested(500)))
	request := rawjson.Value(`{"id":1,"method":"tools/call","params":{"name":"tool"}}`)
	response := fmt.Appendf(nil, `{"id":1,"result":{"content":[{"type":"text","text":%s}]}}`, rawjson.Quote(string(document)))
	for _, rule := range []policy.Rule{
		{}, {Policy: policy.Policy{Format: "toon"}}, {Policy: policy.Policy{Format: "dense"}}, {Policy: policy.Policy{Limit: 20}},
		{Policy: policy.Policy{Format: "dense"}, MaxTokens: 10_000},
	} {
		b.Run(rule.String(), func(b *testing.B) {
			p := New(Config{Policy: (*shape.Policy)(policy.ForAll(rule)), Tokenizer: o200k.Encoding()})
			defer p.Close()
			s := p.newSession("", false)
			b.ReportAllocs()
			for b.Loop() {
				s.fromClient(request)
				s.fromServer(response)
			}
		})
	}
}
