package render

import (
	"iter"
	"slices"
	"strings"
)

// This file fits a table into a terminal. Each column starts at the width that
// it would like, and they give way in stages, the least harmful first.

const (
	gutter     = 2  // between columns
	barColumns = 28 // what a bar column would like
	maxWord    = 18 // a longer word in a header may be broken
)

// A slot is a column's place on the screen.
type slot struct {
	Column
	index   int // in the table
	content int // the widest cell
	word    int // the widest word of the header, or its share of the group's
	width   int
}

// A squeeze is how narrow each kind of column may become at one stage.
type squeeze struct {
	name, prose, bar int
	wrapHeaders      bool
}

var (
	gentle = []squeeze{
		{name: 48, prose: 40, bar: 16},
		{name: 36, prose: 30, bar: 12, wrapHeaders: true},
		{name: 26, prose: 22, bar: 8, wrapHeaders: true},
	}
	hard       = squeeze{name: 18, prose: 16, bar: 5, wrapHeaders: true}
	lastResort = squeeze{name: 4, prose: 4, bar: 3, wrapHeaders: true}
)

// layout returns the parts in which to draw the table: one, if at all possible.
func (t Table) layout(columns int) [][]slot {
	slots := t.measure()
	for {
		if fitted, ok := fit(slots, columns, gentle...); ok {
			return [][]slot{fitted}
		}
		optional := len(slots) - 1
		for optional > 0 && !slots[optional].Optional {
			optional--
		}
		if optional == 0 {
			break
		}
		slots = slices.Delete(slots, optional, optional+1)
	}
	if _, ok := fit(slots, columns, hard); !ok {
		// A bar means nothing in a part without its number.
		slots = append(slots[:1], slices.DeleteFunc(slots[1:], func(s slot) bool { return s.Kind == Bar })...)
	}
	stages := append(slices.Clone(gentle), hard, lastResort)
	parts := split(slots, columns)
	for i, part := range parts {
		parts[i], _ = fit(part, columns, stages...)
	}
	return parts
}

func (t Table) measure() []slot {
	slots := make([]slot, len(t.Columns))
	for i, column := range t.Columns {
		column.Header, column.Group = Printable(column.Header), Printable(column.Group)
		s := slot{Column: column, index: i, content: 1}
		for _, row := range t.Rows {
			s.content = max(s.content, width(Printable(row.cell(i).Text)))
		}
		if column.Kind == Bar {
			s.content = barColumns
		}
		for word := range strings.FieldsSeq(column.Header) {
			s.word = max(s.word, min(width(word), maxWord))
		}
		s.width = max(s.content, width(column.Header))
		slots[i] = s
	}
	for start, end := range slotGroups(slots) {
		// Make room for a group's header that is wider than its columns.
		first := &slots[start]
		rest := span(slots[start:end]) - first.width
		first.width = max(first.width, width(first.Group)-rest)
		first.word = max(first.word, min(width(first.Group), maxWord)-rest)
	}
	return slots
}

func slotGroups(slots []slot) iter.Seq2[int, int] {
	return groups(len(slots), func(i int) string { return slots[i].Group })
}

// span returns the width of neighbouring slots.
func span(slots []slot) int {
	total := gutter * (len(slots) - 1)
	for _, s := range slots {
		total += s.width
	}
	return max(total, 0)
}

// fit narrows a copy of slots, and reports whether that was enough.
func fit(slots []slot, columns int, stages ...squeeze) ([]slot, bool) {
	slots = slices.Clone(slots)
	excess := span(slots) - columns
	for _, stage := range stages {
		for ; excess > 0; excess-- {
			roomiest, slack := -1, 0
			for i, s := range slots {
				if spare := s.width - stage.floor(s); spare > slack {
					roomiest, slack = i, spare
				}
			}
			if roomiest < 0 {
				break
			}
			slots[roomiest].width--
		}
	}
	return slots, excess <= 0
}

func (q squeeze) floor(s slot) int {
	content := min(s.content, [...]int{Name: q.name, Number: s.content, Prose: q.prose, Bar: q.bar}[s.Kind])
	if q.wrapHeaders {
		return max(content, s.word)
	}
	return max(content, s.word, width(s.Header))
}

// split deals the columns into parts that each begin with the first column.
// A group stays together if it fits in a part of its own.
func split(slots []slot, columns int) [][]slot {
	key, rest := slots[:1], slots[1:]
	fits := func(part, more []slot) bool {
		_, ok := fit(slices.Concat(part, more), columns, hard)
		return ok
	}
	var parts [][]slot
	part := key
	add := func(more []slot) {
		if len(part) > 1 && !fits(part, more) {
			parts = append(parts, part)
			part = key
		}
		part = slices.Concat(part, more)
	}
	for start, end := range slotGroups(rest) {
		if fits(key, rest[start:end]) {
			add(rest[start:end])
			continue
		}
		for i := start; i < end; i++ {
			add(rest[i : i+1])
		}
	}
	return append(parts, part)
}
