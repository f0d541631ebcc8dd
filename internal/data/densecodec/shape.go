package densecodec

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A shape is how the members of a family are written as records.
type shape struct {
	fields  []field // the first is the whole object, and the fields of a group follow it
	columns []int
	count   int // of records expected

	// How many of the columns a record has outside a table, far from their list. It names the rest.
	positions int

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
	parent int    // the group that it is in
	end    int    // the field after this one and all inside it

	role     role
	isColumn bool       // an open field that is not a column is named where it occurs
	family   *family    // of a group
	shared   tape.Value // for roleShared
	template *template  // for roleTemplate

	// The rest is from the sample.
	values          []tape.Value // one for each record, absent or not
	parents         int          // records that have the group around the field
	columnCost      int          // of writing all values in a column
	cost            int          // of writing them as the role says
	namedCost       int          // of writing each with its path
	mustBeNamed     bool         // it is bulky, or too far along to count to
	holdsContainers bool
	isSource        bool // a template uses it, so it must stay open
}

// sampleSize is the most records of a family that planning looks at.
const sampleSize = 64

// These keep records legible, at a cost of a few percent.
const (
	// A nested object's keys become columns of its parent only up to this depth and width.
	mostGroupDepth, mostGroupedColumns = 4, 20
	// Or up to this width, if that object is most of the record.
	widestHeader = 32
	// No record with containers in it has more columns than this.
	mostColumns = 24
	// Outside a table, no record has more.
	mostPositions = 10
	// So many absent columns in a row are hard to count.
	absentRun = 3
	// A container of this many bytes is named, so that a reader need not count past it.
	bulkySize = 200
	// An object with so few keys is no reason for a type of its own.
	smallGroup = 4
	// From this many bytes on, a repeated object is better as a reference than as cells.
	referableRecord = 120
	// A type must save this many tokens on each record that stands outside a table.
	leastRecordSaving = 4
	// A value with exceptions is shared if that saves this many tokens a record,
	// or in a wide record if only one in so many is an exception.
	longValueSaving, rareException = 4, 8
)

type planner struct {
	*survey
	templates   bool
	fields      []field
	count       int             // of the family's records
	sampled     int             // of those
	arena       []tape.Value    // for the fields' values
	differences []difference    // reused by derive
	apart       map[string]bool // paths that must not become groups
}

// planShapes gives a shape to each family that has two records or more.
func planShapes(s *survey, families []*family, templates bool) {
	// A family takes over the objects that it holds as groups or shared values,
	// so it goes before theirs, which are smaller.
	families = slices.DeleteFunc(slices.Clone(families), func(f *family) bool { return len(f.members) < 2 })
	slices.SortStableFunc(families, func(a, b *family) int {
		return cmp.Compare(b.size/int64(len(b.members)), a.size/int64(len(a.members)))
	})
	p := planner{survey: s, templates: templates, fields: s.scratch.fields, arena: s.scratch.sample}
	defer func() { s.scratch.fields, s.scratch.sample = emptied(p.fields), emptied(p.arena) }()
	for _, f := range families {
		f.members = slices.DeleteFunc(f.members, func(v tape.Value) bool { return s.fact(v).hidden })
		if f.shape = nil; len(f.members) >= 2 && !f.isDictionary() {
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
	p.nameSparseColumns()
	p.limitColumns()
	p.keepOneColumn()
	// Each family bears its share of the legend.
	legend := int(clauseCost * min(f.size, int64(p.size(p.root))) / int64(p.size(p.root)))
	sh := &shape{count: p.count, hasPattern: p.patternPays(legend), positions: p.positions()}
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

// positions returns the most that a family's records may have outside a table.
// Those that will be references get none: a reader who has looked up the
// definition should not have to look up its type as well.
func (p *planner) positions() int {
	repeated, cost := 0, 0
	for _, v := range p.fields[0].values {
		if p.isReferable(v) {
			repeated++
		}
	}
	for i := range p.fields {
		if f := &p.fields[i]; f.isColumn {
			cost += f.cost
		}
	}
	const bytesPerToken = 4
	if 2*repeated > p.sampled && bytesPerToken*cost >= shortestReferred*p.sampled {
		return 0
	}
	return mostPositions
}

// scaled turns a cost for the sample into one for all records.
func (p *planner) scaled(cost int) int { return int(int64(cost) * int64(p.count) / int64(p.sampled)) }

// patternPays reports whether the drafted roles are better than columns alone.
func (p *planner) patternPays(legend int) bool {
	gain, cost, needs := 0, typeCost, markPattern
	for i := 1; i < len(p.fields); i++ {
		f := &p.fields[i]
		if f.mustBeNamed && f.role == roleOpen {
			return true
		}
		if cost += p.declaredCost(f); f.isColumn || f.role == roleGroup {
			continue
		}
		gain += f.columnCost - f.cost
		cost -= keyCost(len(f.path)) - 1 // it leaves the header
		if f.role == roleTemplate {
			needs |= markTemplate
		}
		if f.cost > 0 {
			needs |= markNamedCell
		}
	}
	return p.scaled(gain) > cost+legend*bits.OnesCount16(uint16(needs))
}

// declaredCost is what a field adds to the pattern.
func (p *planner) declaredCost(f *field) int {
	cost := keyCost(len(p.doc.KeyName(f.key)))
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
	saved, declared, varies := 0, typeCost+legend, false
	naming := 0 // what records outside a table pay for the columns past their positions
	for i := 1; i < len(sh.fields); i++ {
		f := &sh.fields[i]
		key := keyCost(len(p.doc.KeyName(f.key)))
		for _, v := range f.values {
			if v.Exists() {
				saved += key
			} else if f.role != roleGroup {
				saved -= absentCost // which columnCost counts, and an object does not pay
			}
		}
		if f.role != roleGroup {
			saved, varies = saved+f.columnCost-f.cost, varies || f.cost > 0 && !f.holdsContainers
		}
		if f.isColumn {
			sh.columns = append(sh.columns, i)
			if sh.headerCost += keyCost(len(f.path)); len(sh.columns) > sh.positions {
				naming += f.namedCost - f.cost
			}
		}
		if sh.hasPattern {
			declared += p.declaredCost(f)
		}
		f.values = nil
	}
	sh.saving, sh.positions = saved/p.sampled, min(sh.positions, len(sh.columns))
	saved -= naming
	// A record with no scalar of its own would be a row of brackets.
	sh.standalone = saved >= leastRecordSaving*p.sampled && varies && p.scaled(saved-recordCost*p.sampled) > declared+sh.headerCost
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
	nodes, fields := s.doc.Nodes(), sh.fields
	for i, member, end := group+1, object.Index()+1, object.Next().Index(); member < end; i = fields[i].end {
		if n, f := nodes[member], &fields[i]; n.KeyID() == f.key {
			v := s.doc.Value(member)
			if cells[i] = v; f.role == roleGroup && s.family(v) == f.family {
				s.bind(sh, i, v, cells)
			}
			member = n.After(member)
		}
	}
}
