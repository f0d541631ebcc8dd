package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// draft gives each of a family's keys the role that suits a sample of its members.
func (p *planner) draft(f *family) {
	p.samples.reset()
	p.fields = emptied(p.fields)
	sample := p.samples.take(p.sampled)
	for i := range sample {
		// One from each stretch, at an uneven offset, since data often has a period.
		from, to := int64(i)*int64(p.count)/int64(p.sampled), int64(i+1)*int64(p.count)/int64(p.sampled)
		sample[i] = f.members[from+int64(mix(uint64(i), 1)%uint64(to-from))]
	}
	p.fields = append(p.fields, field{role: roleGroup, family: f, values: sample})
	p.addGroup(0, 1)
	if p.useTemplates {
		p.findTemplates()
	}
	wide := p.columnsIn(0) > mostGroupedColumns
	if !wide && p.sampled < p.count {
		p.confirmShared(f.members)
	}
	for i := range p.fields {
		if field := &p.fields[i]; field.role == roleOpen {
			p.chooseRole(field, wide)
		}
	}
}

// addGroup adds a field for each key of the group at p.fields[index], which is the last.
func (p *planner) addGroup(index, depth int) {
	group := &p.fields[index]
	keys, groupPath, facts := group.family.keys, group.path, p.facts
	// A cursor steps through the members of one record's object.
	var room [sampleSize]struct{ next, end ref }
	cursors, parents := room[:p.sampled], 0
	for i, object := range group.values {
		if p.family(object) == group.family {
			cursors[i].next, cursors[i].end = object+1, p.next(object)
			parents++
		}
	}
	for _, key := range keys {
		at, values := len(p.fields), p.samples.take(p.sampled)
		for i := range cursors {
			if c := &cursors[i]; c.next < c.end && facts[c.next].key == key {
				values[i], c.next = c.next, facts[c.next].next
			}
		}
		p.fields = slices.Grow(p.fields, 1)[:at+1]
		f := &p.fields[at]
		f.key, f.path, f.end, f.values, f.parents, f.parent = key, p.pathTo(groupPath, key), at+1, values, parents, index
		p.measure(f)
		if f.role == roleOpen && f.holdsContainers && depth < mostGroupDepth && !p.apart[string(f.path)] {
			f.family = p.groupFamily(f)
		}
		if f.family != nil {
			f.role, f.isColumn = roleGroup, false
			p.addGroup(at, depth+1)
		}
	}
	p.fields[index].end = len(p.fields)
}

func (p *planner) pathTo(group []byte, key tape.KeyID) []byte {
	name := p.spelledKey(key)
	if group == nil {
		return name
	}
	return append(append(append(p.texts.take(len(group) + 1 + len(name))[:0], group...), '.'), name...)
}

func (p *planner) cellCost(v ref) int {
	switch f := &p.facts[v]; {
	case v == noValue:
		return absentCost
	case p.isRepeated(f):
		return referenceCost
	default:
		return valueCost(f.kind, int(f.size))
	}
}

// measure prices a field as a column, and shares its value if that never varies.
func (p *planner) measure(f *field) {
	var first ref
	var firstHash uint64
	present, same, cost, containerSize, texts, textSize := 0, 0, 0, 0, 0, 0
	for _, v := range f.values {
		if v == noValue {
			continue
		}
		fact := &p.facts[v]
		if present++; present == 1 {
			first, firstHash = v, fact.hash
		}
		if fact.hash == firstHash {
			same++
		}
		size, isRepeated := int(fact.size), fact.repeat != 0 && p.isRepeated(fact)
		if isRepeated {
			cost += referenceCost
		} else {
			cost += valueCost(fact.kind, size)
		}
		switch {
		case fact.kind == tape.String:
			texts, textSize = texts+1, textSize+size-len(`""`)
		case fact.kind == tape.Number:
			texts, textSize = texts+1, textSize+size
		case !fact.isScalar():
			if f.holdsContainers = true; !isRepeated {
				containerSize += size
			}
		}
	}
	f.present, f.isTextual, f.textLength = present, 2*texts > p.sampled, textSize/max(texts, 1)
	f.columnCost, f.namedCost = cost+(p.sampled-present)*absentCost, cost+present*keyCost(len(f.path))
	f.mustBeNamed = containerSize > present*bulkySize
	f.makeColumn()
	if 2*same > p.sampled {
		f.usual = first
	} else if 2*(present-same) > p.sampled {
		f.usual = p.majority(f.values)
	}
	if same == f.parents && same > 1 {
		f.role, f.shared, f.isColumn, f.cost = roleShared, first, false, 0
	}
}

