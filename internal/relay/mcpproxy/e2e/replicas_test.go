//go:build peers && unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

func TestPeerReplicasShareHandles(t *testing.T) {
	postgres := testenv.StartPostgres(t)
	db, policy := postgres.NewDatabase(), tempFile(t, "version: 1\ndefault: {format: json-compact, limit: 1}\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		records := fmt.Sprintf(`[{"n":"first"},{"n":"second","pad":%q}]`, strings.Repeat("word ", 200))
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(jsonrpc.Response(jsonrpc.Parse(request).ID, fmt.Appendf(nil, `{"tools":[],"content":[{"type":"text","text":%s}]}`, rawjson.Quote(records))))
	}))
	defer server.Close()
	replica := func(host string) *process { // each has a home of its own
		return start(t, self("proxy", "--url", server.URL, "--listen", "127.0.0.1:0", "--policy", policy, "--db", db, "--label", "host="+host))
	}
	call := func(p *process, user, tool, arguments string) string {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.url(), strings.NewReader(body))
		request.Header = http.Header{"Authorization": {"Bearer " + user}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return string(text)
	}
	moreOf := func(result string) string {
		handle := regexp.MustCompile(`"handle\\":\\"(\w+)`).FindStringSubmatch(result)
		if handle == nil || strings.Contains(result, "second") {
			t.Fatalf("the result was not cut: %s", result)
		}
		return fmt.Sprintf(`{"handle":%q,"offset":1}`, handle[1])
	}
	a, b := replica("a"), replica("b")

	more := moreOf(call(a, "ann", "list", "{}"))
	eventually(t, "the other replica's answer", func() bool { return strings.Contains(call(b, "ann", "tokpare_more", more), "second") })
	for _, p := range []*process{a, b} {
		if got := call(p, "bo", "tokpare_more", more); !strings.Contains(got, "expired or is unknown") {
			t.Errorf("a stranger got %s", got)
		}
	}

	postgres.Crash()
	more = moreOf(call(a, "cy", "list", "{}"))
	if got := call(a, "cy", "tokpare_more", more); !strings.Contains(got, "second") {
		t.Errorf("in an outage its own replica answered %s", got)
	}
	a.await("cannot be recorded")
	postgres.Start()
	eventually(t, "an answer after the outage", func() bool { return strings.Contains(call(b, "cy", "tokpare_more", more), "second") })

	a.stop()
	b.stop()
	const callsByHost = "SELECT host, count(*) FROM calls JOIN sources ON sources.id = source WHERE tool = 'list' AND is_page = 0 GROUP BY 1"
	if got := postgres.SQL(db, callsByHost); got != "a|2" {
		t.Errorf("recorded %q", got)
	}
	if said := a.stderr.String() + b.stderr.String(); strings.Contains(said, testenv.PostgresPassword) {
		t.Error("a password was printed")
	}
}
