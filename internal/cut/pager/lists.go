package pager

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A list is an array, or a map, whose children are spread over pages.
type list struct {
	part     int
	value    tape.Value
	bytes    int
	children []tape.Value
}

// findLists chooses the lists to spread. With no budget those are the documents'
// records. With one they are all that would crowd the first page, and those that
// are as long as one of them, since parallel arrays must keep in step.
func findLists(parts []Part, budget int) []list {
	var all, chosen []list
	for i, part := range parts {
		if budget > 0 && part.Value.Exists() {
			all = appendLists(all, i, part.Value, part.Records)
		} else if part.Records.Exists() {
			all = append(all, list{part: i, value: part.Records})
		}
	}
	room := budget // in bytes, which is about a quarter of the page
	spread, lengths := make(map[tape.Value]bool), make(map[int]bool)
	for _, l := range slices.SortedStableFunc(slices.Values(all), func(a, b list) int { return cmp.Compare(a.bytes, b.bytes) }) {
		if room -= l.bytes; room < 0 || l.value == parts[l.part].Records {
			spread[l.value], lengths[l.value.Len()] = true, true
		}
	}
	for _, l := range all {
		const coincidence = 3
		if spread[l.value] || lengths[l.value.Len()] && l.value.Len() > coincidence {
			l.children = slices.Collect(l.value.Children())
			chosen = append(chosen, l)
		}
	}
	return chosen
}

// appendLists finds the outermost lists. It looks inside one of a single large
// element, as in routes[0].legs[0].steps.
func appendLists(lists []list, part int, v, records tape.Value) []list {
	isList := v.Is(tape.Array) || v == records || policy.IsMap(v)
	if isList && (v.Len() > 1 || v == records && (v.Len() == 0 || !hasLongList(v.First()))) {
		return append(lists, list{part: part, value: v, bytes: v.Bytes()})
	}
	for child := range v.Children() {
		if !child.IsScalar() {
			lists = appendLists(lists, part, child, records)
		}
	}
	return lists
}

// hasLongList reports whether most of a value is one array of several elements.
func hasLongList(v tape.Value) bool {
	for inner := range v.Descendants() {
		if inner.Is(tape.Array) && inner.Len() > 1 && 2*inner.Size() > v.Size() {
			return true
		}
	}
	return false
}
