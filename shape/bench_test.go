package shape_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
)

// BenchmarkRatioResult shapes MCP results of 1 MB. The peer is json.Valid on the same message.
func BenchmarkRatioResult(b *testing.B) {
	const size = 1 << 20
	document := testgen.Parse(b, string(testgen.Nested(size*500/len(testgen.Nested(500)))))
	var prose, log strings.Builder
	for i := 0; log.Len() < size; i++ {
		fmt.Fprintf(&log, "2026-03-01T12:00:%02dZ [INFO] worker %d finished the job {id=%d} in %d ms\n", i%60, i%7, i, i*37%900)
	}
	for i := 0; prose.Len() < size; i++ {
		fmt.Fprintf(&prose, "Paragraph %d says, as others [%d] have, that the quick brown fox is no match for a dog that is awake.\n\n", i, i%9)
	}
	for _, c := range []struct{ name, rule, text string }{
		{"JSON", "", document.String()}, {"JSON behind a lead-in", "", "Found:\n" + document.String()},
		{"Python", "", testgen.Python(document)}, {"JSON under a cap", ", max_tokens: 4000", document.String()},
		{"prose", "", prose.String()}, {"log", "", log.String()}, {"log under a cap", ", max_tokens: 4000", log.String()},
	} {
		s, result := shaperFor(b, "format: dense"+c.rule), []byte(testgen.Result("", c.text))
		text, valid := []byte(c.text), testgen.Peer{Name: "json.Valid", Run: func() { json.Valid(result) }}
		b.Run(c.name, func(b *testing.B) {
			testgen.Ratio(b, len(c.text), func() { s.Result(b.Context(), shape.Call{}, result) }, valid)
		})
		b.Run(c.name+" as text", func(b *testing.B) {
			testgen.Ratio(b, len(c.text), func() { s.Text(b.Context(), shape.Call{}, text) }, valid)
		})
	}
}
