package sources

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/measure/calllog"
)

type namedStore string

func (namedStore) Close() error { return nil }

var byName = Access[namedStore]{
	IsStore: func(path string) bool { return filepath.Ext(path) == ".db" },
	OpenStore: func(_ context.Context, path string) (namedStore, error) {
		_, err := os.Stat(path)
		return namedStore(path), err
	},
	WithText: func(_ context.Context, path string, read func(*input.File) error) error {
		text, err := input.NewFile(path, strings.NewReader("text"), input.Options{})
		if err != nil {
			return err
		}
		return read(text)
	},
}

func TestWhatIsReadSkippedAndRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	files := fstest.MapFS{}
	for name := range strings.FieldsSeq("a.db a.db-wal a.jsonl notes.txt sub/b.jsonl .hidden.jsonl tool-results/c.jsonl") {
		files[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		stores, paths, read string
		skipped             int
		err                 error
	}{
		{"", ".", "a.db a.jsonl b.jsonl", 1, nil},
		{"a.db", "a.db sub sub/b.jsonl", "a.db b.jsonl", 0, nil},
		{"", "notes.txt a.jsonl", "a.jsonl", 1, nil},
		{"", "notes.txt", "", 0, calllog.ErrNotALog},
		{"gone.db", "", "", 0, os.ErrNotExist},
	} {
		var read []string
		set := Find(byName, strings.Fields(c.stores), strings.Fields(c.paths))
		err := errors.Join(
			set.EachStore(t.Context(), func(s namedStore) error {
				read = append(read, string(s))
				return nil
			}),
			set.EachLog(t.Context(), func(_ context.Context, name string, _ io.Reader) error {
				if filepath.Ext(name) != ".jsonl" {
					return calllog.ErrNotALog
				}
				read = append(read, filepath.Base(name))
				return nil
			}),
		)
		skips := set.TakeSkips()
		if !errors.Is(err, c.err) || !slices.Equal(read, strings.Fields(c.read)) || len(skips) != c.skipped || set.AnyRead() != (c.read != "") {
			t.Errorf("%+v: read %v and skipped %v: %v", c, read, skips, err)
		}
	}
}
