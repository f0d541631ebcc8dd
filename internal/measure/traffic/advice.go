package traffic

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Unchanged stands in for a format's ID where results should stay as the server
// sends them, and that is not compact JSON.
const Unchanged = "unchanged"

// Recommendation is the lossless advice for one tool.
type Recommendation struct {
	Format     string `json:"format"`               // the one that its results should be in, or Unchanged
	Structured string `json:"structured,omitempty"` // "drop" where the rule needs that
	Verbatim   string `json:"verbatim,omitempty"`   // "true" or "auto" where the rule needs that
	Tokens     int    `json:"tokens"`               // what the model would have seen
	// PrimerTokens is what the format adds to the tool's description, once for
	// each session. It is not part of Tokens, but the advice pays for it.
	PrimerTokens int    `json:"primer_tokens"`
	Change       bool   `json:"change"` // false for "change nothing"
	Reason       string `json:"reason"`

	rule policy.Rule
}

// A gain is small if it is under [compare.MinSaving] of the tool's tokens, or
// under either of these.
const (
	minTokensPerCall = 8
	minServerShare   = 0.001
)

// An adviser weighs the rules that one tool could have.
type adviser struct {
	*account
	total        *tally
	formats      []string
	primer       func(format string) int // over all sessions
	serverTokens int
}

// An option is a lossless rule with what it would have cost.
type option struct {
	rule           policy.Rule
	tokens, primer int
}

func (o option) cost() int { return o.tokens + o.primer }

func (o option) beats(other option) bool {
	return compare.Change(o.cost(), other.cost()) <= -compare.MinSaving
}

func (a *adviser) option(id string, drop bool) option {
	o := option{rule: policy.Rule{Policy: policy.Policy{Format: id}, DropStructured: drop}, primer: a.primer(id)}
	o.tokens, _ = a.total.predict(o.rule, a.formats)
	return o
}

// predict returns the tokens under a rule's format alone, if that was measured.
func (t *tally) predict(rule policy.Rule, formats []string) (tokens int, known bool) {
	switch i := slices.Index(formats, rule.Format); {
	case i < 0:
		return 0, false
	case rule.DropStructured:
		return t.drop[i], true
	default:
		return t.keep[i], true
	}
}

// best prefers the plainer rule unless the other clearly wins: compact JSON to
// another notation, and keeping the structured data to dropping it.
func (a *adviser) best() option {
	if a.unsure > 0 { // dropping is needed if there is structured data, and harmless if not
		return a.bestWith(true)
	}
	keep, drop := a.bestWith(false), a.bestWith(true)
	if drop.beats(keep) {
		return drop
	}
	return keep
}

func (a *adviser) bestWith(drop bool) option {
	compact := a.option(format.Baseline, drop)
	best := compact
	for _, id := range a.formats {
		if o := a.option(id, drop); id != policy.Smallest && o.cost() < best.cost() && o.beats(compact) {
			best = o
		}
	}
	return best
}

// whySmall says why a rule is not worth having in place of another, if it is not.
func (a *adviser) whySmall(o, present option) string {
	saved := present.cost() - o.cost()
	switch {
	case !o.beats(present) && a.primerSpoils(present):
		return "too few calls to pay for a format's primer"
	case saved <= 0:
		return "no format saves anything"
	case !o.beats(present):
		return "no format saves " + words.WholePercent(compare.MinSaving)
	case saved < minTokensPerCall*a.shapeable:
		return fmt.Sprintf("no format saves %d tokens a call", minTokensPerCall)
	case share(saved, a.serverTokens) < minServerShare:
		return fmt.Sprintf("it would save under %s of the server's tokens", words.Percent(minServerShare))
	}
	return ""
}

func (a *adviser) primerSpoils(present option) bool {
	free := *a
	free.primer = func(string) int { return 0 }
	return free.best().beats(present)
}

func (a *adviser) recommend() Recommendation {
	asSent, live := option{tokens: a.total.unshaped}, policyfile.ParseRule(a.liveRule())
	switch {
	case a.builtIn:
		return a.advise(asSent, false, "not a tool of an MCP server")
	case a.scripted > 0:
		return a.advise(asSent, live.Named && live.ShapesResults(), "a script calls it, and needs its results as they are")
	case live.Omits():
		return a.advise(option{rule: live, tokens: a.total.seen}, false, "its rule leaves data out, which is yours to judge")
	case a.unmeasured == a.total.calls:
		return a.advise(asSent, false, "the log does not hold its results")
	case a.verbatim(a.total.calls) == policy.Always:
		return a.forFiles(asSent, live)
	case a.errors == a.total.calls && !live.Named:
		return a.advise(asSent, false, "all its calls failed, and errors are left alone")
	case a.shapeable == 0 && !live.Named:
		return a.advise(asSent, false, "its results hold no data")
	}
	best := a.best()
	if _, measured := a.total.predict(live, a.formats); measured {
		o := a.option(live.Format, live.DropStructured)
		if !live.Named && live.Format == policy.Auto().Default.Format {
			o.primer = 0 // it has none
		}
		if o.cost() < asSent.cost() && a.whySmall(best, o) != "" {
			return a.advise(o, false, "its rule is in force, and none is much better")
		}
	}
	why := a.whySmall(best, asSent)
	switch {
	case why == "":
		return a.advise(best, true, a.whyBest(best))
	case !live.Named || !live.ShapesResults():
		return a.advise(asSent, false, why)
	}
	return a.advise(asSent, true, "remove its rule: "+why)
}

