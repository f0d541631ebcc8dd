//go:build unix

package e2e

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/ncruces/go-sqlite3"
)

func shell(script string) []string { return proxied([]string{"sh", "-c", script}, "--no-store") }

func TestStreamsAndStatusPassThrough(t *testing.T) {
	t.Parallel()
	const sent = "{ \"id\": 1.0 }\r\n\n\xff not JSON\nunfinished"
	p := start(t, shell(`cat; echo bye >&2; sleep 5 2>&- & exit 7`)) // what it leaves behind holds its output open
	_, _ = io.WriteString(p.in, sent)
	p.in.Close()
	if got, _ := io.ReadAll(p.out); string(got) != sent || p.finish() != 7 || p.stderr.String() != "bye\n" {
		t.Errorf("got %q, status %d", got, p.ProcessState.ExitCode())
	}
}

func TestSignalsPassThrough(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		trap   string
		signal syscall.Signal
		want   int
	}{
		{`trap "exit 5" TERM`, syscall.SIGTERM, 5},
		{`trap "exit 6" USR1`, syscall.SIGUSR1, 6},
		{`true`, syscall.SIGTERM, 128 + 15},
		{`trap "" TERM`, syscall.SIGTERM, 128 + 9},
	} {
		p := start(t, shell(tt.trap+`; echo ready >&2; while :; do sleep 0.05; done`))
		p.await("ready")
		_ = p.Process.Signal(tt.signal)
		if _ = p.Wait(); p.ProcessState.ExitCode() != tt.want {
			t.Errorf("%s, %v: %v, want %d", tt.trap, tt.signal, p.ProcessState, tt.want)
		}
	}
}

func TestServerThatOutstaysItsInputIsStopped(t *testing.T) {
	t.Parallel()
	p := start(t, shell("sleep 600"))
	if status := p.finish(); status != 0 || !strings.Contains(p.stderr.String(), "was stopped") {
		t.Errorf("status %d", status)
	}
}

func TestSlowCallOutlivesTheEndOfInput(t *testing.T) {
	t.Parallel()
	const response = `{"id":1,"result":{}}`
	p := start(t, shell(`cat >/dev/null; sleep 5.5; echo '`+response+`'`))
	_, _ = io.WriteString(p.in, `{"id":1,"method":"tools/call","params":{"name":"tool"}}`+"\n")
	p.in.Close()
	if got, _ := io.ReadAll(p.out); string(got) != response+"\n" || p.finish() != 0 {
		t.Errorf("got %q", got)
	}
}

func TestServerDiesWithAKilledProxy(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a process to its parent")
	}
	t.Parallel()
	p := start(t, shell(`echo "pid $$" >&2; exec sleep 70`))
	status := "/proc/" + p.await(`pid (\d+)\n`) + "/status"
	_ = p.Process.Kill()
	eventually(t, "the server to die", func() bool {
		text, err := os.ReadFile(status)
		return err != nil || bytes.Contains(text, []byte("zombie"))
	})
}

func TestOnlyCaptureStoresPayloads(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]int{"--capture=false": 0, "--capture": 2} {
		db := tempDB(t)
		p := start(t, proxied(canned(t, `[{"name":"secret"}]`), "--db", db, flag))
		p.call()
		p.finish()
		files, _ := filepath.Glob(db + "*")
		if content, _ := os.ReadFile(db); bytes.Count(content, []byte("secret")) != want || len(files) != 1 || recorded(t, db)["tool"] != 1 {
			t.Errorf("%s: %d secrets, in %v", flag, bytes.Count(content, []byte("secret")), files)
		}
	}
}

func TestKillKeepsWhatWasRecorded(t *testing.T) {
	t.Parallel()
	db := tempDB(t)
	p := start(t, proxied(canned(t, "[1]"), "--db", db))
	for range 100 {
		p.call()
	}
	eventually(t, "the calls to be written with no exit", func() bool { return recorded(t, db)["tool"] == 100 })
	for range 500 {
		p.call()
	}
	_ = p.Process.Kill()
	p.finish()
	kept := recorded(t, db)["tool"]
	next := start(t, proxied(canned(t, "[1]"), "--db", db))
	next.call()
	if next.finish(); kept < 100 || recorded(t, db)["tool"] != kept+1 {
		t.Errorf("%d calls after the kill, then %v", kept, recorded(t, db))
	}
}

func TestLockedStoreDelaysNoCall(t *testing.T) {
	t.Parallel()
	db := tempDB(t)
	start(t, proxied(canned(t, "[1]"), "--db", db)).finish()
	other, err := sqlite3.Open(db)
	if err != nil || other.Exec("BEGIN IMMEDIATE") != nil {
		t.Fatal("cannot lock the store", err)
	}
	p := start(t, proxied(canned(t, "[1]"), "--db", db))
	p.call()
	p.await("has it locked")
	p.call()
	other.Close()
	if status := p.finish(); status != 0 || recorded(t, db)["tool"] != 2 {
		t.Errorf("status %d, recorded %v", status, recorded(t, db))
	}
}

func TestUnusableStoreBreaksNoCall(t *testing.T) {
	t.Parallel()
	server := canned(t, "fine")
	full, damaged := tempDB(t), tempDB(t)
	start(t, proxied(server, "--db", full)).finish()
	content, _ := os.ReadFile(full)
	copy(content[len(content)/8:], bytes.Repeat([]byte{0xff}, len(content)))
	_ = os.WriteFile(damaged, content, 0o600)
	for _, tt := range []struct{ db, setup, want string }{
		{tempFile(t, "my notes\n"), "true", "not a tokpare store"},
		{damaged, "true", "damaged"},
		{full, "ulimit -f 1", "cannot be recorded"}, // no file may grow, as on a full disk
	} {
		before, _ := os.ReadFile(tt.db)
		p := start(t, append([]string{"sh", "-c", tt.setup + `; exec "$@"`, "sh"}, proxied(server, "--db", tt.db)...))
		response := p.call()
		status := p.finish()
		after, _ := os.ReadFile(tt.db)
		if !bytes.Contains(response, []byte("fine")) || status != 0 || !bytes.Equal(before, after) ||
			!strings.Contains(p.stderr.String(), tt.want) || !strings.Contains(p.stderr.String(), "not recorded: 1") {
			t.Errorf("%s: got %s, status %d, file unchanged %v", tt.want, response, status, bytes.Equal(before, after))
		}
	}
}
