package cli

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	said, stderr := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- Run(ctx, strings.Fields("serve --listen 0 --max-size 1KiB --allow-host box.example"), Streams{Out: io.Discard, Err: stderr})
	}()
	greeting, _ := bufio.NewReader(said).ReadString('\n')
	said.Close()
	address := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(greeting)
	if address == "" {
		t.Fatalf("it is not on loopback: %q", greeting)
	}

	for _, c := range []struct {
		host, origin, body string
		status             int
		says               string
	}{
		{address, "http://" + address, "[1]", 200, `"verdict"`},
		{"box.example", "http://box.example", "[1]", 200, `"verdict"`},
		{address, "https://other.example", "[1]", 403, "--allow-origin"},
		{address, "null", "[1]", 403, "--allow-origin"},
		{"other.example", "http://other.example", "[1]", 403, "--allow-host"},
		{address, "", strings.Repeat(" ", 1025), 413, "--max-size"},
	} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+address+"/app/measure", strings.NewReader(c.body))
		request.Host = c.host
		request.Header.Set("Origin", c.origin)
		response, err := new(http.Transport).RoundTrip(request) // never through a proxy
		if err != nil {
			t.Fatal(err)
		}
		text, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(text), c.says) {
			t.Errorf("host %s, origin %q: %d %s", c.host, c.origin, response.StatusCode, text)
		}
	}

	for says, args := range map[string][]string{
		"--listen":            {"serve", "--listen", address, filepath.Join(t.TempDir(), "later.db")},
		"absent.jsonl":        {"serve", "--listen", "0", filepath.Join(t.TempDir(), "absent.jsonl")},
		"not a tokpare store": {"serve", "--listen", "0", "--db", "serve_test.go"},
	} {
		var message strings.Builder
		if got := Run(ctx, args, Streams{Out: io.Discard, Err: &message}); got != 1 || !strings.Contains(message.String(), says) {
			t.Errorf("%v: status %d, %s", args, got, &message)
		}
	}

	stop()
	if got := <-status; got != 0 {
		t.Errorf("it stopped with status %d", got)
	}
}
