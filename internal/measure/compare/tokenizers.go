package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
)

// Recount is the same data counted with a further tokenizer.
type Recount struct {
	Tokenizer string `json:"tokenizer"`
	Best      string `json:"best"`
	Formats   Costs  `json:"formats"`
}

// Recounts set further tokenizers beside the report's own.
type Recounts struct {
	Others         []Recount `json:"other_tokenizers,omitempty"`
	VerdictsDiffer bool      `json:"verdicts_differ,omitempty"`
}

// judge fills in each tokenizer's verdict, once its costs are ready.
func (r *Recounts) judge(best string) {
	for i := range r.Others {
		r.Others[i].Best = r.Others[i].Formats.Best().Format.ID
		r.VerdictsDiffer = r.VerdictsDiffer || r.Others[i].Best != best
	}
}

func totalRecounts(files []File, best string) (total Recounts) {
	for i, other := range files[0].Others {
		costs := sum(files, func(f File) Costs { return f.Others[i].Formats })
		total.Others = append(total.Others, Recount{Tokenizer: other.Tokenizer, Formats: costs})
	}
	total.judge(best)
	return total
}

// blocks sets the tokenizers side by side, and says whether they agree.
func (r Recounts) blocks(tokenizer string, costs Costs) []render.Block {
	if len(r.Others) == 0 {
		return nil
	}
	all := append([]Recount{{tokenizer, costs.Best().Format.ID, costs}}, r.Others...)
	table := render.Table{Title: "By tokenizer", Columns: []render.Column{{Header: "Format"}}}
	best := render.Row{Cells: render.Cells("Best"), Total: true}
	var verdicts []string
	for _, recount := range all {
		for _, header := range []string{"Tokens", "Change"} {
			table.Columns = append(table.Columns, render.Column{Header: header, Kind: render.Number, Group: recount.Tokenizer})
		}
		best.Cells = append(best.Cells, render.Cells("", recount.Best)...)
		verdicts = append(verdicts, recount.Best+" with "+recount.Tokenizer)
	}
	for _, c := range slices.SortedStableFunc(slices.Values(costs), func(a, b Cost) int { return cmp.Compare(a.Tokens, b.Tokens) }) {
		if c.Skipped != "" {
			continue
		}
		cells := render.Cells(c.Format.ID)
		for _, recount := range all {
			cells = append(cells, costCells("", recount.Formats.Of(c.Format.ID).Tokens, recount.Formats.Baseline().Tokens)[1:]...)
		}
		table.Add(cells...)
	}
	table.Rows = append(table.Rows, best)
	if !r.VerdictsDiffer {
		return []render.Block{table, render.Note{Tone: render.Muted, Text: "Every tokenizer gives the same verdict."}}
	}
	return []render.Block{table, render.Note{Tone: render.Warning, Label: "Verdicts differ", Text: fmt.Sprintf(
		"The best format is %s. Go by the tokenizer of the model that reads the data.", strings.Join(verdicts, ", but "))}}
}

// disagreements lists the files whose verdict depends on the tokenizer.
func (r Report) disagreements() render.Table {
	table := render.Table{Title: "Files whose verdict differs between tokenizers", Columns: []render.Column{{Header: "File"}, {Header: r.Tokenizer}}}
	for _, other := range r.Total.Others {
		table.Columns = append(table.Columns, render.Column{Header: other.Tokenizer})
	}
	folder := commonFolder(r.Files)
	for _, f := range r.Files {
		if f.VerdictsDiffer {
			cells := render.Cells(strings.TrimPrefix(f.Name, folder), f.Best)
			for _, other := range f.Others {
				cells = append(cells, render.Cell{Text: other.Best})
			}
			table.Add(cells...)
		}
	}
	return table
}
