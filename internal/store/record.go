package store

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// The bounds on what a store keeps besides its counts.
const (
	maxCapturesPerSource = 100       // the newest are kept
	maxCapturedBytes     = 256 << 20 // of all calls; the newest are kept
	maxFieldsPerSource   = 500       // the costliest are kept
)

// Record adds calls and tool definitions: all of them, or none.
func (s *Store) Record(ctx context.Context, calls []meter.Call, definitions []meter.Definition) error {
	if slices.ContainsFunc(calls, func(c meter.Call) bool { return c.Capture != nil }) {
		if err := s.makePrivate(); err != nil {
			return s.explain(err)
		}
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		w := trafficWriter{ctx: ctx, tx: tx, sources: make(map[meter.Source]int64)}
		calls, err := w.unknown(calls)
		if err != nil {
			return err
		}
		if err := w.calls(calls); err != nil {
			return err
		}
		if err := w.fields(calls); err != nil {
			return err
		}
		return w.definitions(definitions)
	})
}

// makePrivate closes to others a store that the user had opened to them,
// before a payload goes into it.
func (s *Store) makePrivate() error {
	for _, name := range []string{s.path, s.path + "-wal"} {
		if info, err := os.Stat(name); err == nil && info.Mode().Perm()&0o077 != 0 {
			if err := os.Chmod(name, 0o600); err != nil {
				return fmt.Errorf("captures need a file that only you can read: %w", err)
			}
		}
	}
	return nil
}

type trafficWriter struct {
	ctx     context.Context
	tx      *sql.Tx
	sources map[meter.Source]int64
}

func (w *trafficWriter) exec(query string, args ...any) error {
	_, err := w.tx.ExecContext(w.ctx, query, args...)
	return err
}

// unknown returns the calls that the store does not have, each once.
func (w *trafficWriter) unknown(calls []meter.Call) (fresh []meter.Call, err error) {
	seen := make(map[string]bool)
	for _, c := range calls {
		c.ID = orNewID(c.ID)
		var stored bool
		if err := w.tx.QueryRowContext(w.ctx, `SELECT count(*) FROM calls WHERE uid = ?`, c.ID).Scan(&stored); err != nil {
			return nil, err
		}
		if !stored && !seen[c.ID] {
			fresh, seen[c.ID] = append(fresh, c), true
		}
	}
	return fresh, nil
}

func (w *trafficWriter) source(s meter.Source) (int64, error) {
	id, known := w.sources[s]
	if known {
		return id, nil
	}
	// The update changes nothing, but makes RETURNING yield a row that exists. It
	// must not name the ID, or SQLite scans every call to check the foreign keys.
	err := w.tx.QueryRowContext(w.ctx, `INSERT INTO sources (`+sourceColumns+`)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET server = server RETURNING id`,
		s.Server, s.Tool, s.Client, s.Profile, s.Policy, s.Tokenizer, s.Labels.User, s.Labels.Host, s.Labels.Environment).Scan(&id)
	w.sources[s] = id
	return id, err
}

// callColumns is the order in which calls are written and read.
const callColumns = `source, time, latency,
	text_bytes, text_tokens, structured_bytes, structured_tokens,
	shipped_text_bytes, shipped_text_tokens, shipped_structured_bytes, shipped_structured_tokens,
	records, shipped_records, media_blocks, is_page, shaping_failed, text_is_json, text_repeats, error, formats, uid, session, kind`

func (w *trafficWriter) calls(calls []meter.Call) error {
	insert, err := w.tx.PrepareContext(w.ctx, `INSERT INTO calls (`+callColumns+`)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	captured := make(map[int64]bool)
	for i := range calls {
		c := &calls[i]
		source, err := w.source(c.Source)
		if err != nil {
			return err
		}
		_, err = insert.ExecContext(w.ctx, source, c.Time.UnixMicro(), c.Latency.Microseconds(),
			c.Before.Text.Bytes, c.Before.Text.Tokens, c.Before.Structured.Bytes, c.Before.Structured.Tokens,
			c.After.Text.Bytes, c.After.Text.Tokens, c.After.Structured.Bytes, c.After.Structured.Tokens,
			c.Records, c.RecordsKept, c.MediaBlocks, c.Page, c.ShapingFailed, c.TextIsJSON, c.TextRepeats,
			c.Error, encodeFormats(c.Formats), c.ID, c.Session, c.Kind)
		if err == nil && c.Capture != nil {
			captured[source], err = true, w.capture(source, c.Capture)
		}
		if err != nil {
			return err
		}
	}
	return w.pruneCaptures(captured)
}

func encodeFormats(costs []meter.FormatCost) sql.NullString {
	var text []byte
	separator := byte('{')
	for _, cost := range costs {
		text, separator = tape.AppendQuoted(append(text, separator), []byte(cost.Format)), ','
		text = strconv.AppendInt(append(text, ":["...), int64(cost.Keep), 10)
		text = append(strconv.AppendInt(append(text, ','), int64(cost.Drop), 10), ']')
	}
	return sql.NullString{String: string(text) + "}", Valid: len(costs) > 0}
}

// capture attaches a copy to the call that was just inserted.
func (w *trafficWriter) capture(source int64, c *meter.Capture) error {
	size := len(c.Arguments) + len(c.Result)
	if size > meter.MaxCaptureBytes {
		return nil
	}
	return w.exec(`INSERT INTO captures VALUES ((SELECT max(id) FROM calls), ?, ?, ?, ?)`,
		source, size, string(c.Arguments), string(c.Result))
}

func (w *trafficWriter) pruneCaptures(sources map[int64]bool) error {
	if len(sources) == 0 {
		return nil
	}
	for source := range sources {
		if err := w.exec(`DELETE FROM captures WHERE call IN
			(SELECT call FROM captures WHERE source = ? ORDER BY call DESC LIMIT -1 OFFSET ?)`,
			source, maxCapturesPerSource); err != nil {
			return err
		}
	}
	return w.exec(`DELETE FROM captures WHERE call IN (SELECT call FROM
		(SELECT call, sum(bytes) OVER (ORDER BY call DESC) AS newer FROM captures) WHERE newer > ?)`, maxCapturedBytes)
}

func (w *trafficWriter) fields(calls []meter.Call) error {
	sums := make(map[int64]map[string]int)
	for i := range calls {
		source := w.sources[calls[i].Source]
		for _, field := range calls[i].Fields {
			if sums[source] == nil {
				sums[source] = make(map[string]int)
			}
			sums[source][field.Path] += field.Tokens
		}
	}
	add, err := w.tx.PrepareContext(w.ctx, `INSERT INTO field_costs VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens`)
	if err != nil {
		return err
	}
	defer add.Close()
	for source, paths := range sums {
		for path, tokens := range paths {
			if _, err := add.ExecContext(w.ctx, source, path, tokens); err != nil {
				return err
			}
		}
		if err := w.exec(`DELETE FROM field_costs WHERE source = ?1 AND path IN
			(SELECT path FROM field_costs WHERE source = ?1 ORDER BY tokens DESC LIMIT -1 OFFSET ?2)`,
			source, maxFieldsPerSource); err != nil {
			return err
		}
	}
	return nil
}

func (w *trafficWriter) definitions(definitions []meter.Definition) error {
	for _, d := range definitions {
		source, err := w.source(d.Source)
		if err == nil {
			err = w.exec(`REPLACE INTO definitions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`, source, d.Time.UnixMicro(),
				d.Before.Bytes, d.Before.Tokens, d.After.Bytes, d.After.Tokens, d.OutputSchema, d.TrimTokens, d.BriefTokens)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
