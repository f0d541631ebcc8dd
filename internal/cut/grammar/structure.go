package grammar

import (
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A place is a shape at one spot in a document.
type place struct {
	shape   *schema.Shape
	role    role
	level   int // the indentation of the line on which the value starts
	entered int // recursive shapes on the way here
	inArray bool
}

// A role says what stands before a value on its line.
type role uint8

const (
	atRoot   role = iota // nothing
	afterKey             // its key
	inList               // its indentation, and the value brings its hyphen
)

func (at place) inner(shape *schema.Shape, role role, level int) place {
	return place{shape, role, level, at.entered, at.inArray}
}

// enter reports whether arrays and objects may still be written at a place.
func (g *generator) enter(at place) (place, bool) {
	if at.shape.Recursive {
		at.entered++
	}
	return at, at.entered <= g.MaxDepth && !g.exhausted()
}

func (g *generator) newline(level int) *expr { return g.text("\n" + strings.Repeat("  ", level)) }

// value matches a value and all the lines that belong to it.
func (g *generator) value(at place) *expr {
	if e, known := g.values[at]; known || at.shape == nil {
		return e
	}
	lead := [...]string{atRoot: "", afterKey: ": ", inList: "- "}[at.role]
	choices := []*expr{g.seq(g.text(lead), g.scalars(at))}
	if inside, ok := g.enter(at); ok {
		for _, f := range at.shape.Of(tape.Array) {
			choices = append(choices, g.array(f, inside))
		}
		for _, f := range at.shape.Of(tape.Object) {
			choices = append(choices, g.object(f, inside))
		}
	}
	g.values[at] = g.alt(choices...)
	return g.values[at]
}

func (g *generator) object(f *schema.Form, at place) *expr {
	g.concedeKeywords(f.Unmet)
	var empty *expr
	if f.Size.Min == 0 && !hasRequired(f) {
		empty = g.empty
	}
	switch at.role {
	case atRoot:
		return g.alt(empty, g.members(f, at, 0), g.keyedTable(f, at))
	case afterKey:
		lines := g.seq(g.newline(at.level+1), g.members(f, at, at.level+1))
		return g.alt(g.seq(g.text(":"), g.alt(empty, lines)), g.keyedTable(f, at))
	}
	return g.alt(g.seq(g.text("-"), empty), g.seq(g.text("- "), g.members(f, at, at.level+1)))
}

func hasRequired(f *schema.Form) bool {
	for _, field := range f.Fields {
		if field.Required {
			return true
		}
	}
	return false
}

// members matches one or more of an object's members, in the schema's order.
// The first has no line break before it, since it may follow a hyphen (§10).
func (g *generator) members(f *schema.Form, at place, level int) *expr {
	newline := g.newline(level)
	entry := named("entry", g.seq(g.freeKey(f), g.value(at.inner(f.Rest, afterKey, level))))
	if f.Fields == nil {
		return g.seq(entry, g.between(g.seq(newline, entry), f.Size, 1))
	}
	g.concedeKeywords(f.Named("minProperties", "maxProperties"))

	// Going backwards, following matches the fields from i on where an earlier
	// one was written, and opening where none was.
	following := g.star(g.seq(newline, entry))
	opening := g.seq(entry, following)
	for i := len(f.Fields) - 1; i >= 0; i-- {
		field := f.Fields[i]
		line := named(field.Name, g.seq(g.key(field.Name), g.value(at.inner(field.Shape, afterKey, level))))
		if field.Required {
			opening, following = g.seq(line, following), g.seq(newline, line, following)
		} else {
			opening, following = g.alt(g.seq(line, following), opening), g.seq(g.optional(g.seq(newline, line)), following)
		}
	}
	return opening
}

func (g *generator) array(f *schema.Form, at place) *expr {
	g.concedeKeywords(f.Unmet)
	count := f.Size
	if f == g.main && !at.inArray {
		count = schema.Range{Min: g.Rows, Max: g.Rows}
	}
	at.inArray = true

	var empty, filled *expr
	if count.Min == 0 {
		empty = g.text([...]string{atRoot: "[]", afterKey: ": []", inList: "[0]:"}[at.role])
	}
	if f.Prefix != nil {
		filled = g.tuple(f, at)
	} else if f.Rest != nil {
		filled = g.uniform(at.inner(f.Rest, inList, at.level+1), count, at.role != inList)
	}
	if at.role == inList {
		return g.seq(g.text("- "), g.alt(empty, g.seq(g.text("["), filled)))
	}
	return g.alt(empty, g.seq(g.text("["), filled))
}

// uniform matches, from the count on, an array whose items have one shape.
func (g *generator) uniform(item place, count schema.Range, asTable bool) *expr {
	cell, newline := g.scalars(item), g.newline(item.level)
	choices := []*expr{g.counted(series{g.seq(g.text("]: "), cell), g.seq(g.text(","), cell), 1}, count)}
	if !item.shape.IsScalar() {
		choices = append(choices, g.counted(series{g.text("]:"), named("item", g.seq(newline, g.value(item))), 0}, count))
	}
	if asTable {
		for _, l := range g.layouts(item) {
			choices = append(choices, g.counted(series{g.header("]", l), named("row", g.seq(newline, l.row)), 0}, count))
		}
	}
	return g.alt(choices...)
}

// tuple matches, from the count on, an array whose items each have their own shape.
func (g *generator) tuple(f *schema.Form, at place) *expr {
	const maxExtra = 20
	var choices []*expr
	cells, items, separator, nested := g.empty, g.empty, "]: ", false
	for n := 1; n <= min(f.Size.Max, max(len(f.Prefix), min(f.Size.Min, maxRepeat))+min(maxExtra, g.MaxRows)); n++ {
		item := at.inner(f.Item(n-1), inList, at.level+1)
		cells, separator = g.seq(cells, g.text(separator), g.scalars(item)), ","
		items, nested = g.seq(items, g.newline(item.level), g.value(item)), nested || !item.shape.IsScalar()
		if count := g.text(strconv.Itoa(n)); n >= f.Size.Min && nested {
			choices = append(choices, g.seq(count, g.alt(cells, g.seq(g.text("]:"), items))))
		} else if n >= f.Size.Min {
			choices = append(choices, g.seq(count, cells))
		}
	}
	return g.alt(choices...)
}
