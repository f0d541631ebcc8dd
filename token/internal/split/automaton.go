package split

import (
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// An automaton is a pattern's fast path. Matching a piece at a time mispredicts
// a branch or two in every piece, and in JSON a piece has three or four bytes.
// The automaton takes one table lookup a byte and has no branch on where pieces
// end. It knows only ASCII that needs no lookahead, and at anything else hands
// over to the pattern, which stays the definition of what is right.
type automaton struct {
	*pattern
	// A byte's row holds its step from every state, four bits each. Picking one
	// is a rotation, where a table indexed by state would make each byte wait
	// for a load.
	rows [256]struct{ states, flags uint64 }
}

// A step is a state, with flags that say whether a piece ended on the way to it.
type step uint8

const (
	cut    step = 1 // a piece ends before this byte
	behind step = 2 // with cut: before the previous byte instead
	flags       = cut | behind
)

// The states say what the current piece holds so far.
const (
	stuck step = iota << 2
	empty
	capitals
	smallLetters
	oneDigit
	twoDigits
	threeDigits
	oneSymbol
	symbols
	symbolTail
	newlines
	oneSpace
	oneBlank // not a space: it can lead a word but not symbols
	endsInSpace
	endsInBlank
)

func newAutomaton(p *pattern) *automaton {
	a := &automaton{pattern: p}
	for b := range byte(utf8.RuneSelf) {
		if b == '\'' {
			continue // may start a contraction
		}
		for state := empty; state <= endsInBlank; state += flags + 1 {
			next := p.step(state, b)
			a.rows[b].states |= bits.RotateLeft64(uint64(next&^flags), int(state))
			a.rows[b].flags |= uint64(next&flags) << state
		}
	}
	return a
}

func (a *automaton) split(ends []int, text []byte, i int) []int {
	ends = slices.Grow(ends, len(text)-i+1)
	for i < len(text) {
		found, stop := a.run(ends[len(ends):cap(ends)], text, i)
		// The last cut may be wrong: a blank line joins the line break before it.
		if found > 1 {
			ends = ends[:len(ends)+found-1]
			i = ends[len(ends)-1]
		}
		for i <= stop && i < len(text) {
			i = a.match(text, i)
			ends = append(ends, i)
		}
	}
	return ends
}

// run stores the ends of pieces from text[i] on, until it is stuck or the text
// ends. It returns how many it found and where it stopped.
//
// Inlined, the loop would keep its variables in memory.
//
//go:noinline
func (a *automaton) run(ends []int, text []byte, i int) (found, stop int) {
	const stateMask = 15 << 2
	rows, state := &a.rows, uint64(empty)
	for at := uint(i); at < uint(len(text)); at++ {
		row := &rows[text[at]]
		ended := row.flags >> (state & 63)
		if state = bits.RotateLeft64(row.states, -int(state)) & stateMask; state == uint64(stuck) {
			return found, int(at)
		}
		ends[found] = int(at) - int(ended&uint64(behind)>>1)
		found += int(ended & uint64(cut))
	}
	return found, len(text)
}

// step returns what the ASCII byte b makes of a state.
func (p *pattern) step(state step, b byte) step {
	first := p.firstStep(b)
	isLetter, isBlank := first == capitals || first == smallLetters, first == oneSpace || first == oneBlank
	switch state {
	case empty:
		return first
	case capitals, smallLetters:
		if isLetter && (state == capitals || first == smallLetters) {
			return first
		}
	case oneDigit, twoDigits:
		if first == oneDigit && p.maxDigits == 3 {
			return state + twoDigits - oneDigit
		}
	case oneSymbol, symbols, symbolTail:
		switch {
		case isLetter && state == oneSymbol:
			return first
		case first == oneSymbol && state != symbolTail:
			return symbols
		case strings.IndexByte(p.symbolTail, b) >= 0:
			return symbolTail
		}
	case newlines:
		if first == newlines {
			return newlines
		}
	case oneSpace, oneBlank, endsInSpace, endsInBlank:
		if isBlank {
			return first + endsInSpace - oneSpace
		}
		return stepFromBlanks(state, first, isLetter)
	}
	return first | cut
}

// stepFromBlanks gives the last blank to the piece that follows, if it takes one.
func stepFromBlanks(state, first step, isLetter bool) step {
	next, single := first, state == oneSpace || state == oneBlank
	switch {
	case first == oneSymbol && (state == oneSpace || state == endsInSpace):
		next = symbols
	case isLetter:
	case single && first != newlines:
		return first | cut
	default:
		return stuck
	}
	if single {
		return next
	}
	return next | cut | behind
}

// firstStep returns the state of a piece that holds only b.
func (p *pattern) firstStep(b byte) step {
	switch c := asciiClass[b]; {
	case c == upper && p.camelCase:
		return capitals
	case c&letter != 0:
		return smallLetters
	case c == number:
		return oneDigit
	case c != space:
		return oneSymbol
	case b == ' ':
		return oneSpace
	case isNewline(b):
		return newlines
	}
	return oneBlank
}
