package tooncodec

import (
	"fmt"
	"iter"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// CountCells returns how many of a document's scalars [Encode] writes as the
// cells of a table, and how many it has in all.
func CountCells(root tape.Value) (cells, scalars int) {
	return new(tableFinder).countCells(root, false), countScalars(root)
}

// WhyNotTable names the first thing that keeps v from TOON's tabular form (§9.3)
// or keyed tabular form (§9.5), as a clause such as `"labels" holds an array`.
// It is empty for a table.
func WhyNotTable(v tape.Value) string {
	var f tableFinder
	switch {
	case f.fit(v) != noTable:
		return ""
	case v.Len() == 0:
		return "it has no records"
	case !f.obstacle.at.Exists():
		return "it has only one entry"
	}
	return f.obstacle.describe(v)
}

type tableFit uint8

const (
	noTable    tableFit = iota
	sameOrder           // every row has its keys in the first row's order
	mixedOrder          // some row needs reordering
)

// tableFinder decides what is a table. The first row is the model for the others.
type tableFinder struct {
	byKey    []tape.Value // by KeyID; zero between uses
	stack    []tape.Value
	obstacle obstacle // why the last value was no table
}

// forget drops every pointer into the document, so that a pool does not keep it alive.
func (f *tableFinder) forget() {
	clear(f.stack[:cap(f.stack)])
	f.obstacle = obstacle{}
}

func (f *tableFinder) fit(v tape.Value) tableFit {
	if v.Len() == 0 || v.Len() == 1 && v.Kind() == tape.Object {
		return noTable
	}
	model := v.First()
	if !f.isModel(model) {
		return noTable
	}
	fit := sameOrder
	for row := range v.Children() {
		if row != model && !tape.SameLayout(model, row) {
			if fit = mixedOrder; !f.matches(model, row) {
				return noTable
			}
		}
	}
	return fit
}

// countCells follows the encoder, in which a list's item is never a table itself.
func (f *tableFinder) countCells(v tape.Value, isItem bool) (cells int) {
	if !isItem && f.fit(v) != noTable {
		return countScalars(v)
	}
	for child := range v.Children() {
		if !child.IsScalar() {
			cells += f.countCells(child, v.Kind() == tape.Array)
		}
	}
	return cells
}

func countScalars(container tape.Value) (n int) {
	for v := range container.Descendants() {
		if v.IsScalar() {
			n++
		}
	}
	return n
}

// isModel reports whether a record is made of scalars and non-empty objects alone.
func (f *tableFinder) isModel(record tape.Value) bool {
	if record.Kind() != tape.Object || record.Len() == 0 {
		return f.blocked(record, tape.Value{})
	}
	for v := range record.Descendants() {
		if !v.IsScalar() && (v.Kind() == tape.Array || v.Len() == 0) {
			return f.blocked(v, tape.Value{})
		}
	}
	return true
}

// matches reports whether v has the model's keys at every level, in any order.
func (f *tableFinder) matches(model, v tape.Value) bool {
	if model.IsScalar() && v.IsScalar() {
		return true
	}
	if model.Kind() != v.Kind() || model.Len() != v.Len() {
		return f.blocked(v, model)
	}
	for modelMember, member := range f.pairs(model, v) {
		if !member.Exists() {
			return f.blocked(v, model)
		}
		if !f.matches(modelMember, member) {
			return false
		}
	}
	return true
}

func (f *tableFinder) blocked(at, model tape.Value) bool {
	f.obstacle = obstacle{at, model}
	return false
}

// pairs yields each of the model's members with the record's of the same key,
// or with the zero Value, in time linear in the two.
func (f *tableFinder) pairs(model, record tape.Value) iter.Seq2[tape.Value, tape.Value] {
	return func(yield func(tape.Value, tape.Value) bool) {
		base := f.pushInOrder(model, record)
		for i, member := 0, model.First(); i < model.Len() && yield(member, f.stack[base+i]); i++ {
			member = member.Next()
		}
		f.stack = f.stack[:base]
	}
}

func (f *tableFinder) pushInOrder(model, record tape.Value) (base int) {
	if keys := record.Doc().KeyCount(); len(f.byKey) < keys {
		f.byKey = make([]tape.Value, keys)
	}
	for member := range record.Children() {
		f.byKey[member.KeyID()] = member
	}
	base = len(f.stack)
	for member := range model.Children() {
		f.stack = append(f.stack, f.byKey[member.KeyID()])
	}
	for member := range record.Children() {
		f.byKey[member.KeyID()] = tape.Value{}
	}
	return base
}

// An obstacle is a value that no table can hold, or that differs from its model.
type obstacle struct{ at, model tape.Value }

func (o obstacle) describe(table tape.Value) string {
	row, number := childAround(table, o.at)
	field := dottedPath(row, o.at)
	switch {
	case o.at.Kind() == tape.Object && o.model.Is(tape.Object):
		if field != "" {
			field += "."
		}
		if key, ok := firstMissing(o.model, o.at); ok {
			return fmt.Sprintf("record %d lacks %q", number, field+key)
		}
		key, _ := firstMissing(o.at, o.model)
		return fmt.Sprintf("record 1 lacks %q", field+key)
	case o.at == row:
		return fmt.Sprintf("item %d is %s", number, noun(row))
	case o.model.Exists():
		return fmt.Sprintf("%q is %s in record 1 but %s in record %d", field, noun(o.model), noun(o.at), number)
	}
	return fmt.Sprintf("%q holds %s", field, noun(o.at))
}

// childAround returns the child that is or holds v, and its number from 1.
func childAround(parent, v tape.Value) (child tape.Value, number int) {
	for child, number = parent.First(), 1; child.Next().Index() <= v.Index(); number++ {
		child = child.Next()
	}
	return child, number
}

// dottedPath names a field within its record, as --fields would.
func dottedPath(record, field tape.Value) string {
	var keys []string
	for at := record; at != field; {
		at, _ = childAround(at, field)
		keys = append(keys, string(at.Key()))
	}
	return strings.Join(keys, ".")
}

// firstMissing returns the first of the model's keys that the record lacks.
func firstMissing(model, record tape.Value) (key string, ok bool) {
	for modelMember, member := range new(tableFinder).pairs(model, record) {
		if !member.Exists() {
			return string(modelMember.Key()), true
		}
	}
	return "", false
}

func noun(v tape.Value) string {
	switch kind := v.Kind(); {
	case kind == tape.Null:
		return "null"
	case kind == tape.Object && v.Len() == 0:
		return "an empty object"
	case v.IsScalar():
		return "a " + kind.String()
	default:
		return "an " + kind.String()
	}
}
