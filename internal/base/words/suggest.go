package words

import (
	"cmp"
	"slices"
	"strings"
)

// Suggest returns up to three of the known names that a mistaken one may have
// meant: those spelled nearly the same, and dotted paths that end with it.
func Suggest(mistaken string, known []string) []string {
	type candidate struct {
		name     string
		distance int
	}
	var near []candidate
	want := strings.ToLower(mistaken)
	tolerance := min(1+len(want)/5, 3)
	for _, name := range known {
		have := strings.ToLower(name)
		distance := tolerance + 1
		if max(len(have)-len(want), len(want)-len(have)) <= tolerance {
			distance = Distance(want, have)
		}
		switch {
		case distance <= tolerance:
			near = append(near, candidate{name, distance})
		case strings.HasSuffix(have, "."+want), strings.HasSuffix(want, "."+have):
			near = append(near, candidate{name, tolerance})
		case len(want) > 2 && strings.Contains(have[strings.LastIndexByte(have, '.')+1:], want):
			near = append(near, candidate{name, tolerance + 1})
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var suggestions []string
	for _, c := range near {
		if len(suggestions) < 3 && !slices.Contains(suggestions, c.name) {
			suggestions = append(suggestions, c.name)
		}
	}
	return suggestions
}

// Distance counts the insertions, deletions, changes and swaps of
// neighbouring bytes that turn a into b.
func Distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
