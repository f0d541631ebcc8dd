package compare

import (
	"cmp"
	"path/filepath"
	"slices"

	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
)

// fullViews is the most files that are each shown in full without being asked.
const fullViews = 3

// Page presents the report. Many files are summed up in a few tables, unless
// full asks for each one's own section.
func (r Report) Page(full bool) *render.Page {
	page := &render.Page{
		Title:    words.Count(len(r.Files), "file"),
		Subtitle: r.Model.TokensLabel(r.Tokenizer) + "; change is against compact JSON",
	}
	switch len(r.Files) {
	case 0:
		return page
	case 1:
		page.Title = r.Files[0].Name
		page.Add(r.fileBlocks(r.Files[0])...)
	default:
		r.addFiles(page, full)
	}
	if r.FieldTokenizer != "" {
		page.Add(render.Note{Tone: render.Muted, Text: "The costliest fields are counted offline, with " + r.FieldTokenizer + "."})
	}
	if r.Model != nil {
		page.Add(r.Model.PriceNote())
	}
	return page
}

// addFiles presents several files and their total.
func (r Report) addFiles(page *render.Page, full bool) {
	if full || len(r.Files) <= fullViews {
		for _, f := range r.Files {
			page.Add(render.Heading{Text: f.Name})
			page.Add(r.fileBlocks(f)...)
		}
	} else {
		page.Add(summaryBlocks(r.Files)...)
		page.Add(r.disagreements())
		page.Add(definitionSummary(r.Files)...)
	}
	page.Add(render.Heading{Text: "Total", Detail: "one format for every file"})
	formats := formatTable(r.Total.Formats)
	smallest := costCells("smallest", r.Total.Smallest, r.Total.Formats.Baseline().Tokens)
	formats.Rows = append(formats.Rows, render.Row{Cells: smallest, Total: true, Remark: "each file in its smallest lossless format"})
	page.Add(formats, selectionTable(r.Total.Selection, r.Total.Formats), verdictNote(r.Total.Verdict))
	page.Add(unproven(r.Total.Verdict, "FILE...")...)
	page.Add(r.Total.blocks(r.Tokenizer, r.Total.Formats)...)
}

func (r Report) fileBlocks(f File) []render.Block {
	records := words.Int(f.Structure.Records)
	if s := f.Selection; s != nil && s.RecordsKept < s.Records {
		records = words.Int(s.RecordsKept) + " of " + words.Int(s.Records)
	}
	if path := f.Structure.RecordsPath; path != "" && path != "." {
		records += " in " + path
	}
	tabular := words.Percent(f.Structure.Tabular)
	if f.Structure.obstacle != "" && f.Best != format.Baseline { // or else the verdict says it
		tabular += "; " + f.Structure.obstacle
	}
	facts := render.Facts{
		{Label: "Structure", Value: string(f.Structure.Class)},
		{Label: "Tabular", Value: tabular},
		{Label: "Records", Value: records},
	}
	blocks := []render.Block{
		facts, formatTable(f.Formats), fieldTable(f), selectionTable(f.Selection, f.Formats), verdictNote(f.Verdict),
	}
	return slices.Concat(blocks, r.fileUnproven(f), f.blocks(r.Tokenizer, f.Formats), f.Definitions.blocks(cmp.Or(r.FieldTokenizer, r.Tokenizer)))
}

// fileUnproven leaves the caveat to the total, if there is one.
func (r Report) fileUnproven(f File) []render.Block {
	if len(r.Files) > 1 {
		return nil
	}
	if filepath.Ext(f.Name) == "" { // it was piped or pasted
		return unproven(f.Verdict, "FILE")
	}
	return unproven(f.Verdict, shellquote.Join(f.Name))
}

// unproven says that a verdict rests on tokens alone, and how to find out the rest.
func unproven(v Verdict, file string) []render.Block {
	if v.Best == format.Baseline {
		return nil
	}
	arguments := file
	if v.Best != "dense" {
		arguments += " --to " + v.Best
	}
	return []render.Block{Unproven(arguments)}
}

// Unproven returns the caveat on a saving, with the arguments that put it to the test.
func Unproven(arguments string) render.Note {
	return render.Note{Tone: render.Muted, Text: "That saving is unproven: your model may read it less well than JSON. To find out, run: tokpare prove " +
		arguments + " --model PROVIDER:NAME"}
}

func verdictNote(v Verdict) render.Note {
	note := render.Note{Label: "Verdict", Text: v.Advice}
	if v.Best != format.Baseline {
		note.Tone = render.Good
	}
	return note
}

