package grammar

import (
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"unicode"
)

// An automaton is a minimal deterministic one, over characters, that starts in
// state 0. Nil stands for one that would be too large, and passes through every
// operation.
type automaton []state

type state struct {
	edges   []edge // sorted
	accepts bool
}

type edge struct {
	span
	to int
}

// nowhere is the state after a character that has no edge.
const nowhere = -1

const maxStates = 1000

// explore builds an automaton from a step function, for which all characters
// from one of the cuts up to the next are alike.
func explore[S comparable](start S, cuts []rune, step func(S, rune) (S, bool), accepts func(S) bool) automaton {
	cuts = slices.Compact(slices.Sorted(slices.Values(append([]rune{0, unicode.MaxRune + 1}, cuts...))))
	var a automaton
	found, index := []S{start}, map[S]int{start: 0}
	for i := 0; i < len(found); i++ {
		if len(found) > maxStates {
			return nil
		}
		current := state{accepts: accepts(found[i])}
		for j, lo := range cuts[:len(cuts)-1] {
			next, ok := step(found[i], lo)
			if !ok {
				continue
			}
			if _, seen := index[next]; !seen {
				index[next], found = len(found), append(found, next)
			}
			current.add(edge{span{lo, cuts[j+1] - 1}, index[next]})
		}
		a = append(a, current)
	}
	return a.minimal()
}

func (s *state) add(e edge) {
	if last := len(s.edges) - 1; last >= 0 && s.edges[last].to == e.to && s.edges[last].hi+1 == e.lo {
		s.edges[last].hi = e.hi
	} else if e.to != nowhere {
		s.edges = append(s.edges, e)
	}
}

// minimal merges the states that behave alike, by Moore's refinement. All start
// out like nowhere, and those that never come to differ from it are dropped.
func (a automaton) minimal() automaton {
	classes := slices.Repeat([]int{nowhere}, len(a))
	for {
		var merged automaton
		refined, index := make([]int, len(a)), map[string]int{state{}.key(): nowhere}
		for i, s := range a {
			blurred := state{accepts: s.accepts}
			for _, e := range s.edges {
				blurred.add(edge{e.span, classes[e.to]})
			}
			key := blurred.key()
			if _, seen := index[key]; !seen {
				index[key], merged = len(merged), append(merged, blurred)
			}
			refined[i] = index[key]
		}
		switch {
		case merged == nil:
			return automaton{{}}
		case slices.Equal(classes, refined):
			return merged
		}
		classes = refined
	}
}

func (s state) key() string {
	key := strconv.AppendBool(make([]byte, 0, 64), s.accepts)
	for _, e := range s.edges {
		for _, n := range [...]int{int(e.lo), int(e.hi), e.to} {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	return string(key)
}

func (a automaton) step(from int, r rune) int {
	if from != nowhere {
		if i, found := slices.BinarySearchFunc(a[from].edges, r, func(e edge, r rune) int {
			return int(min(max(r, e.lo), e.hi) - r)
		}); found {
			return a[from].edges[i].to
		}
	}
	return nowhere
}

func (a automaton) and(b automaton) automaton    { return a.product(b, true) }
func (a automaton) except(b automaton) automaton { return a.product(b, false) }

func (a automaton) product(b automaton, inB bool) automaton {
	if a == nil || b == nil {
		return nil
	}
	var cuts []rune
	for _, s := range slices.Concat(a, b) {
		for _, e := range s.edges {
			cuts = append(cuts, e.lo, e.hi+1)
		}
	}
	return explore([2]int{}, cuts, func(s [2]int, r rune) ([2]int, bool) {
		s = [2]int{a.step(s[0], r), b.step(s[1], r)}
		return s, s[0] != nowhere && (s[1] != nowhere || !inB)
	}, func(s [2]int) bool {
		return a[s[0]].accepts && (s[1] != nowhere && b[s[1]].accepts) == inB
	})
}

// successors returns the characters that lead from a state to each other.
func (s state) successors() (targets []int, spans map[int][]span) {
	spans = map[int][]span{}
	for _, e := range s.edges {
		spans[e.to] = append(spans[e.to], e.span)
	}
	return slices.Sorted(maps.Keys(spans)), spans
}

// expression solves an automaton for its start, one state at a time (Arden's
// rule). Lark's terminals cannot be recursive, so a rule for each state would
// not do. The function spell says how a class of characters is written.
func (b *builder) expression(a automaton, spell func([]span) *expr) *expr {
	// From state i one may match toward[i][j] and go on from j, or match finish[i].
	toward, finish := make([]map[int]*expr, len(a)), make([]*expr, len(a))
	var order []int // a state comes after those that it leads to, but for loops
	var visit func(i int)
	visit = func(i int) {
		if toward[i] = map[int]*expr{}; a[i].accepts {
			finish[i] = b.empty
		}
		targets, spans := a[i].successors()
		for _, j := range targets {
			if toward[i][j] = spell(spans[j]); toward[j] == nil {
				visit(j)
			}
		}
		order = append(order, i)
	}
	visit(0)

	for n, k := range order {
		loop := b.star(toward[k][k])
		delete(toward[k], k)
		finish[k] = b.seq(loop, finish[k])
		for _, i := range order[n+1:] {
			if entry := toward[i][k]; entry != nil && !b.exhausted() {
				finish[i] = b.alt(finish[i], b.seq(entry, finish[k]))
				for _, j := range slices.Sorted(maps.Keys(toward[k])) {
					toward[i][j] = b.alt(toward[i][j], b.seq(entry, loop, toward[k][j]))
				}
			}
			delete(toward[i], k)
		}
	}
	return finish[0]
}
