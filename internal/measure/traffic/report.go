package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Report is what some traffic costs, and what to do about it. Unless a member
// says otherwise, tokens are those that the model is shown.
type Report struct {
	Tokenizer string         `json:"tokenizer"`
	Model     *compare.Model `json:"model,omitempty"`
	Tools     []Tool         `json:"tools"` // the costliest first
	Total     Total          `json:"total"`
	Period    *Period        `json:"period,omitempty"`
	Cost      *Cost          `json:"cost,omitempty"`
	Bill      *Bill          `json:"bill,omitempty"`
	Clients   []Client       `json:"clients"`
	Servers   []Server       `json:"servers"`
	Unreached []Unreached    `json:"unreached"` // the largest first
	Billed    []Billed       `json:"billed,omitempty"`
	Groups    []Group        `json:"groups,omitempty"` // by [Options.By]
	Skipped   calllog.Skips  `json:"skipped"`
	Warnings  []string       `json:"warnings"`

	formats []string
	sums    []*meter.Sum
	by      []Dimension
}

// Tool is the calls to one tool of one server.
type Tool struct {
	Tool        string         `json:"tool"`
	Server      string         `json:"server,omitempty"`
	Calls       int            `json:"calls"`
	Tokens      int            `json:"tokens"`
	Share       float64        `json:"share"` // of all the tokens
	Recommended Recommendation `json:"recommended"`
	Suggestions []Suggestion   `json:"suggestions,omitempty"`

	Errors    int     `json:"errors"`
	Largest   int     `json:"largest_tokens"` // of one result
	OverLimit int     `json:"over_limit"`     // results that the client did not show whole
	LatencyMS float64 `json:"mean_latency_ms,omitempty"`
	BuiltIn   bool    `json:"built_in,omitempty"`
	// ScriptCalls were made by a program that the model wrote. They are not in Calls or Tokens.
	ScriptCalls int `json:"script_calls,omitempty"`
	// Unmeasured calls are in Calls, but the log has no result for them.
	// EstimatedTokens is what all would cost if they were like the others.
	Unmeasured      int `json:"unmeasured_calls,omitempty"`
	EstimatedTokens int `json:"estimated_tokens,omitempty"`

	Formats  map[string]FormatCost `json:"formats"`
	Fields   []cost.Field          `json:"fields,omitempty"`
	Usage    *Usage                `json:"used_fields,omitempty"`
	Policies []Outcome             `json:"policies,omitempty"`

	unshaped   int
	shapeable  bool
	structured bool
	hidden     bool
	live       policy.Rule // the one in force
	limitedBy  profile.Client
}

// Name returns the tool's name with its server's, as in github/list_issues.
func (t *Tool) Name() string {
	if t.Server == "" {
		return t.Tool
	}
	return t.Server + "/" + t.Tool
}

// TokensPerCall returns the mean over the calls that were measured.
func (t *Tool) TokensPerCall() int {
	measured := max(t.Calls-t.Unmeasured, 1)
	return (t.Tokens + measured/2) / measured
}

// FormatCost is the tokens if every result had been in one format.
type FormatCost struct {
	Tokens  int     `json:"tokens"`
	Change  float64 `json:"change"`         // against the results as the servers sent them
	Dropped int     `json:"dropped_tokens"` // with structured: drop
}

// Outcome is the calls that were made under one rule.
type Outcome struct {
	Rule     string `json:"rule"`
	Calls    int    `json:"calls"`
	Pages    int    `json:"pages"`    // further calls for what the rule left out
	Failures int    `json:"failures"` // results that could not be shaped
	Unshaped int    `json:"unshaped_tokens"`
	// Predicted is for the rule's format alone, so it equals Actual unless the
	// rule leaves data out. It is nil for a format that is never advised.
	Predicted *int `json:"predicted_tokens"`
	Actual    int  `json:"actual_tokens"` // pages included
	// Forecast is the change that the format promised on the calls with no rule.
	Forecast *float64 `json:"forecast_change"`
}

// Total sums the tools.
type Total struct {
	Calls             int                   `json:"calls"`
	Tokens            int                   `json:"tokens"`
	RecommendedTokens int                   `json:"recommended_tokens"`
	PrimerTokens      int                   `json:"primer_tokens"`
	Formats           map[string]FormatCost `json:"formats"`

	unshaped int
}

