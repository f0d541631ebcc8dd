package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/tape"
)

// Paths returns the paths in a payload's records, the shallowest first. It
// looks only so far, since it serves hints and not results.
func Paths(payload tape.Value) []string {
	const maxPaths, maxValues, maxLength = 20_000, 200_000, 200
	type place struct {
		prefix string
		value  tape.Value
	}
	queue := []place{{"", payload}}
	if records := FindRecords(payload); records.In.Is(tape.Array) {
		queue[0].value = records.In
	} else if records.In.Exists() {
		queue = nil
		for record := range records.In.Children() {
			queue = append(queue, place{"", record})
		}
	}
	var paths []string
	seen := make(map[string]bool)
	for i, budget := 0, maxValues; i < len(queue) && len(paths) < maxPaths && budget > 0; i++ {
		at, elements := queue[i], 0
		for child := range at.value.Children() {
			prefix := at.prefix
			if at.value.Kind() == tape.Object {
				path := prefix + string(child.Key())
				if !seen[path] && len(path) <= maxLength {
					seen[path], paths = true, append(paths, path)
				}
				prefix = path + "."
			} else if elements++; elements > 100 {
				break
			}
			if budget--; child.Len() > 0 && len(prefix) <= maxLength {
				queue = append(queue, place{prefix, child})
			}
		}
	}
	return paths
}

// Suggest returns up to three of the paths that a mistaken one may have meant:
// those spelled nearly the same, and those that end with it.
func Suggest(mistaken string, paths []string) []string {
	type candidate struct {
		path     string
		distance int
	}
	var near []candidate
	want := strings.ToLower(mistaken)
	tolerance := min(1+len(want)/5, 3)
	for _, path := range paths {
		have := strings.ToLower(path)
		distance := tolerance + 1
		if max(len(have)-len(want), len(want)-len(have)) <= tolerance {
			distance = editDistance(want, have)
		}
		switch {
		case distance <= tolerance:
			near = append(near, candidate{path, distance})
		case strings.HasSuffix(have, "."+want), strings.HasSuffix(want, "."+have):
			near = append(near, candidate{path, tolerance})
		case len(want) > 2 && strings.Contains(have[strings.LastIndexByte(have, '.')+1:], want):
			near = append(near, candidate{path, tolerance + 1})
		}
	}
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	var suggestions []string
	for _, c := range near {
		if len(suggestions) < 3 && !slices.Contains(suggestions, c.path) {
			suggestions = append(suggestions, c.path)
		}
	}
	return suggestions
}

// editDistance counts the insertions, deletions, changes and swaps of
// neighbouring bytes that turn a into b.
func editDistance(a, b string) int {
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
