package proof

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment/retrieval"
	"github.com/tokpare/tokpare/shape"
)

// plainer returns the forms to fall back on, before compact JSON.
func plainer(formatID string) []string {
	switch formatID {
	case "dense", policy.Smallest:
		return []string{"dense-no-refs", "dense-no-templates", "dense-basic"}
	case "dense-no-refs", "dense-no-templates":
		return []string{"dense-basic"}
	}
	return nil
}

// A ladder is the formats to try for one tool, and the source of their rounds.
type ladder struct {
	*Prover
	tool     *tool
	used     []string
	subjects []subject
	rungs    []rung
}

type rung struct {
	format string
	change float64 // in tokens, against compact JSON
}

// A subject is what a rule keeps of one result.
type subject struct {
	payload tape.Value
	size    int      // the bytes of a sample
	unlike  []string // the plainer formats that write it otherwise than the first does
}

// spell returns compact JSON as it would ship in a format.
func (l *ladder) spell(ctx context.Context, formatID string, json []byte) []byte {
	rule := policy.Rule{Policy: policy.Policy{Format: formatID}, Verbatim: policy.Never}
	return l.Corpus.shape(ctx, rule, shape.Call{Server: l.tool.server, Tool: l.tool.name}, json).Output
}

// newLadder starts at the rule's format. Below that are the plainer forms, the
// cheapest first, less those that save nothing or would show the same texts again.
func (p *Prover) newLadder(ctx context.Context, t *tool, rule policy.Rule) *ladder {
	l := &ladder{Prover: p, tool: t, used: commonest(t.uses, mostUsed)}
	formats := append([]string{rule.Format}, plainer(rule.Format)...)
	texts, tokens, baseline := make([][]byte, len(formats)), make([]int, len(formats)), 0
	for _, k := range t.pool {
		s := subject{payload: rule.Select(k.payload).Value}
		json := tape.AppendJSON(nil, s.payload)
		first, cost := l.spell(ctx, rule.Format, json), p.Corpus.Counter.Count(json)
		if bytes.Equal(first, json) {
			continue
		}
		s.size, baseline = p.SampleTokens*s.payload.Bytes()/cost, baseline+cost
		for i, id := range formats {
			text := l.spell(ctx, id, json)
			texts[i], tokens[i] = append(texts[i], text...), tokens[i]+p.Corpus.Counter.Count(text)
			if !bytes.Equal(text, first) && rule.Format != policy.Smallest {
				s.unlike = append(s.unlike, id)
			}
		}
		l.subjects = append(l.subjects, s)
	}
	for i, id := range formats {
		isNew := !slices.ContainsFunc(texts[:i], func(text []byte) bool { return bytes.Equal(text, texts[i]) })
		if baseline > 0 && (i == 0 || !p.NoStepDown && isNew && tokens[i] < baseline) {
			l.rungs = append(l.rungs, rung{id, float64(tokens[i])/float64(baseline) - 1})
		}
	}
	slices.SortStableFunc(l.rungs[min(len(l.rungs), 1):], func(a, b rung) int { return cmp.Compare(a.change, b.change) })
	return l
}

// A round is one sample and its questions. The nth is the same in every format,
// so the baseline's answers serve the whole ladder.
type round struct {
	number         int
	baseline, text string
	whole          bool // it is a whole result, and so will be shown again
	sheet          retrieval.Sheet
}

// nextRound returns the first round after a number that can tell a format from
// the baseline, if one can be found.
func (l *ladder) nextRound(ctx context.Context, formatID string, after int) (round, bool) {
	const mostDraws = 60
	for n := after + 1; n <= after+mostDraws; n++ {
		r := dataset.NewRand(l.Seed, strconv.Itoa(n))
		sample, whole := l.sample(ctx, dataset.Pick(r, l.subjects), r)
		json := tape.AppendJSON(nil, sample)
		if text := l.spell(ctx, formatID, json); !bytes.Equal(text, json) {
			if sheet := retrieval.NewSheet(sample, l.used, l.Questions, r); len(sheet) > 0 {
				return round{n, string(json), string(text), whole, sheet}, true
			}
		}
	}
	return round{}, false
}

// sample looks for one that is written with the same devices as its subject, such
// as references: a small one may not repay them, and so could not show their harm.
func (l *ladder) sample(ctx context.Context, s subject, r dataset.Rand) (sample tape.Value, whole bool) {
	for _, growth := range []int{1, 1, 1, 1, 2, 2} {
		if sample, whole = sampleOf(s.payload, growth*s.size, r); whole {
			break
		}
		json := tape.AppendJSON(nil, sample)
		first := l.spell(ctx, l.rungs[0].format, json)
		isAlike := func(id string) bool { return bytes.Equal(l.spell(ctx, id, json), first) }
		if !isAlike(format.Baseline) && !slices.ContainsFunc(s.unlike, isAlike) {
			break
		}
	}
	return sample, whole
}
