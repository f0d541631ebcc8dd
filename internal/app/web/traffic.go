package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
)

// A period ends now. It starts on a whole hour or day, so that a store answers from
// its sums and the first column of a chart is a full one.
type period struct {
	id, name string
	length   time.Duration // 0 for all time
}

var (
	usualPeriod = period{"30d", "30 days", 30 * meter.Day}
	allTime     = period{"all", "All", 0}
	periods     = []period{{"24h", "24 hours", meter.Day}, {"7d", "7 days", meter.Week}, usualPeriod, {"90d", "90 days", 90 * meter.Day}, allTime}
)

func (p period) start(now time.Time) time.Time {
	step := meter.Day
	if p.length == 0 {
		return time.Time{}
	} else if traffic.StepFor(p.length) == traffic.ByHour {
		step = time.Hour
	}
	return now.UTC().Truncate(step).Add(step - p.length)
}

// filterNames are the parameters that narrow the page, and the dimensions that they narrow.
var filterNames = append([]string{string(traffic.ByServer), string(traffic.ByTool)}, meter.LabelNames()...)

// A survey is one request for the traffic page.
type survey struct {
	*server
	query   url.Values
	period  period
	now     time.Time
	awaited []string
}

func (s *server) traffic(r *http.Request) (view, error) {
	v := &survey{server: s, query: r.URL.Query(), period: usualPeriod, now: time.Now()}
	chosen := slices.IndexFunc(periods, func(p period) bool { return p.id == v.query.Get("period") })
	if chosen >= 0 {
		v.period = periods[chosen]
	} else if s.Sources.hasLogs() { // whoever names a log wants all of it
		v.period = allTime
	}
	o, err := v.overview(r.Context())
	if err == nil && chosen < 0 && v.period != allTime && o.Period == nil { // the calls are all old, or have no dates
		v.period = allTime
		o, err = v.overview(r.Context())
	}
	if err != nil {
		return view{}, err
	}
	page := &render.Page{Title: "Tool traffic", Subtitle: v.subtitle(o.Report)}
	if o.Total.Calls == 0 {
		return view{page: page, below: v.empty(o)}, nil
	}
	policy, _ := o.Policy() // its comments name the conflicts too
	return view{page: page, below: fill(trafficPage, map[string]markup{
		"controls": v.controls(),
		"headline": draw(o.Headline()),
		"parts":    draw(o.Parts()),
		"policy":   markupf("%s", string(policy)),
		"prove":    markupf("%s", shellLine(slices.Concat([]string{"tokpare", "prove", "--policy", "policy.yaml", "--model", "PROVIDER:NAME"}, s.Sources.Arguments)...)),
		"command":  markupf("%s", v.command(o.Report)),
		"details":  draw(o.Details()),
	})}, nil
}

func (v *survey) options() traffic.Options {
	opts := traffic.Options{Server: v.query.Get("server"), Tool: v.query.Get("tool"), Since: v.period.start(v.now)}
	for _, name := range meter.LabelNames() {
		opts.Labels.Put(name, v.query.Get(name))
	}
	return opts
}

func (v *survey) report(ctx context.Context, opts traffic.Options) (*traffic.Report, error) {
	ledger, awaited, err := v.Sources.ledger(ctx, opts)
	if v.awaited = awaited; err != nil {
		return nil, err
	}
	tokenizer := v.Tokenizers[0]
	if recorded := ledger.Tokenizers(); len(recorded) > 0 { // a store cannot be counted again
		tokenizer = v.tokenizer(recorded[0])
	}
	report := ledger.Report(traffic.ReportOptions{Tokenizer: tokenizer, Model: v.model(v.modelName(v.query), tokenizer.Name())})
	report.Skipped.Word(wording.Flags)
	report.Groups = nil // the overview has its own
	return report, nil
}

func (v *survey) overview(ctx context.Context) (o traffic.Overview, err error) {
	opts := v.options()
	o = traffic.Overview{From: opts.Since, To: v.now, Step: traffic.StepFor(cmp.Or(v.period.length, meter.Week)), Link: v.linkTo}
	opts.By = []traffic.Dimension{o.Step}
	if o.Report, err = v.report(ctx, opts); err != nil || o.Period == nil {
		return o, err
	}
	if v.period != allTime {
		opts.Since, opts.Until, opts.By = opts.Since.Add(-v.period.length), v.now.Add(-v.period.length), nil
		o.Before, err = v.report(ctx, opts)
		return o, err
	}
	o.From, o.To = o.Period.From, o.Period.To
	if o.Step = traffic.StepFor(o.To.Sub(o.From)); o.Step == traffic.ByHour {
		opts.By = []traffic.Dimension{o.Step}
		o.Report, err = v.report(ctx, opts)
	}
	return o, err
}

