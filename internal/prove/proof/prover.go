package proof

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// The defaults that the command line offers.
const (
	DefaultSampleTokens = 3500
	DefaultQuestions    = 16
)

// A Prover judges the policy of a corpus. It must not be copied.
type Prover struct {
	Corpus *Corpus
	Runner *experiment.Runner // with one model; if nil, only what is left out is judged
	Names  remedy.Names

	Margin       float64 // the loss of accuracy to rule out, as a fraction
	SampleTokens int     // of compact JSON, about
	Questions    int     // in a request
	Seed         uint64
	NoStepDown   bool

	progress atomic.Pointer[Progress]
}

// Progress is how far the test of one format has come.
type Progress struct {
	Tool, Format string
	Rounds, Left int // Left is the least that remain before "safe"
}

// Progress may be called while Prove runs.
func (p *Prover) Progress() Progress {
	if progress := p.progress.Load(); progress != nil {
		return *progress
	}
	return Progress{}
}

func (p *Prover) report(a *attempt) {
	p.progress.Store(&Progress{a.tool.title(), a.format, a.test.Rounds(), a.test.RoundsLeft()})
}

func (p *Prover) model() string {
	if p.Runner == nil {
		return ""
	}
	return p.Runner.Models[0].Client.Model().String()
}

// work is what one tool needs, and what has been found of it.
type work struct {
	ToolReport
	ladder *ladder // nil if the format needs no model
	alpha  float64
}

// plan judges what each rule leaves out, and finds the formats to test. A tool's
// chance of a wrong "safe" is shared by the two: the replay's interval takes half.
func (p *Prover) plan(ctx context.Context) (report *Report, all []work) {
	report = &Report{Model: p.model(), MaxLoss: 100 * p.Margin, Tools: []ToolReport{}, Unchanged: []string{}, corpus: p.Corpus}
	for _, t := range p.Corpus.costliestFirst() {
		w := work{alpha: stats.Alpha, ToolReport: ToolReport{
			Tool: t.name, Server: t.server, Calls: t.calls, Tokens: t.tokens, Given: resultsOnly(t.rule).String(),
			Replay: t.replay.judge(p.Margin), Steps: []Step{}, tool: t, rule: t.rule,
		}}
		if w.Replay != nil {
			w.alpha /= 2
			if w.Replay.Verdict != Safe && p.Runner != nil && !p.NoStepDown {
				w.rule = lossless(w.rule)
			}
		}
		if l := p.newLadder(ctx, t, w.rule); len(l.rungs) > 0 {
			w.ladder = l
		}
		if w.Replay == nil && w.ladder == nil && !t.folded {
			report.Unchanged = append(report.Unchanged, t.title())
		} else {
			all = append(all, w)
		}
	}
	return report, all
}

// Prove tests the tools, the costliest first. Its report has them all, even with
// an error, which says why the model could not be asked any further.
func (p *Prover) Prove(ctx context.Context) (report *Report, err error) {
	report, all := p.plan(ctx)
	for _, w := range all {
		switch {
		case w.ladder == nil && !w.tool.folded:
		case p.Runner == nil:
			w.stopped = errNoModel
		case w.ladder == nil:
			w.stopped = errNoQuestions
		case err != nil:
			w.stopped = errNotAsked
		default:
			if w.stopped = p.descend(ctx, &w); errors.As(w.stopped, new(fatal)) {
				err = w.stopped
			}
		}
		w.recheckCap(p.Margin)
		w.conclude(p.Margin)
		report.Tools = append(report.Tools, w.ToolReport)
	}
	report.conclude()
	if p.Runner != nil {
		report.spent(p.Runner.Progress().Spend)
	}
	return report, err
}

var (
	errNoModel  = errors.New("no model was asked")
	errNotAsked = errors.New("the run stopped before its turn")
)

// descend leaves in the work the first format that passes, or the one at which it had to stop.
func (p *Prover) descend(ctx context.Context, w *work) error {
	for i, rung := range w.ladder.rungs {
		a := w.attempt(i)
		err := a.run(ctx)
		if w.rule.Format = rung.format; a.test.Rounds() > 0 {
			w.Steps = append(w.Steps, a.step())
		}
		if i > 0 && errors.Is(err, errNoQuestions) {
			continue // no sample repays this form
		} else if found := a.test.Finding(); err != nil || found == stats.Within || found == stats.Unreadable || p.NoStepDown {
			return err
		}
	}
	w.rule.Format = format.Baseline
	return nil
}

// recheckCap lifts a cap that was replayed in a format from which the rule has
// stepped down, unless it passes in compact JSON too.
func (w *work) recheckCap(margin float64) {
	if w.rule.MaxTokens == 0 || w.rule.Format == w.tool.rule.Format {
		return
	}
	inJSON := w.tool.inJSON.judge(margin)
	if inJSON != nil && inJSON.Verdict != Safe {
		w.rule.MaxTokens = 0
	}
	if w.rule.MaxTokens > 0 || !isLossy(w.rule) {
		w.Replay = inJSON
	}
}

func (w *work) attempt(step int) *attempt {
	l := w.ladder
	return &attempt{ladder: l, rung: l.rungs[step], test: stats.Sequential{Margin: l.Margin, Alpha: stats.StepAlpha(w.alpha, step, len(l.rungs))}}
}

// resultsOnly returns the part of a rule that a proof is about.
func resultsOnly(r policy.Rule) policy.Rule {
	r.Definition, r.Verbatim, r.AutoStructured = "", "", false
	return r
}
