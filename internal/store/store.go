// Package store keeps measurements and trials in an SQLite file or on a PostgreSQL
// server, which any number of processes may share. Its queries are the same for
// both; packages sqlite and postgres hold the schemas and the drivers.
//
// A call is kept once, by its ID. The transaction that adds it also adds it to
// its hour's sums, which are what a report reads.
package store

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/store/backend"
	"github.com/tokpare/tokpare/internal/store/postgres"
	"github.com/tokpare/tokpare/internal/store/sqlite"
)

// The errors of package backend that callers tell apart.
var (
	ErrRefused = backend.ErrRefused
	ErrLocked  = backend.ErrLocked
	ErrEmpty   = backend.ErrEmpty
)

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db backend.DB
	// version1 is set for a reader of the first schema, which has neither sums nor exchanges.
	version1 bool
}

// Variable names the environment variable that holds the default store's address.
const Variable = "TOKPARE_DB"

// DefaultPath returns where the store is when the user names none: $TOKPARE_DB,
// or else in the user's data directory. It does not depend on the working
// directory, because MCP clients start their servers in unpredictable ones. It may
// be a URL with a password; show it through [Name].
func DefaultPath() (string, error) {
	if path := os.Getenv(Variable); path != "" {
		return path, nil
	}
	dir, err := dataDir()
	if err != nil {
		return "", remedy.Errorf("no place for the store: %w; name a file with %s", err, remedy.Store)
	}
	return filepath.Join(dir, "tokpare.db"), nil
}

// dataDir ignores $XDG_DATA_HOME, which most MCP clients remove from a server's
// environment: the proxy and the report would then look in different places.
func dataDir() (dir string, err error) {
	switch runtime.GOOS {
	case "windows":
		dir, err = os.UserCacheDir() // %LocalAppData%, since WAL needs a local disk
	case "darwin":
		dir, err = os.UserConfigDir()
	default:
		dir, err = os.UserHomeDir()
		dir = filepath.Join(dir, ".local", "share")
	}
	return filepath.Join(dir, "tokpare"), err
}

// Resolve returns an address, or [DefaultPath] for an empty one.
func Resolve(address string) (string, error) {
	if address == "" {
		return DefaultPath()
	}
	return address, nil
}

// IsServer reports whether an address is meant for a server. That goes for any
// connection string, so that a mistyped one is refused, and its password never
// becomes the name of a file.
func IsServer(address string) bool {
	return strings.Contains(address, "://") || strings.HasPrefix(address, "postgres:") ||
		strings.HasPrefix(address, "postgresql:") || strings.Contains(address, "password=")
}

// IsDatabase reports whether the file at path starts as an SQLite database does.
func IsDatabase(path string) bool { return sqlite.IsDatabase(path) }

// Name returns an address as it may be shown, which is without a password. It
// fails for a URL that is not valid.
func Name(address string) (string, error) {
	address, err := Resolve(address)
	if IsServer(address) {
		return postgres.Name(address)
	}
	return address, err
}

// Open opens a store for writing, creating or upgrading it if need be. The address
// is a file's path, a postgres:// URL, or empty for [DefaultPath].
func Open(ctx context.Context, address string) (*Store, error) {
	address, err := Resolve(address)
	switch {
	case err != nil:
		return nil, err
	case IsServer(address):
		return storeOn(postgres.Open(ctx, address))
	}
	return storeOn(sqlite.Open(ctx, address, sqlite.Patience, deriveFromVersion1))
}

// OpenReadOnly opens a store that exists, of any released version, and never
// changes it. For a missing file the error wraps [io/fs.ErrNotExist], and for a
// database with no tables [ErrEmpty].
func OpenReadOnly(ctx context.Context, address string) (*Store, error) {
	address, err := Resolve(address)
	switch {
	case err != nil:
		return nil, err
	case IsServer(address):
		return storeOn(postgres.OpenReadOnly(ctx, address))
	}
	db, err := sqlite.OpenReadOnly(ctx, address)
	if err != nil {
		return nil, err
	}
	return &Store{db: db, version1: db.IsVersion1()}, nil
}

func storeOn(db backend.DB, err error) (*Store, error) {
	if err != nil {
		return nil, err
	}
	return &Store{db: db}, nil
}

// Path returns the name of the store's file, or its URL without the password.
func (s *Store) Path() string { return s.db.Name() }

// Close closes the store.
func (s *Store) Close() error { return s.db.Close() }