func (f *field) makeColumn() { f.role, f.isColumn, f.cost = roleOpen, true, f.columnCost }

// groupFamily returns the family of a field's objects if their keys should
// be fields too, and nil if the objects should stay whole.
func (p *planner) groupFamily(f *field) *family {
	first := slices.IndexFunc(f.values, func(v ref) bool { return p.is(v, tape.Object) })
	if first < 0 {
		return nil
	}
	inner := p.family(f.values[first])
	if inner == nil || inner == p.fields[0].family || inner.isDictionary() {
		return nil
	}
	members, repeated := 0, 0
	for _, v := range f.values {
		if p.family(v) == inner {
			members++
			if p.isReferable(v) {
				repeated++
			}
		}
	}
	usedElsewhere := 10*len(inner.members) > 11*p.count
	if 10*members < 9*p.sampled || 2*repeated > members || usedElsewhere && len(inner.keys) > smallGroup {
		return nil
	}
	return inner
}

// confirmShared reopens the short values that only the sample has in common.
func (p *planner) confirmShared(members []ref) {
	doubtful := make([]int, 0, 32)
	for i := range p.fields {
		if f := &p.fields[i]; f.role == roleShared && p.cellCost(f.shared) <= longValueSaving {
			doubtful = append(doubtful, i)
		}
	}
	sh, cells := &shape{fields: p.fields}, p.samples.take(len(p.fields))
	for ; len(doubtful) > 0 && len(members) > 0; members = members[1:] {
		clear(cells)
		p.bind(sh, 0, members[0], cells)
		doubtful = slices.DeleteFunc(doubtful, func(i int) bool {
			f := &p.fields[i]
			varies := cells[i] != noValue && p.facts[cells[i]].hash != p.facts[f.shared].hash
			if varies {
				f.makeColumn()
			}
			return varies
		})
	}
}

// chooseRole takes an open field out of the columns if it is sparse, bulky or
// nearly always the same.
func (p *planner) chooseRole(f *field, wide bool) {
	if f.mustBeNamed || f.namedCost < f.cost {
		f.isColumn, f.cost = false, f.namedCost
	}
	if f.isSource {
		return
	}
	name, usual := keyCost(len(f.path)), f.usual
	if usual == noValue {
		return
	}
	excepted, exceptions := (f.parents-p.sampled)*(name+absentCost), f.parents-p.sampled
	for _, v := range f.values {
		if p.facts[v].hash != p.facts[usual].hash {
			excepted, exceptions = excepted+name+p.cellCost(v), exceptions+1
		}
	}
	// To count or filter by a value that is mostly unwritten is hard, so a short one
	// that varies stays a column, unless there are too many and it varies rarely.
	worthwhile := wide && exceptions*rareException <= p.sampled || excepted+longValueSaving*p.sampled < f.cost
	if worthwhile && excepted < f.cost {
		f.role, f.shared, f.isColumn, f.cost = roleShared, usual, false, excepted
	}
}

func (f *field) mustName() { f.isColumn, f.cost, f.mustBeNamed = false, f.namedCost, true }

