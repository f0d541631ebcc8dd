// Package scorecard derives reports from trials. The trials may come from a run,
// from a store or from a study's raw files; a report cannot tell which.
//
// Only trials that are [trial.Done] enter a figure. The others are counted
// beside it, and never as wrong.
package scorecard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A Report is the result of one experiment. It also marshals to JSON.
type Report interface {
	Page() *render.Page
}

// The experiments' names.
const (
	Retrieval  = "retrieval"
	Generation = "generation"
	Agent      = "agent"
	Prove      = "prove" // whose trials are only saved answers: it has a report of its own
)

// A design says how an experiment's trials are reported.
type design struct {
	build     func(Overview, Trials) Report
	baselines []string // the arms to compare with, in order of preference
	caseNoun  string
	tokens    Figure // what an arm is charged with
}

func designOf(experiment string) (design, bool) {
	switch experiment {
	case Retrieval:
		return design{newRetrievalReport, []string{format.Baseline, "json"}, "question", inputTokens}, true
	case Generation:
		return design{newGenerationReport, []string{format.Baseline, "json"}, "case", billedTokens}, true
	case Agent:
		return design{newAgentReport, []string{PolicyOff}, "task", billedTokens}, true
	}
	return design{}, false
}

// Build returns the report of trials that share an experiment and a setup.
func Build(trials Trials) (Report, error) {
	d, ok := designOf(trials[0].Experiment)
	if !ok {
		return nil, fmt.Errorf("there is no report for the experiment %q; a newer tokpare may have one", trials[0].Experiment)
	}
	return d.build(newOverview(trials, d), trials), nil
}

// An Overview is what every report says of its trials as a whole.
type Overview struct {
	Experiment string       `json:"experiment"`
	Setup      trial.Labels `json:"setup,omitempty"`
	Models     []string     `json:"models"`
	Arms       []string     `json:"arms"`
	Baseline   string       `json:"baseline"`
	Cases      int          `json:"cases"`
	Trials     int          `json:"trials"`
	Unscored   []Unscored   `json:"unscored"`
	Usage      llm.Usage    `json:"usage"`
	Cost       *float64     `json:"cost_usd"` // null if a price is unknown

	design design
}

// Unscored counts the trials of one arm and model that one cause left without a score.
type Unscored struct {
	Arm    string       `json:"arm"`
	Model  string       `json:"model"`
	Status trial.Status `json:"status"`
	Trials int          `json:"trials"`
	Error  string       `json:"error,omitempty"` // of the first; the others' differ at most in their numbers
}

func newOverview(trials Trials, d design) Overview {
	o := Overview{
		Experiment: trials[0].Experiment, Setup: trials[0].Setup, design: d,
		Models: trials.Keys(ByModel), Arms: trials.Keys(ByArm), Cases: len(trials.Keys(byCase)), Trials: len(trials),
		Unscored: []Unscored{}, Cost: trials.Cost(),
	}
	o.Baseline = o.baselines()[0]
	for _, t := range trials {
		o.Usage = o.Usage.Plus(t.Usage)
	}
	unscored := trials.Where(func(t *trial.Trial) bool { return t.Status != trial.Done })
	for _, g := range unscored.groupBy(func(t *trial.Trial) string {
		return strings.Join([]string{t.Arm, t.Model, string(t.Status), causeOf(t.Error)}, "\x00")
	}) {
		first := g.Trials[0]
		o.Unscored = append(o.Unscored, Unscored{first.Arm, first.Model, first.Status, len(g.Trials), first.Error})
	}
	return o
}

// causeOf returns an error without its counts and IDs, which differ from one
// request to the next. HTTP's status stays.
func causeOf(message string) string {
	head, rest, _ := strings.Cut(message, ": ")
	if !strings.HasPrefix(head, "HTTP ") {
		head, rest = "", message
	}
	hasDigit := func(word string) bool { return strings.ContainsAny(word, "0123456789") }
	return head + " " + strings.Join(slices.DeleteFunc(strings.Fields(rest), hasDigit), " ")
}

// baselines returns those of the design's baselines that were run, or else the
// first arm.
func (o Overview) baselines() []string {
	found := slices.DeleteFunc(slices.Clone(o.design.baselines), func(arm string) bool { return !slices.Contains(o.Arms, arm) })
	if len(found) == 0 {
		return o.Arms[:1]
	}
	return found
}

// newPage starts a report's page with what qualifies all its figures.
func (o Overview) newPage(title string) *render.Page {
	about := []string{words.Count(len(o.Models), "model"), words.Count(o.Cases, o.design.caseNoun), words.Count(o.Trials, "trial")}
	if len(o.Models) == 1 {
		about[0] = o.Models[0]
	}
	for _, name := range slices.Sorted(maps.Keys(o.Setup)) {
		about = append(about, strings.ReplaceAll(name, "_", " ")+" "+o.Setup[name])
	}
	page := &render.Page{Title: title, Subtitle: strings.Join(about, ", ")}
	if len(o.Unscored) > 0 {
		page.Add(o.unscoredBlocks()...)
	}
	return page
}

func (o Overview) unscoredBlocks() []render.Block {
	table := render.Table{Columns: []render.Column{
		{Header: "Arm"}, {Header: "Model", Optional: true}, {Header: "Trials", Kind: render.Number}, {Header: "Ended"}, {Header: "Why", Kind: render.Prose},
	}}
	total := 0
	for _, u := range o.Unscored {
		why := u.Error
		if u.Status == trial.CutOff {
			why = "the reply reached its limit; raise --max-output-tokens"
		}
		table.Add(render.Cells(u.Arm, u.Model, words.Int(u.Trials), strings.ReplaceAll(string(u.Status), "_", " "), why)...)
		total += u.Trials
	}
	text := fmt.Sprintf("%s of %s. They are neither right nor wrong, and no accuracy below includes them.", words.Int(total), words.Count(o.Trials, "trial"))
	return []render.Block{render.Note{Tone: render.Warning, Label: "Not scored", Text: text}, table}
}

// spendNote closes a page with what its trials took.
func (o Overview) spendNote() render.Note {
	text := "These trials took " + DescribeUsage(o.Usage)
	if o.Cost != nil {
		text += ", which cost " + words.Money(*o.Cost)
	}
	return render.Note{Tone: render.Muted, Text: text + ". Intervals are at 95%, with each " + o.design.caseNoun + " as one cluster."}
}

// DescribeUsage returns a phrase such as "1,200 input tokens (800 cached) and
// 40 output tokens".
func DescribeUsage(u llm.Usage) string {
	part := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return " (" + words.Int(n) + " " + what + ")"
	}
	text := words.Count(u.Input, "input token") + part(u.Cached, "cached") + " and " +
		words.Count(u.Output, "output token") + part(u.Reasoning, "of reasoning")
	if u.Estimated {
		text += ", partly estimated since the server reported no usage"
	}
	return text
}

// Reports are several reports, presented as one.
type Reports struct {
	Reports []Report `json:"reports"`
}

// Page puts the reports' pages one after another.
func (r Reports) Page() *render.Page {
	if len(r.Reports) == 1 {
		return r.Reports[0].Page()
	}
	page := &render.Page{Title: "Benchmark results", Subtitle: words.Count(len(r.Reports), "report")}
	for _, report := range r.Reports {
		part := report.Page()
		page.Add(render.Heading{Text: part.Title, Detail: part.Subtitle})
		page.Add(part.Blocks...)
	}
	return page
}
