package sqlite

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// applicationID spells "tokp", and marks a database as ours.
const applicationID = 0x746f6b70

//go:embed migrations/*.sql
var migrationFiles embed.FS

//go:embed version1.sql
var version1Views string

func migrations() backend.Migrations { return backend.Migrations{Files: migrationFiles} }

func (db *DB) version(ctx context.Context) (found int, err error) {
	err = db.Read(ctx, func(t backend.Tx) error {
		found, err = version(t)
		return err
	})
	return found, err
}

// version returns the version of a database that we may use: 0 if it is empty.
func version(t backend.Tx) (int, error) {
	var id, version, objects int64
	err := t.Query(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`, nil, func(r backend.Row) error {
		id, version, objects = r.Int(), r.Int(), r.Int()
		return nil
	})
	switch {
	case err != nil, id == 0 && version == 0 && objects == 0:
		return 0, err
	case id != applicationID || version < 0:
		return 0, remedy.Errorf("another program's database; name another file with %s (%w)", remedy.Store, backend.ErrRefused)
	}
	return int(version), migrations().Check(int(version))
}

// migrate brings the schema up to date. It writes nothing, not even the change
// of journal mode, before it knows that the file is ours.
func (db *DB) migrate(ctx context.Context, derive func(backend.Tx) error) error {
	latest := migrations().Latest()
	if found, err := db.version(ctx); err != nil || found == latest {
		return err
	}
	if err := db.enableWAL(ctx); err != nil {
		return db.explain(err)
	}
	return db.transact(ctx, "BEGIN IMMEDIATE", func(t tx) error {
		found, err := version(t) // another process may have got here first
		if err == nil {
			err = migrations().Run(found, t.conn.Exec)
		}
		if err == nil && found == 1 {
			err = derive(t)
		}
		if err != nil {
			return err
		}
		return t.conn.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, latest))
	})
}

// enableWAL lets readers and a writer work at once. When two processes switch
// together, SQLite fails one without waiting, so as not to deadlock.
func (db *DB) enableWAL(ctx context.Context) error {
	deadline := time.Now().Add(db.patience)
	for {
		_, err := db.pool.ExecContext(ctx, "PRAGMA journal_mode = wal")
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
