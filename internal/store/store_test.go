package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

func sampleCall(tool string) meter.Call {
	return meter.Call{
		Source:  meter.Source{Server: "shop", Tool: tool, Client: "codex-mcp-client", Profile: "codex", Policy: "limit: 2", Tokenizer: "o200k_base"},
		Time:    time.UnixMicro(1_790_000_000_123_456),
		Latency: 1500 * time.Microsecond,
		Before:  meter.Cost{Text: meter.Size{Bytes: 9000, Tokens: 2500}, Structured: meter.Size{Bytes: 7000, Tokens: 2000}},
		After:   meter.Cost{Text: meter.Size{Bytes: 900, Tokens: 250}, Structured: meter.Size{Bytes: 700, Tokens: 200}},
		Records: 20, RecordsKept: 2, MediaBlocks: 1, TextIsJSON: true, ShapingFailed: true,
		Formats: []meter.FormatCost{
			{Format: "json-compact", Keep: 2000, Drop: 2001}, {Format: "toon", Keep: 1500, Drop: 1501},
			{Format: "toon-tab", Keep: 1490, Drop: 1491}, {Format: "toon-pipe", Keep: 1520, Drop: 1521},
			{Format: "dense", Keep: 1200, Drop: 1201}, {Format: "yaml", Keep: 2200, Drop: 2201}, {Format: "smallest", Keep: 1200, Drop: 1201},
		},
	}
}

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func mustRecord(t testing.TB, s *Store, calls ...meter.Call) {
	t.Helper()
	if err := s.Record(t.Context(), calls, nil); err != nil {
		t.Fatal(err)
	}
}

func allCalls(t testing.TB, s *Store) (calls []meter.Call) {
	t.Helper()
	if err := s.EachCall(t.Context(), func(c *meter.Call) {
		calls = append(calls, *c)
		calls[len(calls)-1].ID = ""
		calls[len(calls)-1].Formats = slices.Clone(c.Formats)
	}); err != nil {
		t.Fatal(err)
	}
	return calls
}

// captured returns one column of the captures, the oldest first.
func captured(t *testing.T, s *Store, column string) (values []string) {
	t.Helper()
	if err := s.scan(t.Context(), `SELECT `+column+` FROM captures ORDER BY call`, func(r *row) error {
		values = append(values, string(r.text()))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return values
}

func TestTrafficRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new dir", "a+b #1%20.db")
	s := openAt(t, path)
	want := []meter.Call{sampleCall("a"), {Source: meter.Source{Tool: "b"}, Time: time.UnixMicro(5), Error: "-32602", Page: true, TextRepeats: true}}
	withFields := want[0]
	withFields.Fields = []cost.Field{{Path: "id", Tokens: 3}, {Path: "user.bio", Tokens: 70}}
	definition := meter.Definition{Source: want[0].Source, Time: time.UnixMicro(9), Before: meter.Size{Bytes: 4, Tokens: 1}, OutputSchema: true}
	for range 2 {
		if err := s.Record(t.Context(), []meter.Call{withFields, want[1]}, []meter.Definition{definition}); err != nil {
			t.Fatal(err)
		}
	}
	r, err := OpenReadOnly(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if got := allCalls(t, r); !reflect.DeepEqual(got, slices.Concat(want, want)) {
		t.Errorf("calls:\n got %+v\nwant %+v, twice", got, want)
	}
	fields, err := r.FieldCosts(t.Context())
	if got := fmt.Sprint(fields[want[0].Source]); err != nil || got != "[{user.bio 140 0} {id 6 0}]" {
		t.Errorf("fields: %s, %v", got, err)
	}
	if got, err := r.Definitions(t.Context()); err != nil || !reflect.DeepEqual(got, []meter.Definition{definition}) {
		t.Errorf("definitions: %+v, %v", got, err)
	}
	if err := r.Record(t.Context(), want, nil); err == nil {
		t.Error("a read-only store took a call")
	}
	files, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range files {
		if info, _ := file.Info(); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", file.Name(), info.Mode())
		}
	}
}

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

func TestWritersStartTogether(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			s, err := Open(t.Context(), path)
			if err != nil {
				t.Error(err)
				return
			}
			defer s.Close()
			for range 10 {
				if err := s.Record(t.Context(), []meter.Call{sampleCall(fmt.Sprint(i % 3))}, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if n := len(allCalls(t, openAt(t, path))); n != 80 || !IsDatabase(path) {
		t.Errorf("%d calls, want 80", n)
	}
}

func TestCapturesAreBoundedAndPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.db")
	s := openAt(t, path)
	if err := os.Chmod(path, 0o644); err != nil {
		t.Fatal(err)
	}
	var calls []meter.Call
	for i := range maxCapturesPerSource + 11 {
		calls = append(calls, sampleCall("a"))
		calls[i].Capture = &meter.Capture{Arguments: fmt.Append(nil, i), Result: []byte("{}")}
	}
	calls[len(calls)-1].Capture.Result = make([]byte, meter.MaxCaptureBytes)
	mustRecord(t, s, calls...)
	kept := captured(t, s, "arguments")
	if len(kept) != maxCapturesPerSource || kept[0] != "10" || kept[len(kept)-1] != "109" {
		t.Errorf("kept %v", kept)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestFullStoreKeepsWhatItHad(t *testing.T) {
	s := openAt(t, filepath.Join(t.TempDir(), "x.db"))
	mustRecord(t, s, sampleCall("a"))
	s.db.SetMaxOpenConns(1) // the limit below is the connection's
	if _, err := s.db.Exec("PRAGMA max_page_count = 1"); err != nil {
		t.Fatal(err)
	}
	err := s.Record(t.Context(), slices.Repeat([]meter.Call{sampleCall("a")}, 500), nil)
	if err == nil || !strings.Contains(err.Error(), "the disk is full") || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
	if n := len(allCalls(t, s)); n != 1 {
		t.Errorf("%d calls, want 1", n)
	}
}

func BenchmarkReadMillionCalls(b *testing.B) {
	s := openAt(b, filepath.Join(b.TempDir(), "x.db"))
	mustRecord(b, s, slices.Repeat([]meter.Call{sampleCall("a"), sampleCall("b")}, 500)...)
	if _, err := s.db.Exec(`INSERT INTO calls (` + callColumns + `) SELECT ` + callColumns + ` FROM calls, (SELECT 1 FROM calls LIMIT 999)`); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		n := 0
		if err := s.EachCall(b.Context(), func(*meter.Call) { n++ }); err != nil || n != 1_000_000 {
			b.Fatal(n, err)
		}
	}
}
