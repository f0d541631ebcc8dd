package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/app/cli"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/store"
)

// TestMain lets the test binary be tokpare, or one of two servers.
func TestMain(m *testing.M) {
	switch append(os.Args, "")[1] {
	case "proxy":
		os.Exit(cli.Main())
	case "shop":
		os.Exit(runShop())
	case "canned":
		os.Exit(runCanned(os.Args[2]))
	}
	os.Exit(m.Run())
}

// runCanned answers every line with the result in a file, as quickly as it can.
func runCanned(path string) int {
	result, err := os.ReadFile(path)
	for lines := bufio.NewScanner(os.Stdin); err == nil && lines.Scan(); {
		_, err = os.Stdout.Write(append(jsonrpc.Response(jsonrpc.Parse(lines.Bytes()).ID, result), '\n'))
	}
	if err != nil {
		return 1
	}
	return 0
}

func self(args ...string) []string {
	path, _ := os.Executable()
	return append([]string{path}, args...)
}

// canned returns the command of a server whose every result is one text.
func canned(t testing.TB, text string) []string {
	return self("canned", tempFile(t, fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(text))))
}

// proxied returns the command of a proxy with some flags, in front of a command if there is one.
func proxied(server []string, flags ...string) []string {
	return slices.Concat(self("proxy"), flags, []string{"--"}, server)
}

func tempFile(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// command returns a command with none of the user's environment but its PATH.
func command(t testing.TB, args []string, env ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// A process is a running command, which is stopped when the test ends.
type process struct {
	*exec.Cmd
	t      testing.TB
	in     io.WriteCloser
	out    *bufio.Reader
	stderr syncBuffer
	calls  int
}

type syncBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func start(t testing.TB, args []string, env ...string) *process {
	t.Helper()
	p := &process{Cmd: command(t, args, env...), t: t}
	p.Stderr, p.WaitDelay = &p.stderr, time.Second
	p.in, _ = p.StdinPipe()
	out, _ := p.StdoutPipe()
	p.out = bufio.NewReaderSize(out, 1<<20)
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if p.stop(); t.Failed() {
			t.Logf("stderr of %v:\n%s", args, &p.stderr)
		}
	})
	return p
}

// call calls the tool named "tool", and returns the response.
func (p *process) call() []byte {
	p.calls++
	fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"tool","arguments":{"key":"secret"}}}`+"\n", p.calls)
	response, err := p.out.ReadBytes('\n')
	if err != nil {
		p.t.Errorf("call %d: %v", p.calls, err)
	}
	return response
}

// finish ends the input and returns the exit status.
func (p *process) finish() int {
	p.in.Close()
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

func (p *process) stop() {
	if p.ProcessState == nil {
		if p.Process.Signal(os.Interrupt) != nil {
			_ = p.Process.Kill()
		}
		p.finish()
	}
}

// await returns the first group of a pattern, once it has appeared on stderr.
func (p *process) await(pattern string) (group string) {
	p.t.Helper()
	eventually(p.t, pattern+" on stderr", func() bool {
		match := regexp.MustCompile(pattern).FindStringSubmatch(p.stderr.String())
		if match != nil {
			group = match[len(match)-1]
		}
		return match != nil
	})
	return group
}

func (p *process) url() string { return p.await(`listening on (http\S+)\n`) }

// peakMegabytes returns the most memory that the process has had, on Linux.
func (p *process) peakMegabytes() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes / 1000
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// recorded counts a store's calls by tool, with any error or "page" after a space.
func recorded(t testing.TB, db string) map[string]int {
	t.Helper()
	counts := make(map[string]int)
	s, err := store.OpenReadOnly(t.Context(), db)
	if err != nil {
		return counts
	}
	defer s.Close()
	if err := s.EachCall(t.Context(), func(c *meter.Call) {
		switch {
		case c.Page:
			counts[c.Tool+" page"]++
		case c.Error != "":
			counts[c.Tool+" "+c.Error]++
		default:
			counts[c.Tool]++
		}
	}); err != nil {
		t.Fatal(err)
	}
	return counts
}

func tempDB(t testing.TB) string { return filepath.Join(t.TempDir(), "calls.db") }
