package grammar

import (
	"bytes"
	"cmp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// matching returns the texts in which a regular expression finds a match. It is
// nil for one with look-around, back-references or word boundaries.
func matching(pattern string) automaton {
	parsed, err := syntax.Parse(`(?s:.*)(?:`+pattern+`)(?s:.*)`, syntax.Perl)
	if err != nil {
		return nil
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil
	}
	cuts := []rune{'\n', '\n' + 1}
	for _, inst := range program.Inst {
		if inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0 {
			return nil
		}
		for _, r := range inst.Rune {
			cuts = append(cuts, r, r+1)
			for other := unicode.SimpleFold(r); len(inst.Rune) == 1 && other != r; other = unicode.SimpleFold(other) {
				cuts = append(cuts, other, other+1)
			}
		}
	}
	start := threads{string(rune(program.Start + firstCounter)), syntax.EmptyBeginText}
	return explore(start, cuts, func(t threads, r rune) (threads, bool) {
		var next []rune
		for _, inst := range t.waiting(program, 0) {
			if inst.Op != syntax.InstMatch && inst.MatchRune(r) {
				next = append(next, rune(inst.Out+firstCounter))
			}
		}
		slices.Sort(next)
		return threads{counters: string(slices.Compact(next))}, next != nil
	}, func(t threads) bool {
		return slices.ContainsFunc(t.waiting(program, syntax.EmptyEndText), func(inst *syntax.Inst) bool { return inst.Op == syntax.InstMatch })
	})
}

// threads is a set of places in a regular expression's program. They are kept
// as the characters of a string, from firstCounter on, to be comparable.
type threads struct {
	counters string
	context  syntax.EmptyOp
}

const firstCounter = 0x10000

// waiting returns the instructions at which the threads need a character, or match.
func (t threads) waiting(program *syntax.Prog, context syntax.EmptyOp) (found []*syntax.Inst) {
	seen := make([]bool, len(program.Inst))
	var follow func(pc uint32)
	follow = func(pc uint32) {
		if seen[pc] {
			return
		}
		seen[pc] = true
		switch inst := &program.Inst[pc]; inst.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			follow(inst.Out)
			follow(inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			follow(inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^(context|t.context) == 0 {
				follow(inst.Out)
			}
		default:
			found = append(found, inst)
		}
	}
	for _, counter := range t.counters {
		follow(uint32(counter - firstCounter))
	}
	return found
}

// ofLength returns the texts with so many characters.
func ofLength(length schema.Range) automaton {
	return explore(0, nil, func(n int, _ rune) (int, bool) {
		if length.Max == schema.Unbounded {
			return min(n+1, length.Min), true
		}
		return n + 1, n < length.Max
	}, length.Has)
}

// beyond returns the plain decimals that are above a bound, if side is 1, or
// below it, if -1. It compares digit by digit, so it is exact.
func beyond(bound schema.Bound, side int) automaton {
	digits, negative := bytes.CutPrefix(tape.AppendCanonical(nil, bound.Number), []byte("-"))
	if bytes.Contains(digits, []byte("e")) {
		return nil
	}
	whole, fraction, _ := strings.Cut(string(digits), ".")

	type reading struct {
		negative, inFraction bool
		digits, order        int // of this part so far, and of the magnitudes
	}
	endWhole := func(s reading) reading {
		if !s.inFraction {
			s = reading{s.negative, true, 0, cmp.Or(cmp.Compare(s.digits, len(whole)), s.order)}
		}
		return s
	}
	return explore(reading{}, []rune("-./0123456789:"), func(s reading, r rune) (reading, bool) {
		switch {
		case r == '-':
			return reading{negative: true}, s == reading{}
		case r == '.':
			return endWhole(s), !s.inFraction
		case s.inFraction:
			s.order = cmp.Or(s.order, cmp.Compare(r, rune((fraction + "0")[s.digits])))
			s.digits = min(s.digits+1, len(fraction))
		case s.digits < len(whole):
			s.order = cmp.Or(s.order, cmp.Compare(r, rune(whole[s.digits])))
			s.digits++
		default:
			s.digits = len(whole) + 1
		}
		return s, '0' <= r && r <= '9'
	}, func(s reading) bool {
		s = endWhole(s)
		order := cmp.Or(s.order, cmp.Compare(s.digits, len(fraction)))
		if s.negative != negative {
			order = 1
		}
		if s.negative {
			order = -order
		}
		return order == side || order == 0 && !bound.Exclusive
	})
}
