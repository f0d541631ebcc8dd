package store

import (
	"context"
	"time"

	"github.com/tokpare/tokpare/internal/store/backend"
)

// Retention returns how long the store keeps calls, or 0 if for ever. The setting
// is the store's, so that no one writer's flag can cut a team's history short.
func (s *Store) Retention(ctx context.Context) (keep time.Duration, err error) {
	if s.version1 {
		return 0, nil
	}
	err = s.db.Read(ctx, func(tx backend.Tx) error {
		return tx.Query(`SELECT value FROM settings WHERE name = 'retention'`, nil, visiting(func(r row) {
			keep = time.Duration(r.Int()) * time.Microsecond
		}))
	})
	return keep, err
}

// SetRetention changes [Store.Retention], which recorders apply as they run.
func (s *Store) SetRetention(ctx context.Context, keep time.Duration) error {
	return s.put(ctx, "settings", "name", "name, value", "retention", keep.Microseconds())
}

// expire deletes the oldest of the whole hours that the retention leaves out, and
// reports whether there may be more. With nothing to delete it takes no lock.
func (s *Store) expire(ctx context.Context) (more bool, err error) {
	keep, err := s.Retention(ctx)
	if err != nil || keep == 0 {
		return false, err
	}
	old := pruned(time.Now().Add(-keep).Truncate(time.Hour), false)
	if err := s.db.Read(ctx, func(tx backend.Tx) error {
		return tx.Query(`SELECT 1 FROM call_sums WHERE `+within("hour")+` UNION ALL SELECT 1 FROM exchange_sums WHERE `+within("hour")+` LIMIT 1`,
			old.args(), visiting(func(row) { more = true }))
	}); err != nil || !more {
		return false, err
	}
	_, done, err := s.pruneOldest(ctx, old)
	return err == nil && !done, err
}
