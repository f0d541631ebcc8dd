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
	objects     int // that have one of them, which bounds the members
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
	found       []*family
	collections []openCollection // around the object at hand, and perhaps some that have ended
	strays      int              // layouts seen that occur once and have a key of their own
}

type openCollection struct {
	child, end ref        // the child is the latest that was asked about, or the one after it
	key        tape.KeyID // of its place
}

type recentFamilies struct {
	families [familiesPerClue]*family
	count    int
}

func findFamilies(s *survey) []*family {
	f := familyFinder{survey: s, found: make([]*family, 0, 64), collections: append(make([]openCollection, 0, 8), openCollection{root, s.next(root), tape.NoKey})}
	s.recents = append(s.recents, recentFamilies{}) // for the keys that have none
	resume := root
	for _, v := range slices.Backward(s.containers) {
		if v < resume {
			continue
		}
		fact := &s.facts[v]
		if fact.size >= referableRecord && fact.repeat != 0 {
			if s.repeats[fact.repeat].seen {
				resume = fact.next // it will probably be a reference
				continue
			}
			s.repeats[fact.repeat].seen = true
		}
		if l := &s.layouts[fact.layout]; fact.layout != 0 {
			if l.family == nil && f.mayAdopt(l) {
				f.adopt(l, f.placeKey(v))
			}
			if l.family != nil {
				l.family.add(v, int64(fact.size), fact.isCollection)
			}
		}
		if fact.isCollection && fact.holdsContainers {
			key := f.placeKey(v)
			f.collections = append(f.collections, openCollection{v + 1, fact.next, key})
		}
	}
	return f.found
}

// placeKey returns the key of a value's place. Values are asked about in document order.
func (f *familyFinder) placeKey(v ref) tape.KeyID {
	for f.collections[len(f.collections)-1].end <= v {
		f.collections = f.collections[:len(f.collections)-1]
	}
	around := &f.collections[len(f.collections)-1]
	for around.child < v {
		around.child = f.next(around.child)
	}
	if around.child == v {
		return around.key
	}
	return f.facts[v].key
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
	if l.count > 1 || !slices.ContainsFunc(l.keys, func(key tape.KeyID) bool { return f.keys[key].layouts == 1 }) {
		return true
	}
	f.strays++
	return f.strays <= manyStrays
}

// adopt puts a layout in the likest family that can take it, or in a new one.
func (f *familyFinder) adopt(l *layout, under tape.KeyID) {
	for i, key := range l.keys {
		f.keys[key].rank = int32(i + 1)
	}
	near, far := &f.keys[under].under, &f.keys[l.keys[0]].first
	best, score := f.likest(l, *near, nearLikeness)
	if other, _ := f.likest(l, *far, max(farLikeness, score+1)); other != nil {
		best = other
	}
	joined := best != nil && f.merge(best, l)
	for _, key := range l.keys {
		f.keys[key].rank = 0
	}
	if !joined {
		if l.count == 1 && len(f.found) >= manyFamilies {
			return
		}
		best = f.families.one()
		best.keys, best.fewestKeys = l.keys, len(l.keys)
		f.found = append(f.found, best)
	}
	l.family, best.layouts = best, append(f.layoutLists.reserve(best.layouts, len(best.layouts)+1), l)
	best.fewestKeys, best.layoutKeys, best.objects = min(best.fewestKeys, len(l.keys)), best.layoutKeys+len(l.keys), best.objects+int(l.count)
	best.members = f.members.reserve(best.members, best.objects)
	f.remember(near, best)
	f.remember(far, best)
}

// likest returns the first of a list's families that is most like a layout, if that is like enough.
func (f *familyFinder) likest(l *layout, list int32, least int) (best *family, bestScore int) {
	recent := &f.recents[list]
	for _, candidate := range recent.families[:recent.count] {
		if score := f.likeness(candidate, l); score >= least && score > bestScore {
			best, bestScore = candidate, score
		}
	}
	return best, bestScore
}

func (f *familyFinder) remember(list *int32, found *family) {
	if *list == 0 {
		*list, f.recents = int32(len(f.recents)), append(f.recents, recentFamilies{})
	}
	recent := &f.recents[*list]
	if slices.Contains(recent.families[:recent.count], found) {
		return
	}
	if recent.count == familiesPerClue {
		recent.count = copy(recent.families[:], recent.families[1:])
	}
	recent.families[recent.count] = found
	recent.count++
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
		if f.keys[key].rank != 0 {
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
	merged, taken := f.someKeys[:0], 0
	for _, key := range into.keys {
		switch rank := int(f.keys[key].rank); {
		case rank == 0:
			merged = append(merged, key)
		case rank > taken:
			merged, taken = append(merged, l.keys[taken:rank]...), rank
		default:
			return into.reorder(l)
		}
	}
	if f.someKeys = append(merged, l.keys[taken:]...); len(f.someKeys) > len(into.keys) {
		into.keys = f.keyLists.clone(f.someKeys)
	}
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
