// Package store keeps measurements in one SQLite file, which any number of
// processes may share. It is the only package that knows SQL.
//
// The file carries an application ID and a schema version. One that is another
// program's, is from a newer tokpare or is damaged is refused and left as it is.
//
// The driver is ncruces/go-sqlite3, which is pure Go and adds 0.2 ms to every
// start of the program, where modernc.org/sqlite adds 2.1 ms.
package store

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
	"runtime"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/base/remedy"
)

// Errors that tell callers whether to try again.
var (
	// ErrRefused is wrapped by the error for a file that must be left alone.
	ErrRefused = errors.New("the file was left as it is")
	// ErrLocked is wrapped when another process has held the write lock too long.
	ErrLocked = errors.New("another program has it locked")
)

// busyTimeoutMillis is how long a writer waits for its turn. Ours hold the lock
// for milliseconds, so only a foreign lock is likely to outlast it.
const busyTimeoutMillis = 5000

// Store is an open store. It is safe for concurrent use.
type Store struct {
	path string
	db   *sql.DB
}

// DefaultPath returns where the store is when the user names none: $TOKPARE_DB,
// or else in the user's data directory. It does not depend on the working
// directory, because MCP clients start their servers in unpredictable ones.
func DefaultPath() (string, error) {
	if path := os.Getenv("TOKPARE_DB"); path != "" {
		return path, nil
	}
	dir, err := dataDir()
	if err != nil {
		return "", remedy.Errorf("no place for the store: %w; name a file with %s", err, remedy.Store)
	}
	return filepath.Join(dir, "tokpare", "tokpare.db"), nil
}

// dataDir ignores $XDG_DATA_HOME, which most MCP clients remove from a server's
// environment: the proxy and the report would then look in different places.
func dataDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, since WAL needs a local disk
	case "darwin":
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// Open opens a store for writing, creating or upgrading it if need be. A new
// file and its directories are private to the user. An empty path means
// [DefaultPath].
func Open(ctx context.Context, path string) (*Store, error) {
	path, err := orDefault(path)
	if err != nil {
		return nil, err
	}
	if err := create(path); err != nil {
		return nil, err
	}
	s, err := connect(path, url.Values{
		"mode":    {"rw"},
		"modeof":  {path}, // the log beside the file is as private as the file
		"_txlock": {"immediate"},
		"_pragma": {"synchronous(normal)", "foreign_keys(off)"},
	})
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		s.db.Close()
		return nil, s.explain(err)
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(path+"-shm", info.Mode().Perm()) // which modeof overlooks; it holds no data
	}
	return s, nil
}

// OpenReadOnly opens a store that exists, and never changes it. An empty path
// means [DefaultPath]. For a missing file the error wraps [fs.ErrNotExist].
func OpenReadOnly(ctx context.Context, path string) (*Store, error) {
	path, err := orDefault(path)
	if err != nil {
		return nil, err
	}
	s, err := openReader(ctx, path, url.Values{"mode": {"ro"}, "modeof": {path}})
	if errors.Is(err, sqlite3.CANTOPEN) || errors.Is(err, sqlite3.READONLY) {
		// In a read-only directory there is no room for WAL's index, and with no log no need of one.
		if _, statErr := os.Stat(path + "-wal"); errors.Is(statErr, fs.ErrNotExist) {
			return openReader(ctx, path, url.Values{"mode": {"ro"}, "immutable": {"1"}})
		}
	}
	return s, err
}

func openReader(ctx context.Context, path string, params url.Values) (*Store, error) {
	s, err := connect(path, params)
	if err != nil {
		return nil, err
	}
	if err := s.checkCurrent(ctx); err != nil {
		s.db.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func orDefault(path string) (string, error) {
	if path == "" {
		return DefaultPath()
	}
	return path, nil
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

func connect(path string, params url.Values) (*Store, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, remedy.Errorf("%s is not a regular file; name the store's file with %s (%w)", path, remedy.Store, ErrRefused)
	case info.Size() == 1: // which SQLite would take for an empty database
		return nil, (&Store{path: path}).explain(sqlite3.NOTADB)
	}
	params["_pragma"] = append([]string{fmt.Sprintf("busy_timeout(%d)", busyTimeoutMillis)}, params["_pragma"]...)
	// SQLite's URIs know %20 but not the plus sign of a form.
	db, err := driver.Open("file:" + url.PathEscape(filepath.ToSlash(path)) + "?" + strings.ReplaceAll(params.Encode(), "+", "%20"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Store{path: path, db: db}, nil
}

// Path returns the name of the store's file.
func (s *Store) Path() string { return s.path }

// Close closes the store.
func (s *Store) Close() error { return s.explain(s.db.Close()) }

// write runs fn in a transaction that holds the write lock from its start.
func (s *Store) write(ctx context.Context, fn func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := fn(tx); err != nil {
		return s.explain(errors.Join(err, ignoreDone(tx.Rollback())))
	}
	return s.explain(tx.Commit())
}

// ignoreDone drops the error of a rollback that SQLite has already made itself.
func ignoreDone(err error) error {
	if errors.Is(err, sql.ErrTxDone) || errors.Is(err, sqlite3.ERROR) {
		return nil
	}
	return err
}

// explain names the file in an error, and puts SQLite's codes in a user's terms.
func (s *Store) explain(err error) error {
	var named *fileError
	switch {
	case err == nil, errors.As(err, &named):
		return err
	case errors.Is(err, sqlite3.NOTADB):
		err = remedy.Errorf("not a tokpare store; name another file with %s (%w)", remedy.Store, ErrRefused)
	case errors.Is(err, sqlite3.CORRUPT):
		err = fmt.Errorf("the store is damaged; move it aside, or try sqlite3's .recover on a copy (%w)", ErrRefused)
	case errors.Is(err, sqlite3.BUSY), errors.Is(err, sqlite3.LOCKED):
		err = ErrLocked
	case errors.Is(err, sqlite3.FULL):
		err = fmt.Errorf("the disk is full: %w", err)
	}
	return &fileError{s.path, err}
}

type fileError struct {
	path string
	err  error
}

func (e *fileError) Error() string { return e.path + ": " + e.err.Error() }
func (e *fileError) Unwrap() error { return e.err }
