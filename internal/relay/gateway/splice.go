package gateway

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// An edit puts a text in the place of some bytes.
type edit struct {
	from, to int
	text     []byte
}

// edits do not overlap.
type edits []edit

func (e *edits) replace(n node, text []byte) { *e = append(*e, edit{n.start(), n.end(), text}) }

// set replaces or adds a member of an object that has some.
func (e *edits) set(o node, key string, value []byte) {
	if old := o.get(key); old.Value != nil {
		e.replace(old, value)
	} else {
		e.extend(o, slices.Concat(rawjson.Quote(key), []byte(":"), value))
	}
}

// extend adds to the end of an array or an object that is not empty.
func (e *edits) extend(container node, text []byte) {
	at := container.end() - 1
	*e = append(*e, edit{at, at, slices.Concat([]byte(","), text)})
}

// cacheMarkers are the members that end a prefix for the provider to cache.
var cacheMarkers = []string{"cache_control", "prompt_cache_breakpoint"}

// remove takes some elements, but not all, out of an array. A cache marker on one
// moves to the nearest before it that may have one, or else to the first.
func (e *edits) remove(elements []node, gone []bool) {
	heir, marked := slices.Index(gone, false), make(map[int]bool)
	first := heir
	for i, element := range elements {
		switch {
		case !gone[i]:
			if !isDeferred(element) {
				heir = i
			}
			continue
		case i < first:
			*e = append(*e, edit{from: element.start(), to: elements[i+1].start()})
		default:
			*e = append(*e, edit{from: elements[i-1].end(), to: element.end()})
		}
		for _, key := range cacheMarkers {
			if to := elements[heir]; element.get(key).Present() && !to.get(key).Present() && !isDeferred(to) && !marked[heir] && to.hasMembers() {
				marked[heir] = true
				e.set(to, key, element.get(key).Value)
			}
		}
	}
}

// apply returns the edited text, or nil if there are no edits.
func (e edits) apply(text []byte) []byte {
	if len(e) == 0 {
		return nil
	}
	slices.SortStableFunc(e, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	parts, copied := make([][]byte, 0, 2*len(e)+1), 0
	for _, edit := range e {
		parts, copied = append(parts, text[copied:edit.from], edit.text), edit.to
	}
	return slices.Concat(append(parts, text[copied:])...)
}
