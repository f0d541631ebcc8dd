package store

import (
	"context"
	"database/sql"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// RecordExchanges adds those that the store does not have.
func (s *Store) RecordExchanges(ctx context.Context, exchanges []meter.Exchange) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		for _, e := range exchanges {
			if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO exchanges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				orNewID(e.ID), e.Time.UnixMicro(), e.Session, e.Labels.User, e.Labels.Host, e.Labels.Environment,
				e.API, e.Model, e.Policy, e.Input, e.CacheRead, e.CacheWrite, e.Output, e.Removed); err != nil {
				return err
			}
		}
		return nil
	})
}

func orNewID(id string) string {
	if id == "" {
		return meter.NewID()
	}
	return id
}

// ExchangeSums sums the exchanges by day, model and policy, in that order.
func (s *Store) ExchangeSums(ctx context.Context, _ meter.Filter) (sums []meter.ExchangeSum, err error) {
	err = s.scan(ctx, `SELECT time - time % 86400000000, model, policy, count(*),
		sum(input), sum(cache_read), sum(cache_write), sum(output), sum(removed)
		FROM exchanges GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`, func(r *row) error {
		sums = append(sums, meter.ExchangeSum{
			Day: r.time().UTC(), Model: string(r.text()), Policy: string(r.text()), Requests: r.int(),
			Usage: meter.Usage{Input: r.int(), CacheRead: r.int(), CacheWrite: r.int(), Output: r.int(), Removed: r.int()},
		})
		return nil
	})
	return sums, err
}
