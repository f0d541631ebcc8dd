package remedy

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"
)

func TestWordNamesSettingsAtAnyDepth(t *testing.T) {
	names := Names{MaxSize: "SIZE", Format: "FORMAT"}
	inner := Errorf("%w; raise %s", io.ErrShortBuffer, MaxSize)
	for want, err := range map[string]error{
		"short buffer; raise SIZE":                           inner,
		"a.json: short buffer; raise SIZE (twice)":           fmt.Errorf("a.json: %w (twice)", inner),
		"short buffer; raise SIZE, or use FORMAT 100%":       Errorf("%w, or use %s %s", inner, Format, "100%"),
		"short buffer; raise SIZE\nshort buffer; raise SIZE": errors.Join(inner, inner),
		`"the size limit": short buffer; raise SIZE`:         fmt.Errorf("%q: %w", string(MaxSize), inner),
		"short buffer; raise SIZE or the depth limit":        Errorf("%w or %s", inner, MaxDepth),
	} {
		got := names.Word(err)
		if got.Error() != want || names.Word(got).Error() != want || !errors.Is(got, io.ErrShortBuffer) {
			t.Errorf("got %q, want %q with its cause", got, want)
		}
		if !slices.Contains(Settings(got), MaxSize) {
			t.Errorf("%q advises %q", got, Settings(got))
		}
	}
}

func TestWithoutNames(t *testing.T) {
	err := Errorf("too large; raise %s", MaxSize)
	if got := Names(nil).Word(err); got.Error() != "too large; raise the size limit" {
		t.Errorf("got %q", got)
	}
	if got := Names(nil).Word(nil); got != nil {
		t.Errorf("nil became %v", got)
	}
}
