package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// An Outlay is a part of the [Bill]. Those of any one dimension add up to it.
type Outlay struct {
	Key     string // as in [Group]
	Server  string // of a tool
	Calls   int
	Tokens  Amounts // each counted once, when a conversation first reads it
	Dollars Amounts // with what later turns read again; zero if the price is unknown
}

// Amounts are in tokens, or in dollars.
type Amounts struct {
	Results, Definitions float64
	Saved                float64 // by the rules that were in force
	Savable              float64 // by the advice, after its primers
}

// Spent returns what results and definitions cost together.
func (a Amounts) Spent() float64 { return a.Results + a.Definitions }

func (a *Amounts) add(other Amounts, times float64) {
	a.Results += times * other.Results
	a.Definitions += times * other.Definitions
	a.Saved += times * other.Saved
	a.Savable += times * other.Savable
}

// Outlays divides the bill by a dimension, the costliest part first. With no
// dimension there is one part. A tool bears its own definition; otherwise a server's
// definitions are spread over its calls.
func (r *Report) Outlays(by Dimension) []Outlay {
	if r.Bill == nil {
		return nil
	}
	var outlays []Outlay
	index := make(map[toolKey]int)
	post := func(key toolKey, calls int, tokens Amounts, times float64, charge Charge) {
		if _, known := index[key]; !known {
			index[key], outlays = len(outlays), append(outlays, Outlay{Key: key.tool, Server: key.server})
		}
		o := &outlays[index[key]]
		o.Calls += calls
		o.Tokens.add(tokens, times)
		o.Dollars.add(tokens, times*charge.perToken)
	}
	step := by.step()
	keyOf := func(cell *meter.Cell) toolKey {
		if by == ByTool {
			return toolKey{cell.Server, cell.Tool}
		}
		return toolKey{tool: by.of(cell, step)}
	}

	tools, sumsOf := make(map[toolKey]*Tool), make(map[string][]*meter.Sum)
	for i := range r.Tools {
		tools[toolKey{r.Tools[i].Server, r.Tools[i].Tool}] = &r.Tools[i]
	}
	for _, sum := range r.sums {
		tool := tools[toolKey{sum.Server, sum.Tool}]
		tokens := Amounts{Results: float64(sum.Seen), Saved: float64(sum.Unshaped - sum.Seen), Savable: float64(r.savable(sum, &tool.Recommended))}
		if tool.Recommended.Change {
			tokens.Savable -= float64(tool.Recommended.PrimerTokens) * share(sum.Calls, tool.Calls)
		}
		post(keyOf(&sum.Cell), sum.Calls, tokens, 1, r.Bill.Results)
		sumsOf[sum.Server] = append(sumsOf[sum.Server], sum)
	}

	for i := range r.Servers {
		s := &r.Servers[i]
		s.spreadDefinitions(sumsOf[s.Server], by == ByTool, func(cell *meter.Cell, tokens Amounts, part float64) {
			post(keyOf(cell), 0, tokens, part*s.conversations, r.Bill.Definitions)
		})
	}
	slices.SortFunc(outlays, func(a, b Outlay) int {
		return cmp.Or(cmp.Compare(b.Dollars.Spent(), a.Dollars.Spent()), cmp.Compare(b.Tokens.Spent(), a.Tokens.Spent()),
			cmp.Compare(a.Server, b.Server), cmp.Compare(a.Key, b.Key))
	})
	return outlays
}

// spreadDefinitions posts what one conversation reads of a server's definitions, in
// parts. Only the latest are known, so a saving on them is claimed just for the calls
// whose rule had one.
func (s *Server) spreadDefinitions(sums []*meter.Sum, byTool bool, post func(cell *meter.Cell, tokens Amounts, part float64)) {
	if len(s.perTool) == 0 {
		return
	}
	if len(sums) == 0 { // it was listed, and never called
		sums = []*meter.Sum{{Cell: meter.Cell{Source: meter.Source{Server: s.Server}}, Calls: 1}}
	}
	cuts := make(map[string]bool)
	turns, turnsCut := 0, 0
	for _, sum := range sums {
		if _, known := cuts[sum.Policy]; !known {
			cuts[sum.Policy] = policyfile.ParseRule(sum.Policy).Definition != ""
		}
		if turns += sum.Calls + sum.Pages; cuts[sum.Policy] {
			turnsCut += sum.Calls + sum.Pages
		}
	}
	var all Amounts
	for tool, tokens := range s.perTool {
		if s.Recommended == "" || tokens.Definitions == 0 {
			tokens.Savable = 0
		}
		if all.add(tokens, 1); byTool {
			tokens.Saved *= share(turnsCut, turns)
			post(&meter.Cell{Source: meter.Source{Server: s.Server, Tool: tool}}, tokens, 1)
		}
	}
	if byTool {
		return
	}
	for _, sum := range sums {
		tokens := all
		if !cuts[sum.Policy] {
			tokens.Saved = 0
		}
		post(&sum.Cell, tokens, share(sum.Calls+sum.Pages, turns))
	}
}

// Sum returns the whole bill as one outlay.
func (r *Report) Sum() (all Outlay) {
	if parts := r.Outlays(""); len(parts) > 0 {
		all = parts[0]
	}
	return all
}

// maxPeriods is about as many columns as can be told apart in a chart.
const maxPeriods = 120

// Series returns the outlay of each period from one time to another, those with no
// calls too. Of very many periods it gives the last.
func (r *Report) Series(by Dimension, from, to time.Time) (starts []time.Time, series []Outlay) {
	known, step := make(map[string]Outlay), by.step()
	for _, o := range r.Outlays(by) {
		known[o.Key] = o
	}
	for start := to.UTC().Truncate(step); start.Add(step).After(from) && len(starts) < maxPeriods; start = start.Add(-step) {
		key := by.of(&meter.Cell{Start: start}, step)
		o := known[key]
		o.Key = key
		starts, series = append(starts, start), append(series, o)
	}
	slices.Reverse(starts)
	slices.Reverse(series)
	return starts, series
}

// StepFor returns the period in which to chart so long a time.
func StepFor(length time.Duration) Dimension {
	switch {
	case length <= 2*meter.Day:
		return ByHour
	case length < (maxPeriods-1)*meter.Day:
		return ByDay
	}
	return ByWeek
}
