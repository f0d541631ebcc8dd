package clients

import (
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
)

// Page presents the plan.
func (p *Plan) Page() *render.Page {
	page := new(render.Page)
	for _, c := range p.Changes {
		if c.Err != nil || len(c.Steps) == 0 {
			continue
		}
		table := render.Table{Columns: []render.Column{{Header: "Server"}, {Header: "Change"}, {Header: "How, or why", Kind: render.Prose}}}
		for _, step := range c.Steps {
			cells := render.Cells(step.Name, string(step.Action), step.Detail)
			if step.Action == LeftAlone {
				cells[1].Tone = render.Warning
			}
			table.Add(cells...)
		}
		page.Add(render.Heading{Text: c.client.Name, Detail: p.places.short(c.path)}, table)
		if c.project != "" && slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Action == Wrapped }) {
			page.Add(render.Note{Text: "This file belongs to a project, and will hold a path of this machine. Unwrap it before you share it."})
		}
	}
	return page
}

// Page presents the status.
func (s *Status) Page() *render.Page {
	page, entries := new(render.Page), slices.Concat(s.Servers, s.Hooks)
	var files []string
	byFile := make(map[string][]*Entry)
	for _, e := range entries {
		if byFile[e.File] == nil {
			files = append(files, e.File)
		}
		byFile[e.File] = append(byFile[e.File], e)
	}
	for _, path := range files {
		table := render.Table{Columns: []render.Column{
			{Header: "Server"}, {Header: "State"}, {Header: "Calls", Kind: render.Number},
			{Header: "Tokens saved", Kind: render.Number}, {Header: "Change", Kind: render.Number},
		}}
		var notes []render.Block
		for _, e := range byFile[path] {
			table.Rows = append(table.Rows, e.row())
			if e.Detail != "" {
				notes = append(notes, render.Note{Tone: e.State.tone(), Label: e.title, Text: e.Detail})
			}
		}
		page.Add(render.Heading{Text: byFile[path][0].client.Name, Detail: s.places.short(path)}, table)
		page.Add(notes...)
	}
	for _, fault := range s.Faults {
		page.Add(render.Note{Tone: render.Bad, Label: "Not read", Text: fault})
	}
	if !slices.ContainsFunc(entries, func(e *Entry) bool { return e.State != NotWrapped }) {
		page.Add(render.Note{Text: `Nothing is wrapped. "tokpare wrap" shows what it would change.`})
		return page
	}
	page.Add(s.Total.verdict())
	return page
}

func (s State) tone() (tone render.Tone) {
	if s == Fails {
		return render.Bad
	}
	return tone
}

func (e *Entry) row() render.Row {
	cells := render.Cells(e.title, string(e.State))
	cells[1].Tone = e.State.tone()
	if e.Calls > 0 {
		cells = append(cells, render.Cells(words.Int(e.Calls), words.Int(e.Saved), words.Change(e.change()))...)
	}
	return render.Row{Cells: cells}
}

func (s Saving) change() float64 { return -float64(s.Saved) / float64(s.Unshaped) }

func (s Saving) verdict() render.Note {
	if s.Calls == 0 {
		return render.Note{Text: "No call has been recorded yet. A client reads its settings when it starts."}
	}
	note := render.Note{Label: "Saved", Text: fmt.Sprintf("%s of %s in %s (%s).",
		words.Int(s.Saved), words.Count(s.Unshaped, "token"), words.Count(s.Calls, "result"), words.Change(s.change()))}
	if s.Saved > 0 {
		note.Tone = render.Good
	}
	if s.DefinitionsSaved > 0 {
		note.Text += fmt.Sprintf(" The tools' definitions cost %s less.", words.Count(s.DefinitionsSaved, "token"))
	} else if s.DefinitionsSaved < 0 {
		note.Text += fmt.Sprintf(" The tools' definitions cost %s more.", words.Count(-s.DefinitionsSaved, "token"))
	}
	note.Text += ` "tokpare report" has each tool.`
	return note
}
