package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestOnlyResultsChange(t *testing.T) {
	data := records(30)
	eachDialect(t, func(t *testing.T, d dialect) {
		history := func(cut string) string {
			return d.request("",
				step{"a", "list_users", `{"page":1}`, cut},
				step{"a", "read_file", `{"path":"users.json"}`, data}, // under the same ID, as local servers give them
				step{"b", "bash", `{"command":"cat users.json"}`, data},
				step{"c", "bash", `{"command":"gh api users"}`, cut},
				step{"exec-1", "mcp__fs__read_text_file", `{}`, data},
				step{"d", "list_users", `{}`, "Nothing found."})
		}
		newRig(t, Config{}, nil).expect(d.path, history(data), history(shaped(t, nil, data)))
		newRig(t, Config{Policy: new(shape.Policy)}, nil).expect(d.path, history(data), history(data))
	})
}

func TestRealPayloadsAreShapedAsByTheLibrary(t *testing.T) {
	r, library := newRig(t, Config{}, nil), shape.New(nil, o200k.Encoding(), shape.Options{})
	for _, p := range testenv.SamplePayloads(t) {
		want := library.Text(t.Context(), shape.Call{}, p.JSON).Output
		request := func(result []byte) string { return chatDialect.request("", step{"a", "api", "{}", string(result)}) }
		if r.forward(chatDialect.path, request(p.JSON)) != request(want) {
			t.Errorf("%s differs", p.Name)
		}
	}
}

