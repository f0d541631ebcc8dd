// Package split cuts text into pieces, within which tokens form and across
// which they never do.
//
// Tokenizers publish this step as a regular expression that needs a
// backtracking engine. Here each known expression is written out as a function
// that matches one piece, in the order of the expression's alternatives.
package split

// A Splitter appends to ends the offset at which each piece of text[start:]
// ends. The text is valid UTF-8.
//
// Splitting may resume at the end of any piece, and text that is added later
// can change only the last Unsettled pieces.
type Splitter func(ends []int, text []byte, start int) []int

// Unsettled is how many pieces at the end of a text may change if it goes on.
// For example "we" and "'l" become "we'll".
const Unsettled = 3

// A matcher returns the end of the piece that starts at text[i].
type matcher func(text []byte, i int) int

func (match matcher) split(ends []int, text []byte, i int) []int {
	for i < len(text) {
		i = match(text, i)
		ends = append(ends, i)
	}
	return ends
}
