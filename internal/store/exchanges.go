package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const (
	usageColumns    = "input, cache_read, cache_write, output, removed"
	exchangeKeys    = labelColumns + ", model, policy"
	exchangeColumns = "uid, time, session, api, " + exchangeKeys + ", " + usageColumns
)

func (r row) usage() meter.Usage {
	return meter.Usage{Input: r.int(), CacheRead: r.int(), CacheWrite: r.int(), Output: r.int(), Removed: r.int()}
}

// usageValues bounds a provider's figures, so that an absurd one cannot overflow a sum.
func usageValues(u meter.Usage) (values []any) {
	const limit = 1 << 40
	for _, n := range []int{u.Input, u.CacheRead, u.CacheWrite, u.Output, u.Removed} {
		values = append(values, max(min(int64(n), limit), -limit))
	}
	return values
}

// addExchanges returns how many were new.
func addExchanges(tx backend.Tx, exchanges []meter.Exchange) (added int, err error) {
	var rows [][]any
	for _, e := range exchanges {
		l := storableLabels(e.Labels)
		rows = append(rows, append([]any{
			storableID(e.ID), e.Time.UnixMicro(), storableName(e.Session), storableName(e.API),
			l.User, l.Host, l.Environment, storableName(e.Model), storableName(e.Policy),
		}, usageValues(e.Usage)...))
	}
	slices.SortStableFunc(rows, inLockOrder(1))
	type cell struct {
		hour          int64
		labels        meter.Labels
		model, policy string
	}
	sums := make(map[cell]meter.ExchangeSum)
	if err := tx.Insert(backend.Table{
		Name: "exchanges", Columns: exchangeColumns,
		Clause: "ON CONFLICT (uid) DO NOTHING RETURNING time, " + exchangeKeys + ", " + usageColumns,
	}, slices.CompactFunc(rows, func(a, b []any) bool { return a[0] == b[0] }), visiting(func(r row) {
		key := cell{floorHour(r.Int()), r.labels(), r.text(), r.text()}
		sum := sums[key]
		sum.Requests++
		sum.Add(r.usage())
		sums[key], added = sum, added+1
	})); err != nil {
		return 0, err
	}
	rows = nil
	for key, sum := range sums {
		rows = append(rows, append([]any{key.hour, key.labels.User, key.labels.Host, key.labels.Environment, key.model, key.policy, sum.Requests},
			usageValues(sum.Usage)...))
	}
	slices.SortFunc(rows, inLockOrder(6))
	return added, tx.Insert(backend.Table{
		Name: "exchange_sums", Columns: "hour, " + exchangeKeys + ", requests, " + usageColumns,
		Clause: "ON CONFLICT (hour, " + exchangeKeys + ") DO UPDATE SET " + adding("exchange_sums", "requests, "+usageColumns),
	}, rows, nil)
}

// ExchangeSums sums the exchanges by day, model and policy, in that order. Of the
// filter, only the labels and the period apply.
func (s *Store) ExchangeSums(ctx context.Context, f meter.Filter) (sums []meter.ExchangeSum, err error) {
	if s.version1 {
		return nil, nil
	}
	err = s.db.Read(ctx, func(tx backend.Tx) error {
		sums, err = reader{tx: tx}.exchangeSums(&f)
		return err
	})
	return sums, err
}

func (r reader) exchangeSums(f *meter.Filter) (sums []meter.ExchangeSum, err error) {
	hours, before, after := spanOf(f).split()
	err = r.tx.Query(fmt.Sprintf(`SELECT time - time %% %d, model, policy, %s FROM (
			SELECT hour AS time, requests, %[3]s FROM exchange_sums WHERE hour >= $4 AND hour < $5 OR hour = $6
			UNION ALL SELECT time, 1, %[3]s FROM exchanges WHERE time >= $7 AND time < $8 OR time >= $9 AND time < $10
		) AS parts WHERE `+labelsMatch+` GROUP BY 1, 2, 3`, day, summed("requests, "+usageColumns), exchangeKeys+", "+usageColumns),
		labelArgs(f.Labels, hours.from, hours.to, undated, before.from, before.to, after.from, after.to), visiting(func(col row) {
			sums = append(sums, meter.ExchangeSum{Day: col.time().UTC(), Model: col.text(), Policy: col.text(), Requests: col.int(), Usage: col.usage()})
		}))
	slices.SortFunc(sums, func(a, b meter.ExchangeSum) int { // servers order text by their locales
		return cmp.Or(a.Day.Compare(b.Day), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Policy, b.Policy))
	})
	return sums, err
}

func (r reader) eachExchange(visit func(meter.Exchange) error) error {
	if r.version1 {
		return nil
	}
	return r.tx.Query(`SELECT `+exchangeColumns+` FROM exchanges`, nil, func(columns backend.Row) error {
		col := row{columns}
		return visit(meter.Exchange{
			ID: col.text(), Time: col.time(), Session: col.text(), API: col.text(),
			Labels: col.labels(), Model: col.text(), Policy: col.text(), Usage: col.usage(),
		})
	})
}
