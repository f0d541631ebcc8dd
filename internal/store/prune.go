package store

import (
	"context"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// pruneStep is roughly how many calls one transaction deletes, since writers wait
// for it. It goes on to the end of an hour.
const pruneStep = 5000

// Prune deletes the calls and exchanges from before a time, with all that only they
// needed, and gives back their space. Trials stay, and so do calls whose time is
// unknown, unless undatedToo is set. After an error, what it counts is gone and
// the rest is whole.
func (s *Store) Prune(ctx context.Context, before time.Time, undatedToo bool) (removed Counts, err error) {
	old := pruned(before, undatedToo)
	for done := false; !done; {
		var step Counts
		if step, done, err = s.pruneOldest(ctx, old); err != nil {
			return removed, err
		}
		removed.Add(step)
	}
	if IsServer(s.Path()) { // the replicas that would sweep them may be gone
		if err := s.db.Write(ctx, sweepHandles); err != nil {
			return removed, err
		}
	}
	return removed, s.db.Compact(ctx)
}

func pruned(before time.Time, undatedToo bool) span {
	if undatedToo {
		return span{undated, max(before.UnixMicro(), undated+hour)}
	}
	return span{undated + hour, before.UnixMicro()}
}

// Prunable counts what [Store.Prune] would delete.
func (s *Store) Prunable(ctx context.Context, before time.Time, undatedToo bool) (counts Counts, err error) {
	old := pruned(before, undatedToo)
	err = s.db.Read(ctx, func(tx backend.Tx) error {
		count := func(table string, n *int) error {
			return tx.Query(`SELECT count(*) FROM `+table+` WHERE `+within("time"), old.args(), visiting(func(r row) { *n = r.int() }))
		}
		if err := count("calls", &counts.Calls); err != nil || s.version1 {
			return err
		}
		return count("exchanges", &counts.Exchanges)
	})
	return counts, err
}

// pruneOldest deletes the start of a span, and reports whether that was all of it.
func (s *Store) pruneOldest(ctx context.Context, old span) (removed Counts, done bool, err error) {
	err = s.db.Write(ctx, func(tx backend.Tx) error {
		if err := tx.ExcludeWriters(); err != nil {
			return err
		}
		step := old
		for _, table := range []string{"calls", "exchanges"} {
			if err := tx.Query(`SELECT time FROM `+table+` WHERE `+within("time")+` ORDER BY time LIMIT 1 OFFSET $3`,
				append(old.args(), pruneStep), visiting(func(r row) { step.to = min(step.to, floorHour(r.Int())+hour) })); err != nil {
				return err
			}
		}
		if removed, err = deleteSpan(tx, step); err != nil {
			return err
		}
		if done = step == old; !done {
			return nil
		}
		return deleteUnused(tx, old)
	})
	return removed, done, err
}

func deleteSpan(tx backend.Tx, s span) (removed Counts, err error) {
	remove := func(from string) (n int) {
		if err == nil {
			n, err = tx.Exec(`DELETE FROM `+from, s.args()...)
		}
		return n
	}
	remove(`captures WHERE call IN (SELECT id FROM calls WHERE ` + within("time") + `)`)
	removed = Counts{Calls: remove(`calls WHERE ` + within("time")), Exchanges: remove(`exchanges WHERE ` + within("time"))}
	remove(`call_sums WHERE ` + within("hour"))
	remove(`exchange_sums WHERE ` + within("hour"))
	remove(`sessions WHERE ` + within("latest"))
	if rest := (span{s.to, ceilHour(s.to)}); err == nil && rest.from < rest.to {
		err = sumAgain(tx, rest)
	}
	return removed, err
}

// sumAgain restores the sums for what is left of an hour.
func sumAgain(tx backend.Tx, rest span) error {
	sources, err := readSources(tx)
	if err != nil {
		return err
	}
	sums := meter.Sums{Step: time.Hour}
	if err := (reader{tx: tx, sources: sources}).callsIn(sums.Add, rest); err != nil {
		return err
	}
	if err := (writer{tx, sources.ids()}).addSums(sums.All()); err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO exchange_sums (hour, `+exchangeKeys+`, requests, `+usageColumns+`)
		SELECT CAST($3 AS BIGINT), `+exchangeKeys+`, count(*), `+summed(usageColumns)+` FROM exchanges
		WHERE `+within("time")+` GROUP BY `+exchangeKeys, rest.from, rest.to, floorHour(rest.from))
	return err
}

// deleteUnused deletes the sources that have had no call and no listing since a span ended.
func deleteUnused(tx backend.Tx, old span) error {
	const unused = `(SELECT id FROM sources WHERE latest < $1 AND id NOT IN (SELECT source FROM call_sums WHERE hour = $2))`
	for _, rows := range []string{
		"definitions WHERE source", "field_costs WHERE source", "field_uses WHERE source", "field_totals WHERE source", "sources WHERE id",
	} {
		if _, err := tx.Exec(`DELETE FROM `+rows+` IN `+unused, old.to, undated); err != nil {
			return err
		}
	}
	return nil
}
