//go:build peers

package mcpgo_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/sdk/mcpgo"
	"github.com/tokpare/tokpare/shape"
)

func TestPeerCommandGivesTheSameBytes(t *testing.T) {
	binary, home := testenv.Binary(t), t.TempDir()
	for rules, recall := range map[string]shape.Recall{"": shape.ByTool, "version: 1\ndefault: {format: dense, max_tokens: 500}": shape.ByShell} {
		args := []string{"shape", "--tool", "fetch"}
		if rules != "" {
			args = append(args, "--policy", filepath.Join(home, "policy.yaml"))
			if err := os.WriteFile(args[len(args)-1], []byte(rules), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		middleware := mcpgo.Middleware(newShaper(t, rules), &mcpgo.Options{Recall: recall})
		for _, payload := range testenv.Payloads(t) {
			cmd := exec.CommandContext(t.Context(), binary, args...)
			cmd.Stdin, cmd.Env = bytes.NewReader(payload.JSON), []string{"HOME=" + home}
			want, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			session := connect(t, textResult(string(payload.JSON)), []mcp.Middleware{middleware}, nil)
			if _, got := call(t, session, "fetch", `{}`); got != string(want) {
				t.Errorf("%s differs under the policy %q", payload.Name, rules)
			}
		}
	}
}
