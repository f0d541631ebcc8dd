package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// CheckPromises compares what the product offers, one line for each thing,
// with the record in a file. A recorded line must never go away. A new one
// must be recorded, which update does; it only ever adds.
func CheckPromises(t *testing.T, path string, offered []string, update bool) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil && !update {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(offered, line) {
			t.Errorf("a promise is broken: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, offered))))
	if update {
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range all {
		if !slices.Contains(recorded, line) {
			t.Errorf("not yet promised; run this test with -update if it is to stay for ever: %s", line)
		}
	}
}
