package mcpproxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// startGateway returns the URL of a guarded gateway in front of a server.
func startGateway(t *testing.T, p *Proxy, server http.HandlerFunc) string {
	upstream := httptest.NewServer(server)
	t.Cleanup(upstream.Close)
	remote, err := transport.NewRemote(upstream.URL, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	guard := httpguard.Guard{Hosts: []string{"mcp.example"}, Origins: []string{"https://app.example"}}
	front := httptest.NewServer(guard.Wrap(p.Handler(remote)))
	t.Cleanup(front.Close)
	return front.URL
}

// ask returns a response's status and body. Headers come as names and values.
func ask(t *testing.T, method, url, body string, headers ...string) string {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header.Get("WWW-Authenticate"), string(text))
}

func TestResultOnAResumedStream(t *testing.T) {
	const (
		priming = ": hello\n\nid: 1\r\nretry: 10\r\ndata:\r\n\r\n"
		result  = "id: 2\ndata: {\"id\":1,\ndata: \"result\":{\"structuredContent\":%s}}\n\n"
	)
	p, j := newTestProxy(t)
	url := startGateway(t, p, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		if r.Header.Get("Last-Event-ID") == "1" {
			fmt.Fprintf(w, result, "[1]")
		} else {
			fmt.Fprint(w, priming)
		}
	})
	if got := ask(t, "POST", url, `{"id":1,"method":"tools/call","params":{"name":"table"}}`, "Mcp-Session-Id", "a"); got != "200 "+priming {
		t.Errorf("got %q", got)
	}
	shaped := "200 id: 2\ndata: {\"id\":1,\ndata: \"result\":{\"content\":[{\"type\":\"text\",\"text\":\"[1]: 1\"}]}}\n\n"
	for _, tt := range [][2]string{{"b", "200 " + fmt.Sprintf(result, "[1]")}, {"a", shaped}, {"a", shaped}} {
		if got := ask(t, "GET", url, "", "Mcp-Session-Id", tt[0], "Last-Event-ID", "1"); got != tt[1] {
			t.Errorf("session %s got %q", tt[0], got)
		}
	}
	if p.Close(); len(j.calls) != 1 {
		t.Errorf("recorded %q", j.calls)
	}
}

func TestHandlesBelongToOneClient(t *testing.T) {
	p, _ := newTestProxy(t)
	defer p.Close()
	url := startGateway(t, p, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"id":1,"result":{"structuredContent":[{"id":"first"},{"id":"second"}]}}`)
	})
	for _, header := range []string{"Mcp-Session-Id", "Authorization"} {
		handle := handlePattern.FindString(ask(t, "POST", url, `{"id":1,"method":"tools/call","params":{"name":"paged"}}`, header, "a"))
		more := `{"id":2,"method":"tools/call","params":{"name":"tokpare_more","arguments":{"offset":1,"handle":"` + handle + `"}}}`
		for client, want := range map[string]string{"a": "second", "b": "expired or is unknown", "": "expired or is unknown"} {
			if got := ask(t, "POST", url, more, header, client); !strings.Contains(got, want) {
				t.Errorf("%s %q got %s", header, client, got)
			}
		}
	}
}

func TestGuardAndStatus(t *testing.T) {
	p, _ := newTestProxy(t)
	defer p.Close()
	url := startGateway(t, p, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer ")
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, r.Header.Get("Mcp-Param-Region"))
	})
	for _, tt := range [][3]string{
		{"Mcp-Param-Region", "eu", "401 Bearereu"},
		{"Origin", "http://localhost:6274", "401"}, {"Origin", "https://app.example", "401"},
		{"Origin", "https://other.example", "403"}, {"Origin", "null", "403"},
		{"Host", "MCP.example:80", "401"}, {"Host", "[::1]:80", "401"}, {"Host", "localhost.other.example", "403"},
	} {
		if got := ask(t, "POST", url, "{}", tt[0], tt[1]); !strings.HasPrefix(got, tt[2]) {
			t.Errorf("%s: %s got %s", tt[0], tt[1], got)
		}
	}
}
