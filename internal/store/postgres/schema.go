package postgres

import (
	"context"
	"embed"

	"github.com/tokpare/tokpare/internal/store/backend"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrationLock spells "tokp".
const migrationLock = 0x746f6b70

// migrate needs no privilege beyond reading where the schema is up to date.
func (db *DB) migrate(ctx context.Context) error {
	migrations, found := backend.Migrations{Files: migrationFiles}, 0
	readVersion := func(t backend.Tx) (err error) {
		if found, err = version(t); err != nil {
			return err
		}
		return migrations.Check(found)
	}
	if err := db.Read(ctx, readVersion); err != nil || found == migrations.Latest() {
		return err
	} else if db.readOnly {
		return db.explain(backend.ErrEmpty)
	}
	return db.Write(ctx, func(t backend.Tx) error {
		if _, err := t.Exec(`SELECT pg_advisory_xact_lock($1)`, migrationLock); err != nil {
			return err
		}
		if err := readVersion(t); err != nil || found == migrations.Latest() { // another process may have got here first
			return err
		}
		if err := migrations.Run(found, func(script string) error {
			_, err := t.Exec(script)
			return err
		}); err != nil {
			return err
		}
		_, err := t.Exec(`UPDATE tokpare_schema SET version = $1`, migrations.Latest())
		return err
	})
}

func version(t backend.Tx) (found int, err error) {
	read := func(r backend.Row) error {
		found = int(r.Int())
		return nil
	}
	err = t.Query(`SELECT count(*) FROM pg_tables WHERE tablename = 'tokpare_schema' AND schemaname = current_schema()`, nil, read)
	if err == nil && found > 0 {
		err = t.Query(`SELECT version FROM tokpare_schema`, nil, read)
	}
	return found, err
}
