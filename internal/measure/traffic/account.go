package traffic

import (
	"time"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// A tally is the sum of some calls, in the tokens that the model is shown.
type tally struct {
	calls, pages, failures int
	seen, unshaped         int
	keep, drop             []int // under each of Ledger.formats
	latest                 time.Time
}

// An account is all that is known of one tool.
type account struct {
	toolKey
	reach
	rules map[string]*tally // by the rule in force, which is "" for none

	errors, unmeasured int
	shapeable          int // calls that a policy would change
	structured         int // of those, the ones with structured data
	hidden             int // and the ones whose text the client therefore hides
	unsure             int // and the ones whose text it may hide, for all that the log says
	builtIn            bool

	largest   int
	overLimit int
	limitedBy profile.Client
	latency   time.Duration
	timed     int

	long       int // calls with more than suggestedLimit records
	beyond     int // the tokens of the records past it
	dataTokens int // as compact JSON, which is what fields are priced in
	fields     map[string]int
	usage      usage
}

type serverAccount struct {
	sessions    map[int64]struct{}
	definitions map[string]meter.Definition
}

type clientAccount struct {
	profile.Client
	assumed       bool
	calls, tokens int
}

func (s *serverAccount) addSessions(keys ...int64) {
	for _, key := range keys {
		s.sessions[key] = struct{}{}
	}
}

func newTally(formats int) *tally {
	return &tally{keep: make([]int, formats), drop: make([]int, formats)}
}

func (t *tally) add(s *meter.Sum) {
	t.calls, t.pages, t.failures = t.calls+s.Calls, t.pages+s.Pages, t.failures+s.Failures
	t.seen, t.unshaped = t.seen+s.Seen, t.unshaped+s.Unshaped
	for i := range t.keep {
		t.keep[i] += s.Unshaped - s.KeepSaves[i]
		t.drop[i] += s.Unshaped - s.DropSaves[i]
	}
	if s.Last.After(t.latest) {
		t.latest = s.Last
	}
}

func (t *tally) merge(other *tally) {
	t.calls, t.pages, t.failures = t.calls+other.calls, t.pages+other.pages, t.failures+other.failures
	t.seen, t.unshaped = t.seen+other.seen, t.unshaped+other.unshaped
	for i := range t.keep {
		t.keep[i] += other.keep[i]
		t.drop[i] += other.drop[i]
	}
}

const suggestedLimit = meter.PageRecords

func (a *account) add(s *meter.Sum, client *profile.Client) {
	a.reach.add(s)
	a.errors, a.unmeasured, a.builtIn = a.errors+s.Errors, a.unmeasured+s.Unmeasured, a.builtIn || s.BuiltIn > 0
	a.latency, a.timed = a.latency+time.Duration(s.LatencyMicros)*time.Microsecond, a.timed+s.Timed
	a.shapeable, a.dataTokens, a.unsure = a.shapeable+s.Shapeable, a.dataTokens+s.DataTokens, a.unsure+s.Unsure
	if a.structured += s.Structured; client.ReadsStructured {
		a.hidden += s.Structured
	}
	a.long, a.beyond, a.largest = a.long+s.Long, a.beyond+s.Beyond, max(a.largest, s.Largest)
	if s.OverLimit > 0 && (a.overLimit == 0 || tokenLimit(client) < tokenLimit(&a.limitedBy)) {
		a.limitedBy = *client // the strictest
	}
	a.overLimit += s.OverLimit
}

// maxPaths bounds what is kept for a tool whose keys are data.
const maxPaths = 2000

func (a *account) addFields(fields *meter.Fields) {
	for _, cost := range fields.Costs {
		if _, known := a.fields[cost.Path]; known || len(a.fields) < maxPaths {
			a.fields[cost.Path] += cost.Tokens
		}
	}
	a.usage.add(fields.Studied, fields.Uses)
}
