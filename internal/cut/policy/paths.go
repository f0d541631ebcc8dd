package policy

import (
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Wildcard is the step of a path that matches any key.
const Wildcard = "*"

// A selector is how far a set of dotted paths has got at one place in a
// document. Paths are never split at their dots: each key that is met is tried
// as a prefix, so a key that holds dots needs no escape. Steps are remembered,
// so that each record after the first costs one look-up for each key.
//
// The nil selector matches nothing.
type selector struct {
	ended   []int // the paths that end here, by position in the set
	pending []pendingPath
	steps   map[tape.KeyID]*selector
}

type pendingPath struct {
	index int
	rest  string
}

func newSelector(paths []string) *selector {
	if len(paths) == 0 {
		return nil
	}
	s := new(selector)
	for i, path := range paths {
		s.pending = append(s.pending, pendingPath{i, path})
	}
	return s
}

// whole reports whether a path names this very place, and so all that is in it.
func (s *selector) whole() bool { return s != nil && len(s.ended) > 0 }

// step returns the selector for a member of the object that s is at.
func (s *selector) step(member tape.Value) *selector {
	if s == nil {
		return nil
	}
	next, known := s.steps[member.KeyID()]
	if !known {
		if s.steps == nil {
			s.steps = make(map[tape.KeyID]*selector)
		}
		next = s.advance(string(member.Key()))
		s.steps[member.KeyID()] = next
	}
	return next
}

func (s *selector) advance(key string) *selector {
	var next selector
	for _, path := range s.pending {
		rest, ok := cutStep(path.rest, key)
		if !ok {
			rest, ok = cutStep(path.rest, Wildcard)
		}
		if !ok { // as jq and our own notices write a path
			rest, ok = cutStep(strings.TrimPrefix(path.rest, "."), key)
		}
		switch {
		case ok && rest == "":
			next.ended = append(next.ended, path.index)
		case ok:
			next.pending = append(next.pending, pendingPath{path.index, rest[len("."):]})
		}
	}
	if next.ended == nil && next.pending == nil {
		return nil
	}
	return &next
}

// cutStep removes a whole step from the front of a path, along with the [] or
// [*] that users of jq and JSONPath put after an array.
func cutStep(path, step string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(path, step)
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "[]"), "[*]")
	return rest, ok && (rest == "" || rest[0] == '.')
}

// unmatchedInRecords returns the paths that name nothing in any child of a list.
func unmatchedInRecords(paths []string, list tape.Value) []string {
	m := matcher{found: make([]bool, len(paths)), left: len(paths)}
	start := newSelector(paths)
	for record := range list.Children() {
		if m.visit(record, start); m.left == 0 {
			break
		}
	}
	return m.missing(paths)
}

// unmatchedOutside returns the paths that, from the root, name nothing outside
// the value skip.
func unmatchedOutside(paths []string, root, skip tape.Value) []string {
	m := matcher{found: make([]bool, len(paths)), left: len(paths), skip: skip}
	if root != skip {
		m.visit(root, newSelector(paths))
	}
	return m.missing(paths)
}

func (m *matcher) missing(paths []string) []string {
	var missing []string
	for i, path := range paths {
		if !m.found[i] {
			missing = append(missing, path)
		}
	}
	return missing
}

type matcher struct {
	found []bool
	left  int
	skip  tape.Value
}

func (m *matcher) visit(v tape.Value, s *selector) {
	for child := range v.Children() {
		if m.left == 0 {
			return
		}
		if v.Kind() == tape.Array {
			m.visit(child, s)
			continue
		}
		next := s.step(child)
		if next == nil || child == m.skip {
			continue
		}
		for _, i := range next.ended {
			if !m.found[i] {
				m.found[i] = true
				m.left--
			}
		}
		if len(next.pending) > 0 {
			m.visit(child, next)
		}
	}
}

// Paths returns the paths in a payload's records, the shallowest first. It
// looks only so far, since it serves hints and not results.
func Paths(payload tape.Value) []string {
	queue := []place{{"", payload}}
	if records := FindRecords(payload); records.In.Is(tape.Array) {
		queue[0].value = records.In
	} else if records.In.Exists() {
		queue = nil
		for record := range records.In.Children() {
			queue = append(queue, place{"", record})
		}
	}
	return pathsIn(queue)
}

type place struct {
	prefix string
	value  tape.Value
}

func pathsIn(queue []place) []string {
	const maxPaths, maxValues, maxLength = 20_000, 200_000, 200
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
