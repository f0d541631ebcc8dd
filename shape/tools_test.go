package shape_test

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/shape"
)

const (
	createPage = `{"name":"create-page","description":"Create a page. Give its parent by ID, never by title.","annotations":{"destructiveHint":false},` +
		`"inputSchema":{"type":"object","properties":{"parent":{"type":"object","properties":{"page_id":{"type":"string"}},"required":["page_id"]}},"required":["parent"]}}`
	deletePage = `{"name":"delete-page"}`
	ping       = `{ "name": "ping", "description": "Caf\u00e9.", "inputSchema": {"type": "object"} }`
	pageTools  = `{"tools":[` + createPage + `,` + deletePage + `,` + ping + `]}`
	pagePolicy = "default: {definition: brief, fields_argument: true}\ntools: {delete-page: {definition: hide}, ping: {definition: trim}}"
)

func namesIn(list []byte) string {
	var names []string
	for _, tool := range rawjson.Value(list).Get("tools").Elements() {
		names = append(names, tool.Get("name").Str())
	}
	return strings.Join(names, " ")
}

// intercept returns the text of the shaper's answer, or "run" and the arguments.
func intercept(t *testing.T, s *shape.Shaper, call shape.Call, tool, arguments string) string {
	t.Helper()
	call.Tool, call.Arguments = tool, []byte(arguments)
	forward, answer := s.Intercept(t.Context(), call)
	if answer == nil {
		return "run " + string(forward)
	}
	r := read(t, *answer)
	if r.IsError {
		return "error " + r.text()
	}
	return r.text()
}

func TestBriefAndHiddenTools(t *testing.T) {
	s := shaperOf(t, pagePolicy, shape.Options{})
	o := s.Tools(t.Context(), shape.Call{}, []byte(pageTools))
	listed := string(o.Output)
	if namesIn(o.Output) != "create-page ping tokpare_more tokpare_describe" || strings.Contains(listed, "page_id") ||
		!strings.Contains(listed, `"Create a page…","annotations":{"destructiveHint":false}`) || !strings.Contains(listed, ping) {
		t.Errorf("listed %s", listed)
	}
	if again := s.Tools(t.Context(), shape.Call{}, []byte(pageTools)); string(again.Output) != listed {
		t.Errorf("then listed %s", again.Output)
	}
	for _, tt := range []struct {
		tool, arguments string
		want            []string
	}{
		{"create-page", `{}`, []string{"error ", "- parent is required", "never by title", `"required":["page_id"]`}},
		{"create-page", `{"parent":{"id":1}}`, []string{"error ", `- parent lacks the required key "page_id"`}},
		{"create-page", `{"parent":{"page_id":"a"},"fields":["id"]}`, []string{`run {"parent":{"page_id":"a"}}`}},
		{"never-listed", `{}`, []string{"run {}"}},
		{"delete-page", `{}`, []string{"error ", "hides"}},
		{"tokpare_describe", `{"tool":"create-page"}`, []string{`{"name":"create-page"`, "never by title", "page_id", `"fields"`}},
		{"tokpare_describe", `{"tool":"mcp__wiki__create_page"}`, []string{`{"name":"create-page"`}},
		{"tokpare_describe", `{"tool":"create-pages"}`, []string{"error ", "did you mean create-page?"}},
		{"tokpare_describe", `{"tool":"delete-page"}`, []string{"error ", "no tool named"}},
		{"tokpare_describe", `{"tool":"stop_ping"}`, []string{"error ", "no tool named"}},
		{"tokpare_describe", `{}`, []string{"error ", "give the name"}},
	} {
		got := intercept(t, s, shape.Call{Owner: "anyone"}, tt.tool, tt.arguments)
		for _, want := range tt.want {
			if !strings.HasPrefix(got, tt.want[0]) || !strings.Contains(got, want) {
				t.Errorf("%s %s lacks %s: %s", tt.tool, tt.arguments, want, got)
			}
		}
	}
}

func TestBriefIsTrimWhereNoToolCanBeAdded(t *testing.T) {
	s, call := shaperOf(t, "default: {definition: brief}\ntools: {delete-page: {definition: hide}}", shape.Options{}), shape.Call{Recall: shape.Never}
	if got := s.Tools(t.Context(), call, []byte(pageTools)).Output; string(got) != `{"tools":[`+createPage+`,`+ping+`]}` {
		t.Errorf("listed %s", got)
	}
	if got := intercept(t, s, call, "create-page", `{}`); got != "run {}" {
		t.Error(got)
	}
}

func TestDefinitionsBelongToTheirOwnerAndFollowTheList(t *testing.T) {
	s, ada := shaperOf(t, pagePolicy, shape.Options{}), shape.Call{Owner: "ada"}
	described := func(call shape.Call) bool {
		return !strings.HasPrefix(intercept(t, s, call, "tokpare_describe", `{"tool":"create-page"}`), "error")
	}
	s.Tools(t.Context(), ada, []byte(pageTools))
	if s.Tools(t.Context(), ada, []byte(`[`+ping+`]`)); !described(ada) || described(shape.Call{Owner: "bo"}) {
		t.Error("a definition was lost, or given to another")
	}
	if s.Tools(t.Context(), ada, []byte(`{"tools":[`+ping+`]}`)); described(ada) {
		t.Error("a tool that the server dropped is still described")
	}
}

func TestDefinitionsThatCannotBeRead(t *testing.T) {
	const list = `{"tools":[{"name":"far","inputSchema":{"required":["a"],"$ref":"far.json"}},{"name":"twice","name":"twice","outputSchema":{}}]}`
	s := shaperFor(t, "definition: brief")
	o := s.Tools(t.Context(), shape.Call{}, []byte(list))
	if !strings.HasPrefix(string(o.Output), strings.TrimSuffix(list, "]}")) || len(o.Warnings) != 2 {
		t.Errorf("listed %s, with %q", o.Output, o.Warnings)
	}
	if got := intercept(t, s, shape.Call{}, "far", `{}`); got != "run {}" {
		t.Error(got)
	}
}
