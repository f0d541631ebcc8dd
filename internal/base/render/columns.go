package render

import (
	"math"
	"strings"
)

// A ColumnChart has a column for each period, in which the series are stacked from
// the first up. What is not positive is left out. Like a [BarChart], it is drawn only
// in HTML.
type ColumnChart struct {
	Title   string
	Periods []string
	Series  []ColumnSeries
	Format  func(float64) string // nil prints a plain number
}

// A ColumnSeries is one quantity across the periods of a [ColumnChart].
type ColumnSeries struct {
	Name   string
	Values []float64 // by period
	Tone   Tone      // in place of the series' colour
}

func (ColumnChart) terminal(*screen)         {}
func (ColumnChart) markdown(*markdownWriter) {}

const columnsHeight = 180

func (c ColumnChart) html(h *htmlWriter) {
	tallest := 0.0
	for period := range c.Periods {
		total := 0.0
		for _, series := range c.Series {
			total += series.height(period)
		}
		tallest = max(tallest, total)
	}
	if !plottable(tallest) {
		return
	}
	step := roundStep(tallest / 4)
	steps := math.Ceil(tallest / step)
	h.figure(c.Title, func() {
		h.printf(`<ul class="legend">`)
		for i, series := range c.Series {
			h.printf("<li%s>%s</li>", series.class(i), series.Name)
		}
		h.printf("</ul>\n"+`<div class="plot columns"><svg width="100%%" height="%d" role="img" aria-label="%s">`, columnsHeight, c.Title)
		for i := 0.0; i <= steps; i++ {
			h.printf(`<line class="grid" x2="100%%" y1="%.1f" y2="%.1[1]f"/><text x="-8" y="%.1[1]f" text-anchor="end">%s</text>`,
				columnsHeight*(1-i/steps), formatWith(c.Format, i*step))
		}
		for period := range c.Periods {
			c.column(h, period, columnsHeight/(steps*step))
		}
		h.printf("</svg></div>\n")
	})
}

func (c ColumnChart) column(h *htmlWriter, period int, pixels float64) {
	const labels, widest = 4, 12.0 // as fit across a phone; and a percentage
	pitch := 100 / float64(len(c.Periods))
	middle, width := pitch*(float64(period)+0.5), min(0.78*pitch, widest)
	var figures []string
	for _, series := range c.Series {
		figures = append(figures, series.Name+" "+formatWith(c.Format, BarSeries{Values: series.Values}.at(period).Value))
	}
	h.printf("\n<g><title>%s: %s</title>", c.Periods[period], strings.Join(figures, ", "))
	top := float64(columnsHeight)
	for i, series := range c.Series {
		if height := series.height(period) * pixels; height > 0 {
			top -= height
			h.printf(`<rect%s x="%.2f%%" y="%.1f" width="%.2f%%" height="%.1f"/>`, series.class(i), middle-width/2, top, width, height)
		}
	}
	if every := (len(c.Periods) + labels - 1) / labels; period%every == every/2 {
		h.printf(`<text x="%.2f%%" y="%d" text-anchor="middle">%s</text>`, middle, columnsHeight+14, c.Periods[period])
	}
	h.printf("</g>")
}

func (s ColumnSeries) height(period int) float64 {
	if period < len(s.Values) && plottable(s.Values[period]) {
		return s.Values[period]
	}
	return 0
}

func (s ColumnSeries) class(i int) markup {
	if s.Tone != Plain {
		return class(s.Tone.class())
	}
	return class(seriesClass(i))
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= x {
			return factor * power
		}
	}
	return 10 * power
}
