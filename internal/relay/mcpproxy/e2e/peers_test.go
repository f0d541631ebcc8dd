//go:build peers

package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// The scripts in testdata say what they expect of each of these rules.
const peerPolicy = shopPolicy + `
  get-structured-content: {format: toon, fields: [temperature]}
  get-tiny-image: {format: toon}
  read_graph: {format: toon, omit: [observations], limit: 2}
  search_nodes: {format: dense, structured: drop}
  directory_tree: {format: toon, limit: 2, fields_argument: true}
  read_text_file: {format: toon, structured: drop}
`

func npmServer(t *testing.T, name string, args ...string) []string {
	return append([]string{"node", testenv.Peer(t, "mcp", "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")}, args...)
}

func everythingURL(t *testing.T) string {
	return start(t, slices.Insert(npmServer(t, "everything", "streamableHttp"), 1, "--import", "./testdata/loopback.mjs")).url()
}

func python(t *testing.T, args ...string) []string {
	return append([]string{testenv.Peer(t, "mcp", "python", "bin", "python")}, args...)
}

// drive runs a scenario of a client's script over a route.
func (r route) drive(t *testing.T, language, scenario string) {
	t.Helper()
	script := python(t, "testdata/client.py")
	if language == "typescript" {
		script = []string{"node", "testdata/client.mjs", testenv.Peer(t, "mcp")}
	}
	target := r.command
	if r.url != "" {
		target = []string{r.url}
	}
	if output, err := command(t, slices.Concat(script, []string{scenario}, target)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestPeerEverything(t *testing.T) {
	want := map[string]int{
		"trigger-long-running-operation cancelled": 1, "trigger-sampling-request": 1, "get-tiny-image": 1,
		"get-sum tool_error": 1, "get-structured-content": 1,
	}
	for _, language := range []string{"typescript", "python", "go"} {
		t.Run(language, func(t *testing.T) {
			eachRoute(t, peerPolicy, npmServer(t, "everything"), everythingURL, func(t *testing.T, r route) {
				if language == "go" {
					driveEverything(t, r)
				} else {
					r.drive(t, language, "everything")
				}
				r.expectRecorded(t, want)
			})
		})
	}
}

// driveEverything opens as the SDK does by default: it asks for the stateless
// revision, and falls back when the server does not know it.
func driveEverything(t *testing.T, r route) {
	options, progress := reportingProgress()
	options.CreateMessageHandler = func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // the stateful revisions have sampling
		return &mcp.CreateMessageResult{Role: "assistant", Model: "m", Content: &mcp.TextContent{Text: "sampled"}}, nil //nolint:staticcheck // as above
	}
	session := r.connect(t, "", options)
	defer session.Close()
	cancelAtProgress(t, session, progress, "trigger-long-running-operation", map[string]int{"duration": 1, "steps": 10})
	for _, tt := range [][3]string{
		{"trigger-sampling-request", `{"prompt":"hi"}`, "sampled"},
		{"get-tiny-image", `{}`, "ImageContent"},
		{"get-sum", `{"a":"x"}`, "nvalid"},
		{"get-structured-content", `{"location":"Chicago"}`, "temperature: 36\n[2 fields omitted"},
	} {
		if got := callText(t, session, tt[0], tt[1]); !strings.Contains(got, tt[2]) {
			t.Errorf("%s gave %s", tt[0], got)
		}
	}
}

func TestPeerStatelessClients(t *testing.T) {
	for _, language := range []string{"typescript", "python"} {
		t.Run(language, func(t *testing.T) {
			eachRoute(t, peerPolicy, self("shop"), func(t *testing.T) string { return shopURL(t, stateless) }, func(t *testing.T, r route) {
				r.drive(t, language, "stateless")
				r.expectRecorded(t, map[string]int{"orders": 1, "orders page": 1, "fail tool_error": 1})
			})
		})
	}
}

// Every tool of these two servers has an output schema, which the clients enforce.
func TestPeerMemoryAndFilesystem(t *testing.T) {
	for _, language := range []string{"typescript", "python"} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			dir, db := t.TempDir(), tempDB(t)
			for name, content := range map[string]string{"a.json": `[{"n":9007199254740993},{"n":2}]`, "b.txt": "prose", "c.txt": ""} {
				if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for scenario, server := range map[string][]string{
				"memory":     append([]string{"env", "MEMORY_FILE_PATH=" + tempFile(t, "")}, npmServer(t, "memory")...),
				"filesystem": npmServer(t, "filesystem", dir),
			} {
				route{command: proxied(server, "--db", db, "--policy", tempFile(t, peerPolicy))}.drive(t, language, scenario)
			}
			route{db: db}.expectRecorded(t, map[string]int{"read_graph": 1, "read_graph page": 1, "search_nodes": 1, "directory_tree": 1, "read_text_file": 2})
		})
	}
}

func TestPeerPrometheus(t *testing.T) {
	t.Parallel()
	p := start(t, proxied(canned(t, `[{"a": 1}]`), "--no-store", "--metrics", "0", "--name", `my "server"`))
	p.call()
	p.call()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	config := fmt.Sprintf("scrape_configs: [{job_name: proxy, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]", p.await(`http://(\S+)/metrics`))
	start(t, []string{
		testenv.Peer(t, "prometheus", "server", "bin", "prometheus"), "--config.file=" + tempFile(t, config),
		"--storage.tsdb.path=" + t.TempDir(), "--web.listen-address=" + free.Addr().String(),
	})
	for _, query := range []string{
		`mcp_client_operation_duration_seconds_count{gen_ai_tool_name="tool",tokpare_server="my \"server\""} == 2`,
		`tokpare_result_bytes_total{tokpare_channel="text",tokpare_stage="shipped"} == 20`,
		`tokpare_result_seen_tokens_bucket{le="100"} == 2`,
	} {
		eventually(t, query, func() bool {
			response, err := http.Get(fmt.Sprintf("http://%s/api/v1/query?query=%s", free.Addr(), url.QueryEscape(query)))
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return strings.Contains(string(body), `"metric"`)
		})
	}
}

// The export is parsed by OpenTelemetry's own protobuf definitions, which
// refuse any member that they do not know.
func TestPeerOTLP(t *testing.T) {
	t.Parallel()
	var exports syncBuffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/metrics" && r.Header.Get("X-Key") == "a b" {
			_, _ = io.Copy(&exports, r.Body)
		}
	}))
	defer collector.Close()
	p := start(t, proxied(canned(t, `[{"a": 1}]`), "--no-store", "--otlp", collector.URL), "OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b")
	p.call()
	p.call()
	p.finish()
	if output, err := command(t, python(t, "testdata/otlp.py", tempFile(t, exports.String()))).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
