package store

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

const sourceColumns = "server, tool, client, profile, policy, tokenizer, user_name, host, environment"

// EachCall passes every call to visit, in the order of recording, in constant
// memory. The call is valid only until visit returns, and has neither a
// Capture nor Fields, for which see [Store.FieldCosts].
func (s *Store) EachCall(ctx context.Context, visit func(*meter.Call)) error {
	// Calls first, so that none can be of a source that is added meanwhile.
	var last int64
	if err := s.db.QueryRowContext(ctx, `SELECT ifnull(max(id), 0) FROM calls`).Scan(&last); err != nil {
		return s.explain(err)
	}
	sources := make(map[int64]meter.Source)
	if err := s.scan(ctx, `SELECT `+sourceColumns+`, id FROM sources`, func(r *row) error {
		source := r.source()
		sources[r.int64()] = source
		return nil
	}); err != nil {
		return err
	}
	var c meter.Call
	var formats formatsDecoder
	return s.scan(ctx, fmt.Sprintf(`SELECT %s FROM calls WHERE id <= %d`, callColumns, last), func(r *row) (err error) {
		c.Source, c.Time, c.Latency = sources[r.int64()], r.time(), time.Duration(r.int64())*time.Microsecond
		c.Before = meter.Cost{Text: r.size(), Structured: r.size()}
		c.After = meter.Cost{Text: r.size(), Structured: r.size()}
		c.Records, c.RecordsKept, c.MediaBlocks = r.int(), r.int(), r.int()
		c.Page, c.ShapingFailed, c.TextIsJSON, c.TextRepeats = r.bool(), r.bool(), r.bool(), r.bool()
		c.Error = string(r.text())
		if c.Formats, err = formats.decode(r.text()); err == nil {
			c.ID, c.Session, c.Kind = string(r.text()), string(r.text()), string(r.text())
			visit(&c)
		}
		return err
	})
}

// FieldCosts returns the costliest fields of each source, summed over its
// calls, the costliest first. Their Share is not set.
func (s *Store) FieldCosts(ctx context.Context) (map[meter.Source][]cost.Field, error) {
	costs := make(map[meter.Source][]cost.Field)
	return costs, s.scan(ctx, `SELECT `+sourceColumns+`, path, tokens
		FROM field_costs JOIN sources ON id = source ORDER BY tokens DESC, path`, func(r *row) error {
		source := r.source()
		costs[source] = append(costs[source], cost.Field{Path: string(r.text()), Tokens: r.int()})
		return nil
	})
}

// Definitions returns the latest definition for each source, the oldest first.
// One tool has several if it was listed to several clients or under several rules.
func (s *Store) Definitions(ctx context.Context) ([]meter.Definition, error) {
	var definitions []meter.Definition
	err := s.scan(ctx, `SELECT `+sourceColumns+`, time, bytes, tokens, shipped_bytes, shipped_tokens, has_output_schema, trim_tokens, brief_tokens
		FROM definitions JOIN sources ON id = source ORDER BY time, id`, func(r *row) error {
		definitions = append(definitions, meter.Definition{
			Source: r.source(), Time: r.time(), Before: r.size(), After: r.size(), OutputSchema: r.bool(),
			TrimTokens: r.int(), BriefTokens: r.int(),
		})
		return nil
	})
	return definitions, err
}

// scan runs a query on SQLite's own interface. database/sql would box each
// column of each row, which over a million calls is most of a report's time.
func (s *Store) scan(ctx context.Context, query string, each func(*row) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	return s.explain(conn.Raw(func(raw any) error {
		stmt, _, err := raw.(driver.Conn).Raw().Prepare(query)
		if err != nil {
			return err
		}
		defer stmt.Close()
		for r := (row{stmt: stmt}); stmt.Step(); r.column = 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := each(&r); err != nil {
				return err
			}
		}
		return stmt.Err()
	}))
}

// A row hands out its columns from left to right.
type row struct {
	stmt   *sqlite3.Stmt
	column int
}

func (r *row) next() int {
	r.column++
	return r.column - 1
}

func (r *row) int64() int64     { return r.stmt.ColumnInt64(r.next()) }
func (r *row) int() int         { return int(r.int64()) }
func (r *row) bool() bool       { return r.int64() != 0 }
func (r *row) time() time.Time  { return time.UnixMicro(r.int64()) }
func (r *row) size() meter.Size { return meter.Size{Bytes: r.int(), Tokens: r.int()} }

// text returns SQLite's own memory, which is valid until the next row.
func (r *row) text() []byte { return r.stmt.ColumnRawText(r.next()) }

func (r *row) source() meter.Source {
	return meter.Source{
		Server: string(r.text()), Tool: string(r.text()), Client: string(r.text()),
		Profile: string(r.text()), Policy: string(r.text()), Tokenizer: string(r.text()),
		Labels: meter.Labels{User: string(r.text()), Host: string(r.text()), Environment: string(r.text())},
	}
}

// formatsDecoder reads the column that encodeFormats writes, reusing its memory.
type formatsDecoder struct {
	doc   tape.Doc
	costs []meter.FormatCost
}

func (d *formatsDecoder) decode(text []byte) ([]meter.FormatCost, error) {
	if len(text) == 0 {
		return nil, nil
	}
	root, err := d.doc.ParseJSON(text, tape.ParseOptions{})
	if err != nil || !root.Is(tape.Object) {
		return nil, sqlite3.CORRUPT
	}
	n := 0
	for member := range root.Children() {
		if n == len(d.costs) {
			d.costs = append(d.costs, meter.FormatCost{})
		}
		cost := &d.costs[n]
		if n++; cost.Format != string(member.Key()) {
			cost.Format = string(member.Key())
		}
		if cost.Keep, err = count(member.At(0)); err == nil {
			cost.Drop, err = count(member.At(1))
		}
		if err != nil {
			return nil, sqlite3.CORRUPT
		}
	}
	return d.costs[:n], nil
}

func count(v tape.Value) (int, error) {
	if !v.Is(tape.Number) {
		return 0, strconv.ErrSyntax
	}
	return strconv.Atoi(string(v.Text()))
}
