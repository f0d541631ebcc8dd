package proof

import (
	"context"
	"fmt"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/model/llm"
)

// A Forecast is the price of a proof that starts afresh.
type Forecast struct {
	Model string         `json:"model"`
	Tools []ToolForecast `json:"tools"`
	Prices
}

// A ToolForecast is one tool's share.
type ToolForecast struct {
	Tool    string  `json:"tool"`
	Server  string  `json:"server,omitempty"`
	Verdict Verdict `json:"verdict"` // always unknown
	Rule    string  `json:"rule"`
	Prices

	title string
}

// Prices are for three models. The first is never wrong; the likely one errs
// alike in both formats; the worst leaves every step undecided to its end.
type Prices struct {
	Price
	Likely Price `json:"likely"`
	Most   Price `json:"most"`
}

// A Price is estimated without reasoning or a prompt cache.
type Price struct {
	Requests     int      `json:"requests"`
	InputTokens  int      `json:"input_tokens"`
	OutputTokens int      `json:"output_tokens"`
	Cost         *float64 `json:"cost_usd"` // null if the price is unknown
}

// add counts some requests that each take a usage.
func (p *Prover) add(price *Price, n int, each llm.Usage) {
	price.Requests, price.InputTokens, price.OutputTokens = price.Requests+n, price.InputTokens+n*each.Input, price.OutputTokens+n*each.Output
	if rates := p.Runner.Models[0].Price; rates != nil {
		if price.Cost == nil {
			price.Cost = new(0.0)
		}
		*price.Cost += float64(n) * rates.Cost(each)
	}
}

// Forecast prices the proof from its first rounds, and sends nothing.
func (p *Prover) Forecast(ctx context.Context) Forecast {
	f := Forecast{Model: p.model(), Tools: []ToolForecast{}}
	_, all := p.plan(ctx)
	for _, w := range all {
		if w.ladder == nil {
			continue
		}
		first := w.attempt(0)
		arm, baseline, found := first.meanUsage(ctx)
		if !found {
			continue
		}
		t := ToolForecast{Tool: w.Tool, Server: w.Server, Verdict: Unknown, Rule: resultsOnly(w.rule).String(), title: w.tool.title()}
		least, most := first.test.RoundsLeft(), first.test.MostRounds()
		likely := least * 3 / 2 // as for a model that is 90% right, in simulation
		for _, prices := range []*Prices{&t.Prices, &f.Prices} {
			p.add(&prices.Price, least, arm)
			p.add(&prices.Price, min(pairedRounds, least), baseline)
			p.add(&prices.Likely, likely, arm)
			p.add(&prices.Likely, likely, baseline)
			p.add(&prices.Most, most, arm)
			p.add(&prices.Most, most*len(w.ladder.rungs), baseline) // no plainer form costs more
		}
		f.Tools = append(f.Tools, t)
	}
	return f
}

func (a *attempt) meanUsage(ctx context.Context) (arm, baseline llm.Usage, found bool) {
	const rounds = 12
	counter := a.Runner.Counter
	for range rounds {
		r, found := a.nextRound(ctx, a.format, a.last)
		if !found {
			return arm, baseline, false
		}
		a.last = r.number
		arm.Input += r.request(a.format).Tokens(counter)
		baseline.Input += r.request(format.Baseline).Tokens(counter)
		arm.Output += counter.CountString(r.sheet.Key())
	}
	output := arm.Output / rounds
	return llm.Usage{Input: arm.Input / rounds, Output: output}, llm.Usage{Input: baseline.Input / rounds, Output: output}, true
}

func (p Price) String() string {
	text := words.Count(p.InputTokens, "input token")
	if p.Cost != nil {
		text += " (" + words.Money(*p.Cost) + ")"
	}
	return text
}

// Sentence states the price.
func (f Forecast) Sentence() string {
	if len(f.Tools) == 0 {
		return "No tool needs the model."
	}
	return fmt.Sprintf("Proving %s takes about %s if %s is never wrong, %s if it errs alike in both formats, and %s at the most.",
		words.Count(len(f.Tools), "tool"), f.Price, f.Model, f.Likely, f.Most)
}

// Page presents the forecast.
func (f Forecast) Page() *render.Page {
	table := render.Table{Columns: []render.Column{{Header: "Tool"}, {Header: "Rule", Kind: render.Prose}}}
	for _, header := range []string{"Never wrong", "Likely", "Most"} {
		table.Columns = append(table.Columns, render.Column{Header: header, Kind: render.Number, Group: "Input tokens"})
	}
	for _, t := range f.Tools {
		table.Add(render.Cells(t.title, t.Rule, words.Int(t.InputTokens), words.Int(t.Likely.InputTokens), words.Int(t.Most.InputTokens))...)
	}
	page := &render.Page{Title: "Dry run of prove", Subtitle: "nothing was sent"}
	page.Add(table, render.Note{Label: "Price", Text: f.Sentence()},
		render.Note{Tone: render.Muted, Text: "That is without reasoning, a prompt cache or the answers that an earlier run saved."})
	return page
}
