package rawjson

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func walk(key string, v Value, depth int) []string {
	found := []string{key, string(v)}
	for child := range v.Children() {
		if depth > 0 {
			found = append(found, walk(child.Key, child.Value, depth-1)...)
		}
	}
	return found
}

func TestOutlineAgreesWithChildren(t *testing.T) {
	g := testgen.New(1)
	for range testgen.Cases(500) {
		text, depth := Value(g.Document()), g.IntN(5)
		if damaged := Value(g.Mutate(text)); damaged.Outline(depth) == nil && json.Valid(damaged) {
			t.Fatalf("no outline of %s", damaged)
		}
		var got []string
		for _, p := range text.Outline(depth) {
			got = append(got, text[p.KeyStart:p.KeyEnd].Str(), string(text[p.Start:p.End]))
		}
		if want := walk("", text, depth); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
