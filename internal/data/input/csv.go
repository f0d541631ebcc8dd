package input

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// CSVOptions settles what a table leaves open. The zero value detects it all.
type CSVOptions struct {
	Separator  byte
	Decimal    byte // '.' or ','
	HeaderLine int  // from 1, or NoHeader
	AllText    bool // read every cell as a string
}

// NoHeader is the [CSVOptions.HeaderLine] of a table whose first row is data.
const NoHeader = -1

func parseCSV(text []byte, opts Options) (tape.Value, error) { return parseTable(text, ',', opts) }
func parseTSV(text []byte, opts Options) (tape.Value, error) { return parseTable(text, '\t', opts) }

// csvTable reads a table as an array of objects. A column's type depends on
// all of its cells, so the rows are scanned twice rather than kept.
type csvTable struct {
	text     []byte
	opts     Options
	rows     csvScanner // before the first row of data
	header   csvRow
	columns  []column
	required int // cells that a row must have
	values   int // rows and their cells
	warnings int

	groupsWithCommas bool // some column has numbers such as 1,234.5
}

func parseTable(text []byte, usual byte, opts Options) (tape.Value, error) {
	t := &csvTable{text: text, opts: opts}
	for _, step := range []func() error{
		func() error { return t.locate(usual) }, t.readHeader, t.survey, t.nameColumns,
	} {
		if err := step(); err != nil {
			return tape.Value{}, err
		}
	}
	t.typeColumns()
	return t.build()
}

func (t *csvTable) errorAt(offset int, format string, args ...any) error {
	return tape.ErrorAt(t.text, offset, remedy.Errorf(format, args...))
}

// warn reports the first few doubts: a wide table could have thousands.
func (t *csvTable) warn(offset int, format string, args ...any) {
	const most = 5
	if t.warnings++; t.warnings <= most {
		t.opts.warn(t.errorAt(offset, format, args...))
	} else if t.warnings == most+1 {
		t.opts.warn(t.errorAt(offset, "further warnings are not shown"))
	}
}

func (t *csvTable) readHeader() error {
	before := t.rows
	if ok, err := t.rows.next(&t.header); err != nil {
		return err
	} else if !ok {
		return tape.ErrNoData
	}
	t.columns, t.required = make([]column, len(t.header.cells)), t.header.extent()
	switch {
	case t.opts.CSV.HeaderLine == NoHeader:
		t.rows = before
	case t.opts.CSV.HeaderLine == 0 && !namesColumns(t.header):
		t.warn(t.header.offset(), "took this line as the header, though it starts with a number; if it is data, use %s none", remedy.CSVHeader)
	}
	return nil
}

// survey checks each row's width, and shows each column its cells.
func (t *csvTable) survey() error {
	var row csvRow
	var lastLabel csvCell
	for rows := t.rows; ; {
		start := rows.offset
		ok, err := rows.next(&row)
		if err != nil {
			return err
		}
		if ok && t.isFootnote(row, rows) {
			t.warn(row.offset(), "left out the notes below the table, from this line on")
			t.rows.text, ok = t.text[:start], false
		}
		if !ok {
			t.warnOfTotal(lastLabel)
			return nil
		}
		if err := t.checkWidth(row); err != nil {
			return err
		}
		for i, cell := range row.cells[:min(len(row.cells), len(t.columns))] {
			t.columns[i].observe(cell)
		}
		lastLabel, t.values = row.cells[0], t.values+1+min(len(row.cells), len(t.columns))
	}
}

// isFootnote reports whether a row starts a few lines, set apart at the end,
// that have no separator.
func (t *csvTable) isFootnote(row csvRow, rest csvScanner) bool {
	const mostLines = 10
	if !row.afterGap || len(row.cells) > 1 || t.required < 2 {
		return false
	}
	var next csvRow
	for range mostLines {
		if ok, err := rest.next(&next); !ok || len(next.cells) > 1 {
			return !ok && err == nil
		}
	}
	return false
}

func (t *csvTable) warnOfTotal(label csvCell) {
	for _, word := range [...]string{"total", "totals", "grand total", "sum"} {
		if bytes.EqualFold(bytes.TrimSuffix(label.text, []byte(":")), []byte(word)) {
			t.warn(label.offset, "the last row looks like a total; it is kept as a record")
		}
	}
}

