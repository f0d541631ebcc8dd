// Package traffic reports on real tool calls: where the tokens go, what each
// format would save once weighted by calls, and what policy to adopt.
//
// Stores and logs both yield [meter.Call] records, which a [Ledger] sums as
// they stream past. [Ledger.Report] turns the sums into advice, and the [Report]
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
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Options choose the calls to report on, and how to read them.
type Options struct {
	Client *profile.Client // replaces each call's own profile
	Server string          // if set, the only server to count
	Since  time.Time       // calls that are known to be earlier are left out
}

// Ledger sums calls by tool. Its memory does not grow with their number, only
// by a hash for each session. It is not safe for concurrent use.
type Ledger struct {
	opts    Options
	formats []string // meter.Candidates

	tools      map[toolKey]*account
	servers    map[string]*serverAccount
	clients    map[string]*clientAccount // by the profile that was recorded
	tokenizers []string
	excluded   map[string]bool // the servers that Options.Server left out
	from, to   time.Time
	skipped    calllog.Skips
	exchanges  []meter.ExchangeSum // of each store in turn, so one day, model and policy may have several

	last struct { // calls come in runs, and comparing is quicker than hashing
		source meter.Source
		*posting
	}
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
	return &Ledger{
		opts: opts, formats: meter.Candidates(),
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

// A Store holds the calls that a proxy has recorded.
type Store interface {
	EachCall(ctx context.Context, visit func(*meter.Call)) error
	FieldCosts(ctx context.Context) (map[meter.Source][]cost.Field, error)
	Definitions(ctx context.Context) ([]meter.Definition, error)
	ExchangeSums(ctx context.Context, f meter.Filter) ([]meter.ExchangeSum, error)
}

// AddStore adds all the calls in a store.
func (l *Ledger) AddStore(ctx context.Context, s Store) error {
	partial := make(map[meter.Source]int) // tokens of data in the calls that were left out
	whole := make(map[meter.Source]int)
	err := s.EachCall(ctx, func(call *meter.Call) {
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
	exchanges, err := s.ExchangeSums(ctx, meter.Filter{Server: l.opts.Server, Since: l.opts.Since})
	if err != nil {
		return err
	}
	l.exchanges = append(l.exchanges, exchanges...)
	definitions, err := s.Definitions(ctx)
	for _, d := range definitions {
		if known := l.server(d.Server).definitions; !d.Time.Before(known[d.Tool].Time) {
			known[d.Tool] = d
		}
	}
	return err
}

// Add adds a call, and reports whether the options admit it.
func (l *Ledger) Add(call *meter.Call) bool {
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

func (l *Ledger) post(call *meter.Call, session uint64) *posting {
	p := l.postingOf(call.Source)
	if call.Kind == harm.Script { // its result never reached the model
		p.tool.scripted++
		return p
	}
	client := &p.client.Client
	seen := call.Seen(client)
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

func (l *Ledger) postingOf(source meter.Source) *posting {
	if l.last.posting != nil && l.last.source == source {
		return l.last.posting
	}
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
		l.servers[name] = &serverAccount{sessions: make(map[uint64]struct{}), definitions: make(map[string]meter.Definition)}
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
