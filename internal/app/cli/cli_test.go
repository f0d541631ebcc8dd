package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestErrorsAndStatuses(t *testing.T) {
	syntax := &tape.SyntaxError{Line: 3, Column: 7, Err: errors.New("a comma is missing")}
	absent := &fs.PathError{Op: "open", Path: "a.json", Err: fs.ErrNotExist}
	for _, c := range []struct {
		err    error
		status int
		stderr string
	}{
		{nil, 0, ""},
		{inFile("a.json", syntax), 1, "tokpare: a.json:3:7: a comma is missing\n"},
		{inFile("-", errors.New("empty")), 1, "tokpare: stdin: empty\n"},
		{errors.Join(inFile("a.json", absent)), 1, "tokpare: a.json: file does not exist\n"},
		{errors.Join(absent, io.EOF), 1, "tokpare: a.json: file does not exist\ntokpare: EOF\n"},
		{errors.New("key \x1b[2J"), 1, `tokpare: key \x1b[2J` + "\n"},
		{usageErrorf("no"), 2, "tokpare: no\nRun 'tokpare --help' for usage.\n"},
		{gateError{errors.New("too many")}, 3, "tokpare: too many\n"},
		{fmt.Errorf("server: %w", exitStatus(42)), 42, ""},
		{fmt.Errorf("socket: %w", syscall.EPIPE), 1, "tokpare: socket: broken pipe\n"},
	} {
		var stderr bytes.Buffer
		a := &app{Streams: Streams{Err: &stderr}}
		status := a.exit(t.Context(), &cobra.Command{Use: "tokpare"}, c.err)
		if status != c.status || stderr.String() != c.stderr {
			t.Errorf("%v: got status %d and %q, want %d and %q", c.err, status, &stderr, c.status, c.stderr)
		}
	}
}

func TestCountSeesThroughStorage(t *testing.T) {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = io.WriteString(z, "café")
	z.Close()
	count := func(stored string, flags ...string) string {
		var out bytes.Buffer
		Run(t.Context(), append([]string{"count", "--json"}, flags...), Streams{strings.NewReader(stored), &out, &out})
		return out.String()
	}
	want := count("café")
	for name, got := range map[string]string{
		"gzip":            count(packed.String()),
		"byte-order mark": count("\ufeffcafé"),
		"UTF-16":          count("\xff\xfec\x00a\x00f\x00\xe9\x00"),
		"Windows-1252":    count("caf\xe9", "--encoding", "windows-1252"),
	} {
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if got := count("caf\xe9s"); !strings.HasPrefix(got, "tokpare: stdin:1:4: ") || !strings.Contains(got, "--encoding") {
		t.Errorf("an unnamed encoding: got %s", got)
	}
}

func TestInterruptEndsAWaitForInput(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	for sig, want := range map[os.Signal]int{os.Interrupt: 130, syscall.SIGTERM: 143} {
		var output bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "tokpare", "count")
		cmd.Stdout, cmd.Stderr = &output, &output
		stdin, err := cmd.StdinPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		// This is more than a pipe holds, so the command is reading when it returns.
		_, err = stdin.Write(bytes.Repeat([]byte("word "), 1<<18))
		if err := errors.Join(err, cmd.Process.Signal(sig)); err != nil {
			t.Fatal(err)
		}
		_ = cmd.Wait()
		if got := cmd.ProcessState.ExitCode(); got != want || output.Len() > 0 {
			t.Errorf("%v: got status %d and %q, want %d and nothing", sig, got, &output, want)
		}
	}
}

func TestCancelledRunFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	silent, _ := io.Pipe()
	if got := Run(ctx, []string{"count"}, Streams{silent, io.Discard, io.Discard}); got != statusFailed {
		t.Errorf("got status %d", got)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	for _, args := range [][]string{{"count"}, {"--help"}, {"--version"}} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		r.Close()
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "tokpare", args...)
		cmd.Stdout, cmd.Stderr = w, &stderr
		if err := cmd.Run(); err != nil || stderr.Len() > 0 {
			t.Errorf("%v: got %v and %q", args, err, &stderr)
		}
		w.Close()
	}
}

func TestEveryCommandHasHelpThatFits(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "completion" {
			return // cobra's own
		}
		if cmd.Short == "" || cmd.Example == "" && !cmd.HasSubCommands() {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		var help bytes.Buffer
		Run(t.Context(), append(strings.Fields(cmd.CommandPath())[1:], "--help"), Streams{Out: &help, Err: io.Discard})
		for line := range strings.Lines(help.String()) {
			if len([]rune(line)) > helpWidth+1 {
				t.Errorf("the help of %s is wider than %d columns:\n%s", cmd.CommandPath(), helpWidth, line)
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand(&app{}))
}
