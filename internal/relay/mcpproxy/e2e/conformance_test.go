//go:build peers

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

func conformance(t *testing.T, args ...string) []string {
	return append([]string{
		testenv.Peer(t, "conformance", "node", "bin", "node"),
		testenv.Peer(t, "conformance", "node_modules", "@modelcontextprotocol", "conformance", "dist", "index.js"),
	}, args...)
}

var runStamp = regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)

// runConformance returns a line for each check that the suite judged.
func runConformance(t *testing.T, args ...string) (checks []string) {
	t.Helper()
	dir := t.TempDir()
	output, _ := command(t, conformance(t, append(args, "--output-dir", dir)...)).CombinedOutput() // it fails if any check does
	for _, pattern := range []string{"*/checks.json", "*/*/checks.json"} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			var results []struct{ ID, Status string }
			if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &results) != nil {
				t.Fatalf("%s cannot be read: %v", path, err)
			}
			for _, r := range results {
				if r.Status != "INFO" {
					checks = append(checks, fmt.Sprint(r.Status, " ", runStamp.ReplaceAllString(filepath.Base(filepath.Dir(path)), ""), " ", r.ID))
				}
			}
		}
	}
	if slices.Sort(checks); len(checks) == 0 {
		t.Fatalf("no checks were made:\n%.3000s", output)
	}
	return checks
}

func failures(checks []string) []string {
	return slices.DeleteFunc(slices.Clone(checks), func(check string) bool { return strings.HasPrefix(check, "SUCCESS") })
}

// The server is the Go SDK's own for this suite, which is served directly, through
// the proxy over HTTP, and by the proxy from stdio.
func TestPeerConformanceIsTheSameThroughTheProxy(t *testing.T) {
	server := filepath.Join(t.TempDir(), "server")
	build := exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	build.Env = append(os.Environ(), testenv.GoEnv(t)...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	address := free.Addr().String()
	start(t, []string{server, "-stateless=false", "-http", address})
	eventually(t, "the server to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	suite := func(url string) []string { return runConformance(t, "server", "--suite", "active", "--url", url) }
	direct := suite("http://" + address + "/mcp")
	t.Logf("%d checks, and not passed directly: %q", len(direct), failures(direct))
	flags := []string{"--auto", "--no-store", "--listen", "0"}
	for route, proxy := range map[string][]string{
		"HTTP": proxied(nil, append(flags, "--url", "http://"+address+"/mcp")...), "stdio": proxied([]string{server}, flags...),
	} {
		want := slices.Clone(direct)
		if route == "stdio" { // a lone response goes as JSON, which is as good, and leaves no stream to check
			want = slices.DeleteFunc(want, func(check string) bool { return strings.HasSuffix(check, " server-sse-streams-functional") })
		}
		if got := suite(start(t, proxy).url()); !slices.Equal(got, want) {
			t.Errorf("in front of %s, %d checks, and not passed: %q", route, len(got), failures(got))
		}
	}
}

func TestPeerConformanceOfSigningIn(t *testing.T) {
	client := strings.Join(slices.Concat(conformance(t)[:1], []string{"testdata/signin.mjs", testenv.Peer(t, "mcp")}, self()), " ")
	var checks []string
	for _, suite := range []string{"auth", "backcompat", "draft"} {
		checks = append(checks, runConformance(t, "client", "--suite", suite, "--command", client, "--timeout", "120000")...)
	}
	scenarios := make(map[string]bool)
	for _, check := range checks {
		scenarios[strings.Fields(check)[1]] = true
	}
	if t.Logf("%d checks in %d scenarios", len(checks), len(scenarios)); len(failures(checks)) > 0 || len(scenarios) < 19 {
		t.Errorf("not passed: %q", failures(checks))
	}
}