// In each want, CUT is the shaped data and DATA the original, as JSON strings.
func TestFormsOfResult(t *testing.T) {
	data := records(30)
	const (
		chat      = "/openai/deployments/d/chat/completions"
		responses = "/backend-api/codex/responses"
		messages  = "/v1/messages"
		generate  = "/v1beta/models/m:generateContent"
		use       = `{"messages":[{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"list","input":{}%s}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a",%s}]}]}`
		call      = `{"contents":[{"parts":[{"functionCall":{"name":"list"}}]},{"parts":[{"functionResponse":{"name":"list",%s}}]}]}`
	)
	for _, tt := range []struct{ name, path, want, from string }{
		{name: "parallel calls, answered out of order", path: chat, want: `{"messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"read_file"}},{"id":"b","function":{"name":"list"}}]},` +
			`{"role":"tool","tool_call_id":"b","content":[{"type":"text","text":CUT}]},{"role":"tool","tool_call_id":"a","content":DATA}]}`},
		{name: "calls with no IDs", path: chat, want: `{"messages":[{"role":"assistant","tool_calls":[{"function":{"name":"list"}},{"function":{"name":"read_file"}}]},` +
			`{"role":"tool","content":CUT},{"role":"tool","content":DATA}]}`},
		{name: "deprecated functions", path: chat, want: `{"messages":[{"role":"assistant","function_call":{"name":"list","arguments":"{}"}},{"role":"function","name":"list","content":CUT}]}`},
		{name: "free-form input", path: chat, want: `{"messages":[{"role":"assistant","tool_calls":[{"id":"a","custom":{"name":"sh","input":"cat x"}},{"id":"b","custom":{"name":"sh","input":"curl x"}}]},` +
			`{"role":"tool","tool_call_id":"a","content":DATA},{"role":"tool","tool_call_id":"b","content":CUT}]}`},
		{name: "the user's own data", path: chat, want: `{"messages":[{"role":"user","content":DATA},{"role":"assistant","content":DATA},{"role":"tool"},7]}`},
		{name: "no call", path: responses, want: `{"previous_response_id":"r","input":[{"type":"function_call_output","call_id":"a","output":DATA}]}`},
		{name: "run by the provider", path: responses, want: `{"input":[{"type":"mcp_call","id":"a","name":"list","output":DATA},` +
			`{"type":"shell_call","call_id":"b","action":{"commands":["ls"]},"environment":{"type":"container_reference"}},{"type":"shell_call_output","call_id":"b","output":[{"stdout":DATA}]}]}`},
		{name: "shells", path: responses + "/compact", want: `{"input":[{"type":"shell_call","call_id":"a","action":{"commands":["gh api x"]}},{"type":"shell_call_output","call_id":"a","output":[{"stdout":CUT,"stderr":""}]},` +
			`{"type":"local_shell_call","id":"l","call_id":"b","action":{"command":["cat","x"]}},{"type":"local_shell_call_output","id":"b","output":DATA},` +
			`{"type":"custom_tool_call","call_id":"c","name":"sh","input":"curl x"},{"type":"custom_tool_call_output","call_id":"c","output":CUT}]}`},
		{name: "called by a program", path: responses, want: `{"input":[{"type":"function_call","call_id":"a","name":"list","caller":{"type":"program"}},{"type":"function_call_output","call_id":"a","output":DATA}]}`},
		{name: "called by code", path: messages, want: fmt.Sprintf(use, `,"caller":{"type":"code_execution_20260120"}`, `"content":DATA`)},
		{name: "called directly", path: messages + "/count_tokens", want: fmt.Sprintf(use, `,"caller":{"type":"direct"}`, `"content":CUT`)},
		{name: "an error", path: messages, want: fmt.Sprintf(use, "", `"content":DATA,"is_error":true`)},
		{name: "among media", path: "/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict", want: fmt.Sprintf(use, "",
			`"content":[{"type":"text","text":"caf\u00e9 \ud83d"},{"type":"image","source":{}},{"type":"text","text":CUT,"cache_control":{"type":"ephemeral"}},{"type":"tool_reference"}]`)},
		{name: "an object", path: generate, want: fmt.Sprintf(call, `"response":{"output":CUT}`), from: fmt.Sprintf(call, `"response":`+data)},
		{name: "data under a key", path: generate, want: fmt.Sprintf(call, `"response":{"result":CUT}`), from: fmt.Sprintf(call, `"response":{"result": `+data+`}`)},
		{name: "data with nothing to save", path: generate, want: fmt.Sprintf(call, `"response":{"a": 1, "b": "caf\u00e9 \u00e9"}`)},
		{name: "data that refers to media", path: generate, want: fmt.Sprintf(call, `"parts":[{}],"response":`+data)},
		{name: "Gemini's error", path: generate, want: fmt.Sprintf(call, `"response":{"error":DATA}`)},
		{name: "parallel calls by name", path: "/v1beta/models/m:countTokens", want: `{"generateContentRequest":{"contents":[` +
			`{"parts":{"function_call":{"name":"sh","args":{"command":"cat x"}}}},{"parts":{"function_call":{"name":"sh","args":{"command":"curl x"}}}},` +
			`{"parts":[{"function_response":{"id":"made-up","name":"sh","response":{"output":DATA}}},{"function_response":{"name":"sh","response":{"output":CUT}}}]}]}}`},
		{name: "another endpoint", path: "/v1/messages/batches", want: fmt.Sprintf(use, "", `"content":DATA`)},
	} {
		t.Run(tt.name, func(t *testing.T) {
			fill := func(template, cut string) string {
				return strings.NewReplacer("DATA", quote(data), "CUT", quote(cut)).Replace(template)
			}
			if tt.from == "" {
				tt.from = fill(tt.want, data)
			}
			newRig(t, Config{}, nil).expect(tt.path, tt.from, fill(tt.want, shaped(t, nil, data)))
		})
	}
}

func TestBlocksAreCutAsOneResult(t *testing.T) {
	var rows []json.RawMessage
	for i := range 20 {
		rows = append(rows, fmt.Appendf(nil, `{"id":%d,"name":"user %[1]d","state":"active"}`, i))
	}
	request := func(blocks string) string {
		return `{"messages":[{"content":[{"type":"tool_use","id":"a","name":"list"},{"type":"tool_result","tool_use_id":"a","content":[` + blocks + `, {"type":"image"}]}]}]}`
	}
	var blocks []string
	for _, row := range rows {
		blocks = append(blocks, `{"type":"text","text":`+quote(string(row))+`}`)
	}
	const marker = `,"cache_control":{"type":"ephemeral"}}`
	list, _ := json.Marshal(rows)
	for _, rule := range []string{"{format: dense}", "{format: dense, limit: 12}"} {
		p := policyOf(t, "default: "+rule)
		r, want := newRig(t, Config{Policy: p}, nil), `{"type":"text","text":`+quote(shaped(t, p, string(list)))
		all := strings.Join(blocks, " ,")
		r.expect("/v1/messages", request(strings.TrimSuffix(all, "}")+marker), request(want+marker))
		r.expect("/v1/messages", request(all), request(want+"}"))
	}
}

