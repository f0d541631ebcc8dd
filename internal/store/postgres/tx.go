package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/tokpare/tokpare/internal/store/backend"
)

const (
	// Compiling a query with as many sums as ours takes longer than running it.
	beginRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off`
	// The timeout frees the locks of a writer whose laptop was shut in mid-transaction.
	beginWrite = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '20s'`
)

// Read implements [backend.DB].
func (db *DB) Read(ctx context.Context, fn func(backend.Tx) error) error {
	return db.explain(db.transact(ctx, beginRead, fn))
}

// Write tries again if the server has broken a deadlock at its expense.
func (db *DB) Write(ctx context.Context, fn func(backend.Tx) error) error {
	if db.readOnly {
		return db.explain(errors.New("it was opened only for reading"))
	}
	for tries := 1; ; tries++ {
		if err := db.transact(ctx, beginWrite, fn); code(err) != deadlockDetected || tries == 3 {
			return db.explain(err)
		}
	}
}

func (db *DB) transact(ctx context.Context, begin string, fn func(backend.Tx) error) error {
	return pgx.BeginTxFunc(ctx, db.pool, pgx.TxOptions{BeginQuery: begin}, func(t pgx.Tx) error { return fn(tx{ctx, t}) })
}

type tx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t tx) ExcludeWriters() error {
	_, err := t.Exec(`LOCK TABLE sources, exchanges IN EXCLUSIVE MODE`) // in the order in which they write
	return err
}

func (t tx) Exec(query string, args ...any) (int, error) {
	tag, err := t.tx.Exec(t.ctx, query, args...)
	return int(tag.RowsAffected()), err
}

func (t tx) Query(query string, args []any, each func(backend.Row) error) error {
	rows, err := t.tx.Query(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for r := new(row); rows.Next(); {
		*r = rows.RawValues()
		if err := each(r); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Insert sends each column as an array, so that any number of rows take one statement.
func (t tx) Insert(into backend.Table, rows [][]any, each func(backend.Row) error) error {
	if len(rows) == 0 {
		return nil
	}
	arrays, params := make([]any, len(rows[0])), make([]string, len(rows[0]))
	for i, value := range rows[0] {
		kind := "bigint"
		switch value.(type) {
		case string:
			kind, arrays[i] = "text", column(rows, i, func(v any) string { return v.(string) })
		case []byte:
			kind, arrays[i] = "bytea", column(rows, i, func(v any) []byte { return v.([]byte) })
		default:
			arrays[i] = column(rows, i, integer)
		}
		params[i] = fmt.Sprintf("$%d::%s[]", i+1, kind)
	}
	return t.Query(fmt.Sprintf("INSERT INTO %s (%s) SELECT * FROM unnest(%s) %s",
		into.Name, into.Columns, strings.Join(params, ", "), into.Clause), arrays, each)
}

func column[T any](rows [][]any, i int, convert func(any) T) []T {
	values := make([]T, len(rows))
	for n, row := range rows {
		values[n] = convert(row[i])
	}
	return values
}

func integer(value any) int64 {
	switch v := value.(type) {
	case int:
		return int64(v)
	case bool:
		if v {
			return 1
		}
		return 0
	}
	return value.(int64)
}

// A row is the columns that are left, in the server's binary format.
type row [][]byte

func (r *row) Bytes() []byte {
	value := (*r)[0]
	*r = (*r)[1:]
	return value
}

func (r *row) Int() int64 {
	switch value := r.Bytes(); len(value) {
	case 8:
		return int64(binary.BigEndian.Uint64(value))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(value)))
	case 2:
		return int64(int16(binary.BigEndian.Uint16(value)))
	}
	return 0
}
