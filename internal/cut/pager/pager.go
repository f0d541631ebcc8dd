// Package pager divides a result into pages that fit a budget, such that following
// them from the first gives all of it, once.
//
// It knows no format and no tokenizer: its caller prices each page that it tries.
// [Data] pages documents and [Lines] pages text.
package pager

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Part is a stretch of a result: a document, or else text.
type Part struct {
	Text    []byte
	Value   tape.Value
	Records tape.Value // the document's main list, if it has one
}

// A Piece is what a page holds of one part: a document, or else text.
type Piece struct {
	Part  int
	Text  []byte
	Value tape.Value
	Whole bool
}

// A Request asks for one page.
type Request struct {
	From   Cursor
	Limit  int // records or lines; 0 is as many as fit
	Budget int // tokens; 0 is no bound
	Price  func(Page) int
}

// A Page is some of a result.
type Page struct {
	Pieces              []Piece // in the order of their parts
	Total, Offset, Kept int     // in whole records or lines
	Summary             string  // as in "records 1-20 of 57"; empty if it is all there
	Next                *Cursor // nil on the last page
}

// A Cursor is where a page starts. Offset is what an agent reads and may choose.
// The rest travels at the end of the handle, and holds only for that Offset.
type Cursor struct {
	Offset  int // records or lines before it
	Atom    int // values of that record before it
	Byte    int // bytes of that value, or line, before it
	Spelled int // if the value is being given as JSON text, one more than the bytes of that before it

	// The first page of a text also shows its end and its first error lines.
	Tail   int // the line from which the end was shown; 0 if it was not
	Alarms int // the error lines before this one were shown
}

func (c *Cursor) fields() map[byte]*int {
	return map[byte]*int{'o': &c.Offset, 'a': &c.Atom, 'b': &c.Byte, 's': &c.Spelled, 't': &c.Tail, 'e': &c.Alarms}
}

// Suffix returns the letters and digits to add to a handle. There are none at the start of a record.
func (c Cursor) Suffix() string {
	var suffix strings.Builder
	if fields := c.fields(); c != (Cursor{Offset: c.Offset}) {
		for _, letter := range []byte("oabste") {
			if n := *fields[letter]; n > 0 {
				fmt.Fprintf(&suffix, "%c%d", letter, n)
			}
		}
	}
	return suffix.String()
}

// ParseCursor returns the cursor for an offset and a handle's suffix, which
// counts only if it was made for that offset.
func ParseCursor(offset int, suffix string) (c Cursor, ok bool) {
	for fields := c.fields(); suffix != ""; {
		rest := strings.TrimLeft(suffix[1:], "0123456789")
		n, err := strconv.Atoi(suffix[1 : len(suffix)-len(rest)])
		if err != nil || fields[suffix[0]] == nil {
			return c, false
		}
		*fields[suffix[0]], suffix = n, rest
	}
	if c.Offset != offset {
		c = Cursor{Offset: offset}
	}
	return c, true
}

// tooDear is the price of a page that is too large to be worth writing out.
const tooDear = math.MaxInt32

// MightFit reports whether so many bytes could come within a budget.
func MightFit(size, budget int) bool {
	const mostBytesPerToken = 64 // dense, on the most repetitive data
	return budget == 0 || size/mostBytesPerToken <= budget
}

// most returns the largest n up to limit whose page was seen to fit, or 0. Cost is
// close to linear in n, so it interpolates, and bisects on every third try in case
// it is not.
func (r Request) most(limit int, price func(n int) int) int {
	if r.Budget == 0 {
		return limit
	}
	low, lowCost, high, highCost := 0, 0, limit+1, tooDear
	for n, try := 1, 1; high-low > 1; try++ {
		if cost := price(n); cost <= r.Budget {
			low, lowCost = n, cost
		} else {
			high, highCost = n, cost
		}
		switch {
		case high > limit:
			n = low*min(8, 1+r.Budget/max(lowCost, 1)) + 1
		case try%3 == 0 || highCost == tooDear:
			n = (low + high) / 2
		default:
			n = low + (high-low)*(r.Budget-lowCost)/(highCost-lowCost)
		}
		n = min(max(n, low+1), high-1)
	}
	return low
}

// prefix returns how much of a text fits. It ends at a character, and at a line
// or a word if one is near.
func (r Request) prefix(text []byte, price func(n int) int) int {
	whole := func(n int) int {
		for end := min(len(text), n+utf8.UTFMax-1); n < end && !utf8.RuneStart(text[n]); {
			n++
		}
		return n
	}
	n := r.most(len(text), func(n int) int {
		if !MightFit(n, r.Budget) {
			return tooDear
		}
		return price(whole(n))
	})
	if n == 0 {
		return 0
	}
	if n = whole(n); n < len(text) {
		for _, end := range []string{"\n", " ", ","} {
			if i := strings.LastIndex(string(text[:n]), end) + 1; i > n*3/4 && price(i) <= r.Budget {
				return i
			}
		}
	}
	return n
}

// leastStep is what a page holds when not even that fits, so that paging always ends.
func leastStep(text []byte) int {
	const least = 32
	n := min(len(text), least)
	for n < len(text) && n < least+utf8.UTFMax && !utf8.RuneStart(text[n]) {
		n++
	}
	return n
}

// span words a range of records or lines, counting from 1.
func span(noun string, from, to, total int) string {
	if from == to {
		return fmt.Sprintf("none of %d %s", total, noun)
	}
	return fmt.Sprintf("%s %d-%d of %d", noun, from+1, to, total)
}
