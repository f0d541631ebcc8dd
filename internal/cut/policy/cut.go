package policy

import (
	"slices"
	"strings"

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
	available  int // records within the limit
}

func (p Policy) plan(root tape.Value) plan {
	pl := plan{root: root}
	largest := largestCollection(root, envelopeDepth)
	if largest.holdsRecords(root) {
		pl.records.In = largest.value
	}
	pl.resolvePaths(p, largest)
	if missing := pl.unmatchedOf(p.Fields); len(missing) > 0 && len(missing) == len(p.Fields) && pl.records.Len() > 0 {
		if prefix := levelOf(p.Fields, root); prefix != "" {
			pl.descend(&p, prefix)
		}
	} else if len(missing) > 0 && !pl.fromRoot && largest.parent.Exists() && largest.parent != root {
		// A wrapped issue has [id, title], of which its comments have only the first.
		if len(unmatchedOutside(p.Fields, largest.parent, tape.Value{})) < len(missing) {
			pl.descend(&p, keysTo(largest.parent, root))
		}
	}
	pl.omit = newSelector(p.Omit)
	// Fields that all miss, as on an error message, would leave nothing at all.
	if len(pl.unmatchedOf(p.Fields)) < len(p.Fields) {
		pl.keep = newSelector(p.Fields)
	}
	pl.available = pl.records.Len()
	if p.Limit > 0 {
		pl.available = min(pl.available, p.Limit)
	}
	if pl.records.Len() == 0 {
		pl.keep, pl.unmatched = nil, nil // an empty page says nothing about the paths
	}
	return pl
}

// resolvePaths lets the paths settle what size alone cannot. They start at
// each record, unless more of them match another reading of the document.
func (pl *plan) resolvePaths(p Policy, c collection) {
	largest := c.value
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
	if len(p.Fields) > 0 && largest.Len() > 0 && largest != pl.root {
		// One issue with many comments is still one issue to whoever names its fields.
		inRoot, inRecords := len(pl.unmatchedOf(p.Fields)), len(unmatchedInRecords(p.Fields, largest))
		if inRoot < inRecords || inRoot == inRecords && inRoot < len(p.Fields) && c.isInEntity() {
			return
		}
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

// unmatchedOf returns those of some paths that name nothing.
func (pl *plan) unmatchedOf(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !slices.Contains(pl.unmatched, path) })
}

// levelOf returns the shallowest path, with its dot, below which most of some
// fields are found, as data.issue. is for [title, state].
func levelOf(fields []string, root tape.Value) (best string) {
	found := make(map[string]int)
	for _, path := range pathsIn([]place{{"", root}}) {
		for _, field := range fields {
			if prefix, ok := strings.CutSuffix(path, field); ok && strings.HasSuffix(prefix, ".") {
				if found[prefix]++; found[prefix] > found[best] {
					best = prefix
				}
			}
		}
	}
	return best
}

// keysTo returns the path, with its dot, of a value that is reached through objects alone.
func keysTo(v, from tape.Value) string {
	for member := range from.Children() {
		if member.Index() <= v.Index() && v.Index() < member.Index()+member.Size() {
			return string(member.Key()) + "." + keysTo(v, member)
		}
	}
	return ""
}

// descend makes a policy's paths start below a prefix.
func (pl *plan) descend(p *Policy, prefix string) {
	pl.fromRoot, pl.unmatched = true, nil
	for _, paths := range []*[]string{&p.Fields, &p.Omit} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			if len(unmatchedOutside([]string{prefix + path}, pl.root, tape.Value{})) == 0 {
				(*paths)[i] = prefix + path
			} else {
				pl.unmatched = append(pl.unmatched, path)
			}
		}
	}
}

func (pl *plan) cut() Selection {
	whole := Selection{
		Value: pl.root, Records: pl.records.In, Unmatched: pl.unmatched,
		Omission: Omission{Records: pl.records.Len(), Kept: pl.available},
	}
	if pl.keep == nil && pl.omit == nil && whole.Omission.IsEmpty() {
		return whole
	}
	c := cutter{plan: pl, omission: whole.Omission, keyIDs: make([]tape.KeyID, pl.root.Doc().KeyCount()), listAt: -1}
	c.out.Reset()
	if pl.fromRoot {
		c.copy(pl.root, pl.keep, pl.omit)
	} else {
		c.copy(pl.root, nil, pl.omitOuter)
	}
	if c.omission.IsEmpty() {
		return whole
	}
	kept := Selection{Value: c.out.Value(), Omission: c.omission, Unmatched: pl.unmatched, FieldsByRecord: c.byRecord}
	if c.listAt >= 0 {
		kept.Records = kept.Value.Doc().Value(c.listAt)
	}
	return kept
}

type cutter struct {
	*plan
	out      tape.Builder
	keyIDs   []tape.KeyID // in out, by ID in the source
	omission Omission
	listAt   int // the index in out of the records
	byRecord []int32
}

// copy adds v. A nil keep keeps everything, and a nil omit omits nothing.
func (c *cutter) copy(v tape.Value, keep, omit *selector) {
	if v.IsScalar() {
		c.out.Scalar(v.Kind(), v.Text())
		return
	}
	take, isList := v.Len(), v == c.records.In
	if isList {
		take = c.omission.Kept
		c.listAt, _ = c.out.Size()
	}
	c.out.Open(v.Kind())
	defer c.out.Close()
	for child := range v.Children() {
		if take--; take < 0 {
			return
		}
		before := c.omission.Fields
		switch {
		case isList && !c.fromRoot:
			c.copyChild(child, c.keep, c.omit)
		case v.Kind() == tape.Array:
			c.copy(child, keep, omit)
		default:
			c.copyMember(child, keep, omit)
		}
		if isList {
			c.byRecord = append(c.byRecord, int32(c.omission.Fields-before))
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
