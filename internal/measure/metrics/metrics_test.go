package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

func scrape(r *Registry) string {
	w := httptest.NewRecorder()
	r.ServeHTTP(w, nil)
	return w.Body.String()
}

func TestSamples(t *testing.T) {
	r := NewRegistry()
	source := meter.Source{Server: "a\n\"b\"", Tool: "t", Profile: "codex"}
	cost := meter.Cost{Text: meter.Size{Bytes: 30, Tokens: 9}, Structured: meter.Size{Bytes: 900, Tokens: 250}}
	for _, tokens := range []int{70, 50} {
		r.RecordCall(meter.Call{Source: source, Latency: 20 * time.Millisecond, After: cost})
		r.RecordDefinition(meter.Definition{Source: source, After: meter.Size{Tokens: tokens}})
	}
	const tool = `{tokpare_server="a\n\"b\"",gen_ai_tool_name="t"`
	for _, want := range []string{
		`tokpare_result_seen_tokens_bucket` + tool + `,le="100"} 0`,
		`tokpare_result_seen_tokens_bucket` + tool + `,le="250"} 2`,
		`tokpare_result_tokens_total` + tool + `,tokpare_channel="text",tokpare_stage="shipped"} 18`,
		`tokpare_definition_tokens` + tool + `} 50`,
		`gen_ai_operation_name="execute_tool"} 0.04`,
	} {
		if got := scrape(r); !strings.Contains(got, want+"\n") {
			t.Fatalf("no %s in\n%s", want, got)
		}
	}
}

func TestToolNamesAreBounded(t *testing.T) {
	r := NewRegistry()
	for i := range 2 * maxValues {
		r.RecordDefinition(meter.Definition{Source: meter.Source{Tool: fmt.Sprint(i)}})
	}
	if got := scrape(r); strings.Count(got, "gen_ai_tool_name") != maxValues+1 || !strings.Contains(got, overflow) {
		t.Errorf("%d series", strings.Count(got, "gen_ai_tool_name"))
	}
}

func TestFailedExportIsReported(t *testing.T) {
	for _, tt := range []struct {
		status     int
		body, want string
	}{
		{404, "", "404"},
		{200, `{"partialSuccess":{"rejectedDataPoints":"3","errorMessage":"too old"}}`, "rejected 3 of the points: too old"},
		{200, `{"partialSuccess":{"rejectedDataPoints":2}}`, "rejected 2 of the points"},
		{200, `{"partialSuccess":{"errorMessage":"a unit is deprecated"}}`, "a unit is deprecated"},
		{200, `{"partialSuccess":{}}`, ""},
		{200, "", ""},
	} {
		collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(tt.status)
			fmt.Fprint(w, tt.body)
		}))
		defer collector.Close()
		exporter, err := NewExporter(collector.URL)
		if err != nil {
			t.Fatal(err)
		}
		r, warning := NewRegistry(), ""
		r.RecordCall(meter.Call{})
		exporter.Start(r, func(message string) { warning = message })()
		if !strings.Contains(warning, tt.want) || tt.want == "" && warning != "" {
			t.Errorf("%s: got %q, want %q", tt.body, warning, tt.want)
		}
	}
}