type brokenCache struct{ shape.Cache }

func (brokenCache) Put(context.Context, string, []byte) error { return errors.New("the disk is full") }

func TestHistoryKeepsItsBytes(t *testing.T) {
	p := policyOf(t, "default: {format: dense, max_tokens: 300}")
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, recall := range []Recall{Never, InShell, InHistory} {
			config := Config{Policy: p, Recall: recall, Shared: shape.NewMemoryCache(1 << 20)}
			lasting, previous := newRig(t, config, nil), ""
			var steps []step
			for turn := range 6 {
				steps = append(steps, step{fmt.Sprint("call_", turn), "lookup", "{}", records(5 + 20*turn)})
				// Its description would decide whether a tool's results are respelled.
				description := []string{"Looks up users.", "Read the contents of a file."}[turn%2]
				request := d.request(d.define("lookup", description, "{}"), steps...)
				config.Shared = brokenCache{}
				forwarded := lasting.forward(d.path, request)
				newRig(t, config, nil).expect(d.path, request, forwarded)

				history := forwarded[strings.Index(forwarded, `"role":"user"`):strings.LastIndexByte(forwarded, ']')]
				if history = strings.TrimSpace(history); !strings.HasPrefix(history, previous) {
					t.Fatalf("turn %d:\n%s\ndoes not start with\n%s", turn, history, previous)
				}
				previous = history
			}
			lasting.expectWarning("lookup is described as reading files")
			if offered := regexp.MustCompile(`tokpare.more`).FindString(previous); offered != []string{"", "tokpare more", "tokpare_more"}[recall] {
				t.Errorf("recall %d offers %q", recall, offered)
			}
		}
	})
}

func TestPagingIsAnsweredFromTheHistory(t *testing.T) {
	config := Config{Policy: policyOf(t, "servers: {crm: {default: {limit: 3}}}"), Recall: InHistory}
	eachDialect(t, func(t *testing.T, d dialect) {
		tools, first := d.define("other", "Another.", "{}"), step{"a", "mcp__crm__list", "{}", `[{"n":1},{"n":2},{"n":3},{"n":4},{"n":50}]`}
		forwarded := newRig(t, config, nil).forward(d.path, d.request(tools, first))
		if !json.Valid([]byte(forwarded)) || strings.Count(forwarded, `"name":"tokpare_more"`) != 1 {
			t.Fatalf("the tool is not listed once: %s", forwarded)
		}
		handle := regexp.MustCompile(`handle\\":\\"(\w+)`).FindStringSubmatch(forwarded)[1]
		more := func(handle, arguments string) step {
			return step{"b", "tokpare_more", fmt.Sprintf(`{"handle":%q,%s}`, handle, arguments), "No such tool."}
		}
		replica := newRig(t, config, nil)
		forwarded = replica.forward(d.path, d.request(tools, first, more(handle, `"offset":3`), more(handle, `"jq":"map(.n)|add"`), more("ofanotherprocess", `"offset":3`)))
		if !strings.Contains(forwarded, `[{\"n\":4},{\"n\":50}]`) || !strings.Contains(forwarded, `"60"`) || strings.Count(forwarded, "No such tool.") != 1 {
			t.Errorf("forwarded %s", forwarded)
		}
		// Whoever has only the handle gets nothing, although the gateway remembers the result.
		if forwarded := replica.forward(d.path, d.request(tools, more(handle, `"offset":3`))); !strings.Contains(forwarded, "No such tool.") {
			t.Errorf("another conversation was answered: %s", forwarded)
		}
		failed := strings.NewReplacer(`"content":"No`, `"is_error":true,"content":"No`, `{"output":"No`, `{"error":"No`).Replace(d.request(tools, first, more(handle, `"offset":3`)))
		if forwarded := replica.forward(d.path, failed); strings.Contains(forwarded, `"is_error":true`) || strings.Contains(forwarded, `"error"`) {
			t.Errorf("an answer is marked as an error: %s", forwarded)
		}
	})
}

