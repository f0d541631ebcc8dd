package compare

import (
	"math"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// summaryBlocks gives each of many files one row in each of three tables.
func summaryBlocks(files []File) []render.Block {
	folder := commonFolder(files)
	verdicts := render.Table{Columns: []render.Column{
		{Header: "File"},
		{Header: "Structure"},
		{Header: "Tabular", Kind: render.Number},
		{Header: "Compact", Kind: render.Number},
		{Header: "Best"},
		{Header: "Change", Kind: render.Number},
	}}
	changes := render.Table{Columns: []render.Column{{Header: "File"}}}
	for _, cost := range files[0].Formats {
		if f := cost.Format; f != format.Compact() {
			changes.Columns = append(changes.Columns, changeColumn(f))
		}
	}
	fields := render.Table{Columns: []render.Column{{Header: "File"}, {Header: "Share of compact JSON", Kind: render.Prose}}}
	for _, f := range files {
		name, base, best := strings.TrimPrefix(f.Name, folder), f.Formats.Baseline(), f.Formats.Best()
		cells := render.Cells(name, string(f.Structure.Class), words.WholePercent(f.Structure.Tabular), words.Int(base.Tokens), f.Best)
		if best != base {
			cells = append(cells, ChangeCell(Change(best.Tokens, base.Tokens)))
		}
		verdicts.Add(cells...)
		changes.Add(append(render.Cells(name), changeCells(f.Formats)...)...)
		fields.Add(render.Cells(name, listFields(f.Fields))...)
	}
	return []render.Block{
		render.Heading{Text: "Best format", Detail: folder}, verdicts,
		render.Heading{Text: "Change in tokens", Detail: "percent; " + words.Missing + " cannot hold the file"}, changes,
		render.Heading{Text: "Costliest fields"}, fields,
		render.Note{Tone: render.Muted, Text: "--full shows each file's chart, and the reason for its verdict."},
	}
}

// changeColumn puts a variant such as toon-tab under its family, to stay narrow.
func changeColumn(f *format.Format) render.Column {
	column := render.Column{Header: f.ID, Kind: render.Number}
	if family, variant, ok := strings.Cut(f.ID, "-"); ok {
		column.Group, column.Header = family, variant
	}
	return column
}

func changeCells(costs Costs) []render.Cell {
	var cells []render.Cell
	base := costs.Baseline()
	for _, c := range costs {
		switch {
		case c == base:
		case c.Skipped != "":
			cells = append(cells, render.Cell{Text: words.Missing, Tone: render.Muted})
		default:
			cell := ChangeCell(Change(c.Tokens, base.Tokens))
			percent := int(math.Round(100 * cell.Value))
			if cell.Text = words.Int(percent); percent > 0 {
				cell.Text = "+" + cell.Text
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

// listFields names as many fields as suit one line, and at least one.
func listFields(fields []cost.Field) string {
	const width = 52
	var list string
	for i, f := range fields[:min(len(fields), 3)] {
		item := f.Path + " " + words.WholePercent(f.Share)
		if i > 0 {
			if item = ", " + item; len(list)+len(item) > width {
				break
			}
		}
		list += item
	}
	return list
}

// commonFolder returns the folder, with its final separator, that all the
// files' names start with.
func commonFolder(files []File) string {
	parent := func(path string) string { return path[:strings.LastIndexAny(path, `/\`)+1] }
	folder := parent(files[0].Name)
	for _, f := range files {
		for !strings.HasPrefix(f.Name, folder) {
			folder = parent(folder[:len(folder)-1])
		}
	}
	return folder
}
