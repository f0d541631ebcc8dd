package generation

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/reply"
)

// A track is one way of getting a document out of a model.
type track struct {
	name         string
	format       string // the ID of what it asks for
	constrained  bool   // the server enforces a schema or a grammar
	schemaPrompt bool   // the prompt shows this schema's own layout in TOON
	localRepair  bool   // replies go through package reply
}

// The study's three tracks come first.
var tracks = []track{
	{name: "json", format: "json"},
	{name: "json-constrained", format: "json", constrained: true},
	{name: "toon", format: "toon"},
	{name: format.Baseline, format: format.Baseline},
	{name: "toon-schema", format: "toon", schemaPrompt: true, localRepair: true},
	{name: "toon-grammar", format: "toon", schemaPrompt: true, constrained: true},
}

// Tracks returns the names of the tracks that a mode runs by default. Those of
// [Fair] are all that there are.
func Tracks(mode Mode) []string {
	var names []string
	for _, t := range tracks {
		names = append(names, t.name)
	}
	if mode == Paper {
		return names[:3]
	}
	return names
}

func trackNamed(name string) track {
	return tracks[slices.IndexFunc(tracks, func(t track) bool { return t.name == name })]
}

func (t track) isTOON() bool { return t.format == "toon" }

// A job is one case on one track. It is immutable, and its trials share it.
type job struct {
	dataset.Case
	track    track
	mode     Mode
	attempts int

	schema       *schema.Schema
	replySchema  *reply.Schema
	expected     string
	outputTokens int // of the gold
	request      llm.Request
}

func newJob(c dataset.Case, t track, opts Options) (j *job, err error) {
	j = &job{Case: c, track: t, mode: opts.Mode, attempts: opts.Attempts, expected: c.Gold.String()}
	if j.schema, err = schema.Compile(c.Schema); err != nil {
		return nil, err
	}
	if j.replySchema, err = reply.ParseSchema([]byte(c.Schema.String())); err != nil {
		return nil, err
	}
	f, err := format.Lookup(t.format)
	if err != nil {
		return nil, err
	}
	j.outputTokens = compare.Measure(c.Gold, f, opts.Counter).Tokens
	j.request = j.firstRequest()
	if t.constrained {
		err = j.constrain()
	}
	return j, err
}

func (j *job) constrain() (err error) {
	switch {
	case !j.track.isTOON() && j.mode == Paper:
		j.request.JSONObject = true
	case !j.track.isTOON():
		j.request.Schema = json.RawMessage(j.Schema.String())
	default:
		j.request.Grammar, err = j.grammar()
	}
	return err
}

// grammar caps counts far above the gold's, which it must not give away.
func (j *job) grammar() (*llm.Grammar, error) {
	const leastCap = 999
	rows := max(leastCap, 2*longestArray(j.Gold))
	gbnf, err := j.replySchema.Grammar(reply.GrammarOptions{Syntax: reply.GBNF, MaxRows: rows})
	if err != nil {
		return nil, err
	}
	lark, err := j.replySchema.Grammar(reply.GrammarOptions{Syntax: reply.Lark, MaxRows: rows})
	return &llm.Grammar{GBNF: gbnf.Text, Lark: lark.Text}, err
}

func longestArray(v tape.Value) int {
	longest := v.Len()
	for inner := range v.Descendants() {
		longest = max(longest, inner.Len())
	}
	return longest
}

// A syntaxFault is a reply that cannot be read at all.
type syntaxFault struct{ error }

func (f syntaxFault) Unwrap() error { return f.error }

// check returns why a reply is wrong, or nil.
func (j *job) check(text string) error {
	v, err := j.read(text)
	if err != nil {
		return syntaxFault{err}
	}
	v = j.unwrapKey(v)
	if err := j.schema.Validate(v); err != nil {
		return fmt.Errorf("it breaks the schema: %w", err)
	}
	return matcher{j.MatchBy}.match(v, j.Gold)
}

// document returns the part of a reply that is to be decoded.
func (j *job) document(text string) string {
	if j.mode == Paper && j.track.constrained && !j.track.isTOON() {
		return text // the study trusts the server to send nothing else
	}
	return experiment.Unwrap(text)
}

// read decodes a reply, strictly unless the track repairs it.
func (j *job) read(text string) (tape.Value, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return tape.Value{}, errors.New("the reply is empty")
	case j.track.localRepair:
		// Recounting hides no lost row here, since the gold is compared next.
		repaired, err := reply.Parse(text, reply.Options{Schema: j.replySchema, Recount: true})
		if err != nil {
			return tape.Value{}, err
		}
		if repaired.Format != "toon" { // or the track would get credit for JSON
			return tape.Value{}, errors.New("the reply is not in TOON")
		}
		return tape.ParseJSON(repaired.JSON, tape.ParseOptions{})
	case j.track.isTOON():
		return tooncodec.Parse([]byte(j.document(text)), tooncodec.DecodeOptions{})
	}
	return tape.ParseJSON([]byte(j.document(text)), tape.ParseOptions{})
}

// unwrapKey forgives one wrapper that is named after the case, as the study does.
func (j *job) unwrapKey(v tape.Value) tape.Value {
	if inner := v.Get(j.Name); inner.Exists() && v.Len() == 1 && !j.Gold.Get(j.Name).Exists() {
		return inner
	}
	return v
}
