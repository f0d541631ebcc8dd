package mcpproxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAStreamThatIsNotSSEIsNotHeldBack(t *testing.T) {
	p, _ := newTestProxy(t)
	defer p.Close()
	body, server := io.Pipe()
	front := httptest.NewServer(p.Handler(roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body, ContentLength: -1}, nil
	})))
	defer front.Close()
	defer server.Close()
	response, err := http.Post(front.URL, "application/json", strings.NewReader(`{"id":1,"method":"tools/call","params":{"name":"table"}}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	const result = `{"id":1,"result":{"content":[{"type":"text","text":"%s"}]}}`
	for _, c := range [][2]string{{" \n", " \n"}, {fmt.Sprintf(result, "[1]"), fmt.Sprintf(result, "[1]: 1")}, {"\nand {words", "\nand {words"}} {
		for _, half := range []string{c[0][:len(c[0])/2], c[0][len(c[0])/2:]} {
			fmt.Fprint(server, half)
		}
		got := make([]byte, len(c[1]))
		if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != c[1] {
			t.Errorf("got %q, %v; want %q", got, err, c[1])
		}
	}
}
