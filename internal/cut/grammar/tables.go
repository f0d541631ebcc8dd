package grammar

import (
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A layout is one choice of a table's columns, with the row that goes with it.
// Rows must agree with their header, so each layout needs rules of its own.
type layout struct {
	fields, row *expr
	rarity      int // counts omitted fields, so that the fullest layouts are kept
}

// A value beyond these limits can still be written, as a list.
const (
	maxLayouts     = 64
	maxFreeColumns = 6   // of a table whose rows are maps
	wideRecord     = 500 // the fields beyond which only the fullest choice of columns is followed
)

func (g *generator) header(closing string, l layout) *expr {
	return named("header", g.seq(g.text(closing), g.text("{"), l.fields, g.text("}:")))
}

// layouts returns the ways to write a shape's objects as rows (§9.3).
func (g *generator) layouts(at place) []layout {
	at.role, at.level = inList, 0
	if known, ok := g.tables[at]; ok {
		return known
	}
	var all []layout
	if inside, ok := g.enter(at); ok {
		for _, f := range at.shape.Of(tape.Object) {
			g.concedeKeywords(f.Unmet)
			for _, l := range slices.Concat(g.recordLayouts(f, inside), g.mapLayouts(f, inside)) {
				if i := slices.IndexFunc(all, func(other layout) bool { return other.fields == l.fields }); i >= 0 {
					all[i].row = g.alt(all[i].row, l.row)
				} else if l.fields != g.empty {
					all = append(all, l)
				}
			}
		}
	}
	g.tables[at] = commonest(all)
	return g.tables[at]
}

func commonest(layouts []layout) []layout {
	slices.SortStableFunc(layouts, func(a, b layout) int { return a.rarity - b.rarity })
	return layouts[:min(len(layouts), maxLayouts)]
}

func (g *generator) recordLayouts(f *schema.Form, at place) []layout {
	layouts := []layout{{g.empty, g.empty, 0}}
	for _, field := range f.Fields {
		if len(f.Fields) > wideRecord {
			layouts = layouts[:min(len(layouts), 1)]
		}
		columns := g.columns(g.key(field.Name), at.inner(field.Shape, inList, 0))
		if !field.Required {
			columns = append(columns, layout{g.empty, g.empty, 1})
		}
		var longer []layout
		for _, l := range layouts {
			for _, column := range columns {
				longer = append(longer, g.join(l, column))
			}
		}
		layouts = commonest(longer)
	}
	return layouts
}

func (g *generator) mapLayouts(f *schema.Form, at place) (layouts []layout) {
	key := g.freeKey(f)
	if key == nil || f.Fields != nil {
		return nil
	}
	for _, column := range g.columns(key, at.inner(f.Rest, inList, 0)) {
		l := layout{g.empty, g.empty, 0}
		for width := 1; width <= min(maxFreeColumns, f.Size.Max); width++ {
			if l = g.join(l, column); width >= f.Size.Min {
				layouts = append(layouts, layout{l.fields, l.row, l.rarity + width})
			}
		}
	}
	return layouts
}

// columns returns the ways to write one field: as a cell, or as a group of them.
func (g *generator) columns(key *expr, at place) (columns []layout) {
	if cell := g.scalars(at); cell != nil {
		columns = append(columns, layout{key, cell, 0})
	}
	if !at.shape.Any {
		for _, l := range g.layouts(at) {
			columns = append(columns, layout{g.seq(key, g.text("{"), l.fields, g.text("}")), l.row, l.rarity})
		}
	}
	return columns
}

func (g *generator) join(a, b layout) layout {
	comma := g.text(",")
	if a.fields == g.empty || b.fields == g.empty {
		comma = g.empty
	}
	return layout{g.seq(a.fields, comma, b.fields), g.seq(a.row, comma, b.row), a.rarity + b.rarity}
}

// keyedTable matches an object written as a table with a key before each row
// (§9.5), as encoders write one whose members are records with like keys.
func (g *generator) keyedTable(f *schema.Form, at place) *expr {
	entry := func(key *expr, l layout) *expr {
		return named("row", g.seq(g.newline(at.level+1), key, g.text(": "), l.row))
	}
	var choices []*expr
	if f.Fields == nil && f.Rest != nil {
		for _, l := range g.layouts(at.inner(f.Rest, inList, 0)) {
			choices = append(choices, g.counted(series{g.header(":]", l), entry(g.freeKey(f), l), 0}, f.Size))
		}
	}

	var headers []layout
	entries := map[*expr][]*expr{} // by header, for each field
	for i, field := range f.Fields {
		for _, l := range g.layouts(at.inner(field.Shape, inList, 0)) {
			if entries[l.fields] == nil {
				headers, entries[l.fields] = append(headers, l), make([]*expr, len(f.Fields))
			}
			entries[l.fields][i] = entry(g.key(field.Name), l)
		}
	}
	for _, l := range headers {
		for n, rows := range g.selections(f, entries[l.fields]) {
			if n >= 2 {
				choices = append(choices, g.seq(g.text(strconv.Itoa(n)), g.header(":]", l), rows))
			}
		}
	}
	return g.seq(g.text("["), g.alt(choices...))
}

// selections returns, for each n, what matches n of a record's entries in
// order, the required ones among them.
func (g *generator) selections(f *schema.Form, entries []*expr) []*expr {
	byCount := []*expr{g.empty}
	for i, entry := range entries {
		if entry == nil && f.Fields[i].Required || g.exhausted() {
			return nil
		} else if entry == nil {
			continue
		}
		longer := make([]*expr, len(byCount)+1)
		for n, rows := range byCount {
			if longer[n+1] = g.seq(rows, entry); !f.Fields[i].Required {
				longer[n] = g.alt(longer[n], rows)
			}
		}
		byCount = longer
	}
	return byCount
}
