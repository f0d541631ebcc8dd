package scorecard

import (
	"fmt"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/stats"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Drift says whether one model's errors on one track grow with their position in
// a reply. It rests on the first replies to all the scaled cases.
type Drift struct {
	Model string `json:"model"`
	Arm   string `json:"arm"`

	Replies   int       `json:"replies"`    // that could be read
	WrongRows []float64 `json:"wrong_rows"` // the mean share in each fifth of those
	P         float64   `json:"p"`          // that the last two fifths differ from the first two by chance

	Unreadable    int      `json:"unreadable"`
	FaultPosition *float64 `json:"median_fault_position"` // in those, from 0 to 1

	Verdict string `json:"verdict"`
}

func driftOf(scored Trials) []Drift {
	all := []Drift{}
	for _, model := range scored.groupBy(ByModel) {
		for _, arm := range model.Trials.groupBy(ByArm) {
			read, unreadable := arm.Trials.having(trial.WrongRows(0)), arm.Trials.having(trial.FaultPosition)
			if len(read)+len(unreadable) == 0 {
				continue
			}
			d := Drift{Model: model.Name, Arm: arm.Name, Replies: len(read), Unreadable: len(unreadable), WrongRows: []float64{}, P: 1}
			if len(unreadable) > 0 {
				d.FaultPosition = new(unreadable.summarize(figureNamed(trial.FaultPosition)).Median)
			}
			d.judge(read)
			all = append(all, d)
		}
	}
	return all
}

func (ts Trials) having(score string) Trials {
	return ts.Where(func(t *trial.Trial) bool {
		_, ok := t.Figure(score)
		return ok
	})
}

// judge pairs the end of each reply with its own start, since the rows of one
// reply are far from independent.
func (d *Drift) judge(read Trials) {
	if len(read) == 0 {
		d.Verdict = "no reply could be read"
		return
	}
	wrong := 0.0
	for part := range trial.DriftParts {
		d.WrongRows = append(d.WrongRows, read.summarize(figureNamed(trial.WrongRows(part))).Mean)
		wrong += d.WrongRows[part]
	}
	var pairs []stats.Pair
	for _, t := range read {
		in := func(part int) float64 { return t.Scores[trial.WrongRows(part)] }
		pairs = append(pairs, stats.Pair{Case: t.Case, Arm: in(trial.DriftParts-2) + in(trial.DriftParts-1), Baseline: in(0) + in(1)})
	}
	change := stats.CompareAmounts(pairs)
	d.P = change.P
	switch {
	case wrong == 0:
		d.Verdict = "no row is wrong"
	case !change.Significant():
		d.Verdict = "within noise"
	case change.Arm.Mean > change.Baseline.Mean:
		d.Verdict = "errors grow towards the end"
	default:
		d.Verdict = "errors fall towards the end"
	}
}

func driftBlocks(all []Drift) (blocks []render.Block) {
	for len(all) > 0 {
		model := all[0].Model
		table := render.Table{Title: "Drift with position on " + model, Columns: []render.Column{{Header: "Track"}, {Header: "Read", Kind: render.Number}}}
		for part := range trial.DriftParts {
			table.Columns = append(table.Columns, render.Column{Header: fmt.Sprint(part + 1), Kind: render.Number, Group: "Wrong rows in each fifth, %"})
		}
		table.Columns = append(table.Columns, render.Column{Header: "Finding", Kind: render.Prose})
		for ; len(all) > 0 && all[0].Model == model; all = all[1:] {
			table.Add(all[0].cells()...)
		}
		blocks = append(blocks, table)
	}
	return blocks
}

func (d Drift) cells() []render.Cell {
	texts := []string{d.Arm, fmt.Sprintf("%d/%d", d.Replies, d.Replies+d.Unreadable)}
	for part := range trial.DriftParts {
		if d.Replies == 0 {
			texts = append(texts, words.Missing)
		} else {
			texts = append(texts, words.Points(d.WrongRows[part]))
		}
	}
	finding := d.Verdict
	if d.P < 1 {
		finding += " (p " + stats.FormatP(d.P) + ")"
	}
	if d.FaultPosition != nil {
		finding += "; syntax broke at a median " + words.WholePercent(*d.FaultPosition) + " of the way"
	}
	return render.Cells(append(texts, finding)...)
}
