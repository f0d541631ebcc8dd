package remotecount

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

const text, tokens = "a private payload of forty bytes in all.", 10

func TestOverheadIsSubtractedAndTextsAreSentOnce(t *testing.T) {
	for _, model := range []string{"openai:m", "anthropic:m", "gemini:m", "llamacpp:m", "vllm:m"} {
		server := llmtest.Start(t, nil)
		counter := New(t.Context(), server.Client(t, model), "")
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if n := counter.Count([]byte(text)); n != tokens {
					t.Errorf("%s counted %d, want %d", model, n, tokens)
				}
			})
		}
		wg.Wait()
		if counter.Count(nil) != 0 || counter.Err() != nil || server.Counts() != 2 {
			t.Errorf("%s: %d requests, %v", model, server.Counts(), counter.Err())
		}
	}
}

func TestCache(t *testing.T) {
	server, dir := llmtest.Start(t, nil), t.TempDir()
	count := func(model string, wantRequests int) {
		t.Helper()
		before := server.Counts()
		n, err := New(t.Context(), server.Client(t, model), dir).CountReader(strings.NewReader(text))
		if requests := server.Counts() - before; err != nil || n != tokens || requests != wantRequests {
			t.Fatalf("%s counted %d in %d requests, %v", model, n, requests, err)
		}
	}
	count("anthropic:m", 2)
	count("anthropic:m", 0)
	count("anthropic:other", 2)
	count("llamacpp:m", 2)
	count("llamacpp:m", 2)

	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil || strings.Trim(string(content), "0123456789\n") != "" {
			t.Errorf("the cache holds %q, %v", content, err)
		}
		if err := os.Truncate(file, 1); err != nil {
			t.Fatal(err)
		}
	}
	count("anthropic:m", 2)
}

func TestFailureIsNeverACount(t *testing.T) {
	stopped := httptest.NewServer(nil)
	stopped.Close()
	server := llmtest.Start(t, nil)
	for _, test := range []struct {
		provider, address string
		want              llm.Kind
	}{{"anthropic", stopped.URL, llm.Unreachable}, {"anthropic", server.URL + "/elsewhere", llm.NotFound}, {"ollama", server.URL, llm.Unsupported}} {
		options := server.Options()
		options.BaseURL = test.address
		client, err := llm.New(llm.Model{Provider: test.provider, Name: "m"}, options)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := New(t.Context(), client, "").CountReader(strings.NewReader(text)); llm.KindOf(err) != test.want {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}
