package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/tokpare/tokpare/internal/base/remedy"
)

// applicationID spells "tokp", and marks a database as ours.
const applicationID = 0x746f6b70

// The schema's version is the number of these files that have been run, in name
// order. To change the schema, add a file; one that is released never changes.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // fails only for a bad pattern
	return names
}

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// version returns the version of a database that we may use: 0 if it is empty.
func version(ctx context.Context, q querier) (int, error) {
	var id, version, objects int
	err := q.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	switch known := len(migrations()); {
	case err != nil:
		return 0, err
	case id == 0 && version == 0 && objects == 0:
		return 0, nil
	case id != applicationID || version < 0:
		return 0, remedy.Errorf("another program's database; name another file with %s (%w)", remedy.Store, ErrRefused)
	case version > known:
		return 0, fmt.Errorf("the store has schema version %d, and this tokpare knows up to %d; upgrade tokpare (%w)",
			version, known, ErrRefused)
	}
	return version, nil
}

// viewAsCurrent has a reader's one connection see a store of version 1 as the present one.
func (s *Store) viewAsCurrent(ctx context.Context) error {
	s.db.SetMaxOpenConns(1)
	_, err := s.db.ExecContext(ctx, `PRAGMA temp_store = memory;
		CREATE TEMP VIEW sources AS SELECT *, '' AS user_name, '' AS host, '' AS environment FROM main.sources;
		CREATE TEMP VIEW calls AS SELECT *, '' AS uid, '' AS session, '' AS kind FROM main.calls;
		CREATE TEMP VIEW definitions AS SELECT *, 0 AS trim_tokens, 0 AS brief_tokens FROM main.definitions;
		CREATE TEMP TABLE exchanges (time, model, policy, input, cache_read, cache_write, output, removed)`)
	return err
}

func (s *Store) checkCurrent(ctx context.Context) error {
	switch found, err := version(ctx, s.db); {
	case err != nil:
		return err
	case found == 0:
		return errors.New("the store is empty: nothing has been recorded in it")
	case found < len(migrations()):
		return s.viewAsCurrent(ctx)
	}
	return nil
}

// migrate brings the schema up to date. It writes nothing, not even the change
// of journal mode, before it knows that the file is ours.
func (s *Store) migrate(ctx context.Context) error {
	if found, err := version(ctx, s.db); err != nil || found == len(migrations()) {
		return err
	}
	if err := s.enableWAL(ctx); err != nil {
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		found, err := version(ctx, tx) // another process may have got here first
		if err != nil {
			return err
		}
		for _, name := range migrations()[found:] {
			script, err := migrationFiles.ReadFile(name)
			if err == nil {
				_, err = tx.ExecContext(ctx, string(script))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations())))
		return err
	})
}

// enableWAL lets readers and a writer work at once. When two processes switch
// together, SQLite fails one without waiting, so as not to deadlock.
func (s *Store) enableWAL(ctx context.Context) error {
	deadline := time.Now().Add(busyTimeoutMillis * time.Millisecond)
	for {
		_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = wal")
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
