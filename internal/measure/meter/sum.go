package meter

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// A Cell is what the calls in a [Sum] have in common.
type Cell struct {
	Source
	Kind  string
	Start time.Time // of their period, in UTC; zero for all time, or if their times are unknown
}

// A Sum is all that a report needs to know of some calls. Tokens are those that
// one client shows its model. A store keeps a Sum for every hour, so that a
// report's time does not grow with the number of calls.
type Sum struct {
	Cell
	First, Last time.Time // of the calls whose time is known

	Calls, Pages, Errors, Failures int // Calls leaves out Pages; Failures are of shaping
	Unmeasured, BuiltIn            int

	Seen, Unshaped int
	// Of Seen, what is in pages, in errors, and in other results that hold no data.
	PageTokens, ErrorTokens, ProseTokens int
	Largest                              int
	OverLimit                            int
	// What each of [Candidates] would save of Unshaped, with structured: keep and drop.
	KeepSaves, DropSaves []int

	Shapeable  int // calls that a policy would change
	Structured int // of those, the ones with structured data
	Unsure     int // and the ones that may have had some, for all that a log says
	DataTokens int // theirs as compact JSON, which is what fields are priced in

	Long   int // calls with more than [PageRecords] records
	Beyond int // the tokens of the records past it

	Timed         int // calls whose latency is known
	LatencyMicros int
}

// PageRecords is a page of records that serves most questions.
const PageRecords = 20

var candidates = sync.OnceValue(Candidates)

// NewSum returns the sum of no calls.
func NewSum(cell Cell) *Sum {
	n := len(candidates())
	saves := make([]int, 2*n)
	return &Sum{Cell: cell, KeepSaves: saves[:n:n], DropSaves: saves[n:]}
}

// Add adds a call, as a client shows it.
func (s *Sum) Add(c *Call, client *profile.Client) {
	seen, unshaped := c.Seen(client), c.Unshaped(client).Tokens
	at := c.Time.Truncate(time.Microsecond) // as a store keeps it
	s.span(at, at)
	countIf(&s.Calls, !c.Page)
	countIf(&s.Pages, c.Page)
	countIf(&s.Errors, c.Error != "")
	countIf(&s.Failures, c.ShapingFailed)
	countIf(&s.Unmeasured, c.Unmeasured)
	countIf(&s.BuiltIn, c.BuiltIn)
	countIf(&s.OverLimit, c.Truncated || client.Exceeds(seen))
	s.Seen, s.Unshaped, s.Largest = s.Seen+seen.Tokens, s.Unshaped+unshaped, max(s.Largest, seen.Tokens)
	switch {
	case c.Page:
		s.PageTokens += seen.Tokens
	case c.Error != "":
		s.ErrorTokens += seen.Tokens
	case len(c.Formats) == 0:
		s.ProseTokens += seen.Tokens
	}
	if len(c.Formats) > 0 {
		s.Shapeable++
		s.DataTokens += c.dataTokens()
		countIf(&s.Structured, c.Before.Structured.Bytes > 0)
		countIf(&s.Unsure, c.Before.Structured.Bytes == 0 && c.AsShown && client.ReadsStructured)
		for i, format := range candidates() {
			s.KeepSaves[i] += unshaped - c.Predict(client, format, false)
			s.DropSaves[i] += unshaped - c.Predict(client, format, true)
		}
	}
	if c.RecordsKept > PageRecords {
		s.Long++
		s.Beyond += seen.Tokens * (c.RecordsKept - PageRecords) / c.RecordsKept
	}
	if micros := int(c.Latency.Microseconds()); micros > 0 && !c.Page {
		s.Timed, s.LatencyMicros = s.Timed+1, s.LatencyMicros+micros
	}
}

func countIf(n *int, condition bool) {
	if condition {
		*n++
	}
}

func (s *Sum) span(first, last time.Time) {
	if !first.IsZero() && (s.First.IsZero() || first.Before(s.First)) {
		s.First = first
	}
	if last.After(s.Last) {
		s.Last = last
	}
}

