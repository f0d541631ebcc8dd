package gateway

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"

	"github.com/tokpare/tokpare/internal/base/sse"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestHeadersAndErrorsPass(t *testing.T) {
	const refusal = `{"error": {"type":"rate_limit_error"}, "usage":{"input_tokens":1}}`
	r := newRig(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = io.WriteString(w, refusal)
	})
	header := []string{"Authorization", "Bearer dummy", "X-Api-Key", "dummy", "X-Goog-Api-Key", "dummy", "Anthropic-Beta", "a,b", "User-Agent", "sdk/1"}
	response := r.open("/v1/messages?beta=true;b=%2F", "{}", header...)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusTooManyRequests || response.Header.Get("Retry-After") != "7" || string(body) != refusal {
		t.Errorf("got %d, %v, %s", response.StatusCode, response.Header, body)
	}
	r.stop()
	for i := 0; i < len(header); i += 2 {
		if got := r.got.Header.Get(header[i]); got != header[i+1] {
			t.Errorf("%s: %q", header[i], got)
		}
	}
	if r.got.RequestURI != "/v1/messages?beta=true;b=%2F" || "http://"+r.got.Host == r.url || len(r.exchanges) > 0 {
		t.Errorf("asked %s for %s, and recorded %v", r.got.Host, r.got.RequestURI, r.exchanges)
	}
}

func TestUpstreamPaths(t *testing.T) {
	for _, tt := range [][3]string{
		{"https://a.example", "/v1/models/a%2Fb", "https://a.example/v1/models/a%2Fb"},
		{"https://a.example/v1/", "/chat/completions", "https://a.example/v1/chat/completions"},
		{"https://a.example/v1", "/v1/chat/completions", "https://a.example/v1/chat/completions"},
		{"https://a.example/api/v1", "/v1/responses", "https://a.example/api/v1/responses"},
		{"https://a.example/v1", "/v1beta/x", "https://a.example/v1/v1beta/x"},
		{"https://a.example/x?v=1", "http://b.example//c.example/y?z", "https://a.example/x//c.example/y?v=1&z"},
	} {
		upstream, _ := ParseUpstream(tt[0])
		request, _ := url.ParseRequestURI(tt[1])
		if got := upstream.locate(request).String(); got != tt[2] {
			t.Errorf("%s and %s make %s", tt[0], tt[1], got)
		}
	}
}

func TestRedirectIsLeftToTheClient(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	r := newRig(t, Config{}, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if status, _ := r.post("/v1/messages", "{}"); status != http.StatusTemporaryRedirect {
		t.Errorf("status %d", status)
	}
}

func TestFailureShowsNoCredential(t *testing.T) {
	r := newRig(t, Config{}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	status, answer := r.post("/v1beta/models/m:generateContent?key=secret", "{}")
	if r.stop(); status != http.StatusBadGateway || !strings.Contains(answer, `"message":"tokpare gateway: no answer from 127.0.0.1`) || strings.Contains(answer+r.warnings[0], "secret") {
		t.Errorf("got %d: %s; warned %q", status, answer, r.warnings)
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return packed.String()
}

func TestCompressedRequests(t *testing.T) {
	const limit = 1 << 16
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	request := func(result string) string { return chatDialect.request("", step{"a", "list", "{}", result}) }
	data := records(30)
	for encoding, compress := range map[string]func(string) string{
		"identity": func(text string) string { return text },
		"gzip":     gzipped,
		"zstd":     func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) },
	} {
		r := newRig(t, Config{MaxBytes: limit}, nil)
		check := func(sent, want, wantEncoding string) {
			if got := r.forward(chatDialect.path, sent, "Content-Encoding", encoding); got != want || r.got.Header.Get("Content-Encoding") != wantEncoding {
				t.Errorf("%s: forwarded %q as %q", encoding, got, r.got.Header.Get("Content-Encoding"))
			}
		}
		check(compress(request(data)), request(shaped(t, nil, data)), "")
		check(compress(request("none")), compress(request("none")), encoding)
		check("damaged", "damaged", encoding)
		large := compress(request(strings.Repeat(" ", limit)))
		if status, answer := r.post(chatDialect.path, large, "Content-Encoding", encoding); status != http.StatusRequestEntityTooLarge || !strings.Contains(answer, "see the size limit") {
			t.Errorf("%s: got %d: %s", encoding, status, answer)
		}
		r.expect("/v1/files", large, large)
	}
}

func TestStreamComesAsItIsWrittenAndCancels(t *testing.T) {
	const first = ": ping\n\nevent: message_start\r\ndata: {\"message\":{\"usage\":{\"input_tokens\":5}}}\r\n\r\ndata: {\"half"
	cancelled := make(chan struct{})
	r := newRig(t, Config{}, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", sse.MediaType)
		_, _ = io.WriteString(w, first)
		w.(http.Flusher).Flush()
		<-request.Context().Done()
		close(cancelled)
	})
	response := r.open("/v1/messages", "{}")
	got := make([]byte, len(first))
	if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != first {
		t.Errorf("got %q, %v", got, err)
	}
	response.Body.Close()
	<-cancelled
	if r.stop(); len(r.exchanges) != 1 || r.exchanges[0].Input != 5 || len(r.warnings) > 0 {
		t.Errorf("recorded %+v; warned %q", r.exchanges, r.warnings)
	}
}

func TestBrokenStreamIsNotPassedOffAsWhole(t *testing.T) {
	r := newRig(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "data: {}\n\n")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	response := r.open("/v1/messages", "{}")
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); err == nil {
		t.Error("it ended cleanly")
	}
}

