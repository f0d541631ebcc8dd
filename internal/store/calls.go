package store

import (
	"bytes"
	"context"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// The bounds on captures. The newest are kept.
const (
	maxCapturesPerSource = 100
	maxCapturedBytes     = 256 << 20 // of all calls
)

// callColumns is the order in which calls are written and read, after their source.
const callColumns = `uid, session, kind, time, latency,
	text_bytes, text_tokens, structured_bytes, structured_tokens,
	shipped_text_bytes, shipped_text_tokens, shipped_structured_bytes, shipped_structured_tokens,
	records, shipped_records, media_blocks, is_page, shaping_failed, text_is_json, text_repeats,
	built_in, unmeasured, truncated, as_shown, error, formats`

// storableCalls returns copies of some calls, the first with each ID.
func storableCalls(calls []meter.Call) []*meter.Call {
	copies, seen := make([]*meter.Call, 0, len(calls)), make(map[string]bool, len(calls))
	for _, c := range calls {
		if c.ID = storableID(c.ID); !seen[c.ID] {
			c.Source, c.Session, c.Kind, c.Error = storableSource(c.Source), storableName(c.Session), storableName(c.Kind), storableName(c.Error)
			copies, seen[c.ID] = append(copies, &c), true
		}
	}
	return copies
}

// addCalls inserts calls with their captures, and returns those that are new.
func (w writer) addCalls(calls []*meter.Call) (fresh []*meter.Call, err error) {
	rows, rowIDs := make([][]any, len(calls)), make(map[string]int64, len(calls))
	for i, c := range calls {
		rows[i] = []any{
			w.ids[c.Source], c.ID, c.Session, c.Kind, c.Time.UnixMicro(), c.Latency.Microseconds(),
			c.Before.Text.Bytes, c.Before.Text.Tokens, c.Before.Structured.Bytes, c.Before.Structured.Tokens,
			c.After.Text.Bytes, c.After.Text.Tokens, c.After.Structured.Bytes, c.After.Structured.Tokens,
			c.Records, c.RecordsKept, c.MediaBlocks, c.Page, c.ShapingFailed, c.TextIsJSON, c.TextRepeats,
			c.BuiltIn, c.Unmeasured, c.Truncated, c.AsShown, c.Error, encodeFormats(c.Formats),
		}
	}
	table := backend.Table{Name: "calls", Columns: "source, " + callColumns, Clause: "ON CONFLICT (uid) DO NOTHING RETURNING uid, id"}
	if err := w.tx.Insert(table, rows, visiting(func(r row) {
		id := r.text()
		rowIDs[id] = r.Int()
	})); err != nil {
		return nil, err
	}
	for _, c := range calls {
		if _, isNew := rowIDs[c.ID]; isNew {
			fresh = append(fresh, c)
		}
	}
	return fresh, w.addCaptures(fresh, rowIDs)
}

func captureBytes(c *meter.Call) int {
	if c.Capture == nil {
		return 0
	}
	return len(c.Capture.Arguments) + len(c.Capture.Result)
}

func (w writer) addCaptures(calls []*meter.Call, rowIDs map[string]int64) error {
	var rows [][]any
	for _, c := range calls {
		if size := captureBytes(c); c.Capture != nil && size <= meter.MaxCaptureBytes {
			rows = append(rows, []any{rowIDs[c.ID], w.ids[c.Source], size, storable(string(c.Capture.Arguments)), storable(string(c.Capture.Result))})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if err := w.tx.Insert(backend.Table{Name: "captures", Columns: "call, source, bytes, arguments, result"}, rows, nil); err != nil {
		return err
	}
	if _, err := w.tx.Exec(`DELETE FROM captures WHERE call IN (SELECT call FROM
		(SELECT call, row_number() OVER (PARTITION BY source ORDER BY call DESC) AS age FROM captures) AS aged
		WHERE age > $1)`, maxCapturesPerSource); err != nil {
		return err
	}
	_, err := w.tx.Exec(`DELETE FROM captures WHERE call IN (SELECT call FROM
		(SELECT call, CAST(sum(bytes) OVER (ORDER BY call DESC) AS BIGINT) AS newer FROM captures) AS aged
		WHERE newer > $1)`, maxCapturedBytes)
	return err
}

// EachCall passes every call to visit, in the order of recording, in constant
// memory. The call is valid only until visit returns, and has no Capture, Fields
// or Uses.
func (s *Store) EachCall(ctx context.Context, visit func(*meter.Call)) error {
	return s.read(ctx, func(r reader) error {
		return r.scanCalls(`0 FROM calls ORDER BY id`, nil, func(c *meter.Call) error {
			visit(c)
			return nil
		})
	})
}

// EachCapture is [Store.EachCall] for the calls that have a Capture, which visit may keep.
func (s *Store) EachCapture(ctx context.Context, visit func(*meter.Call) error) error {
	return s.read(ctx, func(r reader) error {
		return r.scanCalls(`1, arguments, result FROM captures JOIN calls ON id = call ORDER BY call`, nil, visit)
	})
}

// A reader reads one snapshot of a store.
type reader struct {
	tx       backend.Tx
	sources  sourcesByID
	version1 bool
}

func (s *Store) read(ctx context.Context, fn func(reader) error) error {
	return s.db.Read(ctx, func(tx backend.Tx) error {
		sources, err := readSources(tx)
		if err != nil {
			return err
		}
		return fn(reader{tx, sources, s.version1})
	})
}

// callsIn passes on the calls of some spans of time, in no order.
func (r reader) callsIn(visit func(*meter.Call), spans ...span) error {
	for _, s := range spans {
		if err := r.scanCalls(`0 FROM calls WHERE `+within("time"), s.args(), func(c *meter.Call) error {
			visit(c)
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// scanCalls completes a query. The rest of it starts with a column that is not
// zero if a capture's arguments and result follow.
func (r reader) scanCalls(rest string, args []any, visit func(*meter.Call) error) error {
	var c meter.Call
	var formats formatsDecoder
	return r.tx.Query(`SELECT calls.source, `+callColumns+`, `+rest, args, func(columns backend.Row) (err error) {
		col := row{columns}
		c.Source, c.ID, c.Session, c.Kind = r.sources[col.Int()], col.text(), col.text(), col.text()
		c.Time, c.Latency = col.time(), time.Duration(col.Int())*time.Microsecond
		c.Before = meter.Cost{Text: col.size(), Structured: col.size()}
		c.After = meter.Cost{Text: col.size(), Structured: col.size()}
		c.Records, c.RecordsKept, c.MediaBlocks = col.int(), col.int(), col.int()
		c.Page, c.ShapingFailed, c.TextIsJSON, c.TextRepeats = col.bool(), col.bool(), col.bool(), col.bool()
		c.BuiltIn, c.Unmeasured, c.Truncated, c.AsShown, c.Error = col.bool(), col.bool(), col.bool(), col.bool(), col.text()
		if c.Formats, err = formats.decode(col.Bytes()); err != nil {
			return err
		}
		if c.Capture = nil; col.bool() {
			c.Capture = &meter.Capture{Arguments: bytes.Clone(col.Bytes()), Result: bytes.Clone(col.Bytes())}
		}
		return visit(&c)
	})
}
