package densecodec

import (
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// draft gives each of a family's keys the role that suits a sample of its members.
func (p *planner) draft(f *family) {
	p.arena, p.fields = emptied(p.arena), emptied(p.fields)
	sample := p.newValues()
	for i := range sample {
		// One from each stretch, at an uneven offset, since data often has a period.
		from, to := int64(i)*int64(p.count)/int64(p.sampled), int64(i+1)*int64(p.count)/int64(p.sampled)
		sample[i] = f.members[from+int64(mix(uint64(i), 1)%uint64(to-from))]
	}
	p.fields = append(p.fields, field{role: roleGroup, family: f, values: sample})
	p.addGroup(0, 1)
	if p.templates {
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

func (p *planner) newValues() []tape.Value {
	if cap(p.arena)-len(p.arena) < p.sampled {
		p.arena = make([]tape.Value, 0, max(2*cap(p.arena), 8*p.sampled))
	}
	start := len(p.arena)
	p.arena = p.arena[:start+p.sampled]
	return p.arena[start:]
}

// addGroup adds a field for each key of the group at p.fields[index], which is the last.
func (p *planner) addGroup(index, depth int) {
	group := p.fields[index]
	// A cursor steps through the members of one record's object.
	var room [sampleSize]struct{ next, end int }
	cursors, parents := room[:p.sampled], 0
	for i, object := range group.values {
		if object.Exists() && p.family(object) == group.family {
			cursors[i].next, cursors[i].end = object.Index()+1, object.Next().Index()
			parents++
		}
	}
	nodes := p.doc.Nodes()
	for _, key := range group.family.keys {
		f := field{key: key, end: len(p.fields) + 1, values: p.newValues(), parents: parents, parent: index}
		if f.path = slices.Clip(group.path); index > 0 {
			f.path = append(f.path, '.')
		}
		f.path = appendKey(f.path, p.doc.KeyName(key))
		for i := range cursors {
			if c := &cursors[i]; c.next < c.end && nodes[c.next].KeyID() == key {
				f.values[i], c.next = p.doc.Value(c.next), nodes[c.next].After(c.next)
			}
		}
		p.measure(&f)
		if f.role == roleOpen && depth < mostGroupDepth && !p.apart[string(f.path)] {
			f.family = p.groupFamily(&f)
		}
		if p.fields = append(p.fields, f); f.family != nil {
			p.fields[len(p.fields)-1].role, p.fields[len(p.fields)-1].isColumn = roleGroup, false
			p.addGroup(len(p.fields)-1, depth+1)
		}
	}
	p.fields[index].end = len(p.fields)
}

func (p *planner) cellCost(v tape.Value) int {
	if !v.Exists() {
		return absentCost
	}
	return p.costOf(v.Kind(), p.fact(v))
}

func (p *planner) costOf(kind tape.Kind, f *fact) int {
	if p.repeats[f.repeat].count > 1 {
		return referenceCost
	}
	return valueCost(kind, int(f.size))
}

// measure prices a field as a column, and shares its value if that never varies.
func (p *planner) measure(f *field) {
	var first tape.Value
	var firstHash uint64
	present, same, cost, containerSize := 0, 0, 0, 0
	for _, v := range f.values {
		if !v.Exists() {
			continue
		}
		kind, fact := v.Kind(), p.fact(v)
		if present++; present == 1 {
			first, firstHash = v, fact.hash
		}
		if fact.hash == firstHash {
			same++
		}
		if cost += p.costOf(kind, fact); kind >= tape.Array {
			if f.holdsContainers = true; !p.isRepeated(v) {
				containerSize += int(fact.size)
			}
		}
	}
	f.columnCost, f.namedCost = cost+(p.sampled-present)*absentCost, cost+present*keyCost(len(f.path))
	f.mustBeNamed = containerSize > present*bulkySize
	f.makeColumn()
	if same == f.parents && same > 1 {
		f.role, f.shared, f.isColumn, f.cost = roleShared, first, false, 0
	}
}

func (f *field) makeColumn() { f.role, f.isColumn, f.cost = roleOpen, true, f.columnCost }

// groupFamily returns the family of a field's objects if their keys should
// be fields too, and nil if the objects should stay whole.
func (p *planner) groupFamily(f *field) *family {
	first := slices.IndexFunc(f.values, func(v tape.Value) bool { return v.Is(tape.Object) })
	if first < 0 {
		return nil
	}
	inner := p.family(f.values[first])
	if inner == nil || inner == p.fields[0].family || inner.isDictionary() {
		return nil
	}
	members, repeated := 0, 0
	for _, v := range f.values {
		if v.Exists() && p.family(v) == inner {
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
func (p *planner) confirmShared(members []tape.Value) {
	var doubtful []int
	for i := range p.fields {
		if f := &p.fields[i]; f.role == roleShared && p.cellCost(f.shared) <= longValueSaving {
			doubtful = append(doubtful, i)
		}
	}
	sh, cells := &shape{fields: p.fields}, make([]tape.Value, len(p.fields))
	for ; len(doubtful) > 0 && len(members) > 0; members = members[1:] {
		clear(cells)
		p.bind(sh, 0, members[0], cells)
		doubtful = slices.DeleteFunc(doubtful, func(i int) bool {
			f := &p.fields[i]
			varies := cells[i].Exists() && p.fact(cells[i]).hash != p.fact(f.shared).hash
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
	name, usual := keyCost(len(f.path)), p.majority(f.values)
	if !usual.Exists() {
		return
	}
	excepted, exceptions := (f.parents-p.sampled)*(name+absentCost), f.parents-p.sampled
	for _, v := range f.values {
		if !v.Exists() || p.fact(v).hash != p.fact(usual).hash {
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
	var sparse []*field // nil stands for any number of columns that every record has
	for i := range p.fields {
		if f := &p.fields[i]; f.isColumn && slices.Contains(f.values, tape.Value{}) {
			sparse = append(sparse, f)
		} else if f.isColumn && len(sparse) > 0 && sparse[len(sparse)-1] != nil {
			sparse = append(sparse, nil)
		}
	}
	runs := make([]int, len(sparse)) // how many each is in
	for record := range p.sampled {
		for start := 0; start < len(sparse); start++ {
			end := start
			for end < len(sparse) && sparse[end] != nil && !sparse[end].values[record].Exists() {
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
	if !slices.ContainsFunc(p.fields[1:], func(f field) bool { return f.holdsContainers }) {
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
func (p *planner) majority(values []tape.Value) tape.Value {
	var room [sampleSize]uint64
	hashes := room[:len(values)] // zero for an absent value
	leader, lead, votes := 0, 0, 0
	for i, v := range values { // Boyer and Moore's vote
		if v.Exists() {
			hashes[i] = p.fact(v).hash
		}
		switch {
		case lead == 0:
			leader, lead = i, 1
		case hashes[i] == hashes[leader]:
			lead++
		default:
			lead--
		}
	}
	for _, hash := range hashes {
		if hash == hashes[leader] {
			votes++
		}
	}
	if 2*votes <= len(values) {
		return tape.Value{}
	}
	return values[leader]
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
// most of the record stays if it can, since a header without it would say little.
func (p *planner) groupsToSplit() map[string]bool {
	all := p.columnsIn(0)
	excess := all - mostGroupedColumns
	if excess <= 0 {
		return nil
	}
	type group struct{ index, columns int }
	var groups []group
	for i := 1; i < len(p.fields); i = p.fields[i].end {
		if columns := p.columnsIn(i); columns > 2 && (2*columns <= all || all > widestHeader) {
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
