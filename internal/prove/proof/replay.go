package proof

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/mention"
	"github.com/tokpare/tokpare/internal/prove/stats"
)

// replay tallies what a lossy rule would have kept from the agent.
type replay struct {
	cut, derived int
	misses       []stats.Observation // for each call after which the agent wrote something
	fields       map[string]int      // the calls in which a value of each was missed
}

// A Replay says how often the agent went on to use a value that a rule would have
// left out. It would then have had to ask for more, or do without.
type Replay struct {
	Verdict  Verdict  `json:"verdict"`
	Cut      int      `json:"calls_cut"`          // from which something would be left out
	Derived  int      `json:"calls_derived_from"` // which were not replayed, since the policy came from them
	Calls    int      `json:"calls"`              // replayed: the log shows what the agent wrote next
	Sessions int      `json:"sessions"`
	Missed   int      `json:"missed"`
	Rate     float64  `json:"rate"`
	Fields   []string `json:"fields"` // that were missed, the commonest first
	stats.Interval
}

func (c *Corpus) replay(ctx context.Context, r *replay, rule policy.Rule, call Call, text []byte) {
	whole, shown := c.shape(ctx, inFormat(lossless(rule), format.Baseline), call.Call, text).Output, c.shown(ctx, rule, call, text)
	isCut := !bytes.Equal(whole, shown)
	if isCut {
		r.cut++
	}
	if c.DerivedFrom != nil && c.DerivedFrom(call.Time) {
		r.derived++
		return
	} else if len(call.Later) == 0 {
		return
	}
	missed := map[string]bool{}
	if isCut {
		said, had, has := mention.In(call.Later...), mention.In(whole), mention.In(shown, call.Arguments)
		eachValue(text, func(field string, value []byte) {
			if !missed[field] && said.Has(value) && !has.Has(value) && had.Has(value) {
				missed[field] = true
			}
		})
	}
	if r.fields == nil {
		r.fields = make(map[string]int)
	}
	for field := range missed {
		r.fields[field]++
	}
	r.misses = append(r.misses, stats.Observation{Case: strconv.FormatUint(call.Session, 10), Value: float64(min(len(missed), 1))})
}

// shown returns what the rule keeps, as JSON, in which every value is spelled out.
func (c *Corpus) shown(ctx context.Context, rule policy.Rule, call Call, text []byte) []byte {
	plain := inFormat(rule, format.Baseline)
	if rule.MaxTokens > 0 { // how much fits depends on the format
		capped := inFormat(rule, cmp.Or(rule.Format, format.Baseline))
		uncapped := capped
		uncapped.MaxTokens = 0
		switch o := c.shape(ctx, capped, call.Call, text); {
		case bytes.Equal(o.Output, c.shape(ctx, uncapped, call.Call, text).Output):
			plain.MaxTokens = 0
		case 1 < o.Kept && o.Kept < o.Records:
			if byRecords := c.shape(ctx, withLimit(plain, o.Kept), call.Call, text); call.Result.Payload().Exists() && byRecords.Records == o.Records {
				return byRecords.Output
			}
		}
	}
	return c.shape(ctx, plain, call.Call, text).Output
}

func withLimit(r policy.Rule, limit int) policy.Rule {
	r.Limit, r.MaxTokens = limit, 0
	return r
}

// eachValue visits what an agent could repeat of a result: the values in its data
// or, if it has none, the words that look like names of things.
func eachValue(text []byte, visit func(field string, value []byte)) {
	const shortestName = 5
	if payload := engine.FromText(text, false).Payload(); payload.Exists() {
		mention.EachLeaf(payload, func(path string, v tape.Value) {
			if v.Is(tape.String) || v.Is(tape.Number) {
				visit(cmp.Or(path, "an element"), v.Text())
			}
		})
		return
	}
	for word := range bytes.FieldsSeq(text) {
		if len(word) >= shortestName && bytes.ContainsAny(word[:len(word)-1], "0123456789/_.") {
			visit("a line", word)
		}
	}
}

// judge returns nil if the rule left nothing out of any result.
func (r *replay) judge(margin float64) *Replay {
	const mostListed = 8
	if r.cut == 0 {
		return nil
	}
	rate := stats.RateOf(r.misses)
	judged := &Replay{
		Verdict: Unknown, Cut: r.cut, Derived: r.derived, Calls: rate.Trials, Sessions: rate.Cases, Missed: rate.Right,
		Rate: rate.Value, Interval: rate.Interval, Fields: append([]string{}, commonest(r.fields, mostListed)...),
	}
	if rate.High < margin {
		judged.Verdict = Safe
	} else if rate.Low > margin {
		judged.Verdict = Unsafe
	}
	return judged
}

// clause words the finding, with no full stop.
func (r *Replay) clause() string {
	switch {
	case r.Calls == 0 && r.Derived > 0:
		return "what it leaves out needs newer logs than those that the policy was derived from"
	case r.Calls == 0:
		return "what it leaves out needs logs that show what the agent wrote next"
	}
	text := fmt.Sprintf("the agent went on to use a value that it leaves out after %s of %s (%s, interval %s to %s, %s)",
		words.Int(r.Missed), words.Count(r.Calls, "call"), words.Percent(r.Rate), words.Percent(r.Low), words.Percent(r.High), words.Count(r.Sessions, "session"))
	if r.Missed > 0 {
		text += ", from " + strings.Join(r.Fields, ", ")
	}
	return text
}
