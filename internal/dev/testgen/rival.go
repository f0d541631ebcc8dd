package testgen

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
)

// A Rival is a Python process in which another library works on some texts
// whenever it is told to, so that [Ratio] can time it in turn with our code.
type Rival struct {
	Name    string
	tb      testing.TB
	texts   [][]byte
	in      io.Writer
	replies io.Reader
}

// StartRival starts gigatoken, tokenizers or etoon from the directory that it is installed in.
func StartRival(tb testing.TB, directory, name, vocabulary string, texts [][]byte) *Rival {
	tb.Helper()
	script := filepath.Join(testenv.Root(tb), "internal", "dev", "testgen", "testdata", "rival.py")
	cmd := exec.CommandContext(tb.Context(), "python3", script, name, vocabulary)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PYTHONPATH="+directory), os.Stderr
	r := &Rival{Name: name, tb: tb, texts: texts}
	var err error
	if r.in, err = cmd.StdinPipe(); err == nil {
		r.replies, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	list := make([]string, len(texts))
	for i, text := range texts {
		list[i] = string(text)
	}
	if err := json.NewEncoder(r.in).Encode(list); err != nil {
		tb.Fatal(err)
	}
	return r
}

// Load gives the library a fresh start, with empty caches.
func (r *Rival) Load() { r.ask("load") }

// Run works through the texts, and returns the number of tokens or characters made.
func (r *Rival) Run() int { return r.ask("run") }

// Peer returns r as [Ratio] takes it.
func (r *Rival) Peer() Peer { return Peer{Name: r.Name, Run: func() { r.Run() }} }

// RatioCounting has r and a counter count the texts, first with empty caches and
// then with warm ones. "Edited" is warm too, but with a new number before each text,
// which defeats a cache of whole texts. Each call of fresh returns a counter whose caches are empty.
func (r *Rival) RatioCounting(b *testing.B, fresh func() func([]byte) int) {
	warm := fresh()
	count := func(counter func([]byte) int) (n int) {
		for _, text := range r.texts {
			n += counter(text)
		}
		return n
	}
	if ours, theirs := count(warm), r.Run(); ours != theirs {
		b.Fatalf("we count %d tokens, and %s %d", ours, r.Name, theirs)
	}
	size := len(bytes.Join(r.texts, nil))
	b.Run("first", func(b *testing.B) {
		cold := r.Peer()
		cold.Prepare = r.Load
		Ratio(b, size, func() { count(fresh()) }, cold)
	})
	b.Run("warm", func(b *testing.B) { Ratio(b, size, func() { count(warm) }, r.Peer()) })
	b.Run("edited", func(b *testing.B) {
		edited, round := r.Peer(), 0
		edited.Prepare = func() { r.ask("edit") }
		var numbered []byte
		Ratio(b, size, func() {
			round++
			for _, text := range r.texts {
				numbered = append(fmt.Appendf(numbered[:0], "%d ", round), text...)
				warm(numbered)
			}
		}, edited)
	})
}

func (r *Rival) ask(command string) (size int) {
	_, err := fmt.Fprintln(r.in, command)
	if err == nil {
		_, err = fmt.Fscanln(r.replies, &size)
	}
	if err != nil {
		r.tb.Fatalf("%s: %v", r.Name, err)
	}
	return size
}
