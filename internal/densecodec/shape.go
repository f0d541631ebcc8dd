package densecodec

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/tape"
)

// A shape is how the members of a family are written as records.
type shape struct {
	fields  []field // the first is the whole object, and the fields of a group follow it
	columns []int
	count   int // of records expected

	hasPattern bool // the columns do not say it all
	headerCost int  // of the columns' names
	saving     int  // for each record, against an object with its keys
	standalone bool // a record outside a table repays the type

	declaration *declaration // once the writer has used it
}

// A field is one key of a shape, at any depth.
type field struct {
	key    tape.KeyID
	path   []byte // as it is written
	nested bool   // the path has more than one key
	end    int    // the field after this one and all inside it

	role     role
	isColumn bool       // an open field that is not a column is named where it occurs
	family   *family    // of a group
	shared   tape.Value // for roleShared
	template *template  // for roleTemplate

	// The rest is from the sample.
	values     []tape.Value // one for each record, absent or not
	parents    int          // records that have the group around the field
	columnCost int          // of writing all values in a column
	cost       int          // of writing them as the role says
	bulky      bool
	isSource   bool // a template uses it, so it must stay open
}

var (
	sampleSize = 64
	// A nested object's keys become columns of its parent only up to this depth and width.
	MostGroupDepth, MostColumns = 4, 20
	// A container of this size is named, so that a reader need not count past it.
	BulkySize = 200
	// An object of so few keys is not worth a type of its own.
	SmallGroup = 4
	RefGroup   = 120
	MinGain    = 1
)

type planOptions struct {
	share     bool // let patterns hold values
	templates bool
}

type planner struct {
	*survey
	planOptions
	fields      []field
	count       int          // of the family's records
	sampled     int          // of those
	arena       []tape.Value // for the fields' values
	differences []difference
	apart       map[string]bool // paths that must not become groups
}

// planShapes gives a shape to each family that has two records or more.
func planShapes(s *survey, families []*family, opts planOptions) {
	// A family takes over the objects that it holds as groups or shared values,
	// so it goes before theirs, which are smaller.
	families = slices.DeleteFunc(slices.Clone(families), func(f *family) bool { return len(f.members) < 2 })
	slices.SortStableFunc(families, func(a, b *family) int {
		return cmp.Compare(b.size/int64(len(b.members)), a.size/int64(len(a.members)))
	})
	p := planner{survey: s, planOptions: opts}
	for _, f := range families {
		f.members = slices.DeleteFunc(f.members, func(v tape.Value) bool { return s.fact(v).hidden })
		if f.shape = nil; len(f.members) >= 2 {
			f.shape = p.plan(f)
		}
	}
}

func (p *planner) plan(f *family) *shape {
	p.count, p.sampled, p.apart = len(f.members), min(len(f.members), sampleSize), nil
	p.draft(f)
	if p.apart = p.groupsToSplit(); p.apart != nil {
		p.draft(f)
	}
	// Each family bears its share of the legend.
	legend := int(clauseCost * min(f.size, int64(p.size(p.root))) / int64(p.size(p.root)))
	sh := &shape{count: p.count, hasPattern: p.patternPays(legend)}
	if !sh.hasPattern {
		for i := range p.fields {
			if field := &p.fields[i]; field.role != roleGroup {
				field.makeColumn()
			}
		}
	}
	sh.fields = slices.Clone(p.fields)
	p.price(sh, legend)
	if sh.saving <= 0 {
		return nil
	}
	if sh.standalone {
		p.hideHeld(sh, f.members)
	}
	return sh
}

// draft gives each of a family's keys the role that suits a sample of its members.
func (p *planner) draft(f *family) {
	p.arena = p.arena[:0]
	sample := p.newValues()
	for i := range sample {
		// One from each stretch, at an uneven offset, since data often has a period.
		from, to := int64(i)*int64(p.count)/int64(p.sampled), int64(i+1)*int64(p.count)/int64(p.sampled)
		sample[i] = f.members[from+int64(mix(uint64(i), 1)%uint64(to-from))]
	}
	p.fields = append(p.fields[:0], field{role: roleGroup, family: f, values: sample})
	p.addGroup(0, 1)
	if p.templates {
		p.findTemplates()
	}
	wide := p.columnsIn(0) > MostColumns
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
	clear(p.arena[start:])
	return p.arena[start:]
}

