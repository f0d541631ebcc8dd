// Package split cuts text into pieces, within which tokens form and across
// which they never do.
//
// Tokenizers publish this step as a regular expression that needs a
// backtracking engine. Here each known expression is written out as a function
// that matches one piece, in the order of the expression's alternatives.
package split

import "unicode/utf8"

// A Splitter finds the pieces of text that is valid UTF-8.
type Splitter interface {
	// Split appends to ends the offset at which each piece of text[start:] ends.
	// It may stop after batch pieces, so that memory does not grow with the text.
	//
	// Splitting may resume at the end of any piece, and text that is added later
	// can change only the last few pieces.
	Split(ends []int, text []byte, start int) []int

	// IsSeam reports whether the two characters around offset i suffice to
	// show that the text on each side splits as it would alone.
	IsSeam(text []byte, i int) bool
}

const (
	batch = 1024

	// How many pieces at the end of a text may change if it goes on.
	// For example "we" and "'l" become "we'll".
	unsettled = 3
)

// Next appends the ends of the first pieces of text[start:], looking at a window
// of it that it widens as needed. Unless final says that nothing follows the
// text, it leaves out the pieces that might change, and may then append none.
func Next(s Splitter, ends []int, text []byte, start, window int, final bool) []int {
	for before := len(ends); ; window *= 2 {
		limit := start + min(window, len(text)-start)
		for limit < len(text) && !utf8.RuneStart(text[limit]) {
			limit++
		}
		ends = s.Split(ends[:before], text[:limit], start)
		if limit == len(text) && final {
			return ends
		}
		if settled := max(len(ends)-unsettled, before); settled > before || limit == len(text) {
			return ends[:settled]
		}
	}
}

// A matcher returns the end of the piece that starts at text[i].
type matcher func(text []byte, i int) int

func (match matcher) Split(ends []int, text []byte, i int) []int {
	for full := len(ends) + batch; i < len(text) && len(ends) < full; {
		i = match(text, i)
		ends = append(ends, i)
	}
	return ends
}

func (matcher) IsSeam([]byte, int) bool { return false }

// A wordMatcher is the matcher of an expression that cuts text into words.
type wordMatcher struct{ matcher }

func (wordMatcher) IsSeam(text []byte, i int) bool { return unicode16.endsWord(text, i) }

// endsWord reports whether a word ends at offset i in every known expression.
func (a *alphabet) endsWord(text []byte, i int) bool {
	_, size := utf8.DecodeLastRune(text[:i])
	before, _ := a.at(text, i-size)
	after, _ := a.at(text, i)
	return before&letter != 0 && after&(space|symbol|number) != 0 && text[i] != '\''
}
