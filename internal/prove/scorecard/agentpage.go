package scorecard

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// Page presents the report, with the verdicts first in brief, and last in full,
// where a terminal leaves them in view.
func (r AgentReport) Page() *render.Page {
	page := r.newPage("Agent A/B test")
	if r.Tasks != "" {
		page.Subtitle += ", tasks " + r.Tasks
	}
	for _, model := range r.Models {
		if len(r.Models) > 1 {
			page.Add(render.Heading{Text: model})
		}
		ofModel := func(scores []AgentScore) []AgentScore {
			return slices.DeleteFunc(slices.Clone(scores), func(s AgentScore) bool { return s.Model != model })
		}
		comparisons := slices.DeleteFunc(slices.Clone(r.Comparisons), func(c PolicyComparison) bool { return c.Model != model })
		arms, runs := ofModel(r.ByArm), ofModel(r.ByRun)
		for _, c := range comparisons {
			page.Add(c.headline())
		}
		page.Add(taskTables(ofModel(r.ByTask), comparisons)...)
		page.Add(agentTable("By run", "Run", runs, func(s AgentScore) string { return strconv.Itoa(s.Run) }))
		if len(runs) > 0 {
			page.Add(r.runChart(runs))
		}
		page.Add(agentArmTable(arms))
		page.Add(mishapNotes(arms)...)
		for _, c := range comparisons {
			page.Add(c.blocks()...)
		}
	}
	if n := len(r.Comparisons); n > 1 {
		page.Add(render.Note{Tone: render.Muted, Text: fmt.Sprintf("The verdicts allow for %d comparisons, so they ask for more than the tables' intervals do.", n)})
	}
	page.Add(r.spendNote())
	return page
}

// agentTable has a row for each score, under the name of its group.
func agentTable(title, header string, scores []AgentScore, group func(AgentScore) string) render.Table {
	table := render.Table{Title: title, Columns: []render.Column{
		{Header: header},
		{Header: "Arm"},
		{Header: "Passed", Kind: render.Number},
		{Header: "Bytes", Kind: render.Number, Group: "Tool results", Optional: true},
		{Header: "Tokens", Kind: render.Number, Group: "Tool results"},
		{Header: "Prompt", Kind: render.Number, Group: "Billed tokens"},
		{Header: "Completion", Kind: render.Number, Group: "Billed tokens"},
		{Header: "Turns", Kind: render.Number},
	}}
	for i, s := range scores {
		name := group(s)
		if i > 0 && name == group(scores[i-1]) {
			name = ""
		}
		table.Add(render.Cells(name, s.Arm, fmt.Sprintf("%d/%d", s.Pass.Right, s.Pass.Trials),
			wholeTokens(s.Mean.ResultBytes), wholeTokens(s.Mean.ResultTokens),
			wholeTokens(s.Mean.PromptTokens), wholeTokens(s.Mean.CompletionTokens), words.Float(s.Mean.Turns, 1))...)
	}
	return table
}

// taskTables sets apart the tasks on which no policy had anything to shape.
func taskTables(scores []AgentScore, comparisons []PolicyComparison) []render.Block {
	var touched, untouched []AgentScore
	for _, s := range scores {
		shapes := func(c PolicyComparison) bool {
			return c.Untouched == nil || !slices.Contains(c.Untouched.Tasks, s.Task)
		}
		if len(comparisons) == 0 || slices.ContainsFunc(comparisons, shapes) {
			touched = append(touched, s)
		} else {
			untouched = append(untouched, s)
		}
	}
	task := func(s AgentScore) string { return s.Task }
	return []render.Block{
		agentTable("By task, as the mean of a trial", "Task", touched, task),
		agentTable("Tasks that never touched a shaped tool", "Task", untouched, task),
	}
}

// runChart shows how far runs of one arm lie apart, beside how far the arms do.
func (r AgentReport) runChart(runs []AgentScore) render.BarChart {
	var groups []Breakdown
	for _, s := range runs {
		if name := "Run " + strconv.Itoa(s.Run); len(groups) == 0 || groups[len(groups)-1].Name != name {
			groups = append(groups, Breakdown{Name: name})
		}
		last := &groups[len(groups)-1]
		last.Scores = append(last.Scores, ArmScore{Arm: s.Arm, Accuracy: s.Pass})
	}
	return groupChart("Pass rate per run", groups, r.Arms, func(s ArmScore) float64 { return s.Accuracy.Value }, words.Percent)
}

func agentArmTable(arms []AgentScore) render.Table {
	table := agentTable("By arm", "", arms, func(AgentScore) string { return "" })
	table.Columns = slices.Insert(table.Columns[1:], 2, render.Column{Header: "Interval", Kind: render.Number})
	for i, s := range arms {
		table.Rows[i].Cells = slices.Insert(table.Rows[i].Cells[1:], 2, render.Cell{Text: rateInterval(s.Pass.Interval) + "%"})
	}
	return table
}

func mishapNotes(arms []AgentScore) (notes []render.Block) {
	for _, s := range arms {
		var mishaps []string
		add := func(n int, noun, what string) {
			if n > 0 {
				mishaps = append(mishaps, words.Count(n, noun)+" "+what)
			}
		}
		add(s.OutOfTurns, "trial", "failed by running out of turns")
		add(s.RefusedCalls, "call", "asked for a tool that was not on offer")
		add(s.OverLimit, "result", "went over the client's limit")
		if len(mishaps) > 0 {
			notes = append(notes, render.Note{Tone: render.Warning, Label: s.Arm, Text: strings.Join(mishaps, "; ") + "."})
		}
	}
	return notes
}

