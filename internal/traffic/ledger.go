// Package traffic reports on real tool calls: where the tokens go, what each
// format would save once weighted by calls, and what policy to adopt.
//
// Stores and logs both yield [toolresult.Call] records, which a [Ledger] sums as
// they stream past. [Ledger.Report] turns the sums into advice, and the [Report]
// is printed as JSON, drawn as a page or written as a policy file.
package traffic

import (
	"context"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/compare"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/internal/toollog"
	"github.com/tokpare/tokpare/internal/toolresult"
)

// Options choose the calls to report on, and how to read them.
type Options struct {
	Client *toolresult.Client // replaces each call's own profile
	Server string             // if set, the only server to count
	Since  time.Time          // calls that are known to be earlier are left out
}

// Ledger sums calls by tool. Its memory does not grow with their number, only
// by a hash for each session. It is not safe for concurrent use.
type Ledger struct {
	opts    Options
	formats []string // toolresult.Candidates

	tools      map[toolKey]*account
	servers    map[string]*serverAccount
	clients    map[string]*clientAccount // by the profile that was recorded
	tokenizers []string
	excluded   map[string]bool // the servers that Options.Server left out
	from, to   time.Time
	skipped    toollog.Skips

	last struct { // calls come in runs, and comparing is quicker than hashing
		source toolresult.Source
		*posting
	}
	postings map[toolresult.Source]*posting
}

type toolKey struct{ server, tool string }

// A posting is all the accounts that the calls of one source are added to.
type posting struct {
	tool   *account
	rule   *tally
	server *serverAccount
	client *clientAccount
}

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
	rules map[string]*tally // by the rule in force, which is "" for none

	errors, unmeasured int
	shapeable          int // calls that a policy would change
	structured         int // of those, the ones with structured data
	hidden             int // and the ones whose text the client therefore hides
	unsure             int // and the ones whose text it may hide, for all that the log says
	builtIn            bool

	largest   int
	overLimit int
	limitedBy toolresult.Client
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
	definitions map[string]toolresult.Definition
}

type clientAccount struct {
	toolresult.Client
	assumed       bool
	calls, tokens int
}

// NewLedger returns an empty Ledger.
func NewLedger(opts Options) *Ledger {
	return &Ledger{
		opts: opts, formats: toolresult.Candidates(),
		tools: make(map[toolKey]*account), servers: make(map[string]*serverAccount), clients: make(map[string]*clientAccount),
		excluded: make(map[string]bool), postings: make(map[toolresult.Source]*posting),
	}
}

// Tokenizers returns the names of those that counted the calls so far.
func (l *Ledger) Tokenizers() []string { return l.tokenizers }

// Skip counts something that could not be read.
func (l *Ledger) Skip(skip toollog.Skip) { l.skipped.Add(skip) }

// AddStore adds all the calls in a store.
func (l *Ledger) AddStore(ctx context.Context, s *store.Store) error {
	partial := make(map[toolresult.Source]int) // tokens of data in the calls that were left out
	whole := make(map[toolresult.Source]int)
	err := s.EachCall(ctx, func(call *toolresult.Call) {
		if !l.Add(call) {
			partial[call.Source] += dataTokens(call)
		} else if !l.opts.Since.IsZero() {
			whole[call.Source] += dataTokens(call)
		}
	})
	if err != nil {
		return err
	}
	fields, err := s.FieldCosts(ctx)
	if err != nil {
		return err
	}
	for source, costs := range fields {
		if p := l.postings[source]; p != nil {
			// A store keeps only each field's sum, so a part of its calls gets a share.
			if left := partial[source]; left > 0 {
				for i := range costs {
					costs[i].Tokens = int(float64(costs[i].Tokens) * share(whole[source], whole[source]+left))
				}
			}
			p.tool.addFields(costs)
		}
	}
	definitions, err := s.Definitions(ctx)
	for _, d := range definitions {
		if known := l.server(d.Server).definitions; !d.Time.Before(known[d.Tool].Time) {
			known[d.Tool] = d
		}
	}
	return err
}

// Add adds a call, and reports whether the options admit it.
func (l *Ledger) Add(call *toolresult.Call) bool {
	if !l.admits(call.Server, call.Time) {
		return false
	}
	l.post(call, 0)
	return true
}

