// Package render presents reports. A report is built once, as a [Page] that
// knows nothing of its medium, and drawn by [Terminal.Draw], [Markdown] or
// [HTML].
//
// Every string in a page is plain text and may come from a user's data: each
// drawing escapes what its medium would otherwise obey. Numbers are formatted
// by the page's author, with [Int], [Change] and the like, so that all reports
// spell them alike.
package render

// A Page is one report.
type Page struct {
	Title    string
	Subtitle string // what qualifies every figure, such as the tokenizer
	Blocks   []Block
}

// Add appends blocks to the page.
func (p *Page) Add(blocks ...Block) {
	p.Blocks = append(p.Blocks, blocks...)
}

// A Block is a [Heading], [Note], [Facts], [Code], [Table], [BarChart],
// [ColumnChart] or [LineChart]. Each is added as a value, not a pointer.
type Block interface {
	terminal(*screen)
	markdown(*markdownWriter)
	html(*htmlWriter)
}

// A Tone says how the reader should take something. It is drawn as a colour, so
// the text must make sense without it.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Good
	Bad
	Warning
	Muted // of secondary interest
)

// A Heading starts a section.
type Heading struct {
	Text   string
	Detail string // shown faintly beside it
}

// A Note is a paragraph. With the tone Good, Bad or Warning, or with a label,
// it is set apart as a verdict.
type Note struct {
	Tone  Tone
	Label string // a word or two in bold before the text, such as "Verdict"
	Text  string
}

// Facts are a few headline figures.
type Facts []Fact

// A Fact is one labelled figure.
type Fact struct {
	Label  string
	Value  string
	Tone   Tone
	Detail string // shown faintly below it, in HTML only
}

// Code is text whose lines and spaces matter, such as a command to copy.
type Code struct {
	Text string
}

// A Table is rows of cells under columns. It is left out if it has no rows.
//
// Where a terminal is too narrow, bars shrink, long names lose their middle,
// prose wraps, optional columns and then bars go, and at last the table is drawn
// in parts that each repeat its first column. Numbers are never cut.
type Table struct {
	Title   string
	Columns []Column
	Rows    []Row
	Charted bool // a chart shows every number in it, so HTML leaves it out
}

// Add appends a row of cells. A row may have fewer cells than there are columns.
func (t *Table) Add(cells ...Cell) {
	t.Rows = append(t.Rows, Row{Cells: cells})
}

// A Column describes one column of a [Table].
type Column struct {
	Header   string
	Kind     ColumnKind
	Group    string // a header above this column and its neighbours of the same group
	Optional bool   // may be left out of a narrow terminal
}

// A ColumnKind says what a column holds.
type ColumnKind uint8

// The kinds of column.
const (
	Name   ColumnKind = iota // a short text, on one line
	Number                   // aligned to the right
	Prose                    // sentences, which may wrap
	Bar                      // each cell's Value, on one scale; negative ones point left
)

// A Row is one line of a [Table].
type Row struct {
	Cells  []Cell
	Strong bool   // stands out, as the winner does
	Total  bool   // sums up the rows above it
	Remark string // fills the columns after the last cell, such as why they are empty
}

// A Cell is text or, in a [Bar] column, a value.
type Cell struct {
	Text  string
	Value float64
	Tone  Tone
	Link  string // a path on the site that serves the page; only HTML follows it
}

// Cells returns a plain cell for each text.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// A BarChart has a group of horizontal bars for each category, one for each
// series. Negative values point left. Only HTML draws charts, so a table nearby
// must have the same numbers.
type BarChart struct {
	Title      string
	Categories []string
	Series     []BarSeries
	Panels     bool // draw the series side by side, each on its own scale
}

// A BarSeries is one quantity across the categories of a [BarChart].
type BarSeries struct {
	Name   string
	Values []float64            // by category; NaN where there is none
	Tones  []Tone               // by category, in place of the series' colour; may be nil
	Format func(float64) string // nil prints a plain number
}

// A LineChart plots series of points on two logarithmic axes, and leaves out
// those that are not positive. Like a [BarChart], it is drawn only in HTML.
type LineChart struct {
	Title          string
	XLabel, YLabel string
	Series         []LineSeries
}

// A LineSeries is one line of a [LineChart].
type LineSeries struct {
	Name   string
	Points []Point
}

// A Point is one measurement.
type Point struct{ X, Y float64 }