// Period is from the first call to the last, of those whose time is known.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Cost is what it costs to read every result once, in US dollars.
type Cost struct {
	Observed Spend  `json:"observed"`
	PerMonth *Spend `json:"per_month"` // nil if the period is too short to tell
}

// Spend is a cost, and how much of it the advice saves after its primers.
type Spend struct {
	Dollars float64 `json:"dollars"`
	Saving  float64 `json:"saving"`
}

// Client is the calls that were read by one profile.
type Client struct {
	Profile string `json:"profile"`
	Assumed bool   `json:"assumed"` // for some calls, the client is not known
	Calls   int    `json:"calls"`
	Tokens  int    `json:"tokens"`

	name string
}

// ReportOptions adjust a [Report].
type ReportOptions struct {
	Tokenizer cost.Tokenizer // prices the primers
	Model     *compare.Model // may be nil
}

// ExcludedServers returns those that had calls, but not the name in [Options].
func (l *Ledger) ExcludedServers() []string { return slices.Sorted(maps.Keys(l.excluded)) }

// Report returns the report on the calls so far.
func (l *Ledger) Report(opts ReportOptions) *Report {
	r := &Report{
		Tokenizer: cmp.Or(strings.Join(l.tokenizers, " and "), opts.Tokenizer.Name()), Model: opts.Model,
		Tools: []Tool{}, Clients: l.clientList(), Servers: l.serverList(meter.Meter{Tokenizer: opts.Tokenizer}), Skipped: append(calllog.Skips{}, l.skipped...),
		formats: l.formats, sums: l.sums.All(), by: l.opts.By,
	}
	totals, serverTokens, all := make(map[toolKey]*tally), make(map[string]int), newTally(len(l.formats))
	for key, a := range l.tools {
		totals[key] = newTally(len(l.formats))
		for _, t := range a.rules {
			totals[key].merge(t)
		}
		serverTokens[key.server] += totals[key].unshaped
		all.merge(totals[key])
	}
	primers := make(map[string]int)
	for _, id := range l.formats {
		primers[id] = opts.Tokenizer.Count([]byte(definition.Primer(id)))
	}
	r.Total = Total{Calls: all.calls, Tokens: all.seen, Formats: all.formatCosts(l.formats), unshaped: all.unshaped}
	for key, a := range l.tools {
		sessions := len(l.servers[key.server].sessions)
		primer := func(id string) int { return primers[id] * sessions }
		tool := (&adviser{a, totals[key], l.formats, primer, serverTokens[key.server]}).report()
		tool.Share = share(tool.Tokens, all.seen)
		r.Total.RecommendedTokens += tool.Recommended.Tokens
		r.Total.PrimerTokens += tool.Recommended.PrimerTokens
		r.Tools = append(r.Tools, tool)
	}
	slices.SortFunc(r.Tools, func(a, b Tool) int {
		return cmp.Or(cmp.Compare(max(b.Tokens, b.EstimatedTokens), max(a.Tokens, a.EstimatedTokens)),
			cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	if !l.from.IsZero() {
		r.Period = &Period{l.from.UTC(), l.to.UTC()}
	}
	r.Unreached = l.unreached(r.Tools, all.seen)
	r.Bill = l.bill(r, all.calls+all.pages)
	if len(r.by) > 0 {
		r.Groups = r.Group(r.by...)
	}
	r.Cost, r.Warnings = r.cost(), r.warnings(l)
	r.setBilled(l.exchanges)
	return r
}

func (a *adviser) report() Tool {
	t := Tool{
		Tool: a.tool, Server: a.server, Calls: a.total.calls, Tokens: a.total.seen, Recommended: a.recommend(),
		Errors: a.errors, Largest: a.largest, OverLimit: a.overLimit, BuiltIn: a.builtIn, ScriptCalls: a.scripted, Unmeasured: a.unmeasured,
		Formats: a.total.formatCosts(a.formats), Fields: a.costliestFields(), Usage: a.usage.estimate(), Policies: a.outcomes(),
		unshaped: a.total.unshaped, shapeable: a.shapeable > 0, structured: a.structured > 0, hidden: a.hidden > 0, limitedBy: a.limitedBy,
		live: policyfile.ParseRule(a.liveRule()),
	}
	if a.timed > 0 {
		t.LatencyMS = float64((a.latency / time.Duration(a.timed)).Microseconds()) / 1000
	}
	if a.unmeasured > 0 {
		t.EstimatedTokens = t.TokensPerCall() * t.Calls
	}
	t.Suggestions = a.suggest(&t)
	return t
}

func (t *tally) formatCosts(formats []string) map[string]FormatCost {
	costs := make(map[string]FormatCost)
	for i, id := range formats {
		costs[id] = FormatCost{t.keep[i], compare.Change(t.keep[i], t.unshaped), t.drop[i]}
	}
	return costs
}

// costliestFields names no field that is inside another. One call may have
// reported a field whole, and another its parts.
func (a *account) costliestFields() []cost.Field {
	if a.dataTokens == 0 { // as for files, from which no field can be cut
		return nil
	}
	const listed = 10
	tokens, paths := maps.Clone(a.fields), slices.Sorted(maps.Keys(a.fields))
	for _, path := range slices.Backward(paths) { // parts before the whole
		start, _ := slices.BinarySearch(paths, path+".")
		end, _ := slices.BinarySearch(paths, path+string('.'+1))
		inParts := 0
		for _, part := range paths[start:end] {
			inParts += tokens[part]
		}
		if inParts > tokens[path] {
			delete(tokens, path)
			continue
		}
		for _, part := range paths[start:end] {
			delete(tokens, part)
		}
		tokens[path] += inParts
	}
	var fields []cost.Field
	for path, n := range tokens {
		fields = append(fields, cost.Field{Path: path, Tokens: n, Share: min(share(n, a.dataTokens), 1)})
	}
	slices.SortFunc(fields, func(a, b cost.Field) int {
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Path, b.Path))
	})
	return fields[:min(len(fields), listed)]
}

func (a *adviser) outcomes() []Outcome {
	var outcomes []Outcome
	byTime := func(x, y string) int { return cmp.Or(a.rules[x].latest.Compare(a.rules[y].latest), cmp.Compare(x, y)) }
	for _, text := range slices.SortedFunc(maps.Keys(a.rules), byTime) {
		if text == "" {
			continue
		}
		t, rule := a.rules[text], policyfile.ParseRule(text)
		o := Outcome{Rule: rule.String(), Calls: t.calls, Pages: t.pages, Failures: t.failures, Unshaped: t.unshaped, Actual: t.seen}
		if tokens, known := t.predict(rule, a.formats); known {
			o.Predicted = &tokens
			if before := a.rules[""]; before != nil {
				tokens, _ := before.predict(rule, a.formats)
				o.Forecast = new(compare.Change(tokens, before.unshaped))
			}
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func (l *Ledger) clientList() []Client {
	clients := []Client{}
	for _, c := range l.clients {
		clients = append(clients, Client{c.ID, c.assumed, c.calls, c.tokens, c.Name})
	}
	slices.SortFunc(clients, func(a, b Client) int {
		return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Profile, b.Profile))
	})
	return clients
}

// saving returns the tokens that following the advice would save. A rule that is
// already in force adds none, even if some calls were made before it.
func (t *Tool) saving() int {
	if !t.Recommended.Change {
		return 0
	}
	return t.Tokens - t.Recommended.Tokens
}

// netSaving returns the saving on all tools after the primers that it needs.
func (r *Report) netSaving() (tokens, primers int) {
	for _, t := range r.toolsWhere(func(t *Tool) bool { return t.Recommended.Change }) {
		tokens, primers = tokens+t.saving(), primers+t.Recommended.PrimerTokens
	}
	return tokens - primers, primers
}

const (
	month = 30 * 24 * time.Hour
	// minPeriod is the shortest from which a month is extrapolated.
	minPeriod = time.Hour
)

func (r *Report) cost() *Cost {
	if r.Model == nil || r.Model.Price == nil {
		return nil
	}
	saved, _ := r.netSaving()
	spend := func(times float64) Spend {
		dollars := r.Model.Price.InputCost(times)
		return Spend{dollars * float64(r.Total.Tokens), dollars * float64(saved)}
	}
	cost := &Cost{Observed: spend(1)}
	if r.Period != nil && r.Period.length() >= minPeriod {
		cost.PerMonth = new(spend(float64(month) / float64(r.Period.length())))
	}
	return cost
}

func (p *Period) length() time.Duration { return p.To.Sub(p.From) }

// share is 0 for a part of nothing, since JSON has no NaN.
func share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
