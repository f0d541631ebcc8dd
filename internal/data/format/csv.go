package format

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// FormulaGuard makes CSV put an apostrophe before each text that a spreadsheet
// would run as a formula. Numbers, negative ones included, are left alone.
type FormulaGuard struct {
	Cells int // how many were changed
}

// writeCSV writes a header and a row for each record. The columns are all the
// records' keys in order of appearance; null and absent are empty cells.
func writeCSV(out *tape.Output, v tape.Value, opts Options) error {
	records, err := csvRecords(v)
	if err != nil {
		return err
	}
	w := csvWriter{Output: out, guard: opts.Formulas, columnOf: make([]int32, v.Doc().KeyCount())}
	if err := w.findColumns(records); err != nil {
		return err
	}
	for i, name := range w.header {
		w.cell(i, name, true)
	}
	row := make([]tape.Value, len(w.header))
	for record := range records {
		clear(row)
		for member := range record.Children() {
			row[w.columnOf[member.KeyID()]-1] = member
		}
		w.Newline(0)
		for i, value := range row {
			var text []byte
			if value.Exists() && value.Kind() != tape.Null {
				text = value.Text()
			}
			w.cell(i, text, value.Is(tape.String))
		}
	}
	return nil
}

// csvRecords finds the rows: an array's elements, those of an array that is an
// object's only member, or one object. Anything beside them would be dropped.
func csvRecords(v tape.Value) (iter.Seq[tape.Value], error) {
	switch {
	case v.IsScalar():
		return nil, errors.New("the document is a single value, not a list of records")
	case v.Kind() == tape.Array:
		return v.Children(), nil
	case v.Len() == 1 && v.First().Kind() == tape.Array:
		return v.First().Children(), nil
	}
	for member := range v.Children() {
		if member.Kind() == tape.Array && member.At(0).Is(tape.Object) {
			return nil, fmt.Errorf("the fields beside the list %s would be dropped", place(member))
		}
	}
	return slices.Values([]tape.Value{v}), nil
}

type csvWriter struct {
	*tape.Output
	guard    *FormulaGuard
	header   [][]byte
	columnOf []int32 // by key ID, from 1
}

// findColumns also checks that the records are flat.
func (w *csvWriter) findColumns(records iter.Seq[tape.Value]) error {
	rows, values := 0, 0
	for record := range records {
		if record.Kind() != tape.Object {
			return fmt.Errorf("%s is not a record with named fields", place(record))
		}
		rows, values = rows+1, values+record.Len()
		for member := range record.Children() {
			if !member.IsScalar() {
				return fmt.Errorf("%s is an %s, and a cell holds one value", place(member), member.Kind())
			}
			if w.columnOf[member.KeyID()] == 0 {
				w.header = append(w.header, member.Key())
				w.columnOf[member.KeyID()] = int32(len(w.header))
			}
		}
	}
	switch {
	case rows > 0 && values == 0:
		return errors.New("there are no fields to make columns of")
	case rows > 0 && len(w.header) > (tape.Limits{}).Expanded(values)/rows:
		return errors.New("the records share so few fields that nearly every cell would be empty")
	}
	return nil
}

func (w *csvWriter) cell(column int, text []byte, isString bool) {
	if column > 0 {
		w.Buf = append(w.Buf, ',')
	}
	// Readers skip a blank line, so a row's only cell is never bare and empty.
	quoted := isString && needsCSVQuotes(text) || len(text) == 0 && len(w.header) == 1
	if quoted {
		w.Buf = append(w.Buf, '"')
	}
	if w.guard != nil && isString {
		text = w.guard.apply(text)
	}
	if !quoted {
		w.Buf = append(w.Buf, text...)
		return
	}
	for _, c := range text {
		if w.Buf = append(w.Buf, c); c == '"' {
			w.Buf = append(w.Buf, c)
		}
	}
	w.Buf = append(w.Buf, '"')
}

func needsCSVQuotes(text []byte) bool {
	for _, c := range text {
		if c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return len(text) > 0 && (isBlank(text[0]) || isBlank(text[len(text)-1]))
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// apply guards a text's start, and each place in it where a spreadsheet that
// splits on semicolons or tabs would start a cell. To such a one, our quotes are mere text.
func (g *FormulaGuard) apply(text []byte) []byte {
	const breaks = ";\t\n\r"
	var guarded []byte
	copied := 0
	mark := func(at int) { guarded, copied = append(append(guarded, text[copied:at]...), '\''), at }
	if len(text) > 0 && (text[0] == '\t' || text[0] == '\r' || isFormula(text)) {
		mark(0)
	}
	for start := 0; ; {
		length := bytes.IndexAny(text[start:], breaks)
		if length < 0 {
			break
		}
		start += length + 1
		cell := text[start:]
		if end := bytes.IndexAny(cell, breaks); end >= 0 {
			cell = cell[:end]
		}
		// A dash or an @ after a space or a line break is how people write lists and names.
		inProse := text[start-1] == '\n' || text[start-1] == '\r' || bytes.HasPrefix(cell, []byte(" "))
		if cell = bytes.TrimLeft(cell, ` "`); isFormula(cell) && (!inProse || cell[0] == '=') {
			mark(start + bytes.IndexByte(text[start:], cell[0]))
		}
	}
	if guarded == nil {
		return text
	}
	g.Cells++
	return append(guarded, text[copied:]...)
}

func isFormula(text []byte) bool {
	return len(text) > 0 && strings.IndexByte("=+-@", text[0]) >= 0 && !tape.IsNumber(text)
}