// tokenChart starts a table whose rows are a name, tokens, a percentage and a bar.
func tokenChart(name, percentage string) render.Table {
	return render.Table{Columns: []render.Column{
		{Header: name}, {Header: "Tokens", Kind: render.Number}, {Header: percentage, Kind: render.Number}, {Kind: render.Bar},
	}}
}

// formatTable lists the formats, the cheapest first.
func formatTable(costs Costs) render.Table {
	table := tokenChart("Format", "Change")
	base, best := costs.Baseline(), costs.Best()
	if base.Dollars != nil {
		table.Columns = append(table.Columns, render.Column{Header: "1k calls", Kind: render.Number})
	}
	table.Columns = append(table.Columns, render.Column{Header: "Bytes", Kind: render.Number}, render.Column{Kind: render.Prose})
	var skipped []render.Row
	for _, c := range slices.SortedStableFunc(slices.Values(costs), func(a, b Cost) int { return cmp.Compare(a.Tokens, b.Tokens) }) {
		if c.Skipped != "" {
			skipped = append(skipped, render.Row{Cells: render.Cells(c.Format.ID), Remark: "skipped: " + c.Skipped})
			continue
		}
		cells := costCells(c.Format.ID, c.Tokens, base.Tokens)
		note := render.Cell{Text: c.Format.Caveat, Tone: render.Muted}
		if c == base {
			cells[2].Text, note.Text = "", "baseline"
		}
		bar := render.Cell{Value: float64(c.Tokens), Tone: cells[2].Tone}
		if !c.Format.Lossless() {
			bar.Tone = render.Muted
		}
		if cells = append(cells, bar); c.Dollars != nil {
			cells = append(cells, render.Cell{Text: words.Money(*c.Dollars)})
		}
		table.Rows = append(table.Rows, render.Row{
			Cells: append(cells, render.Cell{Text: words.Int(c.Bytes)}, note), Strong: c == best,
		})
	}
	table.Rows = append(table.Rows, skipped...)
	return table
}

func costCells(name string, tokens, baseline int) []render.Cell {
	return append(render.Cells(name, words.Int(tokens)), ChangeCell(Change(tokens, baseline)))
}

// ChangeCell shows a [Change], and colours only one that is large enough to act on.
func ChangeCell(change float64) render.Cell {
	cell := render.Cell{Text: words.Change(change), Value: change}
	if change <= -MinSaving {
		cell.Tone = render.Good
	} else if change >= MinSaving {
		cell.Tone = render.Bad
	}
	return cell
}

func fieldTable(f File) render.Table {
	table := tokenChart("Costliest fields", "Share")
	const negligible = 0.0005 // would print as 0.0%
	for _, field := range f.Fields {
		if field.Share < negligible {
			break
		}
		cells := render.Cells(cmp.Or(field.Path, `""`), words.Int(field.Tokens), words.Percent(field.Share))
		table.Add(append(cells, render.Cell{Value: field.Share})...)
	}
	return table
}

// selectionTable sets each way of saving beside the others.
func selectionTable(s *Selection, kept Costs) render.Table {
	table := tokenChart("What each step saves", "Change")
	if s == nil {
		return table
	}
	whole := s.WholeFormats.Baseline().Tokens
	add := func(step string, tokens int) {
		cells := costCells(step, tokens, whole)
		table.Add(append(cells, render.Cell{Value: float64(tokens), Tone: cells[2].Tone})...)
	}
	add("everything, as compact JSON", whole)
	table.Rows[0].Cells[2].Text = ""
	if rival := s.WholeFormats.rival(true); rival.Format != nil {
		add("format alone: "+rival.Format.ID, rival.Tokens)
	}
	var steps []string
	if s.FieldsOnly > 0 {
		add("fields alone", s.FieldsOnly)
		steps = append(steps, "fields")
	}
	if s.LimitOnly > 0 {
		effect := "no records to cut"
		if s.RecordsKept < s.Records {
			effect = words.Int(s.RecordsKept) + " of " + words.Count(s.Records, "record")
		}
		add("limit alone: "+effect, s.LimitOnly)
		steps = append(steps, "limit")
	}
	if len(steps) > 1 {
		add(strings.Join(steps, " + "), kept.Baseline().Tokens)
	}
	if best := kept.Best(); best != kept.Baseline() {
		add(strings.Join(append(steps, best.Format.ID), " + "), best.Tokens)
	}
	table.Rows[len(table.Rows)-1].Strong = true
	return table
}
