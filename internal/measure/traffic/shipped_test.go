package traffic_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/relay/mcpproxy"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

type exchange struct{ tool, result string }

// waysToSend returns data as the servers in common use would send it.
func waysToSend(name, data string) []exchange {
	wrapped := strings.TrimSuffix(asText(indented(data)), "}") + `,"structuredContent":{"content":` + quote(indented(data)) + "}}"
	return []exchange{
		{name + "_text", asText(data)},
		{name + "_both", asBoth(data)},
		{name + "_wrapped", wrapped},
		{name + "_summary", `{"content":[{"type":"text","text":"Done."},{"type":"image","data":"AA=="}],"structuredContent":` + data + "}"},
		{name + "_both", `{"isError":true,"content":[{"type":"text","text":"{\"error\": 1}"}]}`},
		{name + "_text", asText("nothing found")},
	}
}

func TestPredictedTokensAreShipped(t *testing.T) {
	var exchanges []exchange
	for name, data := range map[string]string{"flat": flat(40), "nested": nested(12), "orders": string(testgen.Nested(8))} {
		exchanges = append(exchanges, waysToSend(name, data)...)
	}
	checkPredictions(t, exchanges, "text", "claude-code")
}

func TestPredictedTokensAreShippedForRealPayloads(t *testing.T) {
	var exchanges []exchange
	payloads := testenv.Payloads(t)
	for _, p := range payloads[:testgen.Cases(len(payloads))] {
		exchanges = append(exchanges, exchange{p.Name, asBoth(must(tape.ParseJSON(p.JSON, tape.ParseOptions{})).String())})
	}
	checkPredictions(t, exchanges, "codex")
}

// checkPredictions writes a policy from a store and from a log, puts it in the
// proxy, and counts what then reaches the client.
func checkPredictions(t *testing.T, exchanges []exchange, clients ...string) {
	var log string
	for _, x := range exchanges {
		log += logOf(1, "s", x.tool, x.result)
	}
	for _, id := range clients {
		_, calls := relay(t, nil, id, exchanges)
		for origin, report := range map[string]*traffic.Report{
			"store": reportOnStores(t, traffic.Options{}, storeOf(t, calls...)),
			"log":   reportOnLog(t, id, log),
		} {
			shipped, _ := relay(t, rulesOf(t, report), id, exchanges)
			for _, tool := range report.Tools {
				if shipped[tool.Tool] != tool.Recommended.Tokens {
					t.Errorf("%s, from a %s: %s shipped %d tokens under %+v", id, origin, tool.Tool, shipped[tool.Tool], tool.Recommended)
				}
			}
			if report.Total.RecommendedTokens >= report.Total.Tokens {
				t.Errorf("%s, from a %s: nothing was advised", id, origin)
			}
		}
	}
}

type recorder struct{ calls []meter.Call }

func (r *recorder) RecordCall(call meter.Call)      { r.calls = append(r.calls, call) }
func (*recorder) RecordDefinition(meter.Definition) {}

// relay makes the calls through a proxy. It returns the tokens that the client
// was sent for each tool, and what the proxy recorded if it had no rules.
func relay(t *testing.T, rules policy.Rules, clientID string, exchanges []exchange) (map[string]int, []meter.Call) {
	var rec recorder
	config := mcpproxy.Config{Policy: (*shape.Policy)(policy.ForTools(rules)), Tokenizer: o200k.Encoding(), Server: "s", Profile: clientID, Warn: func(m string) { t.Error(m) }}
	if rules == nil {
		config.Recorders = []meter.Recorder{&rec}
	}
	p := mcpproxy.New(config)
	clientIn, requests := io.Pipe()
	responses, clientOut := io.Pipe()
	done := make(chan error)
	go func() { done <- p.Relay(clientIn, clientOut, serve(exchanges)) }()

	client, lines, tokens := must(profile.Lookup(clientID)), bufio.NewReader(responses), make(map[string]int)
	for i, x := range exchanges {
		must(fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`+"\n", i, x.tool))
		result := must(tape.ParseJSON(must(lines.ReadBytes('\n')), tape.ParseOptions{})).Get("result")
		if structured := result.Get("structuredContent"); client.ReadsStructured && structured.Exists() {
			tokens[x.tool] += o200k.Encoding().CountString(structured.String())
			continue
		}
		for block := range result.Get("content").Children() {
			tokens[x.tool] += o200k.Encoding().CountString(block.Get("text").Str())
		}
	}
	_ = requests.Close()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	p.Close()
	return tokens, rec.calls
}

// serve returns a server that answers each request with the next result.
func serve(exchanges []exchange) io.ReadWriteCloser {
	requests, in := io.Pipe()
	out, responses := io.Pipe()
	go func() {
		defer responses.Close()
		for i, lines := 0, bufio.NewScanner(requests); lines.Scan(); i++ {
			must(fmt.Fprintf(responses, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", i, exchanges[i].result))
		}
	}()
	return struct {
		io.Reader
		io.WriteCloser
	}{out, in}
}
