package cli

import (
	"slices"
	"testing"
)

func TestPathsKeepSpacesOnlyInQuotes(t *testing.T) {
	for list, want := range map[string][]string{
		"":               nil,
		" a , b.c ":      {"a", "b.c"},
		`" a", "b ",c `:  {" a", "b ", "c"},
		"\"a\n\",b ,":    {"a\n", "b", ""},
		`"x, ""y""", z `: {`x, "y"`, "z"},
	} {
		var got pathsFlag
		if err := got.Set(list); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", list, got, err)
		}
	}
}
