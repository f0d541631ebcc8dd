package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// A Verdict is what is known of a rule.
type Verdict string

// The verdicts.
const (
	Safe    Verdict = "safe"
	Unsafe  Verdict = "unsafe"
	Unknown Verdict = "unknown"
)

// worst returns the verdict on several things together.
func worst(verdicts ...Verdict) Verdict {
	for _, v := range []Verdict{Unsafe, Unknown} {
		if slices.Contains(verdicts, v) {
			return v
		}
	}
	return Safe
}

func (v Verdict) tone() render.Tone {
	return map[Verdict]render.Tone{Safe: render.Good, Unsafe: render.Bad, Unknown: render.Warning}[v]
}

// A Report is the outcome of a proof.
type Report struct {
	Verdict     Verdict      `json:"verdict"`
	Model       string       `json:"model,omitempty"`
	MaxLoss     float64      `json:"max_loss"` // in points
	Tools       []ToolReport `json:"tools"`
	Unchanged   []string     `json:"unchanged"` // tools that need no proof: verbatim, or at most made compact
	OutOfBudget bool         `json:"out_of_budget"`
	Price                    // of this run alone; saved answers are free

	corpus *Corpus
}

// A ToolReport is the verdict on the rule that a tool ends with.
type ToolReport struct {
	Tool    string  `json:"tool"`
	Server  string  `json:"server,omitempty"`
	Verdict Verdict `json:"verdict"`
	Rule    string  `json:"rule"`
	Given   string  `json:"given_rule"` // the policy's, from which it may have stepped down
	Reason  string  `json:"reason"`
	Calls   int     `json:"calls"`
	Tokens  int     `json:"tokens"`
	Replay  *Replay `json:"replay,omitempty"` // if the given rule leaves something out
	Steps   []Step  `json:"steps"`

	tool    *tool
	rule    policy.Rule
	stopped error // why the last format has no finding
}

// A Step is the test of one format.
type Step struct {
	Format    string  `json:"format"`
	Verdict   Verdict `json:"verdict"`
	Change    float64 `json:"token_change"` // against compact JSON
	Rounds    int     `json:"rounds"`
	Questions int     `json:"questions"`
	Accuracy  float64 `json:"accuracy"`
	Baseline  float64 `json:"baseline_accuracy"` // a round in which it was not asked counts as right
	CutOff    int     `json:"cut_off"`           // replies, in either format
	Alpha     float64 `json:"alpha"`

	finding stats.Finding
}

func (a *attempt) step() Step {
	s := Step{
		Format: a.format, Verdict: Unknown, Change: a.change, Rounds: a.test.Rounds(), Questions: a.questions,
		CutOff: a.cutOff, Alpha: a.test.Alpha, finding: a.test.Finding(),
	}
	s.Accuracy, s.Baseline = a.test.Accuracies()
	switch s.finding {
	case stats.Within:
		s.Verdict = Safe
	case stats.Beyond:
		s.Verdict = Unsafe
	}
	return s
}

func (s Step) clause(margin float64) string {
	scores := fmt.Sprintf("%s right against %s in compact JSON, of %s", words.Percent(s.Accuracy), words.Percent(s.Baseline), words.Count(s.Questions, "question"))
	if s.CutOff > 0 {
		scores += fmt.Sprintf(", with %s cut off", words.Count(s.CutOff, "response"))
	}
	points := fmt.Sprintf("%.4g points", 100*margin)
	switch s.finding {
	case stats.Within:
		return fmt.Sprintf("%s loses less than %s (%s)", s.Format, points, scores)
	case stats.Beyond:
		return fmt.Sprintf("%s loses more than %s (%s)", s.Format, points, scores)
	case stats.Unreadable:
		return fmt.Sprintf("the model fails on JSON too, so a loss in %s could not show (%s)", s.Format, scores)
	}
	return fmt.Sprintf("%s may lose %s (%s)", s.Format, points, scores)
}

