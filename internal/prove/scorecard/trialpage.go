package scorecard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Outcome says in a word or two how a trial ended.
func Outcome(t *trial.Trial) render.Cell {
	switch {
	case t.Status != trial.Done:
		return render.Cell{Text: strings.ReplaceAll(string(t.Status), "_", " "), Tone: render.Warning}
	case t.Scores[trial.Correct] == 1:
		return render.Cell{Text: "right", Tone: render.Good}
	}
	return render.Cell{Text: "wrong", Tone: render.Bad}
}

// TrialTable has a row for each trial, which links to the given address.
func TrialTable(trials Trials, link func(*trial.Trial) string) render.Table {
	table := render.Table{Columns: []render.Column{
		{Header: "Case"}, {Header: "Outcome"}, {Header: "Arm"}, {Header: "Model"},
		{Header: "Repeat", Kind: render.Number}, {Header: "Calls", Kind: render.Number}, {Header: "Tokens", Kind: render.Number},
	}}
	for _, t := range trials {
		table.Add(append([]render.Cell{{Text: t.Case, Link: link(t)}, Outcome(t)},
			render.Cells(t.Arm, t.Model, words.Int(t.Repeat), words.Int(t.CallCount), words.Int(t.Usage.Total()))...)...)
	}
	return table
}

// TrialPage shows one trial, with every request and reply in its Calls.
func TrialPage(t *trial.Trial) *render.Page {
	page := &render.Page{Title: t.Case, Subtitle: fmt.Sprintf("%s, %s on %s, repeat %d", t.Experiment, t.Arm, t.Model, t.Repeat)}
	facts := render.Facts{
		{Label: "Outcome", Value: Outcome(t).Text, Tone: Outcome(t).Tone},
		{Label: "Input tokens", Value: words.Int(t.Usage.Input)},
		{Label: "Output tokens", Value: words.Int(t.Usage.Output)},
		{Label: "Time", Value: seconds(t.LatencyMS)},
	}
	if t.Cost != nil {
		facts = append(facts, render.Fact{Label: "Cost", Value: words.Money(*t.Cost)})
	}
	page.Add(facts)
	if why := whyFailed(t); why != "" {
		page.Add(render.Note{Tone: Outcome(t).Tone, Label: "Why", Text: why})
	}
	addText(page, "Expected", t.Expected)
	addText(page, "Answer", t.Answer)
	var previous llm.Request
	for i, call := range t.Calls {
		addCall(page, i+1, call, previous)
		previous = call.Request
	}
	page.Add(recordTable(t))
	return page
}

func seconds(milliseconds float64) string { return words.Float(milliseconds/1000, 2) + " s" }

// addCall leaves out what a conversation repeats from the request before.
func addCall(page *render.Page, number int, call trial.Call, previous llm.Request) {
	heading := render.Heading{
		Text:   fmt.Sprintf("Call %d", number),
		Detail: fmt.Sprintf("%s, %s, %s", call.Model, DescribeUsage(call.Usage()), seconds(call.LatencyMS)),
	}
	if call.Grading {
		heading.Text += ", to the judge"
	}
	page.Add(heading)

	request, repeated := call.Request, len(previous.Messages)
	sameText := func(a, b llm.Message) bool { return a.Role == b.Role && a.Text == b.Text }
	if repeated > 0 && repeated < len(request.Messages) && request.System == previous.System &&
		slices.EqualFunc(previous.Messages, request.Messages[:repeated], sameText) {
		page.Add(render.Note{Tone: render.Muted, Text: "The request repeats the one before, and goes on:"})
		request = llm.Request{Messages: request.Messages[repeated:]}
	}
	addText(page, "System prompt", request.System)
	var tools []string
	for _, tool := range request.Tools {
		tools = append(tools, fmt.Sprintf("%s: %s\n%s", tool.Name, tool.Description, tool.Schema))
	}
	addText(page, "Tools", strings.Join(tools, "\n\n"))
	addText(page, "Schema of the reply", string(request.Schema))
	if request.Grammar != nil {
		addText(page, "Grammar of the reply", cmp.Or(request.Grammar.GBNF, request.Grammar.Lark))
	}
	for _, message := range request.Messages {
		addMessage(page, map[llm.Role]string{llm.User: "Prompt", llm.Assistant: "Earlier reply"}[message.Role], message)
	}
	if call.Reply != nil {
		addMessage(page, "Reply", call.Reply.Message)
	} else {
		page.Add(render.Note{Tone: render.Bad, Label: "Failed", Text: call.Error.Message})
	}
}

func addMessage(page *render.Page, label string, message llm.Message) {
	addText(page, label, message.Text)
	for _, call := range message.ToolCalls {
		addText(page, label+": tool call", call.Name+" "+call.Arguments)
	}
	for _, result := range message.ToolResults {
		addText(page, "Tool result", result.Text)
	}
}

func addText(page *render.Page, label, text string) {
	if text != "" {
		page.Add(render.Note{Tone: render.Muted, Text: label}, render.Code{Text: text})
	}
}

func recordTable(t *trial.Trial) render.Table {
	table := render.Table{Title: "Labels, scores and measures", Columns: []render.Column{{Header: "Name"}, {Header: "Value"}}}
	for _, name := range slices.Sorted(maps.Keys(t.Labels)) {
		table.Add(render.Cells(name, t.Labels[name])...)
	}
	for _, figures := range []trial.Scores{t.Scores, t.Measures} {
		for _, name := range slices.Sorted(maps.Keys(figures)) {
			table.Add(render.Cells(name, strconv.FormatFloat(figures[name], 'f', -1, 64))...)
		}
	}
	return table
}
