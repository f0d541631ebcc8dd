package repair

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A table is a header's columns, ready to read rows with.
type table struct {
	header
	leaves []leaf
}

type leaf struct {
	name string
	want expectation
}

func newTable(h header, row expectation) *table {
	tb := &table{header: h}
	tb.delimiter = h.separator()
	tb.addLeaves(h.fields, row)
	return tb
}

func (tb *table) addLeaves(columns []column, want expectation) {
	for _, c := range columns {
		if c.group != nil {
			tb.addLeaves(c.group, want.member(c.name))
		} else {
			tb.leaves = append(tb.leaves, leaf{c.name, want.member(c.name)})
		}
	}
}

// fits reports whether some delimiter gives a line one cell for each column.
func (tb *table) fits(p piece) bool {
	return slices.ContainsFunc([]byte(delimiters), func(d byte) bool {
		return (len(tb.leaves) > 1 || d == tb.delimiter) && len(split(p, d)) == len(tb.leaves)
	})
}

func (t *reader) table(h header, want expectation, s *scope) error {
	single := !h.brackets && want.has(tape.Object) && !want.has(tape.Array)
	tb := newTable(h, want.item(0))
	if single {
		tb = newTable(h, want)
	}
	rows, err := t.gatherRows(tb, s)
	if err != nil {
		return err
	}
	if rows, err = t.tidyRows(tb, rows); err != nil {
		return err
	}
	switch {
	case single && len(rows) == 1:
		t.fix(h.at, fixHeader, "read a table of one row as the object that the schema wants")
		return t.row(tb, rows[0])
	case !h.brackets && len(rows) < 2 && want == nil:
		return t.refuse(h.at, Ambiguous, "the header has no count, so it may be one object or a list; write key[N]{fields}: for a list")
	case !h.brackets:
		t.fix(h.at, fixCount, "counted the items of a header that gave no number")
	}
	if err := t.open(h.at, tape.Array); err != nil {
		return err
	}
	for _, row := range rows {
		if err := t.row(tb, row); err != nil {
			return err
		}
	}
	t.out.Close()
	return t.checkCount(h, len(rows))
}

var bracketedRow = pattern(`^(\[[^\[\]]*\]|\{[^{}]*\}|\([^()]*\)),?$`)

// every is false for no rows.
func every(rows []piece, holds func(row piece) bool) bool {
	return len(rows) > 0 && !slices.ContainsFunc(rows, func(row piece) bool { return !holds(row) })
}

// tidyRows mends what holds for a table as a whole: bullets, brackets, bars,
// the delimiter, and field names repeated as a row.
func (t *reader) tidyRows(tb *table, rows []piece) ([]piece, error) {
	isBulleted := func(row piece) bool { return bullet().MatchString(row.text) }
	for _, row := range rows {
		if ellipsis().MatchString(row.text) || (!tb.fits(row) || len(tb.leaves) == 1 && !startsSentence(row.text)) && omission().MatchString(row.text) {
			return nil, t.leftOut(row)
		}
	}
	if every(rows, isBulleted) {
		t.fix(rows[0].at, fixYAML, "removed bullets from a table's rows")
		t.misread = t.misread || isItem(rows[0].text) // An encoder quotes only this bullet.
		for i, row := range rows {
			rows[i] = row.from(len(bullet().FindString(row.text)))
		}
	} else if i := slices.IndexFunc(rows, func(row piece) bool { return strings.HasPrefix(row.text, "- ") }); i >= 0 {
		return nil, t.refuse(rows[i].at, Ambiguous, "only some rows start with a hyphen; rows have none, so quote a cell that does")
	}
	if len(tb.leaves) > 1 && every(rows, func(row piece) bool { return bracketedRow().MatchString(row.text) }) {
		t.fix(rows[0].at, fixPunctuation, "removed brackets from around a table's rows")
		t.misread = true
		for i, row := range rows {
			rows[i] = piece{strings.TrimSuffix(row.text, ","), row.at}.inside()
		}
	}
	if len(tb.leaves) > 1 && every(rows, tb.assignsEachColumn) {
		t.misread = true
		return nil, t.refuse(rows[0].at, Ambiguous, "the cells repeat their columns' names; write only the values")
	}
	rows, err := t.withoutBars(tb, rows)
	if err != nil {
		return nil, err
	}
	if rows, err = t.withoutHeading(tb, rows); err != nil {
		return nil, err
	}
	t.chooseDelimiter(tb, rows)
	return rows, nil
}

// assignsEachColumn knows a row such as name=Ada,city=Rome.
func (tb *table) assignsEachColumn(row piece) bool {
	return slices.EqualFunc(split(row, tb.delimiter), tb.leaves, func(cell piece, column leaf) bool {
		return strings.HasPrefix(cell.text, column.name+"=")
	})
}

// chooseDelimiter changes the delimiter to another that fits every row, if the declared one does not.
func (t *reader) chooseDelimiter(tb *table, rows []piece) {
	for _, d := range append([]byte{tb.delimiter}, delimiters...) {
		misfit := func(row piece) bool {
			inSentence := d == ';' && d != tb.delimiter && strings.Contains(row.text, "; ")
			return inSentence || len(split(row, d)) != len(tb.leaves)
		}
		if len(tb.leaves) > 1 && !slices.ContainsFunc(rows, misfit) {
			if d != tb.delimiter {
				t.fix(rows[0].at, fixDelimiter, "read a delimiter that the brackets did not declare")
			}
			tb.delimiter = d
			return
		}
	}
}

func (t *reader) keyedTable(h header, want expectation) error {
	if err := t.open(h.at, tape.Object); err != nil {
		return err
	}
	found := 0
	for ; len(t.rest) > 0 && (t.rest[0].indent > h.indent || t.rest[0].indent == h.indent && found < h.count); found++ {
		l := t.take()
		if t.checkStep(l, h.indent); l.afterBlank && found > 0 {
			t.fix(l.at, fixIndentation, "ignored a blank line")
		}
		colon := keyEnd(l.text)
		if colon < 0 || l.text[colon] != ':' {
			return t.stray(l)
		}
		name, err := t.name(l.until(colon).trim())
		if err != nil {
			return err
		}
		if err := t.key(l.at, name); err != nil {
			return err
		}
		tb, cells := newTable(h, want.member(name)), l.from(colon+1).trim()
		t.chooseDelimiter(tb, []piece{cells})
		if err := t.row(tb, cells); err != nil {
			return err
		}
	}
	t.out.Close()
	return t.checkCount(h, found)
}

func (t *reader) row(tb *table, row piece) error {
	cells, err := t.rowCells(tb, row)
	if err != nil {
		return err
	}
	if first := cells[0].text; !tb.keyed && strings.Contains(first, ":") && first[0] != '"' {
		t.fix(row.at, fixPunctuation, "read an unquoted colon as part of the text")
	}
	leaves := tb.leaves
	var record func(columns []column) error
	record = func(columns []column) error {
		if err := t.open(cells[0].at, tape.Object); err != nil {
			return err
		}
		for _, c := range columns {
			if err := t.key(tb.at, c.name); err != nil {
				return err
			}
			if c.group != nil {
				err = record(c.group)
			} else {
				err = t.scalar(cells[0], leaves[0].want)
				cells, leaves = cells[1:], leaves[1:]
			}
			if err != nil {
				return err
			}
		}
		t.out.Close()
		return nil
	}
	return record(tb.fields)
}
