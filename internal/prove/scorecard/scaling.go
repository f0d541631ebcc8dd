package scorecard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Scaling is how the cost of one case grows with its rows, on one model.
type Scaling struct {
	Model     string      `json:"model"`
	Shape     string      `json:"shape"`
	Sizes     []Size      `json:"sizes"` // from the smallest up
	BreakEven []BreakEven `json:"break_even"`
}

// A Size is the tracks' scores at one number of rows.
type Size struct {
	Rows   int       `json:"rows"`
	Scores ArmScores `json:"scores"`
}

// BreakEven says from what size a track repays its longer prompt.
type BreakEven struct {
	Arm      string `json:"arm"`
	Baseline string `json:"baseline"`
	// Rows is interpolated between two sizes, or is the smallest size if the
	// track is cheaper at all of them. It is null if it is not at the largest.
	Rows    *int   `json:"rows"`
	Verdict string `json:"verdict"`
}

func scalingOf(scored Trials, o Overview) []Scaling {
	all := []Scaling{}
	for _, model := range scored.groupBy(ByModel) {
		for _, shape := range model.Trials.groupBy(byLabel(trial.Shape)) {
			s := Scaling{Model: model.Name, Shape: shape.Name}
			for _, size := range shape.Trials.groupBy(byLabel(trial.Rows)) {
				if rows, err := strconv.Atoi(size.Name); err == nil {
					s.Sizes = append(s.Sizes, Size{rows, o.scoreArms(size.Trials, o.Arms)})
				}
			}
			slices.SortFunc(s.Sizes, func(a, b Size) int { return cmp.Compare(a.Rows, b.Rows) })
			for _, arm := range o.Arms {
				if gaps := s.gaps(arm, o.Baseline); arm != o.Baseline && len(gaps) > 1 {
					s.BreakEven = append(s.BreakEven, breakEven(arm, o.Baseline, gaps))
				}
			}
			if len(s.Sizes) > 0 {
				all = append(all, s)
			}
		}
	}
	return all
}

// A gap is how a track differs from the baseline at one size.
type gap struct {
	rows        int
	extraTokens float64
	reliable    bool // the track is right at times, and no less often than the baseline
}

func (s Scaling) gaps(arm, baseline string) []gap {
	var gaps []gap
	for _, size := range s.Sizes {
		a, hasArm := size.Scores.Of(arm)
		b, hasBaseline := size.Scores.Of(baseline)
		if hasArm && hasBaseline {
			gaps = append(gaps, gap{size.Rows, a.Tokens.Mean - b.Tokens.Mean, a.Accuracy.Right > 0 && a.Accuracy.Value >= b.Accuracy.Value})
		}
	}
	return gaps
}

// breakEven finds the size from which the track stays cheaper.
func breakEven(arm, baseline string, gaps []gap) BreakEven {
	b := BreakEven{Arm: arm, Baseline: baseline}
	from := len(gaps)
	for from > 0 && gaps[from-1].extraTokens < 0 {
		from--
	}
	switch from {
	case len(gaps):
		b.Verdict = fmt.Sprintf("%s is no cheaper than %s at %s, the largest size.", arm, baseline, words.Count(gaps[from-1].rows, "row"))
		return b
	case 0:
		b.Rows = &gaps[0].rows
		b.Verdict = fmt.Sprintf("%s is cheaper than %s at every size, from %s.", arm, baseline, words.Count(*b.Rows, "row"))
	default:
		below, above := gaps[from-1], gaps[from]
		share := below.extraTokens / (below.extraTokens - above.extraTokens)
		b.Rows = new(below.rows + int(math.Ceil(share*float64(above.rows-below.rows))))
		b.Verdict = fmt.Sprintf("%s breaks even with %s at about %s.", arm, baseline, words.Count(*b.Rows, "row"))
	}
	if slices.ContainsFunc(gaps[from:], func(g gap) bool { return !g.reliable }) {
		b.Verdict += " But at some of those sizes it is never or less often right, and a cheap wrong answer saves nothing."
	}
	return b
}

func (s Scaling) blocks(arms []string) []render.Block {
	title := fmt.Sprintf("Scaling %s on %s", s.Shape, s.Model)
	sizes := make([]Breakdown, len(s.Sizes))
	for i, size := range s.Sizes {
		sizes[i] = Breakdown{Name: words.Int(size.Rows), Scores: size.Scores}
	}
	blocks := []render.Block{groupTable(title, "Rows", sizes, arms, number("Final", accuracy), number("Tokens", meanTokens))}
	if len(s.Sizes) > 1 {
		blocks = append(blocks, s.chart(arms))
	}
	for _, b := range s.BreakEven {
		blocks = append(blocks, render.Note{Text: b.Verdict})
	}
	return blocks
}

func (s Scaling) chart(arms []string) render.LineChart {
	chart := render.LineChart{Title: "Tokens against rows: " + s.Shape, XLabel: "Rows (log scale)", YLabel: "Tokens (log scale)"}
	for _, arm := range arms {
		series := render.LineSeries{Name: arm}
		for _, b := range s.BreakEven {
			if b.Arm == arm && b.Rows != nil {
				series.Name += " (cheaper from " + words.Count(*b.Rows, "row") + ")"
			}
		}
		for _, size := range s.Sizes {
			if score, ok := size.Scores.Of(arm); ok {
				series.Points = append(series.Points, render.Point{X: float64(size.Rows), Y: score.Tokens.Mean})
			}
		}
		chart.Series = append(chart.Series, series)
	}
	return chart
}
