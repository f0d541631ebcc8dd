// Package postgres keeps a store on a PostgreSQL server, in the first schema of
// the connection's search path.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tokpare/tokpare/internal/store/backend"
)

const (
	connectTimeout = 5 * time.Second // unless the URL has another
	openTimeout    = time.Minute     // for a server that takes the connection and falls silent
	// idleTime is short because a team runs more proxies than a server takes
	// connections, and nearly all of them are idle.
	idleTime = 10 * time.Second
)

// DB is a [backend.DB]. It connects again whenever a connection is lost.
type DB struct {
	name     string
	pool     *pgxpool.Pool
	readOnly bool
}

// Open connects to a server for writing, and creates the tables if need be.
func Open(ctx context.Context, address string) (*DB, error) { return open(ctx, address, false) }

// OpenReadOnly connects to a server, and never changes it.
func OpenReadOnly(ctx context.Context, address string) (*DB, error) { return open(ctx, address, true) }

func open(ctx context.Context, address string, readOnly bool) (*DB, error) {
	config, err := parse(address)
	if err != nil {
		return nil, err
	}
	db := &DB{name: nameOf(config), readOnly: readOnly}
	if db.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, db.explain(err)
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Name returns what [DB.Name] would, without connecting.
func Name(address string) (string, error) {
	config, err := parse(address)
	if err != nil {
		return "", err
	}
	return nameOf(config), nil
}

// parse quotes no part of an address in its errors: if it is wrong, any part may
// be the password.
func parse(address string) (*pgxpool.Config, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, errors.New("a store is a file, or a URL such as postgres://user@host/database")
	}
	// Either would send a part of the password to a resolver, as the name of a host.
	if login, host, ok := strings.Cut(rest, "@"); ok && (strings.ContainsAny(login, "/?#") || strings.Contains(host, "@")) {
		return nil, errors.New("the store's URL is ambiguous; in a name or password write @ as %40, / as %2F, ? as %3F and # as %23, or set PGPASSWORD")
	}
	config, err := pgxpool.ParseConfig(address)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok { // such as a certificate
		return nil, fmt.Errorf("the store's URL names a file that cannot be read: %w", unreadable)
	} else if err != nil {
		return nil, errors.New("the store's URL is not valid; check its port and parameters, and write % in a password as %25")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	conn.RuntimeParams["application_name"] = cmp.Or(conn.RuntimeParams["application_name"], "tokpare")
	if conn.DefaultQueryExecMode > pgx.QueryExecModeDescribeExec { // these answer in text, and rows are read as binary
		conn.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	}
	config.MaxConnIdleTime, config.HealthCheckPeriod = idleTime, idleTime/2
	return config, nil
}

func nameOf(config *pgxpool.Config) string {
	conn, query := config.ConnConfig, make(url.Values)
	u := url.URL{Scheme: "postgres", User: url.User(conn.User), Path: "/" + conn.Database}
	if port := strconv.Itoa(int(conn.Port)); strings.HasPrefix(conn.Host, "/") {
		query["host"], query["port"] = []string{conn.Host}, []string{port}
	} else {
		u.Host = net.JoinHostPort(conn.Host, port)
	}
	for _, name := range []string{"options", "search_path"} { // either may choose the schema
		if value := conn.RuntimeParams[name]; value != "" {
			query.Set(name, value)
		}
	}
	u.RawQuery = query.Encode()
	return u.String()
}

// Name returns the server's URL without its password.
func (db *DB) Name() string { return db.name }

// Close does not wait long for a server that has gone silent.
func (db *DB) Close() error {
	closed := make(chan struct{})
	go func() {
		db.pool.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(200 * time.Millisecond):
	}
	return nil
}

// MakePrivate leaves it to the server's privileges.
func (db *DB) MakePrivate() error { return nil }

// Compact leaves it to the server's autovacuum.
func (db *DB) Compact(context.Context) error { return nil }

// The values of SQLSTATE that are told apart.
const (
	deadlockDetected      = "40P01"
	insufficientPrivilege = "42501"
	duplicateTable        = "42P07"
)

func code(err error) string {
	if fault, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fault.Code
	}
	return ""
}

// explain names the server in an error, and keeps it to one line.
func (db *DB) explain(err error) error {
	fault, isServers := errors.AsType[*pgconn.PgError](err)
	_, isConnect := errors.AsType[*pgconn.ConnectError](err)
	switch {
	case err == nil:
		return nil
	case code(err) == insufficientPrivilege:
		err = fmt.Errorf("%s (%w)", fault.Message, backend.ErrDenied)
	case code(err) == duplicateTable:
		err = fmt.Errorf("%s, and is another program's; give tokpare a database or a schema of its own (%w)", fault.Message, backend.ErrRefused)
	case isServers:
		err = errors.New(fault.Message)
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("the server did not answer in time")
	case isConnect:
		attempts := strings.Split(err.Error(), "\n")
		err = errors.New("cannot connect: " + strings.TrimSpace(attempts[len(attempts)-1]))
	}
	return fmt.Errorf("%s: %w", db.name, err)
}