// conclude gives the verdict on the rule that is left, and words the way to it.
func (t *ToolReport) conclude(margin float64) {
	t.Verdict, t.Rule = Safe, resultsOnly(t.rule).String()
	var clauses []string
	if t.Replay != nil && isLossy(t.rule) {
		t.Verdict, clauses = t.Replay.Verdict, []string{t.Replay.clause()}
	} else if t.Replay != nil {
		clauses = []string{"the rule now keeps everything, since " + t.Replay.clause()}
	}
	var failed []string
	for _, s := range t.Steps {
		if s.Format == t.rule.Format {
			t.Verdict = worst(t.Verdict, s.Verdict)
			clauses = append(clauses, s.clause(margin))
		} else {
			failed = append(failed, s.Format)
		}
	}
	switch {
	case errors.Is(t.stopped, experiment.ErrBudget):
		t.Verdict, clauses = worst(t.Verdict, Unknown), append(clauses, "the budget ran out before "+t.rule.Format+" was settled")
	case t.stopped != nil:
		t.Verdict, clauses = worst(t.Verdict, Unknown), append(clauses, fmt.Sprintf("%s is unproven, since %v", t.rule.Format, t.stopped))
	}
	if len(failed) > 0 && t.rule.Format == format.Baseline {
		clauses = append(clauses, "it stays compact JSON, since "+t.Steps[0].clause(margin)+" and no plainer form passed")
	} else if len(failed) > 0 {
		clauses = append(clauses, words.List(failed, "and")+" did not pass")
	}
	t.Reason = strings.Join(clauses, "; ") + "."
}

func (r *Report) conclude() {
	r.Verdict = Safe
	for _, t := range r.Tools {
		r.Verdict = worst(r.Verdict, t.Verdict)
		r.OutOfBudget = r.OutOfBudget || errors.Is(t.stopped, experiment.ErrBudget)
	}
}

func (r *Report) spent(s experiment.Spend) {
	r.Price = Price{s.Calls, s.Usage.Input, s.Usage.Output, s.Cost()}
}

func (t *tool) title() string {
	if t.server == "" {
		return t.name
	}
	return t.server + "/" + t.name
}

// HasEvidence reports whether any tool was replayed, or had a question answered.
func (r *Report) HasEvidence() bool {
	return slices.ContainsFunc(r.Tools, func(t ToolReport) bool { return len(t.Steps) > 0 || t.Replay != nil && t.Replay.Calls > 0 })
}

// SteppedDown returns the tools that end with another rule than they were given.
func (r *Report) SteppedDown() (titles []string) {
	for _, t := range r.Tools {
		if t.Rule != t.Given {
			titles = append(titles, t.tool.title())
		}
	}
	return titles
}

// Page presents the report.
func (r *Report) Page() *render.Page {
	page := &render.Page{Title: "Proof on " + r.Model, Subtitle: fmt.Sprintf("safe rules out a loss of %.4g points, with 95%% confidence for each tool", r.MaxLoss)}
	if r.Model == "" {
		page.Title = "Replay, with no model"
	}
	table := render.Table{Columns: []render.Column{
		{Header: "Tool"}, {Header: "Format"}, {Header: "Tokens", Kind: render.Number},
		{Header: "Rounds", Kind: render.Number, Optional: true},
		{Header: "Format", Kind: render.Number, Group: "Right"}, {Header: "JSON", Kind: render.Number, Group: "Right"}, {Header: "Verdict"},
	}}
	for _, t := range r.Tools {
		for _, s := range t.Steps {
			cells := render.Cells(t.tool.title(), s.Format, words.Change(s.Change), words.Int(s.Rounds), words.Percent(s.Accuracy), words.Percent(s.Baseline))
			table.Add(append(cells, render.Cell{Text: string(s.Verdict), Tone: s.Verdict.tone()})...)
		}
	}
	page.Add(table)
	for _, t := range r.Tools {
		page.Add(render.Note{Tone: t.Verdict.tone(), Label: t.tool.title() + " is " + string(t.Verdict), Text: t.Reason})
	}
	if len(r.Unchanged) > 0 {
		page.Add(render.Note{Tone: render.Muted, Text: "No proof is needed for " + words.List(r.Unchanged, "and") +
			": the policy leaves those results as they are, or only makes their JSON compact."})
	}
	return page
}
