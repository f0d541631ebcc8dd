package traffic

import (
	"time"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/cost"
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
	sessions    map[uint64]struct{}
	lastSession uint64
	definitions map[string]meter.Definition
}

type clientAccount struct {
	profile.Client
	assumed       bool
	calls, tokens int
}

// noteSession takes each hour with a call in it for a session, where nothing
// says which calls were in one conversation.
func (s *serverAccount) noteSession(session uint64, at time.Time) {
	if session == 0 {
		session = uint64(at.Unix()/3600) | 1<<63
	}
	if session != s.lastSession {
		s.sessions[session], s.lastSession = struct{}{}, session
	}
}

func newTally(formats int) *tally {
	return &tally{keep: make([]int, formats), drop: make([]int, formats)}
}

func (t *tally) add(call *meter.Call, client *profile.Client, formats []string) {
	if call.Page {
		t.pages++
	} else {
		t.calls++
	}
	if call.ShapingFailed {
		t.failures++
	}
	t.seen += call.Seen(client).Tokens
	t.unshaped += call.Unshaped(client).Tokens
	for i, format := range formats {
		t.keep[i] += call.Predict(client, format, false)
		t.drop[i] += call.Predict(client, format, true)
	}
	if call.Time.After(t.latest) {
		t.latest = call.Time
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

// suggestedLimit is a page of records that serves most questions.
const suggestedLimit = 20

func (a *account) add(call *meter.Call, client *profile.Client, seen meter.Size) {
	if a.reach.add(call, seen.Tokens); call.Error != "" {
		a.errors++
	}
	if call.Latency > 0 && !call.Page {
		a.latency, a.timed = a.latency+call.Latency, a.timed+1
	}
	if call.Formats != nil {
		a.shapeable++
		a.dataTokens += dataTokens(call)
	}
	if call.Formats != nil && call.Before.Structured.Bytes > 0 {
		if a.structured++; client.ReadsStructured {
			a.hidden++
		}
	}
	if call.RecordsKept > suggestedLimit {
		a.long++
		a.beyond += seen.Tokens * (call.RecordsKept - suggestedLimit) / call.RecordsKept
	}
	a.largest = max(a.largest, seen.Tokens)
	if client.Exceeds(seen) {
		a.exceed(client)
	}
	a.addFields(call.Fields)
}

// exceed counts a result that was too large, and remembers the strictest client.
func (a *account) exceed(client *profile.Client) {
	if a.overLimit++; a.overLimit == 1 || tokenLimit(client) < tokenLimit(&a.limitedBy) {
		a.limitedBy = *client
	}
}

// maxPaths bounds what is kept for a tool whose keys are data.
const maxPaths = 2000

func (a *account) addFields(costs []cost.Field) {
	for _, cost := range costs {
		if _, known := a.fields[cost.Path]; known || len(a.fields) < maxPaths {
			a.fields[cost.Path] += cost.Tokens
		}
	}
}

// dataTokens is the cost of all that a result holds, with its data as compact JSON.
func dataTokens(call *meter.Call) int {
	if len(call.Formats) == 0 {
		return 0
	}
	return call.Formats[0].Drop
}
