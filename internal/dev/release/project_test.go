//go:build peers && unix

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// A project is a user's, outside the checkout: the examples and the libraries' own
// tests, with the packages built here installed beside the frameworks.
type project struct {
	dist, dir string
	env       []string // has no keys, and no Go on its path
}

var (
	scratch     string
	installOnce sync.Once
	shared      *project
)

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(scratch) }()
	m.Run()
}

// The frameworks are installed once, among the peers. The project borrows them.
const installScript = `
cp -R "$SDK"/examples/. "$SDK"/python/tests "$SDK"/js/test .
echo '  tokpare_more: {max_tokens: 100}' >>policy.yaml # which shows if its answers are shaped again
python3 -m venv --without-pip venv
"$PEERS"/python/bin/pip --python venv/bin/python install --quiet --no-index --find-links "$DIST" tokpare
echo "$PEERS"/python/lib/*/site-packages >"$(echo venv/lib/*/site-packages)/frameworks.pth"
npm install --silent --prefix . --cache cache --offline "$DIST"/tokpare-1.2.3.tgz
ln -s "$PEERS"/node_modules ..
ln -s "$(node --print process.execPath)" venv/bin/node
`

// installed builds a release for this platform, once for all tests.
func installed(t testing.TB) *project {
	t.Helper()
	installOnce.Do(func() {
		var err error
		if scratch, err = os.MkdirTemp("", "tokpare-release-test"); err != nil {
			t.Fatal(err)
		}
		root, p := testenv.Root(t), &project{dist: filepath.Join(scratch, "dist"), dir: filepath.Join(scratch, "project")}
		shell(t, root, "go run ./internal/dev/release -version 1.2.3 -platforms "+runtime.GOOS+"/"+runtime.GOARCH+" -o '"+p.dist+"'")
		shell(t, scratch, "mkdir project && cd project\nSDK='"+root+"/sdk' DIST='"+p.dist+"' PEERS='"+testenv.Peer(t, "agents")+"'"+installScript)
		p.env = []string{
			"PATH=" + filepath.Join(p.dir, "venv", "bin"), "HOME=" + p.dir, "PYTHONUTF8=1",
			"OPENAI_AGENTS_DISABLE_TRACING=1", "FASTMCP_CHECK_FOR_UPDATES=off",
		}
		shared = p
	})
	if shared == nil {
		t.Fatal("the release could not be built and installed")
	}
	return shared
}

// command runs python, node or tokpare, or a program at an absolute path.
func (p *project) command(t testing.TB, program string, args ...string) *exec.Cmd {
	if !filepath.IsAbs(program) {
		program = filepath.Join(p.dir, "venv", "bin", program)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, append([]string{}, p.env...), time.Second
	return cmd
}

func (p *project) output(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := p.command(t, program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}
