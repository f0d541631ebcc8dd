package scorecard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A RetrievalReport says how well models answer questions about data in each format.
type RetrievalReport struct {
	Overview
	Formats        ArmScores    `json:"formats"` // in order of rank
	Comparisons    []Comparison `json:"comparisons"`
	ByModel        []Breakdown  `json:"by_model"`
	ByDataset      []Breakdown  `json:"by_dataset"`
	ByQuestionType []Breakdown  `json:"by_question_type"`

	asked map[string]int // how many questions each format got
}

func newRetrievalReport(o Overview, trials Trials) Report {
	r := RetrievalReport{Overview: o, asked: map[string]int{}}
	for _, format := range trials.groupBy(ByArm) {
		r.asked[format.Name] = len(format.Trials.Keys(byCase))
	}
	scored := trials.Scored()
	r.Formats = o.scoreArms(scored, o.Arms)
	r.rank()
	formats := r.Formats.arms()
	r.Comparisons = o.compare(scored, formats, o.baselines())
	for _, model := range scored.groupBy(ByModel) {
		r.ByModel = append(r.ByModel, Breakdown{model.Name, o.scoreArms(model.Trials, formats), o.compare(model.Trials, formats, o.baselines()[:1])})
	}
	r.ByDataset = o.breakDown(scored, byLabel(trial.Dataset), formats)
	r.ByQuestionType = o.breakDown(scored, byLabel(trial.QuestionType), formats)
	return r
}

// rank puts accuracy first: no saving makes up for a loss beyond the margin. A
// format that holds only some datasets, as CSV does, is not in the race.
func (r RetrievalReport) rank() {
	best := map[int]float64{} // among the formats that got so many questions
	for _, s := range r.Formats {
		best[r.asked[s.Arm]] = max(best[r.asked[s.Arm]], s.Accuracy.Value)
	}
	standing := func(s ArmScore) float64 { return min(s.Accuracy.Value, best[r.asked[s.Arm]]-DefaultMargin/100.0) }
	slices.SortStableFunc(r.Formats, func(a, b ArmScore) int {
		return cmp.Or(cmp.Compare(r.asked[b.Arm], r.asked[a.Arm]), cmp.Compare(standing(b), standing(a)), cmp.Compare(b.Efficiency, a.Efficiency))
	})
}

// Page presents the report.
func (r RetrievalReport) Page() *render.Page {
	page := r.newPage("Retrieval accuracy")
	formats := r.Formats.arms()
	share := number("Share", accuracy).under("Accuracy")
	page.Add(armTable(fmt.Sprintf("By format, ranked by accuracy, and within %d points of the best by Acc/1k", DefaultMargin), "Format", r.Formats, append([]measure{share}, rankingMeasures(r.Formats, "Input tokens")...)...))
	for _, format := range formats {
		if r.asked[format] < r.Cases {
			page.Add(render.Note{Tone: render.Muted, Text: fmt.Sprintf(
				"%s got only %s of the %s, so it is not ranked; the comparisons below use the questions in common.",
				format, words.Int(r.asked[format]), words.Count(r.Cases, "question"))})
		}
	}
	page.Add(r.comparisonBlocks(r.Comparisons)...)
	if len(r.ByModel) > 1 {
		for _, model := range r.ByModel {
			page.Add(r.modelTable(model, share))
		}
		page.Add(groupChart("Accuracy by model", r.ByModel, formats, func(s ArmScore) float64 { return s.Accuracy.Value }, words.Percent))
	}
	if len(r.ByDataset) > 1 {
		page.Add(groupTable("Accuracy by dataset", "Dataset", r.ByDataset, formats, share))
	}
	if len(r.ByQuestionType) > 1 {
		page.Add(groupTable("Accuracy by question type", "Type", r.ByQuestionType, formats, share))
	}
	page.Add(r.spendNote())
	return page
}

func (r RetrievalReport) modelTable(model Breakdown, share measure) render.Table {
	against := measure{render.Column{Header: "Against " + r.Baseline}, func(s ArmScore) render.Cell {
		for _, c := range model.Comparisons {
			if c.Arm == s.Arm && c.Accuracy.Pairs > 0 {
				if !c.Accuracy.Significant() {
					return render.Cell{Text: signedPoints(c.Accuracy.Value) + ", within noise", Tone: render.Muted}
				}
				return render.Cell{Text: signedPoints(c.Accuracy.Value), Tone: toneOf(c.Accuracy)}
			}
		}
		return render.Cell{}
	}}
	const intervalRightAndTokens = 3
	measures := append([]measure{share}, rankingMeasures(model.Scores, "Input")[:intervalRightAndTokens]...)
	return armTable(model.Name, "Format", model.Scores, append(measures, against)...)
}
