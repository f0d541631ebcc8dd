package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A family is the objects, from anywhere in a document, that one type can
// describe: each has some of the family's keys, in the family's order.
type family struct {
	keys    []tape.KeyID
	layouts []*layout

	members []ref
	size    int64 // of all members
	shape   *shape

	collections int // members that map names to like objects
	fewestKeys  int // in any layout
	layoutKeys  int // in all layouts
	reorders    int
}

func (f *family) add(member ref, size int64, isCollection bool) {
	f.members, f.size = append(f.members, member), f.size+size
	if isCollection {
		f.collections++
	}
}

// isDictionary reports whether the family's keys are data, like the names of a
// schema's properties. Its members then read best with their keys.
func (f *family) isDictionary() bool {
	return f.collections > len(f.members)/2 && 4*f.layoutKeys < 3*len(f.keys)*len(f.layouts)
}

// A place is the key that best says what a value is.
type place struct {
	key    tape.KeyID
	plural bool // the key names a collection that the value is in
}

const (
	// The likeness that a layout needs to a family that stands under the same key, and to any other.
	nearLikeness, farLikeness = 65, 75
	// Writing a record visits every key of its family, so families stay dense.
	mostKeysPerKey, spareKeys = 4, 10
	// A new layout is compared with this many recent families for each clue.
	familiesPerClue = 6
	// Past so many families the keys are probably data, and a layout that occurs once founds no more.
	manyFamilies = 256
	// Past so many layouts that occur once and have a key of their own, no more join a family.
	manyStrays = 64
	// These bound the work of finding a new order for a family's keys.
	mostReorders, mostReorderedKeys = 24, 4096
)

// familyFinder walks a document in order, and sorts each new layout into a family.
type familyFinder struct {
	*survey
	families []*family
	byPlace  map[tape.KeyID][]*family
	byKey    map[tape.KeyID][]*family // under their first key
	rank     []int32                  // by key: 1 + its index in the layout at hand
	strays   int                      // layouts seen that occur once and have a key of their own
}

func findFamilies(s *survey) []*family {
	f := familyFinder{
		survey: s, byPlace: map[tape.KeyID][]*family{}, byKey: map[tape.KeyID][]*family{},
		rank: make([]int32, s.doc.KeyCount()),
	}
	f.walk(root, place{})
	return f.families
}

func (f *familyFinder) walk(v ref, at place) {
	fact := &f.facts[v]
	if fact.repeat != 0 && fact.size >= referableRecord {
		if f.repeats[fact.repeat].seen {
			return // it will probably be a reference
		}
		f.repeats[fact.repeat].seen = true
	}
	if l := &f.layouts[fact.layout]; fact.layout != 0 {
		if l.family == nil && f.mayAdopt(l) {
			f.adopt(l, at)
		}
		if l.family != nil {
			l.family.add(v, int64(fact.size), fact.isCollection)
		}
	}
	for child := v + 1; fact.holdsContainers && child < fact.next; child = f.next(child) {
		if c := &f.facts[child]; !c.isScalar() {
			f.walk(child, at.of(c, fact))
		}
	}
}

// of returns the place of a child of the value that is at p.
func (p place) of(child, parent *fact) place {
	if parent.isCollection {
		return place{p.key, true}
	}
	return place{key: child.key}
}

// mayAdopt keeps records that each have keys of their own from being compared
// with families, which takes far longer than writing them and saves nothing.
func (f *familyFinder) mayAdopt(l *layout) bool {
	if l.recurs || !slices.ContainsFunc(l.keys, func(key tape.KeyID) bool { return f.keys[key].layouts == 1 }) {
		return true
	}
	f.strays++
	return f.strays <= manyStrays
}

// adopt puts a layout in the likest family that can take it, or in a new one.
func (f *familyFinder) adopt(l *layout, at place) {
	for i, key := range l.keys {
		f.rank[key] = int32(i + 1)
	}
	defer func() {
		for _, key := range l.keys {
			f.rank[key] = 0
		}
	}()
	var best *family
	bestScore := 0
	consider := func(families []*family, least int) {
		for _, candidate := range families {
			if score := f.likeness(candidate, l); score >= least && score > bestScore {
				best, bestScore = candidate, score
			}
		}
	}
	consider(f.byPlace[at.key], nearLikeness)
	consider(f.byKey[l.keys[0]], farLikeness)
	if best == nil || !f.merge(best, l) {
		if !l.recurs && len(f.families) >= manyFamilies {
			return
		}
		best = &family{keys: l.keys, fewestKeys: len(l.keys)}
		f.families = append(f.families, best)
	}
	l.family, best.layouts = best, append(best.layouts, l)
	best.fewestKeys, best.layoutKeys = min(best.fewestKeys, len(l.keys)), best.layoutKeys+len(l.keys)
	f.byPlace[at.key] = remember(f.byPlace[at.key], best)
	f.byKey[l.keys[0]] = remember(f.byKey[l.keys[0]], best)
}

func remember(recent []*family, f *family) []*family {
	if slices.Contains(recent, f) {
		return recent
	}
	if len(recent) == familiesPerClue {
		recent = slices.Delete(recent, 0, 1)
	}
	return append(recent, f)
}

// likeness returns, in percent, how many keys a layout has in common with a
// family, out of its own or the family's usual number, whichever is greater.
func (f *familyFinder) likeness(candidate *family, l *layout) int {
	mostKeys := mostKeysPerKey*min(candidate.fewestKeys, len(l.keys)) + spareKeys
	if len(candidate.keys) > mostKeys {
		return 0
	}
	common := 0
	for _, key := range candidate.keys {
		if f.rank[key] != 0 {
			common++
		}
	}
	if len(candidate.keys)+len(l.keys)-common > mostKeys {
		return 0
	}
	return 100 * common / max(len(l.keys), candidate.layoutKeys/len(candidate.layouts))
}

// merge adds a layout's keys to a family's, and reports false if no order suits both.
func (f *familyFinder) merge(into *family, l *layout) bool {
	merged, taken := make([]tape.KeyID, 0, len(into.keys)+len(l.keys)), 0
	for _, key := range into.keys {
		switch rank := int(f.rank[key]); {
		case rank == 0:
			merged = append(merged, key)
		case rank > taken:
			merged, taken = append(merged, l.keys[taken:rank]...), rank
		default:
			return into.reorder(l)
		}
	}
	into.keys = append(merged, l.keys[taken:]...)
	return true
}

// reorder looks for an order of keys that suits the family's layouts and l.
// The present one may be wrong only about keys that were never seen together.
func (f *family) reorder(l *layout) bool {
	if f.reorders++; f.reorders > mostReorders || f.layoutKeys > mostReorderedKeys {
		return false
	}
	before := map[tape.KeyID][]tape.KeyID{}
	for _, each := range append(slices.Clip(f.layouts), l) {
		for i, key := range each.keys[1:] {
			before[key] = append(before[key], each.keys[i])
		}
	}
	var order []tape.KeyID
	placed := map[tape.KeyID]bool{} // false while the keys before it are being placed
	var add func(key tape.KeyID) bool
	add = func(key tape.KeyID) bool {
		if done, started := placed[key]; started {
			return done
		}
		placed[key] = false
		for _, earlier := range before[key] {
			if !add(earlier) {
				return false
			}
		}
		placed[key], order = true, append(order, key)
		return true
	}
	for _, key := range slices.Concat(f.keys, l.keys) {
		if !add(key) {
			return false
		}
	}
	f.keys = order
	return true
}
