// Package sqlite keeps a store in one file, which any number of processes may share.
//
// The file carries an application ID and a schema version. One that is another
// program's, is from a newer tokpare or is damaged is refused and left as it is.
//
// The driver is ncruces/go-sqlite3, which is pure Go and adds 0.2 ms to every
// start of the program, where modernc.org/sqlite adds 2.1 ms.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// Patience is how long a writer usually waits for its turn. Ours hold the lock
// for milliseconds, so only a foreign lock is likely to outlast it.
const Patience = 5 * time.Second

// DB is a [backend.DB].
type DB struct {
	path     string
	pool     *sql.DB
	patience time.Duration
	version1 bool
}

// Open opens a file for writing, creating or upgrading it if need be. A new file
// and its directories are private to the user. Upgrading version 1 ends with
// derive, which fills in what SQL cannot.
func Open(ctx context.Context, path string, patience time.Duration, derive func(backend.Tx) error) (*DB, error) {
	if err := create(path); err != nil {
		return nil, err
	}
	db, err := connect(path, patience, url.Values{
		"mode":   {"rw"},
		"modeof": {path}, // the log beside the file is as private as the file
		// Checking foreign keys would scan every call for each source that is deleted.
		"_pragma": {"synchronous(normal)", "foreign_keys(off)"},
	}, nil)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx, derive); err != nil {
		db.pool.Close()
		return nil, err
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(path+"-shm", info.Mode().Perm()) // which modeof overlooks; it holds no data
	}
	return db, nil
}

// OpenReadOnly opens a file that exists, and never changes it. For a missing file
// the error wraps [fs.ErrNotExist].
func OpenReadOnly(ctx context.Context, path string) (*DB, error) {
	db, err := openReader(ctx, path, url.Values{"mode": {"ro"}, "modeof": {path}})
	if errors.Is(err, sqlite3.CANTOPEN) || errors.Is(err, sqlite3.READONLY) {
		// In a read-only directory there is no room for WAL's index, and with no log no need of one.
		if _, statErr := os.Stat(path + "-wal"); errors.Is(statErr, fs.ErrNotExist) {
			return openReader(ctx, path, url.Values{"mode": {"ro"}, "immutable": {"1"}})
		}
	}
	return db, err
}

func openReader(ctx context.Context, path string, params url.Values) (*DB, error) {
	db, err := connect(path, Patience, params, nil)
	if err != nil {
		return nil, err
	}
	found, err := db.version(ctx)
	if err == nil && found == migrations().Latest() {
		return db, nil
	}
	db.pool.Close()
	if err != nil {
		return nil, err
	} else if found == 0 {
		return nil, db.explain(backend.ErrEmpty)
	}
	if db, err = connect(path, Patience, params, func(c *sqlite3.Conn) error { return c.Exec(version1Views) }); err == nil {
		db.version1 = true
	}
	return db, err
}

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

const magic = "SQLite format 3\x00"

// IsDatabase reports whether the file at path starts as an SQLite database does.
func IsDatabase(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	header := make([]byte, len(magic))
	_, err = io.ReadFull(f, header)
	return err == nil && string(header) == magic
}

func connect(path string, patience time.Duration, params url.Values, prepare func(*sqlite3.Conn) error) (*DB, error) {
	db := &DB{path: path, patience: patience}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, remedy.Errorf("%s is not a regular file; name the store's file with %s (%w)", path, remedy.Store, backend.ErrRefused)
	case info.Size() == 1: // which SQLite would take for an empty database
		return nil, db.explain(sqlite3.NOTADB)
	}
	// SQLite's URIs know %20 but not the plus sign of a form.
	query := fmt.Sprintf("_pragma=busy_timeout(%d)&%s", patience.Milliseconds(), strings.ReplaceAll(params.Encode(), "+", "%20"))
	if db.pool, err = driver.Open("file:"+url.PathEscape(filepath.ToSlash(path))+"?"+query, prepare); err != nil {
		return nil, db.explain(err)
	}
	return db, nil
}

// Name returns the file's path.
func (db *DB) Name() string { return db.path }

// IsVersion1 reports whether a reader has found the first schema, which has no sums.
func (db *DB) IsVersion1() bool { return db.version1 }

// Close closes the file.
func (db *DB) Close() error { return db.explain(db.pool.Close()) }

// MakePrivate closes to others a file that the user had opened to them.
func (db *DB) MakePrivate() error {
	for _, name := range []string{db.path, db.path + "-wal"} {
		if info, err := os.Stat(name); err == nil && info.Mode().Perm()&0o077 != 0 {
			if err := os.Chmod(name, 0o600); err != nil {
				return db.explain(fmt.Errorf("captures need a file that only you can read: %w", err))
			}
		}
	}
	return nil
}

// Compact rewrites the file if a quarter of it is free.
func (db *DB) Compact(ctx context.Context) error {
	var isSparse bool
	err := db.pool.QueryRowContext(ctx, `SELECT 4 * freelist_count > page_count FROM pragma_freelist_count, pragma_page_count`).Scan(&isSparse)
	if isSparse {
		_, err = db.pool.ExecContext(ctx, `VACUUM; PRAGMA wal_checkpoint(truncate)`)
	}
	return db.explain(err)
}

// explain names the file in an error, and puts SQLite's codes in a user's terms.
func (db *DB) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, sqlite3.NOTADB):
		err = remedy.Errorf("not a tokpare store; name another file with %s (%w)", remedy.Store, backend.ErrRefused)
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, backend.ErrDamaged):
		err = fmt.Errorf("%w; move it aside, or try sqlite3's .recover on a copy (%w)", backend.ErrDamaged, backend.ErrRefused)
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		err = backend.ErrLocked
	case errors.Is(err, sqlite3.FULL):
		err = fmt.Errorf("the disk is full: %w", err)
	}
	return fmt.Errorf("%s: %w", db.path, err)
}
