// Package traffic reports on real tool calls: where the tokens go, what each
// format would save once weighted by calls, and what policy to adopt.
//
// Stores and logs both yield [meter.Sum] records, which a [Ledger] posts to each
// tool's account. [Ledger.Report] turns the accounts into advice, and the [Report]
// is printed as JSON, drawn as a page or written as a policy file.
package traffic

import (
	"context"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Options choose the calls to report on, and how to read them.
type Options struct {
	Client *profile.Client // replaces each call's own profile
	Server string          // if set, the only server to count
	Tool   string          // likewise
	Labels meter.Labels    // those that are set must match
	// Calls that are known to be before Since, or not before Until, are left out.
	Since, Until time.Time
	By           []Dimension // for [Report.Groups]
}

func (o *Options) query() meter.Query {
	return meter.Query{
		Filter: meter.Filter{Server: o.Server, Tool: o.Tool, Labels: o.Labels, Since: o.Since, Until: o.Until},
		Step:   shortestStep(o.By), Client: o.Client,
	}
}

// Ledger sums calls by tool. Its memory does not grow with their number, only
// by a hash for each session. It is not safe for concurrent use.
type Ledger struct {
	opts    Options
	query   meter.Query
	sums    meter.Sums // of all that was posted, for grouping
	formats []string   // meter.Candidates

	tools      map[toolKey]*account
	servers    map[string]*serverAccount
	clients    map[string]*clientAccount // by the profile that was recorded
	tokenizers []string
	excluded   map[string]bool // the servers that Options.Server left out
	from, to   time.Time
	skipped    calllog.Skips
	exchanges  []meter.ExchangeSum // of each store in turn, so one day, model and policy may have several

	firstIDs  []string // of each store
	hasCopies bool

	postings map[meter.Source]*posting
}

type toolKey struct{ server, tool string }

// A posting is all the accounts that the calls of one source are added to.
type posting struct {
	tool   *account
	rule   *tally
	server *serverAccount
	client *clientAccount
}

// NewLedger returns an empty Ledger.
func NewLedger(opts Options) *Ledger {
	query := opts.query()
	return &Ledger{
		opts: opts, query: query, sums: meter.Sums{Step: query.Step}, formats: meter.Candidates(),
		tools: make(map[toolKey]*account), servers: make(map[string]*serverAccount), clients: make(map[string]*clientAccount),
		excluded: make(map[string]bool), postings: make(map[meter.Source]*posting),
	}
}

// Tokenizers returns the names of those that counted the calls so far.
func (l *Ledger) Tokenizers() []string { return l.tokenizers }

// Skip counts what could not be read.
func (l *Ledger) Skip(skips ...calllog.Skip) {
	for _, skip := range skips {
		l.skipped.Add(skip)
	}
}

// A Store holds the calls that have been recorded.
type Store interface {
	Summarize(ctx context.Context, q meter.Query) (*meter.Summary, error)
}

// AddStore adds the calls in a store that the options admit.
func (l *Ledger) AddStore(ctx context.Context, s Store) error {
	summary, err := s.Summarize(ctx, l.query)
	if err != nil {
		return err
	}
	if summary.FirstID != "" {
		l.hasCopies, l.firstIDs = l.hasCopies || slices.Contains(l.firstIDs, summary.FirstID), append(l.firstIDs, summary.FirstID)
	}
	for _, sum := range summary.Sums {
		l.post(sum)
		if fields := summary.Fields[sum.Source]; fields != nil {
			l.postings[sum.Source].tool.addFields(fields)
			delete(summary.Fields, sum.Source) // a source may have many sums
		}
	}
	for name, sessions := range summary.Sessions {
		if server := l.servers[name]; server != nil {
			server.addSessions(sessions...)
		}
	}
	for _, name := range summary.OtherServers {
		l.excluded[name] = true
	}
	for _, d := range summary.Definitions {
		if known := l.server(d.Server).definitions; !d.Time.Before(known[d.Tool].Time) {
			known[d.Tool] = d
		}
	}
	l.exchanges = append(l.exchanges, summary.Exchanges...)
	return nil
}

// Add adds those of some calls that the options admit.
func (l *Ledger) Add(calls ...meter.Call) {
	sums := meter.Sums{Step: l.query.Step, Client: l.query.Client}
	for i := range calls {
		if c := &calls[i]; l.admits(&c.Source, c.Time) {
			sums.Add(c)
			p := l.postingOf(c.Source)
			p.tool.addFields(&meter.Fields{Costs: c.Fields, Uses: c.Uses, Studied: min(len(c.Uses), 1)})
			p.server.addSessions(c.SessionKey())
		}
	}
	for _, sum := range sums.All() {
		l.post(sum)
	}
}

func (l *Ledger) admits(source *meter.Source, at time.Time) bool {
	if l.opts.Server != "" && source.Server != l.opts.Server {
		l.excluded[source.Server] = true
	}
	return l.query.AdmitsSource(source) && l.query.AdmitsTime(at)
}

func (l *Ledger) post(sum *meter.Sum) {
	p := l.postingOf(sum.Source)
	if sum.Kind == harm.Script { // their results never reached the model
		p.tool.scripted += sum.Calls + sum.Pages
		return
	}
	p.rule.add(sum)
	p.tool.add(sum, &p.client.Client)
	p.client.calls, p.client.tokens = p.client.calls+sum.Calls, p.client.tokens+sum.Seen
	l.sums.Merge(sum)
	if !sum.First.IsZero() && (l.from.IsZero() || sum.First.Before(l.from)) {
		l.from = sum.First
	}
	if sum.Last.After(l.to) {
		l.to = sum.Last
	}
}

func (l *Ledger) postingOf(source meter.Source) *posting {
	p := l.postings[source]
	if p == nil {
		p = &posting{tool: l.tool(toolKey{source.Server, source.Tool}), server: l.server(source.Server), client: l.client(source.Profile)}
		rule := policyfile.ParseRule(source.Policy).Stored() // a store may spell one rule in two ways
		if p.rule = p.tool.rules[rule]; p.rule == nil {
			p.rule = newTally(len(l.formats))
			p.tool.rules[rule] = p.rule
		}
		if !slices.Contains(l.tokenizers, source.Tokenizer) {
			l.tokenizers = append(l.tokenizers, source.Tokenizer)
		}
		l.postings[source] = p
	}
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
		l.servers[name] = &serverAccount{sessions: make(map[int64]struct{}), definitions: make(map[string]meter.Definition)}
	}
	return l.servers[name]
}

func (l *Ledger) client(id string) *clientAccount {
	client, err := profile.Lookup(id)
	if l.opts.Client != nil {
		client, err = *l.opts.Client, nil
	} else if err != nil {
		client = profile.Default()
	}
	if l.clients[client.ID] == nil {
		l.clients[client.ID] = &clientAccount{Client: client}
	}
	account := l.clients[client.ID]
	account.assumed = account.assumed || err != nil
	return account
}