func (v *survey) subtitle(r *traffic.Report) string {
	if r.Total.Calls == 0 {
		return ""
	}
	text := r.Model.TokensLabel(r.Tokenizer)
	if r.Period != nil {
		text = r.Period.From.Format(time.DateOnly) + " to " + r.Period.To.Format(time.DateOnly) + " · " + text
	}
	return text
}

// with returns this page's address with some parameters set, or removed if empty.
func (v *survey) with(pairs ...string) string {
	query := maps.Clone(v.query)
	for pair := range slices.Chunk(pairs, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return strings.TrimSuffix(trafficTab.path+"?"+query.Encode(), "?")
}

func (v *survey) linkTo(by traffic.Dimension, part traffic.Outlay) string {
	if by == traffic.ByTool {
		return v.with("server", part.Server, "tool", part.Key)
	}
	return v.with(string(by), part.Key)
}

func (v *survey) filters() []string {
	return slices.DeleteFunc(slices.Clone(filterNames), func(name string) bool { return v.query.Get(name) == "" })
}

func (v *survey) controls() markup {
	var choices, chips, kept markup
	for _, p := range periods {
		choices += markupf(`<a href="%s" aria-current="%t">%s</a>`, v.with("period", p.id), p == v.period, p.name)
	}
	for _, name := range v.filters() {
		chips += markupf(`<a class="chip" href="%s" title="Remove this filter">%s: <bdi>%s</bdi> ✕</a>`, v.with(name, ""), name, render.Printable(v.query.Get(name)))
		kept += markupf(`<input type="hidden" name="%s" value="%s">`, name, v.query.Get(name))
	}
	return markupf(`<div class="filters"><nav class="periods" aria-label="Period">%s</nav>%s`+
		`<form action="%s"><input type="hidden" name="period" value="%s">%s%s <button>Show prices</button></form></div>`,
		choices, chips, trafficTab.path, v.period.id, kept, modelBox(v.modelName(v.query)))
}

// command returns the one that prints the report on the same calls.
func (v *survey) command(r *traffic.Report) string {
	line, opts := []string{"tokpare", "report"}, v.options()
	if !opts.Since.IsZero() {
		line = append(line, "--since", opts.Since.Format(time.RFC3339))
	}
	for _, name := range v.filters() {
		if value := v.query.Get(name); slices.Contains(meter.LabelNames(), name) {
			line = append(line, "--label", name+"="+value)
		} else {
			line = append(line, "--"+name, value)
		}
	}
	return shellLine(slices.Concat(line, modelFlags(r.Model), v.Sources.Arguments)...)
}

func (v *survey) empty(o traffic.Overview) markup {
	db := v.Sources.dbFlag()
	record := steps{
		{"Record one MCP server, by putting this before its command:", "tokpare proxy" + db + " -- COMMAND"},
		{"Or look at the logs that an agent has already written:", "tokpare serve ~/.claude/projects"},
	}
	if len(v.Sources.Arguments) == 0 {
		record = slices.Insert(record, 0, step{"Record every MCP server of your agents:", "tokpare wrap"})
	}
	if len(v.filters()) > 0 || v.period != allTime && len(v.awaited) == 0 {
		list := shellLine(append([]string{"tokpare", "report", "--by", "day,server,tool,user"}, v.Sources.Arguments...)...)
		return v.controls() + steps{{"List what there is:", list}}.draw("No calls match. Choose a longer period, or remove a filter.")
	}
	var known markup // such as what was skipped, or the definitions of a server that nobody has called
	if len(o.Skipped) > 0 || len(o.Servers) > 0 || len(o.Billed) > 0 {
		known = draw(o.Details())
	}
	return record.draw(nothingYet("tool calls", v.awaited)) + known
}

func nothingYet(what string, awaited []string) string {
	if len(awaited) > 0 {
		return "Nothing has been recorded in " + words.List(awaited, "or") + " yet. Reload once it has."
	}
	return "There are no " + what + " here yet. Reload once there are."
}

// steps are the ways out of an empty page.
type steps []step

type step struct{ what, command string }

func (steps steps) draw(state string) markup {
	page := &render.Page{Blocks: []render.Block{render.Note{Tone: render.Warning, Text: state}}}
	for _, s := range steps {
		page.Add(render.Note{Tone: render.Muted, Text: s.what}, render.Code{Text: s.command})
	}
	return draw(page)
}