// forFiles advises on a tool whose text must stay as it is. All that can be saved
// is the escapes of its copy in the structured data.
func (a *adviser) forFiles(asSent option, live policy.Rule) Recommendation {
	const why = "it gives files or diffs, which an agent quotes when it edits"
	raw := a.option(format.Baseline, true)
	if raw.rule.Format = ""; a.hidden > 0 && a.quoted > 0 && a.whySmall(raw, asSent) == "" {
		return a.advise(raw, !live.DropStructured, why+"; structured: drop spares them their escapes")
	}
	if live.Named && live.Format != "" && live.Verbatim != policy.Always {
		return a.advise(asSent, true, "its rule can break an edit: "+why)
	}
	return a.advise(asSent, false, why)
}

func (a *adviser) whyBest(o option) string {
	switch {
	case o.rule.DropStructured && a.hidden > 0:
		return "the client reads structured data, so this needs structured: drop"
	case o.rule.DropStructured:
		return "the client reads any structured data, so this needs structured: drop"
	case o.rule.Format == format.Baseline:
		return "its JSON is not compact, and no other format does much better"
	}
	return "it costs least over all the calls"
}

func (a *adviser) advise(o option, isChange bool, reason string) Recommendation {
	r := Recommendation{Format: o.rule.Format, Tokens: o.tokens, PrimerTokens: o.primer, Change: isChange, Reason: reason, rule: o.rule}
	r.Verbatim = cmp.Or(o.rule.Verbatim, a.verbatim(a.total.calls))
	if o.rule.Omits() && o.rule.Named {
		r.Verbatim = o.rule.Verbatim // the rule is its author's
	}
	if o.rule.DropStructured {
		r.Structured = "drop"
	}
	if r.Format == "" {
		if r.Format = Unchanged; a.shapeable > 0 && r.Verbatim != policy.Always && a.option(format.Baseline, false).tokens == a.total.unshaped {
			r.Format = format.Baseline
		}
	}
	return r
}

// liveRule returns the rule of the latest call.
func (a *account) liveRule() string {
	live, latest := "", new(tally)
	for rule, t := range a.rules {
		if t.latest.After(latest.latest) || t.latest.Equal(latest.latest) && rule > live {
			live, latest = rule, t
		}
	}
	return live
}

// A Suggestion is a line for a tool's rule that would leave data out, which only
// its user can decide on.
type Suggestion struct {
	Rule   string `json:"rule"` // as in a policy file
	Reason string `json:"reason"`
}

// suggestedCap leaves room for a good look at a result, and for most answers.
const suggestedCap = 4000

// suggest offers only what would save a good part of a tool's tokens.
func (a *account) suggest(t *Tool) []Suggestion {
	const worthwhile, largeResult = 0.2, 200
	var all []Suggestion
	live := t.Recommended.rule
	if a.builtIn || a.scripted > 0 || a.largest < largeResult && a.overLimit == 0 {
		return nil
	}
	selects := t.Recommended.Verbatim != policy.Always
	if selects && len(live.Fields) == 0 && len(live.Omit) == 0 {
		if u := t.Usage; u != nil && 1-u.Share >= worthwhile {
			all = append(all, Suggestion{"fields: " + policyfile.List(u.Fields), fmt.Sprintf(
				"an estimate: the agent repeated only these, after %s; saves about %s", words.Count(u.Calls, "call"), words.WholePercent(1-u.Share))})
		}
		if paths, part := costliest(t.Fields, t.Usage); part >= worthwhile {
			all = append(all, Suggestion{"omit: " + policyfile.List(paths), "if the agent can do without; saves about " + words.WholePercent(part)})
		}
	}
	if part := share(a.beyond, t.Tokens); selects && live.Limit == 0 && part >= worthwhile {
		all = append(all, Suggestion{fmt.Sprintf("limit: %d", suggestedLimit), fmt.Sprintf(
			"%s had more records; saves about %s unless the agent pages on", words.Count(a.long, "result"), words.WholePercent(part))})
	}
	if limit := tokenLimit(&a.limitedBy); live.MaxTokens == 0 && limit < math.MaxInt {
		all = append(all, Suggestion{fmt.Sprintf("max_tokens: %d", limit*4/5/100*100), fmt.Sprintf(
			"%s went over the limit of %s", words.Count(a.overLimit, "result"), a.limitedBy.Name)})
	} else if live.MaxTokens == 0 && a.largest > 2*suggestedCap {
		all = append(all, Suggestion{fmt.Sprintf("max_tokens: %d", suggestedCap), fmt.Sprintf(
			"its largest result had %s; the agent can query the rest with jq", words.Count(a.largest, "token"))})
	}
	return all
}

// costliest returns the few fields that cost far more than the rest, leaving
// alone what the agent is known to use and what is nearly all that there is.
func costliest(fields []cost.Field, usage *Usage) (paths []string, part float64) {
	const few, large, nearlyAll = 3, 0.15, 0.85
	for _, f := range fields[:min(len(fields), few)] {
		if f.Share < large || f.Share < 2*fields[len(fields)/2].Share || f.Path == policy.Wildcard || f.Path == "" {
			break
		}
		isInside := func(used string) bool { return strings.HasPrefix(used+".", f.Path+".") }
		if part+f.Share <= nearlyAll && (usage == nil || !slices.ContainsFunc(usage.Fields, isInside)) {
			paths, part = append(paths, f.Path), part+f.Share
		}
	}
	return paths, part
}

// tokenLimit returns a client's limit in tokens, at four bytes to a token.
func tokenLimit(c *profile.Client) int {
	limit := math.MaxInt
	if c.Limit.Tokens > 0 {
		limit = c.Limit.Tokens
	}
	if c.Limit.Bytes > 0 {
		limit = min(limit, c.Limit.Bytes/4)
	}
	return limit
}
