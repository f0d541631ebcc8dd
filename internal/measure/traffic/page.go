package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// DefaultTopTools is how many tools a page lists unless told otherwise.
const DefaultTopTools = 15

// Page presents the report, with its top costliest tools.
func (r *Report) Page(top int) *render.Page {
	p := &render.Page{Title: "Tool traffic", Subtitle: r.Model.TokensLabel(r.Tokenizer)}
	tools := r.Tools[:min(len(r.Tools), top)]
	p.Add(r.facts())
	if r.Total.Calls > 0 {
		p.Add(r.toolTable(tools), r.withTrim(r.verdict()))
		if slices.ContainsFunc(r.Tools, func(t Tool) bool {
			return t.Recommended.Change && t.Recommended.rule.Format != format.Baseline && t.Recommended.rule.Format != ""
		}) {
			p.Add(compare.Unproven("[LOG|DB...] [--policy FILE]"))
		}
	} else if r.AdvisesTrim() {
		p.Add(r.withTrim(render.Note{Label: "Verdict"}))
	}
	for _, warning := range r.Warnings {
		p.Add(render.Note{Tone: render.Warning, Label: "Warning", Text: warning})
	}
	r.addBill(p)
	r.addBilled(p)
	r.addGroups(p)
	r.addFormats(p, tools)
	addSection(p, "Advice", "lossless, unless marked", r.adviceTable(tools))
	r.addReach(p)
	addSection(p, "Costliest fields", "as compact JSON", r.fieldTable(tools))
	addSection(p, "Over the client's limit", "", r.limitTable())
	addSection(p, "Policies in force", "predicted is for the format alone", r.policyTable())
	r.addDefinitions(p)
	addSection(p, "Skipped", "", r.skipTable())
	return p
}

func addSection(p *render.Page, title, detail string, table render.Table) {
	if len(table.Rows) > 0 {
		p.Add(render.Heading{Text: title, Detail: detail}, table)
	}
}

func numbers(headers ...string) []render.Column {
	columns := make([]render.Column, len(headers))
	for i, header := range headers {
		columns[i] = render.Column{Header: header, Kind: render.Number}
	}
	return columns
}

func named(header string, others ...[]render.Column) []render.Column {
	return append([]render.Column{{Header: header}}, slices.Concat(others...)...)
}

func prose(header string) []render.Column {
	return []render.Column{{Header: header, Kind: render.Prose}}
}

func optional(columns []render.Column) []render.Column {
	for i := range columns {
		columns[i].Optional = true
	}
	return columns
}

func changeCell(fraction float64) render.Cell {
	return render.Cell{Text: words.Change(fraction), Tone: toneOf(fraction)}
}

func toneOf(change float64) render.Tone {
	switch {
	case change <= -compare.MinSaving:
		return render.Good
	case change >= 0.0005:
		return render.Bad
	}
	return render.Plain
}

func (r *Report) facts() render.Facts {
	calls := words.Count(r.Total.Calls, "call") + " to " + words.Count(len(r.Tools), "tool")
	if r.Period != nil {
		from, to := r.Period.From.Format(time.DateOnly), r.Period.To.Format(time.DateOnly)
		if from == to {
			calls += ", on " + from
		} else {
			calls += ", from " + from + " to " + to
		}
	}
	facts := render.Facts{{Label: "Traffic", Value: calls}}
	var clients []string
	for _, c := range r.Clients {
		text := c.name
		if c.Assumed {
			text += " (assumed)"
		}
		if len(r.Clients) > 1 {
			text += ": " + words.Percent(share(c.Tokens, r.Total.Tokens))
		}
		clients = append(clients, text)
	}
	if len(clients) > 0 {
		facts = append(facts, render.Fact{Label: "Seen by", Value: strings.Join(clients, "; ")})
	}
	return facts
}

func (r *Report) toolTable(tools []Tool) render.Table {
	table := render.Table{Columns: named("Tool", numbers("Calls", "Tokens", "Share"),
		[]render.Column{{Kind: render.Bar}, {Header: "Advice"}}, numbers("Change"))}
	type sum struct{ calls, tokens, saving int }
	sumOf := func(tools []Tool) (s sum) {
		for i := range tools {
			s = sum{s.calls + tools[i].Calls, s.tokens + tools[i].Tokens, s.saving + tools[i].saving()}
		}
		return s
	}
	row := func(name string, s sum, advice render.Cell) render.Row {
		part := share(s.tokens, r.Total.Tokens)
		cells := append(render.Cells(name, words.Int(s.calls), words.Int(s.tokens), words.Percent(part)), render.Cell{Value: part}, advice)
		if s.saving != 0 {
			cells = append(cells, changeCell(-share(s.saving, s.tokens)))
		}
		return render.Row{Cells: cells}
	}
	for i := range tools {
		table.Rows = append(table.Rows, row(r.label(&tools[i]), sumOf(tools[i:i+1]), tools[i].Recommended.cell()))
	}
	if others := r.Tools[len(tools):]; len(others) > 0 {
		table.Rows = append(table.Rows, row(words.Int(len(others))+" more (see --top)", sumOf(others), render.Cell{}))
	}
	if len(r.Tools) > 1 {
		total := row("Total", sumOf(r.Tools), render.Cell{})
		total.Total, total.Cells[3], total.Cells[4] = true, render.Cell{}, render.Cell{}
		table.Rows = append(table.Rows, total)
	}
	return table
}

