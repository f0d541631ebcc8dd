package render

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// The figures have no viewBox. Horizontal positions are percentages and the rest
// is in pixels, so a figure fills any width while its text keeps its size.

const (
	barHeight    = 14
	barPitch     = 18
	plotHeight   = 260
	seriesColors = 8 // as many as report.css has
)

func seriesClass(i int) string { return "series" + strconv.Itoa(i%seriesColors) }

// bar draws a value from zero, y pixels down.
func (h *htmlWriter) bar(scale extent, value float64, y int) {
	if !finite(value) || value == 0 {
		return
	}
	const sliver = 0.004 // what is not zero stays visible
	zero, end := scale.position(0), scale.position(value)
	length := max(math.Abs(end-zero), sliver)
	if value < 0 {
		zero -= length
	}
	h.printf(`<rect x="%.2f%%" y="%d" width="%.2f%%" height="%d" rx="2"/>`, 100*zero, y, 100*length, barHeight)
}

// zeroLine reaches beyond its figure, to meet those of the rows around it.
func (h *htmlWriter) zeroLine(scale extent, height int) {
	h.printf(`<line class="axis" x1="%.2f%%" x2="%.2[1]f%%" y1="-6" y2="%d"/>`, 100*scale.position(0), height+6)
}

func (h *htmlWriter) cellBar(scale extent, value float64) {
	h.printf(`<svg width="100%%" height="%d" aria-hidden="true">`, barHeight)
	h.bar(scale, value, 0)
	if scale.low < 0 {
		h.zeroLine(scale, barHeight)
	}
	h.printf("</svg>")
}

func (h *htmlWriter) legend(names []string) {
	if len(names) < 2 {
		return
	}
	h.printf(`<ul class="legend">`)
	for i, name := range names {
		h.printf("<li%s>%s</li>", class(seriesClass(i)), name)
	}
	h.printf("</ul>\n")
}

// html sets the chart as a table with a picture in each row, so that long names
// wrap and a screen reader finds each value under its name.
func (c BarChart) html(h *htmlWriter) {
	if len(c.Categories) == 0 || len(c.Series) == 0 {
		return
	}
	panels := [][]BarSeries{c.Series}
	if c.Panels {
		panels = slices.Collect(slices.Chunk(c.Series, 1))
	}
	scales := make([]extent, len(panels))
	var names []string
	for i, panel := range panels {
		for _, series := range panel {
			scales[i] = scales[i].with(series.Values...)
			names = append(names, series.Name)
		}
	}
	headed := len(panels[0]) == 1
	h.figure(c.Title, func() {
		if !headed {
			h.legend(names)
		}
		h.printf("<div class=\"scroll\" tabindex=\"0\"><table class=\"bars\">\n")
		if headed {
			h.printf("<thead><tr><td></td>")
			for i, name := range names {
				h.printf(`<th scope="col"%s>%s</th>`, class(classIf(scales[i].low < 0, "diverging")), name)
			}
			h.printf("</tr></thead>\n")
		}
		for category, name := range c.Categories {
			h.printf(`<tr><th scope="row">%s</th>`, name)
			for i, panel := range panels {
				h.barGroup(panel, scales[i], category)
			}
			h.printf("</tr>\n")
		}
		h.printf("</table></div>\n")
	})
}

// barGroup draws one category's bars, each with its value at its tip.
func (h *htmlWriter) barGroup(panel []BarSeries, scale extent, category int) {
	height := len(panel) * barPitch
	h.printf(`<td%s><svg width="100%%" height="%d">`, class(classIf(scale.low < 0, "diverging")), height)
	for i, series := range panel {
		bar, y := series.at(category), i*barPitch+(barPitch-barHeight)/2
		h.printf("<g%s><title>%s: %s</title>", class(cmp.Or(bar.Tone.class(), seriesClass(i))), series.Name, bar.Text)
		h.bar(scale, bar.Value, y)
		tip, offset, anchor := scale.position(0), 6, "start"
		if finite(bar.Value) {
			tip = scale.position(bar.Value)
		}
		if bar.Value < 0 {
			offset, anchor = -6, "end"
		}
		h.printf(`<text x="%.2f%%" y="%d" dx="%d" text-anchor="%s">%s</text></g>`, 100*tip, y+barHeight/2, offset, anchor, bar.Text)
	}
	h.zeroLine(scale, height)
	h.printf("</svg></td>")
}

func (c LineChart) html(h *htmlWriter) {
	var names []string
	var xs, ys []float64
	lines := make([][]Point, len(c.Series))
	for i, series := range c.Series {
		names = append(names, series.Name)
		for _, p := range series.Points {
			if plottable(p.X) && plottable(p.Y) {
				lines[i] = append(lines[i], p)
				xs, ys = append(xs, p.X), append(ys, p.Y)
			}
		}
		slices.SortStableFunc(lines[i], func(a, b Point) int { return cmp.Compare(a.X, b.X) })
	}
	if len(xs) == 0 {
		return
	}
	p := plot{newRuler(xs), newRuler(ys)}
	h.figure(c.Title, func() {
		h.legend(names)
		h.optional("<p class=\"y-label\">%s</p>\n", c.YLabel)
		h.printf(`<div class="plot"><svg width="100%%" height="%d" role="img" aria-label="%s">`, plotHeight, cmp.Or(c.Title, c.YLabel))
		h.grid(p)
		for i, points := range lines {
			h.printf("\n<g%s>", class(seriesClass(i)))
			h.series(p, names[i], points)
			h.printf("</g>")
		}
		h.printf("</svg></div>\n")
		h.optional("<p class=\"x-label\">%s</p>\n", c.XLabel)
	})
}

// plot places points in a [LineChart].
type plot struct{ x, y ruler }

// left returns a percentage, with a margin that keeps points off the edges.
func (p plot) left(x float64) float64 { return 4 + 92*p.x.position(x) }

// top returns pixels.
func (p plot) top(y float64) float64 { return plotHeight * (1 - p.y.position(y)) }

func (h *htmlWriter) grid(p plot) {
	for _, y := range p.y {
		h.printf(`<line class="grid" x2="100%%" y1="%.1f" y2="%.1[1]f"/><text x="-8" y="%.1[1]f" text-anchor="end">%s</text>`,
			p.top(y), formatWith(nil, y))
	}
	for _, x := range p.x {
		h.printf(`<line class="axis" x1="%.2f%%" x2="%.2[1]f%%" y1="%d" y2="%d"/><text x="%.2[1]f%%" y="%[4]d" text-anchor="middle">%s</text>`,
			p.left(x), plotHeight, plotHeight+5, plotHeight+16, formatWith(nil, x))
	}
}

func (h *htmlWriter) series(p plot, name string, points []Point) {
	for i, point := range points {
		if i > 0 {
			h.printf(`<line x1="%.2f%%" y1="%.1f" x2="%.2f%%" y2="%.1f"/>`,
				p.left(points[i-1].X), p.top(points[i-1].Y), p.left(point.X), p.top(point.Y))
		}
		h.printf(`<circle cx="%.2f%%" cy="%.1f" r="4"><title>%s: %s at %s</title></circle>`,
			p.left(point.X), p.top(point.Y), name, formatWith(nil, point.Y), formatWith(nil, point.X))
	}
}