func TestShellCanRedeemHandles(t *testing.T) {
	p, disk := policyOf(t, "default: {limit: 1}"), hold.Disk{Dir: t.TempDir()}
	forwarded := newRig(t, Config{Policy: p, Recall: InShell, Shared: disk}, nil).forward(chatDialect.path, chatDialect.request("", step{"a", "list", "{}", `[{"n":1},{"n":2}]`}))
	handle := regexp.MustCompile(`tokpare more (\w+)`).FindStringSubmatch(forwarded)[1]
	call := shape.Call{Tool: "tokpare_more", Arguments: fmt.Appendf(nil, `{"handle":%q,"offset":1}`, handle), Recall: shape.ByShell}
	if _, answer := shape.New(nil, o200k.Encoding(), shape.Options{Cache: disk}).Intercept(t.Context(), call); !strings.Contains(string(answer.Output), `{"n":2}`) {
		t.Errorf("got %s", answer.Output)
	}
}

func TestNothingIsShapedTwice(t *testing.T) {
	data, log := records(200), strings.Repeat("A line of a long report, with nothing to fold.\n", 300)
	r := newRig(t, Config{Policy: policyOf(t, "default: {format: toon, max_tokens: 120}")}, nil)
	for _, tt := range [][2]string{{"format: dense", data}, {"limit: 20", data}, {"omit: [id]", data}, {"max_tokens: 400", log}, {"max_tokens: 400", strings.Repeat("word ", 900)}} {
		request := chatDialect.request("", step{"a", "list", "{}", shaped(t, policyOf(t, "default: {"+tt[0]+"}"), tt[1])})
		r.expect(chatDialect.path, request, request)
	}
	if r.stop(); len(r.calls) > 0 {
		t.Errorf("%d results were recorded again", len(r.calls))
	}
}

func TestEachResultIsRecordedOnce(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		same := step{"call_0", "mcp__crm__list", "{}", records(30)}
		steps := []step{same, same, {"call_0123456789abcdef", "read_file", "{}", "text"}}
		var ids [2][]string
		for replica := range ids {
			r := newRig(t, Config{}, nil)
			r.forward("/v1/messages/count_tokens", anthropicDialect.request("", step{"a", "never_sent", "{}", "text"}))
			for turn := range steps {
				r.forward(d.path, d.request(d.define("read_file", "Reads.", "{}"), steps[:turn+1]...), "User-Agent", "my-agent/1.2")
			}
			if r.stop(); len(r.calls) != len(steps) || len(r.definitions) != 1 {
				t.Fatalf("recorded %d calls and %d definitions", len(r.calls), len(r.definitions))
			}
			for _, c := range r.calls {
				ids[replica] = append(ids[replica], c.ID)
			}
			if c := r.calls[0]; c.Server != "crm" || c.Tool != "list" || c.Client != "my-agent" || c.After.Text.Tokens >= c.Before.Text.Tokens || c.Session != r.calls[2].Session || c.Session == "" {
				t.Errorf("recorded %+v", c)
			}
		}
		if !slices.Equal(ids[0], ids[1]) || ids[0][0] == ids[0][1] {
			t.Errorf("IDs: %q", ids)
		}
	})
}

func TestDamagedRequestsStayAsValidAsTheyWere(t *testing.T) {
	config := Config{Policy: policyOf(t, "default: {format: toon, limit: 1, definition: trim}\ntools: {gone: {definition: hide}}"), Recall: InHistory}
	eachDialect(t, func(t *testing.T, d dialect) {
		r, g := newRig(t, config, nil), testgen.New(16)
		tools := d.define("gone", "Old.", "{}") + "," + d.define("list", "Lists.", `{"$defs":{"a":{}}}`)
		for range testgen.Cases(300) {
			request := g.Mutate([]byte(d.request(tools, step{"a", "list", "{}", string(g.Document())})))
			if forwarded := r.forward(d.path, string(request)); json.Valid(request) && !json.Valid([]byte(forwarded)) {
				t.Fatalf("%s\nbecame\n%s", request, forwarded)
			}
		}
		if r.stop(); slices.ContainsFunc(r.warnings, func(w string) bool { return strings.Contains(w, "internal error") }) {
			t.Errorf("warnings: %q", r.warnings)
		}
	})
}