func (r Recommendation) cell() render.Cell {
	switch {
	case r.Verbatim == policy.Always && !r.rule.DropStructured:
		return render.Cell{Text: "keep verbatim", Tone: render.Muted}
	case !r.Change && r.rule.IsZero():
		return render.Cell{Text: "change nothing", Tone: render.Muted}
	case !r.Change:
		return render.Cell{Text: "keep its rule", Tone: render.Muted}
	case r.rule.IsZero():
		return render.Cell{Text: "remove its rule"}
	}
	return render.Cell{Text: briefly(r.rule.String())}
}

// briefly shortens a rule for a table, as in "dense, drop".
func briefly(rule string) string {
	return strings.Replace(strings.TrimPrefix(rule, "format: "), "structured: drop", "drop", 1)
}

const howToWritePolicy = " --write-policy FILE writes the rules."

func (r *Report) verdict() render.Note {
	note := render.Note{Label: "Verdict"}
	changed := r.toolsWhere(func(t *Tool) bool { return t.Recommended.Change })
	if len(changed) == 0 {
		note.Text = "Change nothing: no format would save enough on this traffic."
		if len(r.toolsWhere(func(t *Tool) bool { return !t.Recommended.rule.IsZero() })) > 0 {
			note.Text = "Change nothing: keep the policy that is in force."
		}
		if len(r.toolsWhere(func(t *Tool) bool { return len(t.Suggestions) > 0 })) > 0 {
			note.Text += " Sending less could save more; see the advice below."
		}
		return note
	}
	saved, primers := r.netSaving()
	note.Tone = render.Good
	note.Text = fmt.Sprintf("Changing %s would have saved %s of %s tokens (%s), and lost no data.", r.nameSome(changed),
		words.Int(saved), words.Int(r.Total.Tokens), words.Percent(share(saved, r.Total.Tokens)))
	if saved <= 0 {
		note.Text = fmt.Sprintf("Change %s, as advised below.", r.nameSome(changed))
	} else if primers > 0 {
		note.Text += fmt.Sprintf(" That is after %s tokens of primers.", words.Int(primers))
	}
	note.Text += howToWritePolicy
	return note
}

func wordDuration(d time.Duration) string {
	if d < 48*time.Hour {
		return words.Float(d.Hours(), 1) + " hours"
	}
	return words.Float(d.Hours()/24, 1) + " days"
}

func (r *Report) adviceTable(tools []Tool) render.Table {
	table := render.Table{Columns: named("Tool", prose("Advice"))}
	for i := range tools {
		t := &tools[i]
		advice := render.Cell{Text: t.Recommended.sentence()}
		if !t.Recommended.Change {
			advice.Tone = render.Muted
		}
		table.Add(render.Cell{Text: r.label(t)}, advice)
		for _, s := range t.Suggestions {
			table.Add(render.Cell{}, render.Cell{Text: "lossy: " + s.Rule + " (" + s.Reason + ")"})
		}
	}
	return table
}

func (r Recommendation) sentence() string {
	switch {
	case !r.Change:
		return "change nothing: " + r.Reason
	case r.rule.Format == "":
		return r.Reason
	}
	return r.Format + ": " + r.Reason
}

// fieldTable ranks fields across tools, since that is the order to cut them in.
func (r *Report) fieldTable(tools []Tool) render.Table {
	const listed = 8
	type toolField struct {
		tool *Tool
		cost.Field
	}
	var fields []toolField
	for i := range tools {
		for _, f := range tools[i].Fields {
			fields = append(fields, toolField{&tools[i], f})
		}
	}
	slices.SortStableFunc(fields, func(a, b toolField) int { return cmp.Compare(b.Tokens, a.Tokens) })
	table := render.Table{Columns: named("Tool", named("Field"), numbers("Tokens", "Of the tool"))}
	for _, f := range fields[:min(len(fields), listed)] {
		table.Add(render.Cells(r.label(f.tool), f.Path, words.Int(f.Tokens), words.Percent(f.Share))...)
	}
	return table
}

func (r *Report) limitTable() render.Table {
	table := render.Table{Columns: named("Tool", numbers("Results"), prose("What happens"))}
	for _, t := range r.toolsWhere(func(t *Tool) bool { return t.OverLimit > 0 }) {
		what := "the log says that it was cut short"
		if c := t.limitedBy; c.OverLimit != "" {
			what = "in " + c.Name + ", each " + c.OverLimit
		}
		table.Add(render.Cells(r.label(t), words.Int(t.OverLimit)+" of "+words.Int(t.Calls), what)...)
	}
	return table
}

func (r *Report) policyTable() render.Table {
	table := render.Table{Columns: named("Tool", prose("Rule"), optional(numbers("Calls")), numbers("Predicted", "Actual", "Change"),
		optional(numbers("Forecast")))}
	for _, t := range r.toolsWhere(func(t *Tool) bool { return len(t.Policies) > 0 }) {
		for _, o := range t.Policies {
			rule, predicted, forecast := briefly(o.Rule), words.Missing, words.Missing
			if o.Pages > 0 {
				rule += " (and " + words.Count(o.Pages, "page") + ")"
			}
			if o.Predicted != nil {
				predicted = words.Int(*o.Predicted)
			}
			if o.Forecast != nil {
				forecast = words.Change(*o.Forecast)
			}
			table.Add(append(render.Cells(r.label(t), rule, words.Int(o.Calls), predicted, words.Int(o.Actual)),
				changeCell(compare.Change(o.Actual, o.Unshaped)), render.Cell{Text: forecast})...)
		}
	}
	return table
}

func (r *Report) skipTable() render.Table {
	table := render.Table{Columns: slices.Concat(prose("What"), numbers("Count"), named("First at"))}
	for _, skip := range r.Skipped {
		table.Add(render.Cells(skip.Reason, words.Int(skip.Count), skip.First)...)
	}
	return table
}
