package calllog

import (
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func lastingIDs(t *testing.T, name string, lines ...string) (ids []string) {
	r := NewReader(tape.Limits{}, func(e Entry) { ids = append(ids, e.ID) })
	r.Identify = true
	if err := r.Read(t.Context(), name, strings.NewReader(strings.Join(lines, "\n"))); err != nil {
		t.Fatal(err)
	}
	r.Close()
	return ids
}

func TestCallsAreKnownAgain(t *testing.T) {
	const (
		named   = `{"tool":"t","id":"toolu_0123456789abcdef","result":"a"}`
		dated   = `{"tool":"t","time":1777629602,"result":"a"}`
		undated = `{"tool":"t","result":"a"}`
		other   = `{"tool":"t","result":"b"}`
	)
	known := lastingIDs(t, "monday.jsonl", named, dated, dated, undated, undated)
	if distinct := slices.Compact(slices.Sorted(slices.Values(known))); len(distinct) != 5 {
		t.Fatalf("five calls have the IDs %q", known)
	}
	for name, tt := range map[string]struct {
		lines []string
		new   int
	}{
		"a copy":                   {[]string{named, dated, dated, undated, undated}, 0},
		"grown":                    {[]string{named, dated, dated, undated, undated, undated, dated}, 2},
		"rotated":                  {[]string{dated, dated}, 0},
		"another with alike calls": {[]string{other, undated, undated}, 3},
		"another session":          {[]string{strings.Replace(dated, "{", `{"session":"s",`, 1)}, 1},
	} {
		fresh := slices.DeleteFunc(lastingIDs(t, name, tt.lines...), func(id string) bool { return slices.Contains(known, id) })
		if len(fresh) != tt.new {
			t.Errorf("%s: %d new calls, want %d", name, len(fresh), tt.new)
		}
	}
}
