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
	isColumn bool      // an open field that is not a column is named where it occurs
	family   *family   // of a group
	shared   ref       // for roleShared
	template *template // for roleTemplate

	// The rest is from the sample.
	values          []ref // one for each record, absent or not
	present         int   // records that have a value
	parents         int   // records that have the group around the field
	columnCost      int   // of writing all values in a column
	cost            int   // of writing them as the role says
	namedCost       int   // of writing each with its path
	mustBeNamed     bool  // it is bulky, or too far along to count to
	usual           ref   // the value that over half of the records have, if any
	textLength      int   // the mean of its strings and numbers
	isTextual       bool  // most values are those
	holdsContainers bool
	isSource        bool // a template uses it, so it must stay open
}

// sampleSize is the most records of a family that planning looks at.
const sampleSize = 64

// These keep records legible, at a cost of a few percent.
const (
	// A nested object's keys become columns of its parent only up to this depth
	// and, unless that object is most of the record, this width.
	mostGroupDepth, mostGroupedColumns = 4, 20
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
	useTemplates bool
	fields       []field
	count        int             // of the family's records
	sampled      int             // of those
	apart        map[string]bool // paths that must not become groups
}

// planShapes gives a shape to each family that has two records or more.
func planShapes(s *survey, families []*family, templates bool) {
	// A family takes over the objects that it holds as groups or shared values,
	// so it goes before theirs, which are smaller.
	families = slices.DeleteFunc(families, func(f *family) bool { return len(f.members) < 2 })
	slices.SortStableFunc(families, func(a, b *family) int {
		return cmp.Compare(b.size/int64(len(b.members)), a.size/int64(len(a.members)))
	})
	p := planner{survey: s, useTemplates: templates, fields: s.drafted}
	defer func() { s.drafted = emptied(p.fields) }()
	for _, f := range families {
		f.members = slices.DeleteFunc(f.members, func(v ref) bool { return s.facts[v].hidden })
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
	legend := int(clauseCost * min(f.size, int64(p.size(root))) / int64(p.size(root)))
	sh := p.shapes.one()
	sh.count, sh.hasPattern, sh.positions = p.count, p.patternPays(legend), p.positions()
	if !sh.hasPattern {
		for i := range p.fields {
			if field := &p.fields[i]; field.role != roleGroup {
				field.makeColumn()
			}
		}
	}
	sh.fields = p.memory.fields.clone(p.fields)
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
	sh.columns = p.indexes.take(len(sh.fields))[:0]
	for i := 1; i < len(sh.fields); i++ {
		f := &sh.fields[i]
		key := keyCost(len(p.doc.KeyName(f.key)))
		if saved += f.present * key; f.role != roleGroup {
			saved -= (p.sampled - f.present) * absentCost // which columnCost counts, and an object does not pay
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
func (p *planner) hideHeld(sh *shape, members []ref) {
	holders := make([]int, 0, 32)
	for i := 1; i < len(sh.fields); i++ {
		if f := &sh.fields[i]; f.role == roleGroup || f.role == roleShared && p.next(f.shared) > f.shared+1 {
			holders = append(holders, i)
		}
	}
	if len(holders) == 0 {
		return
	}
	cells := p.samples.take(len(sh.fields))
	for _, member := range members {
		clear(cells)
		p.bind(sh, 0, member, cells)
		for _, i := range holders {
			f, v := &sh.fields[i], cells[i]
			switch fact := &p.facts[v]; {
			case v == noValue:
			case f.role == roleGroup:
				fact.hidden = p.family(v) == f.family
			case v != f.shared && fact.hash == p.facts[f.shared].hash && !fact.hidden:
				for inner := v; inner < fact.next; inner++ {
					p.facts[inner].hidden = true
				}
			}
		}
	}
}

// bind sets cells[i] to an object's value for each field i inside a group.
func (s *survey) bind(sh *shape, group int, object ref, cells []ref) {
	facts, fields := s.facts, sh.fields[:len(cells)]
	for i, member, end := group+1, object+1, facts[object].next; member < end; i = fields[i].end {
		if m, f := &facts[member], &fields[i]; m.key == f.key {
			if cells[i] = member; f.role == roleGroup && s.layouts[m.layout].family == f.family {
				s.bind(sh, i, member, cells)
			}
			member = m.next
		}
	}
}
