// Package proof finds out, on a user's own results and model, whether a policy
// costs accuracy, and which rule is the cheapest that does not.
//
// A [Corpus] keeps a few results of each tool, and replays what a rule leaves out
// against what the agent wrote next (replay.go). A [Prover] then tries each
// tool's format and the plainer ones below it (ladder.go), in rounds: one sample
// of a result (sample.go) and one sheet of questions, put to the model in that
// format and in compact JSON. Every text comes from package shape.
package proof

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/mention"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/shape"
)

// What is kept of each tool.
const (
	poolSize     = 32
	largestKept  = 256 << 10 // bytes of a result; a larger one is kept as a sample
	mostStudied  = 500       // calls in which the agent's use of fields is looked for
	mostUsed     = 24        // fields that questions favour
	smallestText = 256       // bytes of a text that is more than a tool's "nothing found"
)

// A Call is one use of a tool that succeeded.
type Call struct {
	shape.Call
	Result  *engine.Result
	Kind    string    // as package harm has them, if a log or a store knows more than the members above show
	Time    time.Time // zero if unknown
	Session uint64
	Later   [][]byte // what the agent wrote next
	IsFile  bool     // it is a file, whose name stands in for a tool's
}

// A Corpus gathers what a proof needs of some calls, in memory that does not grow
// with their size. It is not safe for concurrent use.
type Corpus struct {
	Policy  *policy.File
	Counter policy.Counter
	// DerivedFrom reports whether the policy was derived from the calls of that
	// time, which therefore cannot vouch for it. It may be nil.
	DerivedFrom func(time.Time) bool

	tools   map[[2]string]*tool
	shapers map[string]*shape.Shaper
}

type tool struct {
	server, name  string
	isFile        bool
	rule          policy.Rule
	calls, tokens int

	pool             []kept // results whose data the rule respells: those with the lowest digests
	folded           bool   // it respells a text that holds no data
	structured       bool   // a client would show its model another channel than the text
	sharesStructured bool   // and more than its model may read that channel
	studied          int
	uses             map[string]int // by field, the calls after which a value was repeated
	replay           replay
	inJSON           replay // of a cap in compact JSON, which fits no more than any plainer form would
}

type kept struct {
	digest  [sha256.Size]byte
	payload tape.Value
}

// Add takes a call.
func (c *Corpus) Add(ctx context.Context, call Call) {
	t := c.toolOf(call)
	client := profile.Find(call.Client)
	if call.Result.Structured() != nil && client.ReadsStructured {
		t.structured, t.sharesStructured = true, t.sharesStructured || !client.ModelAlone
	}
	client.ReadsStructured = client.ReadsStructured || t.rule.DropStructured
	text := []byte(call.Result.Shown(client))
	t.calls, t.tokens = t.calls+1, t.tokens+c.Counter.Count(text)
	if call.IsFile {
		call.Tool = "" // a file's name says nothing of whether an agent will edit it
	}
	rule := t.rule
	if call.Kind == harm.Script {
		return
	} else if (call.Kind == harm.Verbatim || call.Kind == harm.Search) && (rule.Verbatim == policy.PerCall || rule.Verbatim == "" && !rule.Named) {
		rule.Verbatim = policy.Always
	}
	c.keep(ctx, t, lossless(rule), call, text)
	if isLossy(rule) {
		c.replay(ctx, &t.replay, rule, call, text)
	}
	if rule.MaxTokens > 0 && needsModel(rule.Format) {
		c.replay(ctx, &t.inJSON, inFormat(rule, format.Baseline), call, text)
	}
	if payload := call.Result.Payload(); payload.Exists() && len(call.Later) > 0 && t.studied < mostStudied {
		t.study(payload, mention.In(call.Later...))
	}
}

// Len returns the number of tools.
func (c *Corpus) Len() int { return len(c.tools) }

func (c *Corpus) toolOf(call Call) *tool {
	key := [2]string{call.Server, call.Tool}
	if c.tools == nil {
		c.tools = make(map[[2]string]*tool)
	}
	if c.tools[key] == nil {
		c.tools[key] = &tool{
			server: call.Server, name: call.Tool, isFile: call.IsFile,
			rule: c.Policy.Rule(call.Server, call.Tool), uses: make(map[string]int),
		}
	}
	return c.tools[key]
}

// keep chooses by digest, so that a run on a log that has grown mostly resumes.
func (c *Corpus) keep(ctx context.Context, t *tool, rule policy.Rule, call Call, text []byte) {
	digest := sha256.Sum256(text)
	at, known := slices.BinarySearchFunc(t.pool, digest, func(k kept, d [sha256.Size]byte) int { return bytes.Compare(k.digest[:], d[:]) })
	if known || at == poolSize || !needsModel(t.rule.Format) {
		return
	}
	if bytes.Equal(c.shape(ctx, rule, call.Call, text).Output, c.shape(ctx, inFormat(rule, format.Baseline), call.Call, text).Output) {
		return
	}
	payload := engine.FromText(text, false).Payload()
	if !payload.Exists() {
		t.folded = t.folded || len(text) >= smallestText
		return
	}
	payload, _ = sampleOf(payload, largestKept, dataset.NewRand(0, string(digest[:])))
	t.pool = slices.Insert(t.pool, at, kept{digest, payload})
	t.pool = t.pool[:min(len(t.pool), poolSize)]
}

func (t *tool) study(payload tape.Value, said *mention.Words) {
	t.studied++
	used := map[string]bool{}
	mention.EachLeaf(payload, func(path string, v tape.Value) {
		if !used[path] && said.HasValue(v) {
			used[path] = true
			t.uses[path]++
		}
	})
}

// commonest returns the keys with the highest counts.
func commonest(counts map[string]int, n int) []string {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	return keys[:min(len(keys), n)]
}

// costliestFirst returns the tools.
func (c *Corpus) costliestFirst() []*tool {
	return slices.SortedFunc(maps.Values(c.tools), func(a, b *tool) int {
		return cmp.Or(cmp.Compare(b.tokens, a.tokens), cmp.Compare(a.server, b.server), cmp.Compare(a.name, b.name))
	})
}

// shape returns what would ship under a rule.
func (c *Corpus) shape(ctx context.Context, rule policy.Rule, call shape.Call, text []byte) shape.Outcome {
	if rule.Named && rule.Verbatim == "" {
		rule.Verbatim = policy.Never // which is what naming means, and is part of the key
	}
	key := rule.JSON()
	if c.shapers == nil {
		c.shapers = make(map[string]*shape.Shaper)
	}
	if c.shapers[key] == nil {
		c.shapers[key] = shape.New((*shape.Policy)(policy.ForAll(rule)), c.Counter, shape.Options{Cache: forgetful{}})
	}
	return c.shapers[key].Text(ctx, call, text)
}

// forgetful is a cache for notices whose handles nobody will use.
type forgetful struct{}

func (forgetful) Put(context.Context, string, []byte) error { return nil }

func (forgetful) Get(context.Context, string) ([]byte, error) { return nil, nil }

func needsModel(formatID string) bool { return formatID != "" && formatID != format.Baseline }

func isLossy(r policy.Rule) bool { return len(r.Fields)+len(r.Omit)+r.Limit+r.MaxTokens > 0 }

func lossless(r policy.Rule) policy.Rule {
	r.Policy, r.MaxTokens = policy.Policy{Format: r.Format}, 0
	return r
}

func inFormat(r policy.Rule, formatID string) policy.Rule {
	r.Format = formatID
	return r
}
