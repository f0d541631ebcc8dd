//go:build peers && unix

package main

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// TestPeerInstalls installs tokpare in each documented way, outside the
// checkout, and uses it.
func TestPeerInstalls(t *testing.T) {
	root, dist := testenv.Root(t), installed(t).dist
	shell(t, dist, "sha256sum --check SHA256SUMS")
	for _, install := range []struct{ name, script, command string }{
		{"go install", `git clone -q "$ROOT" clone && cd clone && GOBIN=$PWD/../bin go install ./cmd/tokpare`, "bin/tokpare"},
		{"archive", `tar -xzf "$DIST"/*.tar.gz --strip-components 1 && grep -q spf13/cobra THIRD_PARTY_NOTICES`, "tokpare"},
		{"npm", `npm install --global --prefix . --cache cache --offline "$DIST"/tokpare-1.2.3.tgz`, "bin/tokpare"},
		{"npx", `printf '#!/bin/sh\nexec npx --yes --offline --cache cache --package "$DIST/tokpare-1.2.3.tgz" tokpare "$@"' >run && chmod +x run`, "run"},
		{"wheel", `python3 -m venv . && bin/pip install --no-index --find-links "$DIST" tokpare`, "bin/tokpare"},
	} {
		t.Run(install.name, func(t *testing.T) {
			t.Setenv("ROOT", root)
			t.Setenv("DIST", dist)
			dir := t.TempDir()
			shell(t, dir, install.script)
			t.Setenv("TOKPARE", filepath.Join(dir, install.command))
			if got := shell(t, dir, `"$TOKPARE" compare --json <"$ROOT/examples/orders.json"`); !strings.Contains(got, `"best"`) {
				t.Errorf("compare printed %s", got)
			}
			if got := shell(t, dir, `"$TOKPARE" --version`); install.name != "go install" && !strings.Contains(got, "v1.2.3") {
				t.Errorf("the version is %s", got)
			}
			if install.name == "npx" {
				return // its signals are npm's affair
			}
			checkProxy(t, dir, func(_ *os.Process, stdin io.Closer) error { return stdin.Close() }, 7)
			checkProxy(t, dir, func(p *os.Process, _ io.Closer) error { return p.Signal(syscall.SIGTERM) }, 9)
		})
	}
}

// checkProxy relays a line through a server that exits 7 at the end of its input and 9 on SIGTERM.
func checkProxy(t *testing.T, dir string, stop func(*os.Process, io.Closer) error, wantStatus int) {
	const server = `trap 'exit 9' TERM; echo started >&2; while read -r line; do echo "$line"; done; exit 7`
	const message = `{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n"
	cmd := exec.CommandContext(t.Context(), os.Getenv("TOKPARE"), "proxy", "--db", filepath.Join(dir, "store.db"), "--", "sh", "-c", server)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(stdin, message)
	if got, err := bufio.NewReader(stdout).ReadString('\n'); got != message {
		t.Errorf("relayed %q, %v", got, err)
	}
	if err := stop(cmd.Process, stdin); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	if got := cmd.ProcessState.ExitCode(); got != wantStatus || !strings.Contains(stderr.String(), "started") {
		t.Errorf("status %d, want %d; stderr: %s", got, wantStatus, &stderr)
	}
}

func shell(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// A user may have every platform's file, or have copied only some.
func TestPeerNpmInstallsOneBinary(t *testing.T) {
	dist := t.TempDir()
	if err := write(dist, withEveryPlatform(t).packages()); err != nil {
		t.Fatal(err)
	}
	t.Setenv("DIST", dist)
	const script = `rm "$DIST"/tokpare-win32-*
npm install --silent --prefix . --cache cache --offline "$DIST"/tokpare-1.2.3.tgz
cat node_modules/@tokpare/*/tokpare`
	if got, want := shell(t, t.TempDir(), script), runtime.GOOS+"/"+runtime.GOARCH; got != want {
		t.Errorf("the binaries installed are %s, want %s", got, want)
	}
}
