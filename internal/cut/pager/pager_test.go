package pager

import "testing"

// Whole results are paged, with a real tokenizer, in the tests of package shape.

func TestASuffixHoldsOnlyForItsOffset(t *testing.T) {
	at := Cursor{Offset: 3, Atom: 12, Byte: 400, Spelled: 1, Tail: 90, Alarms: 7}
	if got, ok := ParseCursor(3, at.Suffix()); !ok || got != at {
		t.Errorf("%s came back as %+v", at.Suffix(), got)
	}
	if got, ok := ParseCursor(4, at.Suffix()); !ok || got != (Cursor{Offset: 4}) || got.Suffix() != "" {
		t.Errorf("at another offset it is %+v", got)
	}
	for _, suffix := range []string{"a", "1", "x1", "a-1", "a99999999999999999999"} {
		if _, ok := ParseCursor(0, suffix); ok {
			t.Errorf("%s was accepted", suffix)
		}
	}
}

func TestTheSearchFindsTheMostThatFitInFewTries(t *testing.T) {
	for name, price := range map[string]func(int) int{
		"linear": func(n int) int { return 40 + 7*n }, "square": func(n int) int { return n * n }, "a step": func(n int) int { return n / 900 * 9000 },
	} {
		tries := 0
		n := Request{Budget: 5000}.most(1_000_000, func(n int) int { tries++; return price(n) })
		if price(n) > 5000 || price(n+1) <= 5000 || tries > 40 {
			t.Errorf("%s: %d in %d tries", name, n, tries)
		}
	}
}
