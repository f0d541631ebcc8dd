// Package tokens is the token benchmark: what each dataset costs in each format.
// It asks no model, and its figures are those of package compare.
package tokens

import (
	"cmp"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

// A Report is the benchmark's result. Its JSON form is that of bench tokens --json.
type Report struct {
	Tokenizer string  `json:"tokenizer"`
	Baseline  string  `json:"baseline"`
	Tracks    []Track `json:"tracks"`
}

// A Track is the datasets that are totalled together. The flat ones stand apart
// so that CSV, which holds no others, is compared on equal terms.
type Track struct {
	Name     string         `json:"name"`
	Datasets []compare.File `json:"datasets"`
	Total    compare.Total  `json:"total"`
}

// The tracks' names.
const (
	Mixed = "mixed-structure"
	Flat  = "flat-only"
)

// Run measures the datasets. A track that has none is left out.
func Run(datasets []dataset.Dataset, tokenizer cost.Tokenizer) (Report, error) {
	sources := map[string][]compare.Source{}
	for _, d := range datasets {
		track := Mixed
		if compare.Describe(d.Root).Class == compare.Uniform {
			track = Flat
		}
		sources[track] = append(sources[track], compare.Loaded(d.Name, d.Root))
	}
	report := Report{Tokenizer: tokenizer.Name(), Baseline: format.Baseline}
	for _, track := range []string{Mixed, Flat} {
		if len(sources[track]) == 0 {
			continue
		}
		costs, err := compare.Run(sources[track], compare.Options{Tokenizer: tokenizer})
		if err != nil {
			return Report{}, err
		}
		report.Tracks = append(report.Tracks, Track{track, costs.Files, costs.Total})
	}
	return report, nil
}

// Page presents the report.
func (r Report) Page() *render.Page {
	page := &render.Page{Title: "Token benchmark", Subtitle: r.Tokenizer + " tokens; change is against compact JSON"}
	for _, track := range r.Tracks {
		ranked := track.ranked()
		page.Add(render.Heading{Text: "The " + track.Name + " track"}, track.structures(), track.byDataset(ranked), track.totals(ranked))
	}
	return page
}

// ranked returns the total of each format that holds any dataset, the cheapest
// first and those that have no total last.
func (t Track) ranked() compare.Costs {
	costs := slices.DeleteFunc(slices.Clone(t.Total.Formats), func(c compare.Cost) bool {
		return !slices.ContainsFunc(t.Datasets, func(d compare.File) bool { return d.Formats.Of(c.Format.ID).Skipped == "" })
	})
	slices.SortStableFunc(costs, func(a, b compare.Cost) int {
		return cmp.Or(cmp.Compare(a.Skipped, b.Skipped), cmp.Compare(a.Tokens, b.Tokens))
	})
	return costs
}

func (t Track) structures() render.Table {
	table := render.Table{Columns: []render.Column{
		{Header: "Dataset"}, {Header: "Records", Kind: render.Number}, {Header: "Structure"}, {Header: "Tabular", Kind: render.Number}, {Header: "Best"},
	}}
	for _, d := range t.Datasets {
		table.Add(render.Cells(d.Name, words.Int(d.Structure.Records), string(d.Structure.Class), words.Percent(d.Structure.Tabular), d.Best)...)
	}
	return table
}

func (t Track) byDataset(ranked compare.Costs) render.Table {
	table := render.Table{Title: "By dataset", Columns: []render.Column{{Header: "Format"}}}
	for _, d := range t.Datasets {
		table.Columns = append(table.Columns,
			render.Column{Header: "Tokens", Kind: render.Number, Group: d.Name},
			render.Column{Header: "Change", Kind: render.Number, Group: d.Name})
	}
	for _, total := range ranked {
		cells := render.Cells(total.Format.ID)
		for _, d := range t.Datasets {
			cells = append(cells, costCells(d.Formats.Of(total.Format.ID), d.Formats.Baseline())...)
		}
		table.Add(cells...)
	}
	return table
}

func (t Track) totals(ranked compare.Costs) render.Table {
	table := render.Table{Title: "Total", Columns: []render.Column{
		{Header: "Format"},
		{Header: "Tokens", Kind: render.Number},
		{Header: "Change", Kind: render.Number},
		{Kind: render.Bar},
		{Header: "Against json", Kind: render.Number, Optional: true},
		{Kind: render.Prose},
	}}
	all := t.Total.Formats
	for _, c := range ranked {
		row := render.Row{Cells: render.Cells(c.Format.ID), Strong: c == all.Best(), Remark: c.Skipped}
		if c.Skipped == "" {
			row.Cells = append(append(row.Cells, costCells(c, all.Baseline())...),
				render.Cell{Value: float64(c.Tokens)},
				render.Cell{Text: words.Change(compare.Change(c.Tokens, all.Of("json").Tokens)), Tone: render.Muted},
				render.Cell{Text: c.Format.Caveat, Tone: render.Muted})
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func costCells(cost, baseline compare.Cost) []render.Cell {
	switch {
	case cost.Skipped != "":
		return render.Cells(words.Missing, "")
	case cost == baseline:
		return render.Cells(words.Int(cost.Tokens), "")
	}
	return []render.Cell{{Text: words.Int(cost.Tokens)}, compare.ChangeCell(compare.Change(cost.Tokens, baseline.Tokens))}
}
