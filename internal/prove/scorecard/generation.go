package scorecard

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A GenerationReport says how well, and how cheaply, models write data on each track.
type GenerationReport struct {
	Overview
	Tracks      ArmScores    `json:"tracks"`
	Comparisons []Comparison `json:"comparisons"`
	ByModel     []Breakdown  `json:"by_model"`
	ByCase      []Breakdown  `json:"by_case"`
	ByGroup     []Breakdown  `json:"by_group"`
	Efficiency  []Efficiency `json:"efficiency"`
	Scaling     []Scaling    `json:"scaling"`
	Drift       []Drift      `json:"drift"`
}

// Efficiency is each model's accuracy per 1,000 tokens on one group of cases.
type Efficiency struct {
	Group   string      `json:"group"`
	ByModel []Breakdown `json:"by_model"`
}

// alignment returns the [Key] that sorts the paper's cases by how well they
// suit TOON. The paper has invoice as aligned in its table of accuracy, and as
// non-aligned in its figures of efficiency.
func alignment(invoiceIsAligned bool) Key {
	aligned, others := "aligned (users, order)", "non-aligned (company, invoice)"
	invoice := others
	if invoiceIsAligned {
		aligned, others = "aligned (users, order, invoice)", "non-aligned (company)"
		invoice = aligned
	}
	groups := map[string]string{"users": aligned, "order": aligned, "company": others, "invoice": invoice}
	return func(t *trial.Trial) string { return groups[t.Labels[trial.Shape]] }
}

func newGenerationReport(o Overview, trials Trials) Report {
	r := GenerationReport{Overview: o, Efficiency: []Efficiency{}, Scaling: scalingOf(trials.Scored(), o), Drift: driftOf(trials.Scored())}
	// A case of 1,000 rows would drown the others in every mean of tokens.
	scored := trials.Scored().Where(func(t *trial.Trial) bool { return t.Labels[trial.Rows] == "" })
	if len(scored) == 0 {
		scored = trials.Scored()
	}
	r.Tracks = o.scoreArms(scored, o.Arms)
	tracks := r.Tracks.arms()
	r.Comparisons = o.compare(scored, tracks, o.baselines()[:1])
	byModel := func(trials Trials) []Breakdown {
		models := o.breakDown(trials, ByModel, tracks)
		slices.SortFunc(models, func(a, b Breakdown) int { return cmp.Compare(a.Name, b.Name) })
		return models
	}
	r.ByModel = byModel(scored)
	r.ByCase = o.breakDown(scored, byCase, tracks)
	r.ByGroup = o.breakDown(scored, alignment(true), tracks)
	for _, group := range scored.groupBy(alignment(false)) {
		r.Efficiency = append(r.Efficiency, Efficiency{group.Name, byModel(group.Trials)})
	}
	return r
}

// Page presents the report.
func (r GenerationReport) Page() *render.Page {
	page := r.newPage("Generation accuracy")
	tracks := r.Tracks.arms()
	first := number("1-shot", func(s ArmScore) string {
		if s.OneShot == nil {
			return words.Missing
		}
		return words.Percent(s.OneShot.Value)
	}).under("Accuracy")
	final := number("Final", accuracy).under("Accuracy")

	page.Add(armTable("By track", "Track", r.Tracks, append([]measure{first, final}, rankingMeasures(r.Tracks, "Tokens")...)...))
	page.Add(r.comparisonBlocks(r.Comparisons)...)
	if len(r.ByModel) > 1 {
		perRun := number("Tokens", func(s ArmScore) string { return wholeTokens(s.RunTokens) })
		page.Add(groupTable("By model, with the tokens of one pass over all cases", "Model", r.ByModel, tracks, first, final, perRun))
	}
	page.Add(groupTable("By case", "Case", r.ByCase, tracks, first, final, number("Tokens", meanTokens)))
	page.Add(groupTable("By group", "Group", r.ByGroup, tracks, first, final))
	if len(r.Efficiency) > 1 {
		page.Add(render.Note{Tone: render.Muted, Text: "As in the paper, invoice is aligned in the table of accuracy, and non-aligned in the figures of efficiency."})
	}
	for _, e := range r.Efficiency {
		title := "Final accuracy per 1,000 tokens: " + e.Group
		oneDecimal := func(x float64) string { return words.Float(x, 1) }
		table := groupTable(title, "Model", e.ByModel, tracks, number("", func(s ArmScore) string { return oneDecimal(s.Efficiency) }))
		table.Charted = true
		page.Add(table, groupChart(title, e.ByModel, tracks, func(s ArmScore) float64 { return s.Efficiency }, oneDecimal))
	}
	for _, scaling := range r.Scaling {
		page.Add(scaling.blocks(r.Arms)...)
	}
	page.Add(driftBlocks(r.Drift)...)
	page.Add(r.spendNote())
	return page
}
