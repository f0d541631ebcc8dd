// Package llmtest is a scripted model on loopback, for tests. One server speaks
// the wire formats of every provider, so a script is written once:
//
//	server := llmtest.Start(t, func(r llmtest.Request) llmtest.Response {
//		return llmtest.Response{Text: "42"}
//	})
//	client := server.Client(t, "anthropic:any") // or --base-url server.URL
//
// It reads and writes the formats by itself, and shares no code for them with
// package llm.
package llmtest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// Key is the dummy key of every [Server.Client].
const Key = "dummy-key-for-tests"

// A Request is what the server was asked.
type Request struct {
	llm.Request        // the conversation, tools, constraint and MaxTokens
	Model       string // without its provider
	Number      int    // from 1, in order of arrival
	Path        string
	Header      http.Header
	Body        string
}

// LastText returns the text of the last message.
func (r Request) LastText() string { return r.Messages[len(r.Messages)-1].Text }

// A Response is what a script wants sent.
type Response struct {
	Text      string
	ToolCalls []llm.ToolCall // IDs are filled in
	CutOff    bool
	Usage     llm.Usage // if zero, a token for every four bytes

	Status int         // if set, an error with Text as its message
	Header http.Header // such as Retry-After
	Body   string      // if set, sent as it is
	Hang   bool        // no response until the client gives up
}

// A Script answers requests. It may be called concurrently.
type Script func(Request) Response

// Sequence returns a script that gives the responses in turn, and then repeats
// the last.
func Sequence(responses ...Response) Script {
	return func(r Request) Response { return responses[min(r.Number, len(responses))-1] }
}

// A Server is a running scripted model.
type Server struct {
	URL string

	// Set these before the first request.
	Owner          string // what GET /v1/models says owns the model, such as "llamacpp"
	IgnoreGrammars bool   // leave even the client's canary to the script

	script   Script
	mu       sync.Mutex
	requests []Request
	counts   int
}

// Start starts a server that stops with the test.
func Start(t testing.TB, script Script) *Server {
	t.Helper()
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Options returns options that reach the server with [Key], and retry at once.
func (s *Server) Options() llm.Options {
	return llm.Options{BaseURL: s.URL, SendKey: true, Getenv: func(string) string { return Key }, Retries: 2, Backoff: time.Millisecond}
}

// Client returns a client for PROVIDER:NAME on the server.
func (s *Server) Client(t testing.TB, model string) *llm.Client {
	t.Helper()
	parsed, err := llm.ParseModel(model)
	if err != nil {
		t.Fatal(err)
	}
	client, err := llm.New(parsed, s.Options())
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// Requests returns the requests that have reached the script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Counts returns how many times the server was asked to count tokens.
func (s *Server) Counts() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts
}

// A dialect is one wire format, seen from the server's side.
type dialect struct {
	read  func(body []byte) (Request, error)
	write func(Request, Response) object
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	switch path := r.URL.Path; {
	case path == "/v1/chat/completions":
		s.complete(w, r, body, dialect{readChat, writeChat})
	case path == "/v1/responses":
		s.complete(w, r, body, dialect{readResponses, writeResponses})
	case path == "/v1/messages":
		s.complete(w, r, body, dialect{readAnthropic, writeAnthropic})
	case strings.HasSuffix(path, ":generateContent"):
		s.complete(w, r, body, dialect{readGemini, writeGemini})
	case path == "/v1/models":
		send(w, http.StatusOK, object{"object": "list", "data": []object{{"id": "scripted", "owned_by": cmp.Or(s.Owner, "system")}}})
	default:
		s.count(w, path, body)
	}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request, body []byte, d dialect) {
	request, err := d.read(body)
	if err != nil || len(request.Messages) == 0 {
		sendError(w, http.StatusBadRequest, "the request is not in the provider's format")
		return
	}
	request.Path, request.Header, request.Body = r.URL.Path, r.Header, string(body)
	if request.Model == "" {
		_, method, _ := strings.Cut(request.Path, "/models/")
		request.Model = strings.TrimSuffix(method, ":generateContent")
	}
	response := s.answer(request)
	for name, values := range response.Header {
		w.Header()[name] = values
	}
	switch {
	case response.Hang:
		<-r.Context().Done()
	case response.Body != "":
		w.WriteHeader(cmp.Or(response.Status, http.StatusOK))
		_, _ = io.WriteString(w, response.Body)
	case response.Status != 0:
		sendError(w, response.Status, response.Text)
	default:
		if response.Usage == (llm.Usage{}) {
			response.Usage = llm.Usage{Input: request.Tokens(Counter{}), Output: Counter{}.CountString(response.Text) + len(response.ToolCalls)}
		}
		send(w, http.StatusOK, d.write(request, response))
	}
}

func (s *Server) answer(request Request) Response {
	if g := request.Grammar; g != nil && !s.IgnoreGrammars && strings.Contains(g.GBNF, "canary-root") {
		return Response{Text: strings.Split(g.GBNF, `"`)[1], CutOff: true}
	}
	s.mu.Lock()
	request.Number = len(s.requests) + 1
	s.requests = append(s.requests, request)
	s.mu.Unlock()
	return s.script(request)
}

// Counter is the scripted model's tokenizer: a token for every four bytes.
type Counter struct{}

// CountString returns the number of tokens in text.
func (Counter) CountString(text string) int { return (len(text) + 3) / 4 }

// count answers the counting endpoints. As the real ones do, those that take a
// message add tokens around it.
func (s *Server) count(w http.ResponseWriter, path string, body []byte) {
	const overhead = 7
	var request struct {
		Input, Content, Prompt string
		Messages               []struct{ Content string }
		Contents               []struct{ Parts []struct{ Text string } }
	}
	_ = json.Unmarshal(body, &request) // what cannot be read counts as empty, and fails the test
	text := request.Input + request.Content + request.Prompt
	for _, message := range request.Messages {
		text += message.Content
	}
	for _, content := range request.Contents {
		for _, part := range content.Parts {
			text += part.Text
		}
	}
	s.mu.Lock()
	s.counts++
	s.mu.Unlock()
	switch n := (Counter{}).CountString(text); {
	case path == "/v1/responses/input_tokens", path == "/v1/messages/count_tokens":
		send(w, http.StatusOK, object{"input_tokens": n + overhead})
	case strings.HasSuffix(path, ":countTokens"):
		send(w, http.StatusOK, object{"totalTokens": n + overhead})
	case path == "/tokenize":
		send(w, http.StatusOK, object{"tokens": make([]int, n)})
	default:
		sendError(w, http.StatusNotFound, "no such endpoint")
	}
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have left
}

// sendError writes the members that all providers' errors have in common.
func sendError(w http.ResponseWriter, status int, message string) {
	send(w, status, object{"error": object{"code": status, "message": cmp.Or(message, http.StatusText(status))}})
}
