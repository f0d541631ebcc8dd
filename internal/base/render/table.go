package render

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
)

// cell returns the row's cell in a column, which is empty if the row is short.
func (r Row) cell(column int) Cell {
	if column < len(r.Cells) {
		return r.Cells[column]
	}
	return Cell{}
}

// remarkAt reports whether the row's remark covers a column.
func (r Row) remarkAt(column int) bool {
	return r.Remark != "" && column >= len(r.Cells)
}

// groups yields the bounds of each run of columns under one group header. A
// column with no group is a run of its own.
func groups(count int, groupOf func(int) string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start, end := 0, 0; start < count; start = end {
			for end++; end < count && groupOf(start) != "" && groupOf(end) == groupOf(start); {
				end++
			}
			if !yield(start, end) {
				return
			}
		}
	}
}

// extent is the range of some values, and of zero.
type extent struct{ low, high float64 }

func (e extent) with(values ...float64) extent {
	for _, value := range values {
		if finite(value) {
			e = extent{min(e.low, value), max(e.high, value)}
		}
	}
	return e
}

// position returns where a value lies, from 0 at low to 1 at high.
func (e extent) position(value float64) float64 {
	if e.high == e.low {
		return 0
	}
	return (value - e.low) / (e.high - e.low)
}

// scales returns the extent of each column's bars.
func (t Table) scales() []extent {
	scales := make([]extent, len(t.Columns))
	for _, row := range t.Rows {
		for i := range scales {
			scales[i] = scales[i].with(row.cell(i).Value)
		}
	}
	return scales
}

// textBar draws a value in block characters, within so many columns. Where the
// scale has negative values there is an axis, and what stands before it takes
// the same width for every value.
func (e extent) textBar(value float64, columns int) (indent int, left, axis, right string) {
	if e.low < 0 {
		axis = "│"
		columns--
		indent = min(max(int(math.Round(e.position(0)*float64(columns))), 1), columns)
		if e.high > 0 {
			indent = min(indent, columns-1)
		}
	}
	if !finite(value) || value == 0 {
		return indent, "", axis, ""
	}
	length := math.Abs(value) / (e.high - e.low) * float64(columns)
	if value < 0 {
		// Fonts have only the half block on the right of a cell.
		halves := min(max(int(math.Round(2*length)), 1), 2*indent)
		return indent - (halves+1)/2, strings.Repeat("▐", halves%2) + strings.Repeat("█", halves/2), axis, ""
	}
	eighths := min(max(int(math.Round(8*length)), 1), 8*(columns-indent))
	return indent, "", axis, strings.Repeat("█", eighths/8) + [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

// at returns the series' bar in a category.
func (s BarSeries) at(category int) Cell {
	cell := Cell{Value: math.NaN()}
	if category < len(s.Values) {
		cell.Value = s.Values[category]
	}
	if category < len(s.Tones) {
		cell.Tone = s.Tones[category]
	}
	cell.Text = formatWith(s.Format, cell.Value)
	return cell
}

// formatWith applies a chart's format, which may be nil.
func formatWith(format func(float64) string, x float64) string {
	switch {
	case !finite(x):
		return words.Missing
	case format != nil:
		return format(x)
	case math.Abs(x) >= 100:
		return words.Float(x, 0)
	default:
		return strconv.FormatFloat(x, 'g', 3, 64)
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
