package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/model/llm"
)

// A Forecast is what a run would cost, given what the store already holds.
type Forecast struct {
	Experiment string          `json:"experiment"`
	Models     []ModelForecast `json:"models"`
	Total      ModelForecast   `json:"total"`
}

// A ModelForecast is one model's share of a [Forecast]. Its tokens and cost are
// those of Calls: the next call of each trial that is not finished.
type ModelForecast struct {
	Model        string   `json:"model,omitempty"`
	Trials       int      `json:"trials"`
	Finished     int      `json:"finished"`
	Calls        int      `json:"calls"`
	MaxCalls     int      `json:"max_calls"` // if every trial needs all its attempts or turns
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost_usd"` // null if a price is unknown

	spend Spend
}

// Spend returns the estimated cost of Calls.
func (f ModelForecast) Spend() Spend { return f.spend }

// add counts a trial, whose next call costs next and is one of at most maxCalls.
func (f *ModelForecast) add(next Spend, maxCalls int) {
	f.Trials++
	f.Finished += 1 - next.Calls
	f.MaxCalls += maxCalls
	f.spend = f.spend.plus(next)
	f.Calls, f.InputTokens, f.OutputTokens, f.Cost = f.spend.Calls, f.spend.Usage.Input, f.spend.Usage.Output, f.spend.Cost()
}

// DryRun takes each plan as far as the saved calls go, and adds up the calls
// that would come next. It sends nothing and saves nothing.
func (r *Runner) DryRun(ctx context.Context, e Experiment) (Forecast, error) {
	trials, err := r.newTrials(e)
	if err != nil {
		return Forecast{}, err
	}
	forecast := Forecast{Experiment: e.Name}
	for i, plan := range e.Plans {
		s := r.newSession(plan, trials[i].ID)
		s.dry = true
		var next Spend
		var maxCalls int
		err := s.run(ctx, plan, &trials[i])
		if call, ok := errors.AsType[unsent](err); ok {
			input := max(call.request.Tokens(r.Counter), plan.Estimate.Input)
			next = spendOf(call.model, llm.Usage{Input: input, Output: plan.Estimate.Output})
			maxCalls = max(plan.Estimate.MaxCalls-len(s.calls), 1)
		} else if err != nil {
			return Forecast{}, err
		}
		trials[i].Calls = nil
		forecast.of(plan.Model).add(next, maxCalls)
		forecast.Total.add(next, maxCalls)
	}
	return forecast, nil
}

func (f *Forecast) of(model string) *ModelForecast {
	i := slices.IndexFunc(f.Models, func(m ModelForecast) bool { return m.Model == model })
	if i < 0 {
		i, f.Models = len(f.Models), append(f.Models, ModelForecast{Model: model})
	}
	return &f.Models[i]
}

// Page presents the forecast.
func (f Forecast) Page() *render.Page {
	table := render.Table{Columns: []render.Column{{Header: "Model"}}}
	for _, header := range []string{"Trials", "Finished", "Calls", "Input", "Output", "Cost"} {
		table.Columns = append(table.Columns, render.Column{Header: header, Kind: render.Number})
	}
	table.Columns[4].Group, table.Columns[5].Group = "Tokens", "Tokens"
	for _, m := range f.Models {
		table.Add(m.cells(m.Model)...)
	}
	if len(f.Models) > 1 {
		table.Rows = append(table.Rows, render.Row{Cells: f.Total.cells("Total"), Total: true})
	}
	page := &render.Page{Title: "Dry run of bench " + f.Experiment, Subtitle: "nothing was sent"}
	page.Add(table)
	if f.Total.MaxCalls > f.Total.Calls {
		page.Add(render.Note{Tone: render.Warning, Text: fmt.Sprintf(
			"These are first calls only. Further attempts and turns may bring the run to %s; --budget sets a limit.",
			words.Count(f.Total.MaxCalls, "call"))})
	}
	return page
}

func (f ModelForecast) cells(name string) []render.Cell {
	cost := "unknown"
	if f.Cost != nil {
		cost = words.Money(*f.Cost)
	}
	return render.Cells(name, words.Int(f.Trials), words.Int(f.Finished), words.Int(f.Calls),
		words.Int(f.InputTokens), words.Int(f.OutputTokens), cost)
}
