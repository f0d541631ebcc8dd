package transport

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

const (
	stateless = `"_meta":{"` + jsonrpc.MetaVersion + `":"2026-07-28"}`
	mirroring = `{"name":"t","inputSchema":{"properties":{"n":{"type":"integer","x-mcp-header":"N"},"at":{"properties":{"z":{"x-mcp-header":"Z"}}}}}}`
)

// TestMain lets the test binary be a server that lists one tool, and ends any subscription.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "serve" {
		os.Exit(m.Run())
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if request := jsonrpc.Parse(lines.Bytes()); request.Method == subscribe {
			fmt.Printf(`{"method":"notifications/cancelled","params":{"requestId":%s}}`+"\n", request.ID)
		} else if request.IsRequest() {
			fmt.Printf(`{"id":%s,"result":{"protocolVersion":"V","tools":[%s]}}`+"\n", request.ID, mirroring)
		}
	}
}

func postTo(t *testing.T, host *Host, body string, headers ...string) (status int, session, text string) {
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := host.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	all, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header.Get(SessionHeader), string(all)
}

func TestAHostChecksHeadersAgainstTheBody(t *testing.T) {
	host := NewHost(Command{Args: []string{os.Args[0], "serve"}})
	defer host.Close()
	const both = `"name":"t","arguments":{"n":42,"at":{"z":"é"}}`
	for _, c := range []struct {
		method, params string
		headers        []string
		want           string
	}{
		{"tools/call", both, []string{nameHeader, "t", "Mcp-Param-N", "41", "Mcp-Param-Z", encodeHeader("é")}, "Mcp-Param-N disagrees"},
		{"tools/call", both, []string{nameHeader, "t", "Mcp-Param-N", "42.0", "Mcp-Param-Z", encodeHeader("é"), "Mcp-Param-Other", "x"}, `"result"`},
		{"tools/call", both, []string{nameHeader, "t", "Mcp-Param-N", "42"}, "Mcp-Param-Z disagrees"},
		{"tools/call", `"name":"t","arguments":{"n":null}`, []string{nameHeader, "t", "Mcp-Param-N", "1"}, "Mcp-Param-N disagrees"},
		{"prompts/get", `"name":"p"`, []string{nameHeader, "q"}, "Mcp-Name disagrees"},
		{"resources/read", `"uri":"a://b"`, nil, "Mcp-Name disagrees"},
		{"resources/read", `"uri":"a://b"`, []string{nameHeader, "a://b"}, `"result"`},
		{subscribe, `"notifications":{}`, nil, `data: {"method":"notifications/cancelled","params":{"requestId":"mine"}}`},
	} {
		body := fmt.Sprintf(`{"id":"mine","method":%q,"params":{%s,%s}}`, c.method, c.params, stateless)
		status, _, text := postTo(t, host, body, append(c.headers, versionHeader, "2026-07-28", methodHeader, c.method)...)
		if !strings.Contains(text, c.want) || (status == http.StatusBadRequest) != strings.Contains(text, "-32020") {
			t.Errorf("%s %q: %d %s", c.method, c.headers, status, text)
		}
	}
	_, session, _ := postTo(t, host, initialize)
	for version, want := range map[string]int{"": http.StatusOK, "V": http.StatusOK, "1999-01-01": http.StatusBadRequest} {
		if status, _, text := postTo(t, host, call, SessionHeader, session, versionHeader, version); status != want {
			t.Errorf("version %q: %d %s", version, status, text)
		}
	}
}

func TestABridgeExcludesToolsWithInvalidMirrors(t *testing.T) {
	tools := mirroring
	for _, schema := range []string{
		`{"properties":{"a":{"x-mcp-header":""}}}`, `{"properties":{"a":{"x-mcp-header":"a b"}}}`, `{"properties":{"a":{"x-mcp-header":7}}}`,
		`{"properties":{"a":{"x-mcp-header":"A"},"b":{"x-mcp-header":"a"}}}`, `{"properties":{"a":{"type":"number","x-mcp-header":"A"}}}`,
		`{"properties":{"a":{"items":{"x-mcp-header":"A"}}}}`, `{"anyOf":[{"properties":{"a":{"x-mcp-header":"A"}}}]}`, `{"$defs":{"a":{"x-mcp-header":"A"}}}`,
	} {
		tools += `,{"name":"bad","inputSchema":` + schema + `}`
	}
	const innocent = `,{"name":"u","inputSchema":{"properties":{"x-mcp-header":{"default":{"x-mcp-header":""}}}}}`
	got, err := converse(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"id":1,"result":{"tools":[%s]}}`, tools+innocent)
		_ = http.NewResponseController(w).Flush()
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done() // the response is whole, though its body never ends
	}, `{"id":1,"method":"tools/list","params":{`+stateless+`}}`)
	if want := `{"id":1,"result":{"tools":[` + mirroring + innocent + "]}}\n"; got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestABridgePassesOnTheEndOfASubscription(t *testing.T) {
	const cancelled = `{"method":"notifications/cancelled","params":{"requestId":1}}`
	p := &post{Bridge: new(Bridge), waiting: map[string]jsonrpc.Message{"1": {Method: subscribe}}}
	output, toClient := io.Pipe()
	p.toClient = toClient
	go func() {
		p.deliver([]byte(cancelled))
		toClient.Close()
	}()
	if got, _ := io.ReadAll(output); string(got) != cancelled+"\n" || len(p.waiting) > 0 {
		t.Errorf("got %s, and still wait for %v", got, p.waiting)
	}
}
