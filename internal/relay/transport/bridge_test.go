package transport

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// converse sends lines through a bridge, and returns all that comes back.
func converse(t *testing.T, server http.HandlerFunc, lines ...string) (string, error) {
	upstream := httptest.NewServer(server)
	defer upstream.Close()
	t.Setenv("TEST_KEY", "k")
	header, err := ParseHeaders([]string{"X-Key: $$${TEST_KEY}"})
	if err != nil {
		t.Fatal(err)
	}
	remote, _ := NewRemote(upstream.URL+"/mcp", header, nil)
	bridge := remote.Dial(t.Context())
	go func() {
		fmt.Fprintln(bridge, strings.Join(lines, "\n"))
		bridge.Close()
	}()
	output, err := io.ReadAll(bridge)
	return string(output), err
}

const initialize, call = `{"id":0,"method":"initialize"}`, `{"id":1,"method":"tools/call"}`

func TestBridgeKeepsASessionAndResumes(t *testing.T) {
	var requests []string
	got, err := converse(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/mcp" {
			http.Redirect(w, r, "/mcp/", http.StatusTemporaryRedirect)
			return
		}
		requests = append(requests, r.Method+r.Header.Get("X-Key")+r.Header.Get(SessionHeader)+r.Header.Get(versionHeader)+r.Header.Get("Last-Event-ID"))
		if len(requests) == 1 {
			w.Header().Set(SessionHeader, "S")
			fmt.Fprint(w, "{\"id\":0,\n\"result\":{\"protocolVersion\":\"V\"}}\n")
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, map[string]string{"POST": "id: E\nretry: 1\ndata:\n\n", "GET": "data: {\"id\":1,\"result\":{}}\n\n"}[r.Method])
	}, initialize, "", call)
	if want := "{\"id\":0, \"result\":{\"protocolVersion\":\"V\"}}\n{\"id\":1,\"result\":{}}\n"; got != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got := fmt.Sprint(requests); got != "[POST$k POST$kSV GET$kSVE DELETE$kSV]" {
		t.Errorf("the server got %s", got)
	}
}

func TestBridgeAnswersEveryRequest(t *testing.T) {
	for want, server := range map[string]http.HandlerFunc{
		"401 Unauthorized; give a credential": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"invalid_token"}`, http.StatusUnauthorized)
		},
		"200 OK, with no MCP response": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") },
		`"error":{"code":-32000,"message":"m"}`: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"id":null,"error":{"code":-32000,"message":"m"}}`, http.StatusBadRequest)
		},
		`{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"tokpare proxy: `: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"code":"rate_limited","message":"Slow down"}}`, http.StatusTooManyRequests)
		},
		"It said: Expired": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"code":401,"message":"Expired"}}`, http.StatusUnauthorized)
		},
		"check that the URL": func(w http.ResponseWriter, r *http.Request) { // a stream that resumes as a web page
			if r.Method == http.MethodPost {
				w.Header().Set("Content-Type", "text/event-stream")
			}
			fmt.Fprint(w, "id: E\nretry: 1\n\n")
		},
		"without a response": func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/event-stream") },
		"cannot reach":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"it redirects to":    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		if got, err := converse(t, server, call); err != nil || !strings.Contains(got, want) || !strings.Contains(got, `"id":1`) || strings.Count(got, "\n") != 1 {
			t.Errorf("got %q, %v; want %s", got, err, want)
		}
	}
}

func TestBridgeEndsWithTheSession(t *testing.T) {
	got, err := converse(t, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set(SessionHeader, "S"); r.Header.Get(SessionHeader) != "" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, `{"id":0,"result":{}}`)
	}, initialize, call)
	if err == nil || !strings.Contains(got, err.Error()) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestANotificationsOpenBodyHoldsNothingUp(t *testing.T) {
	got, err := converse(t, func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) == call {
			fmt.Fprint(w, `{"id":1,"result":{}}`)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}, `{"method":"notifications/roots/list_changed"}`, call)
	if got != `{"id":1,"result":{}}`+"\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
