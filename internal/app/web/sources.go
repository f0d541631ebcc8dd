package web

import (
	"context"
	"errors"
	"io/fs"

	"github.com/tokpare/tokpare/internal/measure/sources"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
)

// Sources are the stores and logs to show. They are found and opened anew for each
// page, so a reload shows a store that has since appeared, grown or been replaced.
type Sources struct {
	Find func() (*sources.Set[*store.Store], error)
	Logs *traffic.KeptLogs

	// Arguments name them all to a command such as report, and Stores just those that
	// were given as stores. Neither holds a password.
	Arguments, Stores []string
}

// Check opens the stores and measures the logs, so that a fault is told at the start.
func (s Sources) Check(ctx context.Context) error {
	found, _, err := s.eachStore(ctx, func(*store.Store) error { return nil })
	if err != nil {
		return err
	}
	return s.Logs.AddTo(ctx, traffic.NewLedger(traffic.Options{}), found)
}

// eachStore also returns the names of the stores that do not exist yet.
func (s Sources) eachStore(ctx context.Context, read func(*store.Store) error) (found *sources.Set[*store.Store], awaited []string, err error) {
	if found, err = s.Find(); err != nil {
		return nil, nil, err
	}
	err = found.EachStoreOr(ctx, read, func(path string, err error) error {
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrEmpty) {
			return err
		}
		name, err := store.Name(path)
		awaited = append(awaited, name)
		return err
	})
	return found, awaited, err
}

func (s Sources) ledger(ctx context.Context, opts traffic.Options) (ledger *traffic.Ledger, awaited []string, err error) {
	ledger = traffic.NewLedger(opts)
	found, awaited, err := s.eachStore(ctx, func(db *store.Store) error { return ledger.AddStore(ctx, db) })
	if err == nil {
		// A reader who gives up waiting for the logs should not make the next start again.
		err = s.Logs.AddTo(context.WithoutCancel(ctx), ledger, found)
	}
	return ledger, awaited, err
}

func (s Sources) hasLogs() bool { return len(s.Arguments) > len(s.Stores) }

// dbFlag returns the flag with which a command writes where these pages read.
func (s Sources) dbFlag() string {
	if len(s.Stores) == 0 {
		return ""
	}
	return " " + shellLine("--db", s.Stores[0])
}
