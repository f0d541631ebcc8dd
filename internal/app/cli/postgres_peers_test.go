//go:build peers && unix

package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestPeerPostgres runs the commands that take a store against a real server, which is $DB.
func TestPeerPostgres(t *testing.T) {
	server, root := testenv.StartPostgres(t), testenv.Root(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "postgres"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("DB", server.NewDatabase())
			return nil
		},
	})
}

// The shell's home is not the gateway's, so the server is all that they share.
func TestPeerShellFindsAGatewaysHandle(t *testing.T) {
	db := testenv.StartPostgres(t).NewDatabase()
	requests := make(chan []byte, 1)
	provider := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- body
	}))
	defer provider.Close()
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(policy, []byte("version: 1\ndefault: {limit: 1}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	tokpare := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "tokpare", append(args, "--db", db)...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		return cmd
	}
	gateway := tokpare("gateway", "--upstream", provider.URL, "--listen", "127.0.0.1:0", "--policy", policy, "--recall", "shell")
	stderr, _ := gateway.StderrPipe()
	if err := gateway.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = gateway.Wait() })
	said, _ := bufio.NewReader(stderr).ReadString('\n')

	result := fmt.Sprintf(`[{"n":"first"},{"n":"second","pad":%q}]`, strings.Repeat("word ", 200))
	body := fmt.Sprintf(`{"model":"m","messages":[{"role":"assistant","tool_calls":[{"id":"c1","type":"function",`+
		`"function":{"name":"list","arguments":"{}"}}]},{"role":"tool","tool_call_id":"c1","content":%q}]}`, result)
	url := regexp.MustCompile(`http://\S+`).FindString(said) + "/v1/chat/completions"
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(said, err)
	}
	defer response.Body.Close()
	sent := <-requests
	handle := regexp.MustCompile(`tokpare more (\w+)`).FindSubmatch(sent)
	if handle == nil {
		t.Fatalf("the provider got no handle: %s", sent)
	}
	for deadline := time.Now().Add(time.Minute); ; {
		page, _ := tokpare("more", string(handle[1]), "--offset", "1").CombinedOutput()
		if bytes.Contains(page, []byte("second")) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("more printed %s", page)
		}
	}
}