// Counters returns the members that add up, which are all but the times and Largest.
func (s *Sum) Counters() []*int {
	counters := append(make([]*int, 0, 40),
		&s.Calls, &s.Pages, &s.Errors, &s.Failures, &s.Unmeasured, &s.BuiltIn, &s.Seen, &s.Unshaped,
		&s.PageTokens, &s.ErrorTokens, &s.ProseTokens, &s.OverLimit,
		&s.Shapeable, &s.Structured, &s.Unsure, &s.DataTokens, &s.Long, &s.Beyond, &s.Timed, &s.LatencyMicros)
	for i := range s.KeepSaves {
		counters = append(counters, &s.KeepSaves[i], &s.DropSaves[i])
	}
	return counters
}

// Merge adds the calls of another sum.
func (s *Sum) Merge(other *Sum) {
	s.span(other.First, other.Last)
	s.Largest = max(s.Largest, other.Largest)
	others := other.Counters()
	for i, counter := range s.Counters() {
		*counter += *others[i]
	}
}

func (c *Call) dataTokens() int {
	if len(c.Formats) == 0 {
		return 0
	}
	return c.Formats[0].Drop
}

// Weight is a call's part in its source's field costs. A store keeps only their
// totals, and shares them out by weight when it is asked for some of the calls.
func (c *Call) Weight() int { return c.dataTokens() + 1 }

// Weight is that of all the calls.
func (s *Sum) Weight() int { return s.DataTokens + s.Calls + s.Pages }

// SessionKey stands for a call's conversation. Where nothing says which calls were
// in one, each hour is taken for a session.
func (c *Call) SessionKey() int64 {
	if c.Session == "" {
		return c.Time.Unix() / 3600
	}
	digest := sha256.Sum256([]byte(c.Session))
	return int64(binary.BigEndian.Uint64(digest[:]))
}

// A Query says which calls to sum, and how.
type Query struct {
	Filter
	// Step is the length of a sum's period: an hour, a day, a week from Monday,
	// or 0 for all time.
	Step   time.Duration
	Client *profile.Client // replaces each call's own profile
}

// The lengths of a [Query]'s Step, besides an hour.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// Sums sorts calls into cells. The zero value has one cell for all time.
type Sums struct {
	Step   time.Duration // as in [Query]
	Client *profile.Client

	cells   map[Cell]*Sum
	clients map[string]*profile.Client
	last    *Sum // calls come in runs, and comparing is quicker than hashing
}

// Add adds a call to its cell.
func (s *Sums) Add(c *Call) { s.sum(Cell{c.Source, c.Kind, c.Time}).Add(c, s.client(c.Profile)) }

// Merge adds a sum, whose period is no longer than the step.
func (s *Sums) Merge(other *Sum) { s.sum(other.Cell).Merge(other) }

func (s *Sums) sum(cell Cell) *Sum {
	if cell.Start = cell.Start.Truncate(s.Step).UTC(); s.Step == 0 {
		cell.Start = time.Time{}
	}
	if s.last != nil && s.last.Cell == cell {
		return s.last
	}
	if s.cells == nil {
		s.cells = make(map[Cell]*Sum)
	}
	if s.last = s.cells[cell]; s.last == nil {
		s.last = NewSum(cell)
		s.cells[cell] = s.last
	}
	return s.last
}

func (s *Sums) client(id string) *profile.Client {
	if s.Client != nil {
		return s.Client
	}
	if s.clients == nil {
		s.clients = make(map[string]*profile.Client)
	}
	if s.clients[id] == nil {
		client, _ := profile.Lookup(id) // the zero Client reads the text, as the default does
		s.clients[id] = &client
	}
	return s.clients[id]
}

// All returns the sums, in the order of their first calls.
func (s *Sums) All() []*Sum {
	return slices.SortedFunc(maps.Values(s.cells), func(a, b *Sum) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.Tokenizer, b.Tokenizer), cmp.Compare(a.Profile, b.Profile))
	})
}

// A Summary is a store's answer to a [Query], as of one moment.
type Summary struct {
	Sums        []*Sum
	Sessions    map[string][]int64 // of each server, as by [Call.SessionKey]
	Fields      map[Source]*Fields // of the sources in Sums
	Definitions []Definition       // the latest for each source, the oldest first
	Exchanges   []ExchangeSum
	// FirstID is that of the store's first call, which any copy of it shares.
	FirstID string
	// OtherServers have calls, but not the name in the filter.
	OtherServers []string
}

// Fields is what is known of the fields in the results of one source.
type Fields struct {
	Costs   []cost.Field // the costliest first; their Share is not set
	Uses    []FieldUse
	Studied int // the calls that Uses sums
}
