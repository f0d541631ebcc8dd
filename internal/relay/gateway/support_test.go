package gateway

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// A rig is a gateway before a provider that notes what it gets.
type rig struct {
	testing.TB
	url  string
	stop func() // after which all has been recorded

	mu          sync.Mutex
	got         *http.Request
	body        string
	warnings    []string
	calls       []meter.Call
	definitions []meter.Definition
	exchanges   []meter.Exchange
}

// newRig answers with an empty object if answer is nil.
func newRig(t testing.TB, config Config, answer http.HandlerFunc) *rig {
	r := &rig{TB: t}
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.note(func() { r.got, r.body = request, string(body) })
		if answer == nil {
			_, _ = io.WriteString(w, "{}")
			return
		}
		answer(w, request)
	}))
	t.Cleanup(provider.Close)
	r.start(config, provider.URL)
	return r
}

func (r *rig) start(config Config, upstream string) {
	var err error
	if config.Upstream, err = ParseUpstream(upstream); err != nil {
		r.Fatal(err)
	}
	config.Tokenizer, config.Recorders = o200k.Encoding(), []meter.Recorder{r}
	config.Warn = func(message string) { r.note(func() { r.warnings = append(r.warnings, message) }) }
	g := New(config)
	server := httptest.NewServer(g)
	r.url, r.stop = server.URL, sync.OnceFunc(func() {
		server.Close()
		g.Close()
	})
	r.Cleanup(r.stop)
}

func (r *rig) note(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
}

func (r *rig) RecordCall(c meter.Call)             { r.calls = append(r.calls, c) }
func (r *rig) RecordDefinition(d meter.Definition) { r.definitions = append(r.definitions, d) }
func (r *rig) RecordExchange(e meter.Exchange)     { r.exchanges = append(r.exchanges, e) }

// open starts a request. The header is names and values in turn.
func (r *rig) open(path, body string, header ...string) *http.Response {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, r.url+path, strings.NewReader(body))
	if err != nil {
		r.Fatal(err)
	}
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		r.Fatal(err)
	}
	return response
}

func (r *rig) post(path, body string, header ...string) (status int, answer string) {
	r.Helper()
	response := r.open(path, body, header...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		r.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// forward returns the body that the provider gets.
func (r *rig) forward(path, body string, header ...string) (forwarded string) {
	r.Helper()
	if status, answer := r.post(path, body, header...); status != http.StatusOK {
		r.Fatalf("status %d: %s", status, answer)
	}
	r.note(func() { forwarded = r.body })
	return forwarded
}

func (r *rig) expect(path, body, want string) {
	r.Helper()
	if got := r.forward(path, body); got != want {
		r.Errorf("%s forwarded\n%s\nwant\n%s", path, got, want)
	}
}

func (r *rig) expectWarning(part string) {
	r.Helper()
	r.note(func() {
		if strings.Count(strings.Join(r.warnings, "\n"), part) != 1 {
			r.Errorf("want one warning with %q; got %q", part, r.warnings)
		}
	})
}

func policyOf(t testing.TB, rules string) *shape.Policy {
	t.Helper()
	p, err := shape.ParsePolicy([]byte("version: 1\n" + rules))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// shaped returns what the library makes of a text, for which no handle is offered.
func shaped(t testing.TB, p *shape.Policy, text string) string {
	t.Helper()
	o := shape.New(p, o200k.Encoding(), shape.Options{}).Text(t.Context(), shape.Call{Recall: shape.Never}, []byte(text))
	if !o.Changed() {
		t.Fatalf("the fixture is left as it is: %.80s", text)
	}
	return string(o.Output)
}

func records(count int) string { return string(testgen.Flat(count)) }

var quote = testgen.Quoted

// A step is a call and its result.
type step struct{ id, tool, arguments, result string }

// A dialect writes conversations for one API, with the odd spacing, long numbers,
// signatures and unknown members that must survive.
type dialect struct {
	name, path string
	frame      string // of the tools and the history
	tool       string // of a name, a description and a schema
	step       func(s step) string
}

func (d dialect) request(tools string, steps ...step) string {
	var history strings.Builder
	for _, s := range steps {
		history.WriteString(",\n " + d.step(s))
	}
	return fmt.Sprintf(d.frame, tools, history.String())
}

func (d dialect) define(name, description, schema string) string {
	return fmt.Sprintf(d.tool, quote(name), quote(description), schema)
}

var (
	chatDialect = dialect{
		"chat", "/v1/chat/completions",
		` {"model": "m", "seed":12345678901234567890, "tools":[%s], "messages" : [{"role":"user","content":"caf\u00e9 \/"}%s ], "top_p":1.0e0}` + "\n",
		`{"type":"function","function":{"name":%s, "description":%s, "parameters":%s, "strict":true}}`,
		func(s step) string {
			return fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]},`+
				`{"content": %s , "role":"tool","tool_call_id":%[1]q}`, s.id, s.tool, quote(s.arguments), quote(s.result))
		},
	}
	responsesDialect = dialect{
		"responses", "/v1/responses",
		`{"model":"m","prompt_cache_key":"k","tools":[%s],"input":[{"role":"user","content":[{"type":"input_text","text":"Go."}]}%s]}`,
		`{"type":"function","name":%s, "description":%s, "parameters":%s}`,
		func(s step) string {
			return fmt.Sprintf(`{"type":"reasoning","encrypted_content":"gA+\/=="},{"type":"function_call","id":"fc_1","call_id":%q,"name":%q,"arguments":%s},`+
				`{"type":"function_call_output","call_id":%[1]q,"output":[{"type":"input_text","text":%[4]s}]}`, s.id, s.tool, quote(s.arguments), quote(s.result))
		},
	}
	anthropicDialect = dialect{
		"anthropic", "/v1/messages?beta=true",
		`{"model":"m","system":[{"type":"text","text":"[{\"a\": 1}]","cache_control":{"type":"ephemeral"}}],"tools":[%s],"messages":[{"role":"user","content":"Go."}%s]}`,
		`{"name":%s, "description":%s, "input_schema":%s}`,
		func(s step) string {
			return fmt.Sprintf(`{"role":"assistant","content":[{"type":"thinking","thinking":"\u2026","signature":"Eq+\/"},{"type":"tool_use","id":%q,"name":%q,"input":%s}]},`+
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[4]s,"cache_control":{"type":"ephemeral"}}]}`, s.id, s.tool, s.arguments, quote(s.result))
		},
	}
	geminiDialect = dialect{
		"gemini", "/v1beta/models/m:streamGenerateContent?alt=sse",
		`{"tools":[{"functionDeclarations":[%s]},{"googleSearch":{}}],"contents":[{"role":"user","parts":[{"text":"Go."}]}%s]}`,
		`{"name":%s, "description":%s, "parametersJsonSchema":%s}`,
		func(s step) string {
			return fmt.Sprintf(`{"role":"model","parts":[{"functionCall":{"name":%q,"args":%s},"thoughtSignature":"Cu+\/"}]},`+
				`{"role":"user","parts":[{"functionResponse":{"name":%[1]q,"response":{"output":%[3]s}}}]}`, s.tool, s.arguments, quote(s.result))
		},
	}
)

var dialects = []dialect{chatDialect, responsesDialect, anthropicDialect, geminiDialect}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) { test(t, d) })
	}
}
