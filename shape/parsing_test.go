package shape_test

import (
	"encoding/json"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
)

func TestClientThatParsesTheText(t *testing.T) {
	result := []byte(testgen.Result("", `{"rows": `+rows(`{"id": %d, "status": "active"}`)+`}`))
	for tool, staysJSON := range map[string]bool{"typed": true, "plain": false} {
		s, call := shaperFor(t, "format: dense, limit: 20"), shape.Call{Client: "gemini-cli", Tool: tool}
		s.Tools(t.Context(), call, []byte(`[{"name":"typed","outputSchema":{"type":"object"}},{"name":"plain"}]`))
		got := read(t, s.Result(t.Context(), call, result))
		if json.Valid([]byte(got.Content[0].Text)) != staysJSON || got.StructuredContent != nil {
			t.Errorf("%s gave %+v", tool, got)
		}
		call.Tool, call.Arguments = "tokpare_more", []byte(`{"handle":"`+got.handle()+`","jq":".rows | length"}`)
		_, answer := s.Intercept(t.Context(), call)
		if count := read(t, *answer); count.Content[0].Text != "30" || string(count.StructuredContent) != "{}" {
			t.Errorf("a count is %s", answer.Output)
		}
	}
}
