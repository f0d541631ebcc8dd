// Package backend is what package store needs of a database.
//
// Queries are in the SQL that SQLite and PostgreSQL share, with parameters $1, $2
// and so on. Both have the same tables, and keep a boolean as an integer.
package backend

import (
	"context"
	"errors"
)

// Errors that tell callers whether to try again.
var (
	// ErrRefused is wrapped by the error for a database that must be left alone.
	ErrRefused = errors.New("it was left as it is")
	// ErrLocked is wrapped when another process has held the write lock too long.
	ErrLocked = errors.New("another program has it locked")
	// ErrDenied is wrapped when a role lacks a privilege.
	ErrDenied = errors.New("the role needs a grant")
	// ErrEmpty is wrapped for a reader of a database that has no tables yet.
	ErrEmpty = errors.New("the store is empty: nothing has been recorded in it")
	// ErrDamaged is returned from a transaction that meets what we never write.
	ErrDamaged = errors.New("the store is damaged")
)

// A DB is an open database, safe for concurrent use. Its errors start with its name.
type DB interface {
	// Name is a path, or a URL without its password.
	Name() string
	// Read runs fn on one snapshot.
	Read(ctx context.Context, fn func(Tx) error) error
	// Write commits all that fn does, or none of it. It may run fn again.
	Write(ctx context.Context, fn func(Tx) error) error
	// MakePrivate is called before a user's own data goes in.
	MakePrivate() error
	// Compact gives back the space of deleted rows, if that takes asking.
	Compact(ctx context.Context) error
	Close() error
}

// A Tx is a transaction. It runs one statement at a time. A value is an int, an
// int64, a bool, a string or a []byte.
type Tx interface {
	// Exec returns how many rows it changed.
	Exec(query string, args ...any) (int, error)
	Query(query string, args []any, each func(Row) error) error
	// Insert adds rows in order, and passes any that the clause returns to each.
	// No two may conflict with each other.
	Insert(into Table, rows [][]any, each func(Row) error) error
	// ExcludeWriters keeps others from recording until the transaction ends.
	ExcludeWriters() error
}

// A Table is where rows are inserted, and how.
type Table struct {
	Name, Columns string
	Clause        string // ON CONFLICT and RETURNING
}

// A Row hands out its columns from left to right. NULL is zero or empty.
type Row interface {
	Int() int64
	// Bytes returns the driver's own memory, which is valid until the next row.
	Bytes() []byte
}
