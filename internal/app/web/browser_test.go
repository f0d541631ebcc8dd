//go:build peers

package web

import (
	"bufio"
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestPeerChromium runs testdata/browser.mjs against the real command. With
// TOKPARE_SCREENSHOTS=DIR it also saves each page in light, dark and narrow.
func TestPeerChromium(t *testing.T) {
	binary, db, home := testenv.Binary(t), sampleStore(t), t.TempDir()
	stored := must(os.ReadFile(db))
	server := exec.CommandContext(t.Context(), binary, "serve", "--listen", "0", "--db", db, "--max-size", "4MiB")
	server.Env = []string{"HOME=" + home}
	stderr := bufio.NewReader(must(server.StderrPipe()))
	must(0, server.Start())
	greeting, _ := stderr.ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(greeting)
	if address == "" {
		t.Fatalf("the server said %q", greeting)
	}

	browser := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", "testdata/browser.mjs")
	browser.Env = append(os.Environ(),
		"PLAYWRIGHT="+testenv.Peer(t, "chromium", "node_modules", "playwright-core", "index.mjs"),
		"CHROMIUM="+must(exec.LookPath(cmp.Or(os.Getenv("TOKPARE_CHROMIUM"), "chromium"))),
		"ADDRESS="+address, "TOKPARE="+binary, "STORE="+db, "TEAM="+teamStore(t), "SERVER_HOME="+home,
		"ROOT="+testenv.Root(t), "SCRATCH="+t.TempDir())
	output, err := browser.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Error(err)
	}

	must(0, server.Process.Signal(os.Interrupt))
	if err := server.Wait(); err != nil {
		t.Errorf("after Ctrl-C: %v", err)
	}
	if !bytes.Equal(must(os.ReadFile(db)), stored) {
		t.Error("the store was changed")
	}
}
