package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// counterColumns are those of call_sums, in the order of [meter.Sum.Counters].
var counterColumns = sync.OnceValue(func() string {
	formats := strings.ReplaceAll(strings.Join(meter.Candidates(), ","), "-", "_")
	return `calls, pages, errors, failures, unmeasured, built_in, seen, unshaped,
		page_tokens, error_tokens, prose_tokens, over_limit,
		shapeable, structured, unsure, data_tokens, long_results, beyond, timed, latency, ` + forEach(formats, "%[1]s_keep, %[1]s_drop")
})

// totals are what some calls add to the tables that reports read.
type totals struct {
	sums     meter.Sums
	sessions map[session]span // from the first call to the last
}

type session struct {
	key    int64
	server string
	labels meter.Labels
}

func newTotals() *totals {
	return &totals{sums: meter.Sums{Step: time.Hour}, sessions: make(map[session]span)}
}

func (t *totals) add(c *meter.Call) {
	t.sums.Add(c)
	key, at := session{c.SessionKey(), c.Server, c.Labels}, c.Time.UnixMicro()
	known, ok := t.sessions[key]
	if !ok {
		known = span{at, at}
	}
	t.sessions[key] = span{min(known.from, at), max(known.to, at)}
}

func (w writer) addTotals(t *totals) error {
	if err := w.addSums(t.sums.All()); err != nil {
		return err
	}
	var rows [][]any
	for s, times := range t.sessions {
		rows = append(rows, []any{s.key, s.server, s.labels.User, s.labels.Host, s.labels.Environment, times.from, times.to})
	}
	const keys = "session, server, " + labelColumns
	slices.SortFunc(rows, inLockOrder(5))
	return w.tx.Insert(backend.Table{
		Name: "sessions", Columns: keys + ", earliest, latest",
		Clause: "ON CONFLICT (" + keys + ") DO UPDATE SET " + lowering("sessions", "earliest") + ", " + raising("sessions", "latest"),
	}, rows, nil)
}

func (w writer) addSums(sums []*meter.Sum) error {
	rows := make([][]any, len(sums))
	for i, s := range sums {
		rows[i] = []any{s.Start.UnixMicro(), w.ids[s.Source], s.Kind, s.First.UnixMicro(), s.Last.UnixMicro(), s.Largest}
		for _, counter := range s.Counters() {
			rows[i] = append(rows[i], *counter)
		}
	}
	const table = "call_sums"
	return w.tx.Insert(backend.Table{
		Name: table, Columns: "hour, source, kind, earliest, latest, largest, " + counterColumns(),
		Clause: "ON CONFLICT (hour, source, kind) DO UPDATE SET " +
			lowering(table, "earliest") + ", " + raising(table, "latest, largest") + ", " + adding(table, counterColumns()),
	}, rows, nil)
}

// sumsIn has the database add up the sums of some hours, by source and step, and
// those of the calls whose time is unknown. A sum is valid until visit returns.
func (r reader) sumsIn(hours span, step time.Duration, visit func(*meter.Sum)) error {
	period := fmt.Sprintf("hour = %d", undated)
	if step > 0 { // the caller adds days up to weeks
		period = fmt.Sprintf("hour / %d", min(step.Microseconds(), day))
	}
	s := meter.NewSum(meter.Cell{})
	counters := s.Counters()
	return r.tx.Query(`SELECT source, kind, min(hour), min(earliest), max(latest), max(largest), `+summed(counterColumns())+`
		FROM call_sums WHERE hour >= $1 AND hour < $2 OR hour = $3 GROUP BY source, kind, `+period,
		[]any{hours.from, hours.to, undated}, visiting(func(col row) {
			s.Source, s.Kind, s.Start, s.First, s.Last, s.Largest = r.sources[col.Int()], col.text(), col.time(), col.time(), col.time(), col.int()
			for _, counter := range counters {
				*counter = col.int()
			}
			visit(s)
		}))
}

// sessionsIn returns each server's sessions that overlap the filter's period.
func (r reader) sessionsIn(f *meter.Filter) (map[string][]int64, error) {
	sessions, period := make(map[string][]int64), spanOf(f)
	return sessions, r.tx.Query(`SELECT server, session FROM sessions WHERE `+labelsMatch+`
		AND (latest >= $4 AND earliest < $5 OR latest = $6)`, labelArgs(f.Labels, period.from, period.to, undated), visiting(func(col row) {
		server := col.text()
		sessions[server] = append(sessions[server], col.Int())
	}))
}