// addGroup adds a field for each key of the group at p.fields[index], which is the last.
func (p *planner) addGroup(index, depth int) {
	group := p.fields[index]
	// next and left step through the members of each record's object.
	next, left, parents := p.newValues(), make([]int, p.sampled), 0
	for i, object := range group.values {
		if object.Exists() && p.family(object) == group.family {
			next[i], left[i] = object.First(), object.Len()
			parents++
		}
	}
	for _, key := range group.family.keys {
		f := field{key: key, end: len(p.fields) + 1, values: p.newValues(), parents: parents, nested: index > 0}
		if f.path = slices.Clip(group.path); index > 0 {
			f.path = append(f.path, '.')
		}
		f.path = appendKey(f.path, p.root.Doc().KeyName(key))
		for i, member := range next {
			if left[i] > 0 && member.KeyID() == key {
				f.values[i], next[i] = member, member.Next()
				left[i]--
			}
		}
		p.measure(&f)
		if f.role == roleOpen && depth < MostGroupDepth && !p.apart[string(f.path)] {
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
	if p.isRepeated(v) {
		return referenceCost
	}
	return valueCost(v.Kind(), p.size(v))
}

// measure prices a field as a column, and shares its value if that never varies.
func (p *planner) measure(f *field) {
	var first tape.Value
	present, same, containerSize := 0, 0, 0
	for _, v := range f.values {
		f.columnCost += p.cellCost(v)
		if !v.Exists() {
			continue
		}
		if present++; present == 1 {
			first = v
		}
		if p.fact(v).hash == p.fact(first).hash {
			same++
		}
		if !v.IsScalar() && !p.isRepeated(v) {
			containerSize += p.size(v)
		}
	}
	f.bulky = containerSize > present*BulkySize
	f.makeColumn()
	if p.share && same == f.parents && same > 1 {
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
	if inner == nil || inner == p.fields[0].family {
		return nil
	}
	members, repeated := 0, 0
	for _, v := range f.values {
		if v.Exists() && p.family(v) == inner {
			members++
			if p.isRepeated(v) && p.size(v) >= RefGroup {
				repeated++
			}
		}
	}
	usedElsewhere := 10*len(inner.members) > 11*p.count
	if 10*members < 9*p.sampled || 2*repeated > members || usedElsewhere && len(inner.keys) > SmallGroup {
		return nil
	}
	return inner
}

// chooseRole takes an open field out of the columns if it is sparse, bulky or
// nearly always the same. Exceptions burden the reader, so unless the record
// is too wide anyway, they must save a good deal.
func (p *planner) chooseRole(f *field, wide bool) {
	name, usual := keyCost(len(f.path)), p.majority(f.values)
	named, excepted := 0, (f.parents-p.sampled)*(name+absentCost)
	for _, v := range f.values {
		cost := name + p.cellCost(v)
		if v.Exists() {
			named += cost
		}
		if !usual.Exists() || !v.Exists() || p.fact(v).hash != p.fact(usual).hash {
			excepted += cost
		}
	}
	if f.bulky || named < f.cost {
		f.isColumn, f.cost = false, named
	}
	least := MinGain * p.sampled
	if wide {
		least = 0
	}
	if p.share && !f.isSource && usual.Exists() && excepted+least < f.cost {
		f.role, f.shared, f.isColumn, f.cost = roleShared, usual, false, excepted
	}
}

// majority returns the value that more than half of the records have, if there is one.
func (p *planner) majority(values []tape.Value) tape.Value {
	hash := func(v tape.Value) uint64 {
		if !v.Exists() {
			return 0
		}
		return p.fact(v).hash
	}
	var leader tape.Value
	lead, votes := 0, 0
	for _, v := range values { // Boyer and Moore's vote
		switch {
		case lead == 0:
			leader, lead = v, 1
		case hash(v) == hash(leader):
			lead++
		default:
			lead--
		}
	}
	for _, v := range values {
		if hash(v) == hash(leader) {
			votes++
		}
	}
	if 2*votes <= len(values) {
		return tape.Value{}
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
// records of their own for the rest to be narrow enough to read.
func (p *planner) groupsToSplit() map[string]bool {
	excess := p.columnsIn(0) - MostColumns
	if excess <= 0 {
		return nil
	}
	type group struct{ index, columns int }
	var groups []group
	for i := 1; i < len(p.fields); i = p.fields[i].end {
		if columns := p.columnsIn(i); columns > 2 {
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

// scaled turns a cost for the sample into one for all records.
func (p *planner) scaled(cost int) int { return int(int64(cost) * int64(p.count) / int64(p.sampled)) }

// patternPays reports whether the drafted roles are better than columns alone.
func (p *planner) patternPays(legend int) bool {
	gain, hasColumn := 0, false
	var extra marks
	for i := range p.fields[1:] {
		f := &p.fields[i+1]
		if f.bulky && f.role == roleOpen {
			return true
		}
		if f.role != roleGroup {
			gain += f.columnCost - f.cost
		}
		if f.role == roleTemplate {
			extra |= markTemplate
		}
		if !f.isColumn && f.cost > 0 && f.role != roleGroup {
			extra |= markNamedCell
		}
		hasColumn = hasColumn || f.isColumn
	}
	cost := typeCost + legend
	if extra != 0 {
		cost += legend
	}
	for i := range p.fields[1:] {
		f := &p.fields[i+1]
		if cost += p.declaredCost(f); !f.isColumn && f.role != roleGroup {
			cost -= keyCost(len(f.path)) - 1 // it leaves the header
		}
	}
	return p.scaled(gain) > cost
}

// declaredCost is what a field adds to the pattern.
func (p *planner) declaredCost(f *field) int {
	cost := keyCost(len(p.root.Doc().KeyName(f.key)))
	switch f.role {
	case roleShared:
		cost += p.cellCost(f.shared)
	case roleTemplate:
		cost += f.template.cost()
	}
	return cost
}

// price lists a shape's columns, and works out where it is worth using.
func (p *planner) price(sh *shape, legend int) {
	saved, declared := 0, typeCost+legend
	for i := 1; i < len(sh.fields); i++ {
		f := &sh.fields[i]
		key := keyCost(len(p.root.Doc().KeyName(f.key)))
		for _, v := range f.values {
			if v.Exists() {
				saved += key
			} else if f.role != roleGroup {
				saved -= absentCost // which columnCost counts, and an object does not pay
			}
		}
		if f.role != roleGroup {
			saved += f.columnCost - f.cost
		}
		if f.isColumn {
			sh.columns = append(sh.columns, i)
			sh.headerCost += keyCost(len(f.path))
		}
		if sh.hasPattern {
			declared += p.declaredCost(f)
		}
		f.values = nil
	}
	sh.saving = saved / p.sampled
	sh.standalone = p.scaled(saved-recordCost*p.sampled) > declared+sh.headerCost
}

// hideHeld marks the objects that a shape's records will not write as values,
// so that they do not count towards a type of their own.
func (p *planner) hideHeld(sh *shape, members []tape.Value) {
	var holders []int
	for i := 1; i < len(sh.fields); i++ {
		if f := &sh.fields[i]; f.role == roleGroup || f.role == roleShared && f.shared.Len() > 0 {
			holders = append(holders, i)
		}
	}
	if holders == nil {
		return
	}
	cells := make([]tape.Value, len(sh.fields))
	for _, member := range members {
		clear(cells)
		p.bind(sh, 0, member, cells)
		for _, i := range holders {
			switch f, v := &sh.fields[i], cells[i]; {
			case !v.Exists():
			case f.role == roleGroup:
				p.fact(v).hidden = p.family(v) == f.family
			case v != f.shared && p.fact(v).hash == p.fact(f.shared).hash && !p.fact(v).hidden:
				p.fact(v).hidden = true
				for inner := range v.Descendants() {
					p.fact(inner).hidden = true
				}
			}
		}
	}
}

// bind sets cells[i] to an object's value for each field i inside a group.
func (s *survey) bind(sh *shape, group int, object tape.Value, cells []tape.Value) {
	member, left := object.First(), object.Len()
	for i := group + 1; left > 0; {
		f := &sh.fields[i]
		if member.KeyID() == f.key {
			if cells[i] = member; f.role == roleGroup && s.family(member) == f.family {
				s.bind(sh, i, member, cells)
			}
			member, left = member.Next(), left-1
		}
		i = f.end
	}
}