// nameSparseColumns names the fields that are often in a run of absent columns.
func (p *planner) nameSparseColumns() {
	sparse := make([]*field, 0, 32) // nil stands for any number of columns that every record has
	for i := range p.fields {
		if f := &p.fields[i]; f.isColumn && f.present < p.sampled {
			sparse = append(sparse, f)
		} else if f.isColumn && len(sparse) > 0 && sparse[len(sparse)-1] != nil {
			sparse = append(sparse, nil)
		}
	}
	if len(sparse) < absentRun {
		return
	}
	runs := p.indexes.take(len(sparse)) // how many each is in
	for record := range p.sampled {
		for start := 0; start < len(sparse); start++ {
			end := start
			for end < len(sparse) && sparse[end] != nil && sparse[end].values[record] == noValue {
				end++
			}
			for i := start; i < end && end-start >= absentRun; i++ {
				runs[i]++
			}
			start = end
		}
	}
	for i, f := range sparse {
		if runs[i]*rareException > p.sampled {
			f.mustName()
		}
	}
}

// limitColumns names the fields of a nested record that a reader would have to
// count too far to reach. A flat one keeps its columns, as in any table.
func (p *planner) limitColumns() {
	if len(p.fields) <= mostColumns || !slices.ContainsFunc(p.fields[1:], func(f field) bool { return f.holdsContainers }) {
		return
	}
	columns := 0
	for i := range p.fields {
		if f := &p.fields[i]; f.isColumn {
			if columns++; columns > mostColumns {
				f.mustName()
			}
		}
	}
}

// keepOneColumn gives a record that has none the cheapest column, since a row cannot be empty.
func (p *planner) keepOneColumn() {
	var cheapest *field
	for i := range p.fields {
		switch f := &p.fields[i]; {
		case f.isColumn:
			return
		case f.role == roleShared && !f.holdsContainers && (cheapest == nil || f.columnCost < cheapest.columnCost):
			cheapest = f
		}
	}
	if cheapest != nil {
		cheapest.makeColumn()
	}
}

// majority returns the value that more than half of the records have, if there is one.
func (p *planner) majority(values []ref) ref {
	// Such a value has two places in a row, or the first and the last.
	previous := p.facts[values[len(values)-1]].hash
	for _, v := range values {
		hash := p.facts[v].hash
		if hash == previous && v != noValue {
			return p.vote(values)
		}
		previous = hash
	}
	return noValue
}

// vote is majority by the method of Boyer and Moore.
func (p *planner) vote(values []ref) (leader ref) {
	lead, votes, hash := 0, 0, uint64(0)
	for _, v := range values {
		if lead == 0 {
			leader, hash = v, p.facts[v].hash
		}
		if lead--; p.facts[v].hash == hash {
			lead += 2
		}
	}
	for _, v := range values {
		if p.facts[v].hash == hash {
			votes++
		}
	}
	if 2*votes <= len(values) {
		return noValue
	}
	return leader
}

func (p *planner) columnsIn(group int) int {
	n := 0
	for i := group; i < p.fields[group].end; i++ {
		if p.fields[i].isColumn {
			n++
		}
	}
	return n
}

// groupsToSplit returns the paths of the widest groups, as many as must become
// records of their own for the rest to be narrow enough to read. A group that is
// most of the record stays, since a header without it would say little.
func (p *planner) groupsToSplit() map[string]bool {
	all := p.columnsIn(0)
	excess := all - mostGroupedColumns
	if excess <= 0 {
		return nil
	}
	type group struct{ index, columns int }
	var groups []group
	for i := 1; i < len(p.fields); i = p.fields[i].end {
		if columns := p.columnsIn(i); columns > 2 && 2*columns <= all {
			groups = append(groups, group{i, columns})
		}
	}
	if groups == nil {
		return nil
	}
	slices.SortStableFunc(groups, func(a, b group) int { return b.columns - a.columns })
	paths := map[string]bool{}
	for _, g := range groups {
		if excess > 0 {
			paths[string(p.fields[g.index].path)] = true
			excess -= g.columns - 1
		}
	}
	return paths
}
