package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/measure/traffic"
)

// startGateway returns the command's URL, and a function that stops it and returns its warnings.
func startGateway(t *testing.T, flags ...string) (url string, stop func() string) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	pipe, stderr := io.Pipe()
	go func() {
		if status := Run(ctx, append([]string{"gateway", "--listen", "0"}, flags...), Streams{Out: io.Discard, Err: stderr}); status != 0 {
			t.Errorf("it stopped with status %d", status)
		}
		stderr.Close()
	}()
	said, warnings := bufio.NewReader(pipe), make(chan string, 1)
	greeting, _ := said.ReadString('\n')
	go func() {
		rest, _ := io.ReadAll(said)
		warnings <- string(rest)
	}()
	stop = sync.OnceValue(func() string {
		cancel()
		return <-warnings
	})
	t.Cleanup(func() { stop() })
	if url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(greeting); url == "" {
		t.Fatalf("it is not on loopback: %q", greeting)
	}
	return url, stop
}

func gatewayReport(t *testing.T, db string) (report traffic.Report) {
	var out bytes.Buffer
	Run(t.Context(), []string{"report", db, "--json"}, Streams{Out: &out, Err: &out})
	if err := json.Unmarshal(out.Bytes(), &report); err != nil {
		t.Fatalf("%v: %s", err, &out)
	}
	return report
}

func TestGatewayGuardsRecordsAndReports(t *testing.T) {
	const secret = "dummy-key-of-the-client"
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cached := 900
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("# dense")) {
			cached = 100
		}
		_, _ = fmt.Fprintf(w, `{"usage":{"prompt_tokens":1000,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":%d}}}`, cached)
	}))
	defer provider.Close()
	post := func(url, host, body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/v1/chat/completions?key="+secret, strings.NewReader(body))
		request.Host, request.Header, request.Close = host, http.Header{"Authorization": {"Bearer " + secret}}, true
		response, err := new(http.Transport).RoundTrip(request) // never through a proxy
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(text)
	}
	dir := t.TempDir()
	db, none := filepath.Join(dir, "calls.db"), filepath.Join(dir, "none.yaml")
	if err := os.WriteFile(none, []byte("version: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	history := `{"model":"gpt-4o","messages":[{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"list_users"}}]},` +
		`{"role":"tool","tool_call_id":"a","content":` + testgen.Quoted(string(testgen.Flat(30))) + `}]}`
	for _, policy := range []string{none, ""} {
		url, stop := startGateway(t, "--upstream", provider.URL, "--db", db, "--policy", policy, "--max-size", "64KiB", "--capture")
		for range 10 {
			post(url, "localhost", history)
		}
		if status, text := post(url, "other.example", history); status != http.StatusForbidden || !strings.Contains(text, "--allow-host") {
			t.Errorf("another host: %d %s", status, text)
		}
		if status, text := post(url, "localhost", strings.Repeat(" ", 65<<10)); status != http.StatusRequestEntityTooLarge || !strings.Contains(text, "--max-size") {
			t.Errorf("a large request: %d %s", status, text)
		}
		if warnings := stop(); warnings != "" {
			t.Error(warnings)
		}
	}
	r := gatewayReport(t, db)
	if r.Total.Calls != 1 || len(r.Billed) != 2 || r.Billed[1].Input != 10_000 || r.Billed[1].Removed <= 0 || r.Billed[1].Dollars == nil ||
		!strings.Contains(strings.Join(r.Warnings, ""), "cache hit rate of gpt-4o fell to 10.0%") {
		t.Errorf("%d calls, billed %+v, warnings %q", r.Total.Calls, r.Billed, r.Warnings)
	}
	files, _ := filepath.Glob(db + "*")
	for _, file := range files {
		if stored, _ := os.ReadFile(file); bytes.Contains(stored, []byte(secret)) {
			t.Errorf("%s has the key", file)
		}
	}
}
