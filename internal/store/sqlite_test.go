package store

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

func execSQL(t *testing.T, path, script string) {
	t.Helper()
	db, err := driver.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(script); err != nil {
		t.Fatal(err)
	}
}

func TestRefusedFilesAreLeftAlone(t *testing.T) {
	text := func(content string) func(string) {
		return func(path string) { _ = os.WriteFile(path, []byte(content), 0o600) }
	}
	for name, tt := range map[string]struct {
		make func(path string)
		want string
	}{
		"text":     {text(strings.Repeat("notes\n", 500)), "not a tokpare store"},
		"one byte": {text("\n"), "not a tokpare store"},
		"short":    {text("{}\n"), "not a tokpare store"},
		"foreign":  {func(path string) { execSQL(t, path, "CREATE TABLE notes (body)") }, "another program's"},
		"newer": {func(path string) {
			openAt(t, path).Close()
			execSQL(t, path, "PRAGMA user_version = 999")
		}, "upgrade tokpare"},
		"truncated": {func(path string) {
			openAt(t, path).Close()
			_ = os.Truncate(path, 5000)
		}, "damaged"},
	} {
		path := filepath.Join(t.TempDir(), "x.db")
		tt.make(path)
		before, _ := os.ReadFile(path)
		_, writeErr := Open(t.Context(), path)
		_, readErr := OpenReadOnly(t.Context(), path)
		for _, err := range []error{writeErr, readErr} {
			if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), tt.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v, want %q", name, err, tt.want)
			}
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	if _, err := OpenReadOnly(t.Context(), path); !errors.Is(err, fs.ErrNotExist) || IsDatabase(path) {
		t.Errorf("got %v", err)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	path, c := newFile(t), sampleCall("a")
	s := openAt(t, path)
	checkModes := func() {
		t.Helper()
		mustRecord(t, s, c)
		for _, file := range must(os.ReadDir(filepath.Dir(path))) {
			if mode := must(file.Info()).Mode(); mode.Perm() != 0o600 {
				t.Errorf("%s has mode %v", file.Name(), mode)
			}
		}
	}
	checkModes()
	check(t, os.Chmod(path, 0o644))
	c.Capture = &meter.Capture{Result: []byte("{}")}
	checkModes()
}

func TestFullStoreKeepsWhatItHad(t *testing.T) {
	s := openAt(t, newFile(t))
	mustRecord(t, s, sampleCall("a"))
	// The limit is the connection's, and the pool has made only one.
	must(records[int](t.Context(), s, "PRAGMA max_page_count = 1"))
	err := s.Record(t.Context(), slices.Repeat([]meter.Call{sampleCall("a")}, 500), nil)
	if err == nil || !strings.Contains(err.Error(), "the disk is full") || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
	if n := len(allCalls(t, s)); n != 1 {
		t.Errorf("%d calls, want 1", n)
	}
}

func TestPruningShrinksTheFile(t *testing.T) {
	path := newFile(t)
	s := openAt(t, path)
	mustRecord(t, s, slices.Repeat([]meter.Call{sampleCall("a")}, 3000)...)
	must(s.Prune(t.Context(), start.Add(time.Second), false))
	if size := must(os.Stat(path)).Size() + must(os.Stat(path+"-wal")).Size(); size > 200<<10 {
		t.Errorf("an empty store takes %d bytes", size)
	}
}

func TestBriefWriterDoesNotWaitForALock(t *testing.T) {
	isolateHome(t)
	path := newFile(t)
	s := openAt(t, path)
	write := func() int {
		var b Batch
		b.RecordCall(sampleCall("a"))
		return must(WriteBriefly(t.Context(), path, b))
	}
	check(t, s.db.Write(t.Context(), func(backend.Tx) error {
		if waiting := write(); waiting != 1 {
			t.Errorf("%d batches wait, want 1", waiting)
		}
		return nil
	}))
	eventually(t, "a later writer delivered it", func() bool {
		before := len(allCalls(t, s))
		return write() == 0 && len(allCalls(t, s)) > before+1
	})
}

func BenchmarkReadMillionCalls(b *testing.B) {
	s := openAt(b, filepath.Join(b.TempDir(), "x.db"))
	for range 500 {
		mustRecord(b, s, slices.Repeat([]meter.Call{sampleCall("a"), sampleCall("b")}, 1000)...)
	}
	for b.Loop() {
		n := 0
		if err := s.EachCall(b.Context(), func(*meter.Call) { n++ }); err != nil || n != 1_000_000 {
			b.Fatal(n, err)
		}
	}
}
