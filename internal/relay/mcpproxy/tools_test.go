package mcpproxy

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

const (
	briefPolicy = "{version: 1, default: {definition: brief}}"
	addTool     = `{"tools":[{"name":"add","inputSchema":{"required":["a"]}}]}`
)

func callToAdd(arguments string) string {
	return `{"id":1,"method":"tools/call","params":{"name":"add","arguments":` + arguments + `}}`
}

func TestASilentServerOnlyDelaysACall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, j := newProxyWith(t, briefPolicy)
		defer p.Close()
		toServer, serverIn := io.Pipe()
		serverOut, fromServer := io.Pipe()
		go func() {
			defer fromServer.Close()
			for lines := bufio.NewScanner(toServer); lines.Scan(); {
				if jsonrpc.Parse(lines.Bytes()).Method == "tools/call" {
					fmt.Fprintln(fromServer, `{"id":1,"result":{}}`)
				}
			}
		}()
		var got strings.Builder
		start := time.Now()
		clientIn, fromClient := io.Pipe()
		go func() {
			defer fromClient.Close()
			fmt.Fprint(fromClient, strings.Repeat(callToAdd("{}")+"\n", 2)) // which share one wait
			time.Sleep(listPatience + firstRetry)
			fmt.Fprintln(fromClient, callToAdd("{}"))
		}()
		err := p.Relay(clientIn, &got, duplex{serverOut, serverIn})
		if err != nil || strings.Count(got.String(), "result") != 3 || time.Since(start) != 2*listPatience+firstRetry || len(j.warnings) != 1 {
			t.Errorf("got %q after %v, with %v and %q", got.String(), time.Since(start), err, j.warnings)
		}
	})
}

func TestCachedListOverHTTP(t *testing.T) {
	p, _ := newProxyWith(t, briefPolicy)
	defer p.Close()
	seen := make(chan string, 10)
	url := startGateway(t, p, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- strings.Join([]string{r.Header.Get("Authorization"), r.Header.Get("Mcp-Method"), r.Header.Get("Mcp-Name"), r.Header.Get("Mcp-Param-A")}, ",")
		_, _ = w.Write(jsonrpc.Response(jsonrpc.Parse(body).ID, []byte(addTool)))
	})
	for _, tt := range [][3]string{{"ada", `{}`, "a is required"}, {"ada", `{"a":1}`, addTool}, {"bo", `{}`, "a is required"}} {
		got := ask(t, "POST", url, callToAdd(tt[1]), "Authorization", tt[0], "Mcp-Method", "tools/call", "Mcp-Name", "add", "Mcp-Param-A", "1")
		if !strings.Contains(got, tt[2]) {
			t.Errorf("%s got %s", tt[1], got)
		}
	}
	close(seen)
	for _, want := range []string{"ada,tools/list,,", "ada,tools/call,add,1", "bo,tools/list,,", ""} {
		if got := <-seen; got != want {
			t.Errorf("the server got %q, want %q", got, want)
		}
	}
}

func TestServerAsksTheClientBeforeItLists(t *testing.T) {
	p, _ := newProxyWith(t, briefPolicy)
	defer p.Close()
	answered := make(chan struct{})
	url := startGateway(t, p, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch m := jsonrpc.Parse(body); m.Method {
		case "tools/list":
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "data: {\"id\":9,\"method\":\"roots/list\"}\n\n")
			_ = http.NewResponseController(w).Flush()
			<-answered
			fmt.Fprintf(w, "data: %s\n\n", jsonrpc.Response(m.ID, []byte(addTool)))
		case "tools/call":
			fmt.Fprint(w, "{\"id\":1,\n\"result\":{}}\n")
		default:
			close(answered)
		}
	})
	r, _ := http.NewRequestWithContext(t.Context(), "POST", url, strings.NewReader(callToAdd(`{"a":1}`)))
	r.Header.Set("Mcp-Session-Id", "s")
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	ask(t, "POST", url, `{"id":9,"result":{"roots":[]}}`, "Mcp-Session-Id", "s")
	const want = "event: message\ndata: {\"id\":9,\"method\":\"roots/list\"}\n\nevent: message\ndata: {\"id\":1,\ndata: \"result\":{}}\n\n"
	if got, _ := io.ReadAll(response.Body); string(got) != want {
		t.Errorf("got %q", got)
	}
}