func TestWebSocketPasses(t *testing.T) {
	r := newRig(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		_, _ = io.Copy(conn, buffered)
	})
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, r.url+"/v1/responses", nil)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	_, _ = io.WriteString(response.Body.(io.Writer), "frame\n")
	if echo, _ := bufio.NewReader(response.Body).ReadString('\n'); echo != "frame\n" {
		t.Errorf("got %q", echo)
	}
	r.expectWarning("WebSocket")
}

func TestUsageIsRead(t *testing.T) {
	want := meter.Usage{Input: 10, CacheRead: 70, CacheWrite: 20, Output: 9}
	unwritten := meter.Usage{Input: 30, CacheRead: 70, Output: 9}
	const decoy = `"input":{"usage":{"input_tokens":1,"prompt_tokens":1}},"text":"\\\"} \"usage\":{\\"`
	for _, tt := range []struct {
		answer string
		want   meter.Usage
	}{
		{`{"usage":{"prompt_tokens":100,"completion_tokens":9,"total_tokens":109,"prompt_tokens_details":{"cached_tokens":70},"completion_tokens_details":{"reasoning_tokens":4}},` + decoy + `}`, unwritten},
		{"data: {\"usage\":null,\"x\":{\"prompt_tokens\":1}}\n\n: \"{\n\ndata: {\"usage\": {\"prompt_tokens\":100,\"completion_tokens\":5,\"total_tokens\":109,\"prompt_tokens_details\":{\"cached_tokens\":70},\"completion_tokens_details\":{\"reasoning_tokens\":4}}}\n\ndata: [DONE]\n\n", unwritten},
		{`data: {"response":{"output":[{` + decoy + `}],"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":70,"cache_write_tokens":20},"output_tokens":9}}}` + "\n\n", want},
		{`data: {"message":{"usage":{"input_tokens":10,"cache_read_input_tokens":70,"cache_creation_input_tokens":20,"output_tokens":1}}}` + "\n\n" +
			`data: {"usage":{"input_tokens":null,"output_tokens":9}}` + "\n\n" + `data: {"content_block":{` + decoy + "}}\n\n", want},
		{"[{\n \"usageMetadata\": {\"promptTokenCount\": 90}\n},\n{\n \"usageMetadata\": {\n\"promptTokenCount\": 100, \"cachedContentTokenCount\": 70, \"candidatesTokenCount\": 5, \"thoughtsTokenCount\": 4}}]", unwritten},
	} {
		tap := &usageTap{ReadCloser: io.NopCloser(iotest.OneByteReader(strings.NewReader(tt.answer))), isStream: strings.HasPrefix(tt.answer, "data:")}
		if passed, _ := io.ReadAll(tap); string(passed) != tt.answer || tap.usage.normal() != tt.want {
			t.Errorf("%s\ngave %+v", tt.answer, tap.usage.normal())
		}
	}
}

func TestExchangeIsRecorded(t *testing.T) {
	r := newRig(t, Config{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = io.WriteString(w, gzipped(`{"usageMetadata":{"promptTokenCount":100}}`))
	})
	data := records(30)
	request := geminiDialect.request("", step{"", "list", "{}", data})
	r.post("/v1beta/models/m:countTokens", request)
	r.post(geminiDialect.path, request, "Accept-Encoding", "br, gzip")
	r.post(geminiDialect.path, request)
	if r.stop(); len(r.exchanges) != 2 {
		t.Fatalf("recorded %+v", r.exchanges)
	}
	want := meter.Usage{Input: 100, Removed: o200k.Encoding().Count([]byte(data)) - o200k.Encoding().Count([]byte(shaped(t, nil, data)))}
	for _, e := range r.exchanges {
		if e.Usage != want || e.Model != "m" || e.API != "gemini" || e.Policy == "" || e.Session != r.calls[0].Session {
			t.Errorf("recorded %+v, want %+v", e, want)
		}
	}
}

func liveHeap() int {
	runtime.GC()
	runtime.GC() // for what pools held
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// streamsHeap opens streams that each had a large request and bring one endless event.
// It returns the heap that each takes, with its client's and provider's, after each round.
func streamsHeap(t testing.TB, streams, rounds int) (perStream []int) {
	const round = 256 << 10
	text, release := strings.Repeat("x", round), make([]chan struct{}, rounds)
	for i := range release {
		release[i] = make(chan struct{})
	}
	r := newRig(t, Config{}, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", sse.MediaType)
		_, _ = io.WriteString(w, `data: {"usage":{"note":"`)
		for _, released := range release {
			w.(http.Flusher).Flush()
			<-released
			_, _ = io.WriteString(w, text)
		}
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	})
	request := chatDialect.request("", step{"a", "list", "{}", records(30)}, step{"b", "read_file", "{}", strings.Repeat(text, 4)})
	before, bodies := liveHeap(), make([]io.ReadCloser, streams)
	for i := range bodies {
		bodies[i] = r.open(chatDialect.path, request).Body //nolint:bodyclose // on the next line
		defer bodies[i].Close()
	}
	for _, released := range release {
		close(released)
		for _, body := range bodies {
			if _, err := io.CopyN(io.Discard, body, round); err != nil {
				t.Fatal(err)
			}
		}
		perStream = append(perStream, (liveHeap()-before)/streams)
	}
	return perStream
}

func TestStreamHoldsNeitherRequestNorAnswer(t *testing.T) {
	if heap := streamsHeap(t, 40, 2); heap[1] > 400<<10 {
		t.Errorf("bytes for each stream: %d", heap)
	}
}