func (t *csvTable) checkWidth(row csvRow) error {
	if row.extent() > len(t.columns) {
		return t.errorAt(row.cells[len(t.columns)].offset,
			"this row has %d cells, but the header has %d; put quotes around a cell that holds %q, or correct the layout with %s or %s",
			row.extent(), len(t.columns), t.rows.separator, remedy.CSVSeparator, remedy.CSVHeader)
	}
	if len(row.cells) < t.required && !t.opts.Lenient {
		return t.errorAt(row.offset(),
			"this row has %d of the header's %d cells; if the last ones are the missing ones, %s reads them as null",
			len(row.cells), t.required, remedy.Lenient)
	}
	return nil
}

// nameColumns gives each column a name of its own. One with neither a name nor
// values, as a trailing separator makes, is left out.
func (t *csvTable) nameColumns() error {
	headless := t.opts.CSV.HeaderLine == NoHeader
	taken := make(map[string]bool, len(t.columns))
	var unnamed []int
	for i, cell := range t.header.cells {
		switch c := &t.columns[i]; {
		case !headless && len(cell.text) > 0 && !taken[string(cell.text)]:
			c.name, taken[string(cell.text)] = string(cell.text), true
		case !headless && len(cell.text) > 0 && !t.opts.Lenient:
			return t.errorAt(cell.offset, "duplicate key %s: two columns have this name; %s keeps both, adding the column's number to the second", tape.Excerpt(cell.text), remedy.Lenient)
		case len(cell.text) > 0 || c.filled > 0:
			unnamed = append(unnamed, i)
		}
	}
	if t.opts.CSV.HeaderLine == 0 && t.hasSecondHeader(unnamed) {
		return t.errorAt(t.header.cells[unnamed[0]].offset, "column %d has no name here, and the next row looks like a header too; name the header's line with %s", unnamed[0]+1, remedy.CSVHeader)
	}
	for _, i := range unnamed {
		cell, name := t.header.cells[i], "column"
		if !headless && len(cell.text) > 0 {
			name = string(cell.text)
		}
		for name += "_" + strconv.Itoa(i+1); taken[name]; {
			name += "_"
		}
		t.columns[i].name, taken[name] = name, true
		if !headless {
			t.warn(cell.offset, "column %d has no name of its own; called it %s", i+1, tape.Excerpt([]byte(name)))
		}
	}
	return nil
}

// hasSecondHeader reports whether the header is more likely a row of group
// names: it has gaps, and the next row has words above columns of numbers.
func (t *csvTable) hasSecondHeader(unnamed []int) bool {
	if !slices.ContainsFunc(unnamed, func(i int) bool { return len(t.header.cells[i].text) == 0 }) {
		return false
	}
	rows := t.rows.sample()
	return len(rows) > 1 && rows[0].filled() > t.header.filled() && !hasNumber(rows[:1]) && hasNumber(rows[1:])
}

func (t *csvTable) build() (tape.Value, error) {
	var out tape.Builder
	out.Grow(1+t.values, len(t.text))
	keys := make([]tape.KeyID, len(t.columns))
	var named []int
	for i, c := range t.columns {
		if c.name != "" {
			keys[i], named = out.Intern([]byte(c.name)), append(named, i)
		}
	}
	var row csvRow
	var scratch []byte
	// Filling in short rows is the one way for a table to outgrow its text.
	allowance := t.opts.Expanded(len(t.text))
	out.Open(tape.Array)
	for {
		if ok, err := t.rows.next(&row); !ok {
			out.Close()
			return out.Value(), err
		}
		if out.Depth() >= t.opts.Depth() {
			return tape.Value{}, t.errorAt(row.offset(), "%w", t.opts.DepthError())
		}
		out.Open(tape.Object)
		for _, i := range named {
			out.UniqueKey(keys[i])
			if i < len(row.cells) {
				out.Scalar(t.columns[i].read(row.cells[i].text, &scratch))
				continue
			}
			if allowance -= len(`"":null,`); allowance < 0 {
				return tape.Value{}, t.errorAt(row.offset(), "%w", t.opts.ExpansionError())
			}
			out.Scalar(tape.Null, nullText)
		}
		out.Close()
	}
}