func (c PolicyComparison) blocks() []render.Block {
	var blocks []render.Block
	if c.Rules != "" {
		blocks = append(blocks, render.Note{Tone: render.Muted, Text: "The rules of " + c.Arm + ": " + c.Rules})
	}
	if c.Costs.BilledTokens.Pairs > 0 {
		blocks = append(blocks, c.table())
	}
	if u := c.Untouched; u != nil && u.Accuracy.Pairs > 0 {
		blocks = append(blocks, render.Note{Tone: render.Muted, Text: fmt.Sprintf(
			"Left out of that pass rate: %s that never touched a shaped tool (%s). There it changed by %s points, and billed tokens by %s.",
			words.Count(len(u.Tasks), "task"), strings.Join(u.Tasks, ", "), signedPoints(u.Accuracy.Value), words.Change(u.BilledTokens.Value))})
	}
	if text := c.spentAgain(); text != "" {
		blocks = append(blocks, render.Note{Tone: render.Warning, Label: "Spent again", Text: text})
	}
	if d := c.Dollars; d != nil && d.Value > 0 && c.Costs.BilledTokens.Value < 0 {
		blocks = append(blocks, render.Note{Tone: render.Warning, Label: "Fewer tokens, more money", Text: "The cost changed by " + words.Change(d.Value) +
			", since completions cost more than prompts, and cached prompts less."})
	}
	verdict, tone := c.Verdict.present()
	return append(blocks, render.Note{Tone: tone, Label: "Verdict on " + c.Arm, Text: verdict + ". " + c.Reason})
}

func (v Verdict) present() (string, render.Tone) {
	switch v {
	case Ship:
		return "Ship", render.Good
	case DoNotShip:
		return "Do not ship", render.Bad
	}
	return "Inconclusive", render.Warning
}

func (c PolicyComparison) headline() render.Facts {
	verdict, tone := c.Verdict.present()
	facts := render.Facts{{Label: "Verdict on " + c.Arm, Value: verdict, Tone: tone}}
	if c.Accuracy.Pairs > 0 {
		facts = append(facts, render.Fact{Label: "Billed tokens", Value: words.Change(c.Costs.BilledTokens.Value)},
			render.Fact{Label: "Pass rate", Value: signedPoints(c.Accuracy.Value) + " points"})
	}
	return facts
}

func (c PolicyComparison) table() render.Table {
	table := render.Table{Title: c.Arm + " against " + c.Baseline + ", paired", Columns: []render.Column{
		{Header: "Per trial"},
		{Header: c.Baseline, Kind: render.Number},
		{Header: c.Arm, Kind: render.Number},
		{Header: "Change", Kind: render.Number},
		{Header: "Interval", Kind: render.Number},
		{Header: "p", Kind: render.Number, Optional: true},
	}}
	add := func(name string, change stats.Change, format func(float64) string) {
		cells := render.Cells(name, format(change.Baseline.Mean), format(change.Arm.Mean))
		if i := change.Interval; i != nil {
			cells = append(cells, render.Cells(words.Change(change.Value), words.Change(i.Low)+" to "+words.Change(i.High), stats.FormatP(change.P))...)
		} else if change.Baseline.Mean > 0 {
			cells = append(cells, render.Cell{Text: words.Change(change.Value)})
		}
		table.Add(cells...)
	}
	fraction := func(x float64) string { return words.Float(x, 2) }
	add("Result bytes", c.Costs.ResultBytes, wholeTokens)
	add("Result tokens", c.Costs.ResultTokens, wholeTokens)
	add("Turns", c.Costs.Turns, fraction)
	add("Tool calls", c.Costs.ToolCalls, fraction)
	add("Prompt tokens", c.Costs.PromptTokens, wholeTokens)
	add("Completion tokens", c.Costs.CompletionTokens, wholeTokens)
	add("Billed tokens", c.Costs.BilledTokens, wholeTokens)
	table.Rows[len(table.Rows)-1].Strong = true
	if c.Dollars != nil {
		add("Cost", *c.Dollars, words.Money)
	}
	if a := c.Accuracy; a.Pairs > 0 {
		table.Rows = append(table.Rows, render.Row{Strong: true, Cells: render.Cells("Pass rate, points",
			words.Points(c.BaselinePass), words.Points(c.BaselinePass+a.Value), signedPoints(a.Value), pointsInterval(a.Interval), stats.FormatP(a.P))})
	}
	return table
}

// spentAgain says where a saving on tool results went, if the bill shows less
// than half of it or the agent took more turns.
func (c PolicyComparison) spentAgain() string {
	results, billed, turns, definitions := c.Costs.ResultTokens, c.Costs.BilledTokens, c.Costs.Turns, c.Costs.DefinitionTokens
	saved, kept := results.Baseline.Mean-results.Arm.Mean, billed.Baseline.Mean-billed.Arm.Mean
	if saved <= 0 || kept >= saved/2 && turns.Value <= 0 {
		return ""
	}
	text := fmt.Sprintf("Tool results changed by %s, and billed tokens by %s.", words.Change(results.Value), words.Change(billed.Value))
	if turns.Value > 0 {
		text += fmt.Sprintf(" The agent took %s more turns a trial, with %s paging calls, and each turn sends the whole conversation again.",
			words.Float(turns.Arm.Mean-turns.Baseline.Mean, 2), words.Float(c.Costs.PagingCalls.Arm.Mean, 2))
	}
	if added := definitions.Arm.Mean - definitions.Baseline.Mean; added > 0 {
		text += " The policy adds " + wholeTokens(added) + " tokens of tool definitions to every turn."
	}
	return text
}
