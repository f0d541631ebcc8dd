package scorecard

import (
	"fmt"
	"math"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// comparisonBlocks returns a table for each baseline, and the verdicts against
// the first.
func (o Overview) comparisonBlocks(comparisons []Comparison) []render.Block {
	var blocks []render.Block
	for _, baseline := range o.baselines() {
		table := render.Table{Title: "Against " + baseline, Columns: []render.Column{
			{Header: "Arm"},
			{Header: "Tokens", Kind: render.Number},
			{Header: "Points", Kind: render.Number, Group: "Accuracy"},
			{Header: "Interval", Kind: render.Number, Group: "Accuracy"},
			{Header: "Won", Kind: render.Number, Group: "Pairs"},
			{Header: "Lost", Kind: render.Number, Group: "Pairs"},
			{Header: "McNemar", Kind: render.Number, Group: "p"},
			{Header: "Clustered", Kind: render.Number, Group: "p"},
		}}
		var verdicts []render.Block
		for _, c := range comparisons {
			if c.Baseline != baseline {
				continue
			}
			if d := c.Accuracy; d.Pairs > 0 {
				cells := render.Cells(c.Arm, words.Change(c.Tokens.Value), signedPoints(d.Value), pointsInterval(d.Interval),
					words.Int(d.OnlyArm), words.Int(d.OnlyBaseline), stats.FormatP(d.McNemar), stats.FormatP(d.P))
				cells[2].Tone = toneOf(d)
				table.Add(cells...)
			}
			if baseline == o.Baseline {
				verdicts = append(verdicts, render.Note{Tone: toneOf(c.Accuracy), Text: c.Verdict})
			}
		}
		blocks = append(append(blocks, table), verdicts...)
	}
	return blocks
}

func toneOf(d stats.Difference) render.Tone {
	switch {
	case !d.Significant():
		return render.Plain
	case d.Value > 0:
		return render.Good
	}
	return render.Bad
}

// signedPoints returns a difference of two rates in percentage points, with its sign.
func signedPoints(difference float64) string {
	text := words.Change(difference)
	return text[:len(text)-len("%")]
}

// pointsInterval returns the interval of a difference of two rates.
func pointsInterval(i stats.Interval) string {
	return signedPoints(i.Low) + " to " + signedPoints(i.High)
}

// rateInterval returns the interval of a rate.
func rateInterval(i stats.Interval) string {
	return words.Points(i.Low) + "–" + words.Points(i.High)
}

// A measure is one column of a table of scores.
type measure struct {
	column render.Column
	cell   func(ArmScore) render.Cell
}

func number(header string, text func(ArmScore) string) measure {
	return measure{render.Column{Header: header, Kind: render.Number}, func(s ArmScore) render.Cell { return render.Cell{Text: text(s)} }}
}

func (m measure) optional() measure {
	m.column.Optional = true
	return m
}

func (m measure) under(group string) measure {
	m.column.Group = group
	return m
}

func accuracy(s ArmScore) string { return words.Percent(s.Accuracy.Value) }

func meanTokens(s ArmScore) string { return wholeTokens(s.Tokens.Mean) }

// wholeTokens rounds a half up, as the studies do, even one that is a sum of
// means and has come out a hair short.
func wholeTokens(x float64) string { return words.Float(math.Round(x+1e-6), 0) }

// rankingMeasures are the columns that follow an arm's accuracy. The last
// argument heads those of tokens.
func rankingMeasures(scores ArmScores, tokens string) []measure {
	measures := []measure{
		number("Interval", func(s ArmScore) string { return rateInterval(s.Accuracy.Interval) }).under("Accuracy"),
		number("Right", func(s ArmScore) string { return fmt.Sprintf("%d/%d", s.Accuracy.Right, s.Accuracy.Trials) }).under("Accuracy"),
		number("Mean", meanTokens).under(tokens),
		number("Median", func(s ArmScore) string { return wholeTokens(s.Tokens.Median) }).under(tokens).optional(),
		number("Output", func(s ArmScore) string { return wholeTokens(s.Output.Mean) }).optional(),
		number("Acc/1k", func(s ArmScore) string { return words.Float(s.Efficiency, 1) }),
		measure{render.Column{Kind: render.Bar}, func(s ArmScore) render.Cell { return render.Cell{Value: s.Efficiency} }}.optional(),
	}
	if !slices.ContainsFunc(scores, func(s ArmScore) bool { return s.Cost == nil }) {
		measures = append(measures, number("1k trials", func(s ArmScore) string { return words.Money(*s.Cost) }).under("Cost of"))
	}
	return measures
}

// armTable has a row for each arm.
func armTable(title, header string, scores ArmScores, measures ...measure) render.Table {
	table := render.Table{Title: title, Columns: []render.Column{{Header: header}}}
	for _, m := range measures {
		table.Columns = append(table.Columns, m.column)
	}
	for _, s := range scores {
		cells := render.Cells(s.Arm)
		for _, m := range measures {
			cells = append(cells, m.cell(s))
		}
		table.Add(cells...)
	}
	return table
}

// groupTable has a row for each group, and the measures for each arm.
func groupTable(title, header string, groups []Breakdown, arms []string, measures ...measure) render.Table {
	table := render.Table{Title: title, Columns: []render.Column{{Header: header}}}
	for _, arm := range arms {
		for _, m := range measures {
			if m.column.Group = arm; len(measures) == 1 {
				m.column.Header, m.column.Group = arm, ""
			}
			table.Columns = append(table.Columns, m.column)
		}
	}
	for _, g := range groups {
		cells := render.Cells(g.Name)
		for _, arm := range arms {
			score, ok := g.Scores.Of(arm)
			for _, m := range measures {
				cell := render.Cell{Text: words.Missing}
				if ok {
					cell = m.cell(score)
				}
				cells = append(cells, cell)
			}
		}
		table.Add(cells...)
	}
	return table
}

// groupChart draws one figure of each arm for each group.
func groupChart(title string, groups []Breakdown, arms []string, value func(ArmScore) float64, format func(float64) string) render.BarChart {
	chart := render.BarChart{Title: title}
	for _, g := range groups {
		chart.Categories = append(chart.Categories, g.Name)
	}
	for _, arm := range arms {
		series := render.BarSeries{Name: arm, Format: format}
		for _, g := range groups {
			x := math.NaN()
			if score, ok := g.Scores.Of(arm); ok {
				x = value(score)
			}
			series.Values = append(series.Values, x)
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
