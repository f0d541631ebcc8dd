package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/store/backend"
)

// Read implements [backend.DB].
func (db *DB) Read(ctx context.Context, fn func(backend.Tx) error) error {
	return db.transact(ctx, "BEGIN", func(t tx) error { return fn(t) })
}

// Write holds the write lock from the transaction's start.
func (db *DB) Write(ctx context.Context, fn func(backend.Tx) error) error {
	return db.transact(ctx, "BEGIN IMMEDIATE", func(t tx) error { return fn(t) })
}

// transact uses SQLite's own interface. database/sql would box each column of
// each row, which over a million calls is most of the time.
func (db *DB) transact(ctx context.Context, begin string, fn func(tx) error) error {
	pooled, err := db.pool.Conn(ctx)
	if err != nil {
		return db.explain(err)
	}
	defer pooled.Close()
	return db.explain(pooled.Raw(func(raw any) error {
		conn := raw.(driver.Conn).Raw()
		uninterrupted := conn.SetInterrupt(ctx)
		defer func() {
			if conn.SetInterrupt(uninterrupted); !conn.GetAutocommit() {
				_ = conn.Exec("ROLLBACK") // the error that led here says more
			}
		}()
		if err := conn.Exec(begin); err != nil {
			return err
		}
		if err := fn(tx{conn}); err != nil {
			return err
		}
		return conn.Exec("COMMIT")
	}))
}

type tx struct{ conn *sqlite3.Conn }

func (t tx) ExcludeWriters() error { return nil } // there is only ever one

func (t tx) Exec(query string, args ...any) (int, error) {
	err := t.Query(query, args, nil)
	return int(t.conn.Changes()), err
}

func (t tx) Query(query string, args []any, each func(backend.Row) error) error {
	return t.run(strings.ReplaceAll(query, "$", "?"), [][]any{args}, each)
}

func (t tx) Insert(into backend.Table, rows [][]any, each func(backend.Row) error) error {
	if len(rows) == 0 {
		return nil
	}
	values := "?" + strings.Repeat(", ?", len(rows[0])-1)
	return t.run(fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) %s", into.Name, into.Columns, values, into.Clause), rows, each)
}

// run runs a statement once for each list of arguments.
func (t tx) run(query string, runs [][]any, each func(backend.Row) error) error {
	stmt, _, err := t.conn.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	r := &row{stmt: stmt}
	for _, args := range runs {
		for i, arg := range args {
			if err := bind(stmt, i+1, arg); err != nil {
				return err
			}
		}
		for r.column = 0; stmt.Step(); r.column = 0 {
			if err := each(r); err != nil {
				return err
			}
		}
		if err := stmt.Err(); err != nil {
			return err
		}
		if err := stmt.Reset(); err != nil {
			return err
		}
	}
	return nil
}

func bind(stmt *sqlite3.Stmt, param int, value any) error {
	switch v := value.(type) {
	case int:
		return stmt.BindInt(param, v)
	case int64:
		return stmt.BindInt64(param, v)
	case bool:
		return stmt.BindBool(param, v)
	case string:
		return stmt.BindText(param, v)
	case []byte:
		return stmt.BindBlob(param, v)
	}
	return fmt.Errorf("a %T cannot be stored", value)
}

type row struct {
	stmt   *sqlite3.Stmt
	column int
}

func (r *row) next() int {
	r.column++
	return r.column - 1
}

func (r *row) Int() int64    { return r.stmt.ColumnInt64(r.next()) }
func (r *row) Bytes() []byte { return r.stmt.ColumnRawText(r.next()) }
