package testenv

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Llama starts llama.cpp's server on loopback with the tiny random-weight
// model, whose token N is byte N, and returns its URL. The OpenAI-compatible
// routes are under /v1. The server stops when the test ends.
func Llama(t testing.TB) string {
	t.Helper()
	return serveModel(t, Peer(t, "llama", "random.gguf"), "--ctx-size", "32768", "--threads", "1")
}

// TrainedLlama is like [Llama] with the model file that TOKPARE_MODEL names,
// such as the one that .ci/peers/llama/trained.sh prepares. Without the
// variable the test is skipped.
func TrainedLlama(t testing.TB) string {
	t.Helper()
	model := os.Getenv("TOKPARE_MODEL")
	if model == "" {
		t.Skip("needs a trained model: TOKPARE_MODEL=$(.ci/peers/llama/trained.sh)")
	}
	return serveModel(t, model, "--ctx-size", "4096", "--threads", "1")
}

func serveModel(t testing.TB, model string, flags ...string) string {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "llama.log"))
	if err != nil {
		t.Fatal(err)
	}
	port := freePort(t)
	flags = append(flags, "--model", model, "--host", "127.0.0.1", "--port", port,
		"--parallel", "1", "--cache-ram", "0", "--offline", "--no-ui")
	server := exec.CommandContext(t.Context(), Peer(t, "llama", "engine", "bin", "llama-server"), flags...)
	server.Env = []string{"HOME=" + t.TempDir()}
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	running, exited := context.WithCancelCause(context.Background())
	go func() { exited(server.Wait()) }()
	t.Cleanup(func() {
		<-running.Done()
		_ = log.Close() // The server alone wrote to it.
	})

	url := "http://127.0.0.1:" + port
	starting, cancel := context.WithTimeout(running, 2*time.Minute)
	defer cancel()
	for !healthy(starting, url) {
		if starting.Err() != nil {
			said, _ := os.ReadFile(log.Name())
			t.Fatalf("llama-server did not start: %v\n%s", context.Cause(starting), said)
		}
		time.Sleep(50 * time.Millisecond)
	}
	return url
}

func healthy(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/health", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func freePort(t testing.TB) string {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(int(listener.Addr().(*net.TCPAddr).AddrPort().Port()))
}
