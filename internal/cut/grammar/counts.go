package grammar

import (
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/schema"
)

// maxRepeat is well below 2,000, from which llama.cpp ignores the whole grammar.
const maxRepeat = 1000

// A series is a count, then head, then that many units, less those in head.
type series struct {
	head, unit *expr
	inHead     int
}

// counted matches a series whose count is in the range, and at least 1.
func (g *generator) counted(s series, count schema.Range) *expr {
	count.Min = max(count.Min, 1)
	if s.head == nil || s.unit == nil {
		return nil
	}
	if g.FreeCounts && count.Min != count.Max {
		return g.seq(g.anyCount(), s.head, g.between(s.unit, count, s.inHead))
	}
	if count.Max == schema.Unbounded {
		count.Max = max(g.MaxRows, count.Min)
	}
	t := tie{g, s, map[[3]int]*expr{}}
	var widths []*expr
	for scale := 1; scale <= count.Max; scale *= 10 {
		if r := count.Within(schema.Range{Min: scale, Max: 10*scale - 1}); r.Min <= r.Max {
			widths = append(widths, t.digits(r.Min, r.Max, scale, s.inHead))
		}
	}
	return g.alt(widths...)
}

func (g *generator) anyCount() *expr {
	return g.token("count", g.seq(g.class([]span{{'1', '9'}}), g.repeat(g.class([]span{{'0', '9'}}), 0, 8)))
}

// A tie binds a count to its units. Units are all alike, so it does not matter
// which of them a digit stands for, and each digit can be paired with its share
// like an opening bracket with a closing one:
//
//	"4" ("2" head unit{2}) unit{40}
//
// The grammar thus grows with the digits of the cap, not with the cap.
type tie struct {
	*generator
	series
	memo map[[3]int]*expr
}

// digits matches the numbers from lo to hi, starting at the digit worth scale.
func (t tie) digits(lo, hi, scale, less int) *expr {
	if scale == 0 {
		return t.head
	}
	key := [3]int{lo, hi, scale}
	if t.memo[key] == nil {
		var choices []*expr
		for digit := lo / scale; digit <= hi/scale; digit++ {
			share := digit * scale
			rest := t.digits(max(lo-share, 0), min(hi-share, scale-1), scale/10, 0)
			choices = append(choices, t.seq(t.text(strconv.Itoa(digit)), rest, t.exactly(t.unit, share-less)))
		}
		t.memo[key] = t.alt(choices...)
	}
	return t.memo[key]
}

// exactly matches n units, in tens, hundreds and so on.
func (g *generator) exactly(unit *expr, n int) *expr {
	if n < 10 {
		return g.repeat(unit, n, n)
	}
	return g.seq(g.exactly(g.repeat(unit, 10, 10), n/10), g.exactly(unit, n%10))
}

// between matches a number of units that is in the range once less is added.
func (g *generator) between(unit *expr, count schema.Range, less int) *expr {
	least := max(count.Min-less, 0)
	switch spare := count.Max - less - least; {
	case spare < 0:
		return nil
	case spare <= maxRepeat:
		return g.seq(g.exactly(unit, least), g.repeat(unit, 0, spare))
	case count.Max != schema.Unbounded:
		g.concede("a limit of over " + strconv.Itoa(maxRepeat) + " items or keys")
	}
	return g.seq(g.exactly(unit, least), g.star(unit))
}