func (l *Ledger) admits(server string, at time.Time) bool {
	if l.opts.Server != "" && server != l.opts.Server {
		l.excluded[server] = true
		return false
	}
	return at.IsZero() || !at.Before(l.opts.Since)
}

func (l *Ledger) post(call *toolresult.Call, session uint64) *posting {
	p := l.postingOf(call.Source)
	client := &p.client.Client
	seen := client.Seen(call)
	p.rule.add(call, client, l.formats)
	p.tool.add(call, client, seen)
	p.server.noteSession(session, call.Time)
	if p.client.tokens += seen.Tokens; !call.Page {
		p.client.calls++
	}
	if !call.Time.IsZero() && (l.from.IsZero() || call.Time.Before(l.from)) {
		l.from = call.Time
	}
	if call.Time.After(l.to) {
		l.to = call.Time
	}
	return p
}

func (l *Ledger) postingOf(source toolresult.Source) *posting {
	if l.last.posting != nil && l.last.source == source {
		return l.last.posting
	}
	p := l.postings[source]
	if p == nil {
		p = &posting{tool: l.tool(toolKey{source.Server, source.Tool}), server: l.server(source.Server), client: l.client(source.Profile)}
		if p.rule = p.tool.rules[source.Policy]; p.rule == nil {
			p.rule = newTally(len(l.formats))
			p.tool.rules[source.Policy] = p.rule
		}
		if !slices.Contains(l.tokenizers, source.Tokenizer) {
			l.tokenizers = append(l.tokenizers, source.Tokenizer)
		}
		l.postings[source] = p
	}
	l.last.source, l.last.posting = source, p
	return p
}

func (l *Ledger) tool(key toolKey) *account {
	if l.tools[key] == nil {
		l.tools[key] = &account{toolKey: key, rules: make(map[string]*tally), fields: make(map[string]int)}
	}
	return l.tools[key]
}

func (l *Ledger) server(name string) *serverAccount {
	if l.servers[name] == nil {
		l.servers[name] = &serverAccount{sessions: make(map[uint64]struct{}), definitions: make(map[string]toolresult.Definition)}
	}
	return l.servers[name]
}

func (l *Ledger) client(profile string) *clientAccount {
	client, err := toolresult.LookupClient(profile)
	if l.opts.Client != nil {
		client, err = *l.opts.Client, nil
	} else if err != nil {
		client = toolresult.DefaultClient()
	}
	if l.clients[client.ID] == nil {
		l.clients[client.ID] = &clientAccount{Client: client}
	}
	account := l.clients[client.ID]
	account.assumed = account.assumed || err != nil
	return account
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

func (t *tally) add(call *toolresult.Call, client *toolresult.Client, formats []string) {
	if call.Page {
		t.pages++
	} else {
		t.calls++
	}
	if call.ShapingFailed {
		t.failures++
	}
	t.seen += client.Seen(call).Tokens
	t.unshaped += client.Unshaped(call).Tokens
	for i, format := range formats {
		t.keep[i] += client.Predict(call, format, false)
		t.drop[i] += client.Predict(call, format, true)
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

func (a *account) add(call *toolresult.Call, client *toolresult.Client, seen toolresult.Size) {
	if call.Error != "" {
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
func (a *account) exceed(client *toolresult.Client) {
	if a.overLimit++; a.overLimit == 1 || tokenLimit(client) < tokenLimit(&a.limitedBy) {
		a.limitedBy = *client
	}
}

// maxPaths bounds what is kept for a tool whose keys are data.
const maxPaths = 2000

func (a *account) addFields(costs []compare.FieldCost) {
	for _, cost := range costs {
		if _, known := a.fields[cost.Path]; known || len(a.fields) < maxPaths {
			a.fields[cost.Path] += cost.Tokens
		}
	}
}

// dataTokens is the cost of all that a result holds, with its data as compact JSON.
func dataTokens(call *toolresult.Call) int {
	if len(call.Formats) == 0 {
		return 0
	}
	return call.Formats[0].Drop
}

// share is 0 for a part of nothing, since JSON has no NaN.
func share(part, whole int) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
