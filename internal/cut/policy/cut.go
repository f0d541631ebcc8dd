package policy

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A plan is a policy resolved against one document.
type plan struct {
	root       tape.Value
	records    Records
	fromRoot   bool // paths start at the root rather than at each record
	keep, omit *selector
	omitOuter  *selector // from the root, for the envelope
	unmatched  []string
	offset     int
	available  int // records from the offset on, within the limit
}

func (p Policy) plan(root tape.Value) plan {
	pl := plan{root: root}
	largest := largestCollection(root, envelopeDepth)
	if largest.holdsRecords(root) {
		pl.records.In = largest.value
	}
	pl.resolvePaths(p, largest.value)
	pl.omit = newSelector(p.Omit)
	// Fields that all miss, as on an error message, would leave nothing at all.
	if slices.ContainsFunc(p.Fields, func(path string) bool { return !slices.Contains(pl.unmatched, path) }) {
		pl.keep = newSelector(p.Fields)
	}
	pl.available = pl.records.Len()
	if pl.records.In.Exists() {
		pl.offset = min(p.Offset, pl.available)
		pl.available -= pl.offset
		if p.Limit > 0 {
			pl.available = min(pl.available, p.Limit)
		}
	}
	if pl.records.Len() == 0 {
		pl.keep, pl.unmatched = nil, nil // an empty page says nothing about the paths
	}
	return pl
}

// resolvePaths lets the paths settle what size alone cannot. They start at
// each record, unless more of them match another reading of the document.
func (pl *plan) resolvePaths(p Policy, largest tape.Value) {
	paths := slices.Concat(p.Fields, p.Omit)
	pl.fromRoot, pl.unmatched = true, unmatchedOutside(paths, pl.root, tape.Value{})
	isList := pl.records.In.Exists()
	if !largest.Exists() || !isList && len(pl.unmatched) == 0 {
		return
	}
	notInRecords := unmatchedInRecords(paths, largest)
	if !isList && len(notInRecords) >= len(pl.unmatched) {
		return
	}
	// A path that no record has may name a part of the envelope.
	missing := unmatchedOutside(notInRecords, pl.root, largest)
	if len(missing) > len(pl.unmatched) {
		return
	}
	pl.fromRoot, pl.records.In, pl.unmatched = false, largest, missing
	pl.omitOuter = newSelector(slices.DeleteFunc(slices.Clone(p.Omit), func(path string) bool {
		return !slices.Contains(notInRecords, path)
	}))
}

// cut returns the document with n records and the chosen fields.
func (pl *plan) cut(n int) (tape.Value, Omission) {
	c := cutter{plan: pl, omission: Omission{Records: pl.records.Len(), Offset: pl.offset, Kept: n}}
	if pl.keep == nil && pl.omit == nil && n == pl.records.Len() {
		return pl.root, c.omission
	}
	c.keyIDs = make([]tape.KeyID, pl.root.Doc().KeyCount())
	if pl.fromRoot {
		c.copy(pl.root, pl.keep, pl.omit)
	} else {
		c.copy(pl.root, nil, pl.omitOuter)
	}
	if c.omission.IsEmpty() {
		return pl.root, c.omission
	}
	return c.out.Value(), c.omission
}

type cutter struct {
	*plan
	out      tape.Builder
	keyIDs   []tape.KeyID // in out, by ID in the source
	omission Omission
}

// copy adds v. A nil keep keeps everything, and a nil omit omits nothing.
func (c *cutter) copy(v tape.Value, keep, omit *selector) {
	if v.IsScalar() {
		c.out.Scalar(v.Kind(), v.Text())
		return
	}
	c.out.Open(v.Kind())
	defer c.out.Close()
	skip, take, isList := 0, v.Len(), v == c.records.In
	if isList {
		skip, take = c.offset, c.omission.Kept
	}
	for child := range v.Children() {
		if skip--; skip >= 0 {
			continue
		}
		if take--; take < 0 {
			return
		}
		switch {
		case isList && !c.fromRoot:
			c.copyChild(child, c.keep, c.omit)
		case v.Kind() == tape.Array:
			c.copy(child, keep, omit)
		default:
			c.copyMember(child, keep, omit)
		}
	}
}

func (c *cutter) copyMember(member tape.Value, keep, omit *selector) {
	innerKeep, innerOmit := keep.step(member), omit.step(member)
	// A path that goes on below a null keeps it: "user": null answers user.login.
	onPath := innerKeep != nil && (!member.IsScalar() || member.Kind() == tape.Null)
	switch {
	case innerOmit.whole(), keep != nil && !innerKeep.whole() && !onPath:
		c.omission.Fields++
	case innerKeep.whole():
		c.copyChild(member, nil, innerOmit)
	default:
		c.copyChild(member, innerKeep, innerOmit)
	}
}

// copyChild adds v under its key, if it has one.
func (c *cutter) copyChild(v tape.Value, keep, omit *selector) {
	if id := v.KeyID(); id != tape.NoKey {
		if c.keyIDs[id] == tape.NoKey {
			c.keyIDs[id] = c.out.Intern(v.Key())
		}
		c.out.UniqueKey(c.keyIDs[id])
	}
	c.copy(v, keep, omit)
}
