package store

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// batchBytes bounds the payloads in one transaction of an import.
const batchBytes = 16 << 20

// An Import copies into a store what it does not have. It commits as it goes, so
// one that is interrupted is finished by running it again.
type Import struct {
	Into   *Store
	Labels meter.Labels // for what has none of its own

	Read, Added Counts
	Undated     int // of the calls that were added

	progress atomic.Int64
	batch    Batch
	bytes    int
	// While a store is copied, its calls' fields are shared out from its sums.
	fields fieldSums
	shared map[meter.Source]int // the weight that has had its share
	failed error                // in writing, which is no fault of the store being read
}

// Progress returns how many calls have been read. It may be called at any time.
func (im *Import) Progress() int64 { return im.progress.Load() }

// AddCalls adds calls, whose memory it keeps until [Import.Flush].
func (im *Import) AddCalls(ctx context.Context, calls ...meter.Call) error {
	for _, c := range calls {
		c.Labels = c.Labels.Or(im.Labels)
		im.batch.Calls, im.bytes = append(im.batch.Calls, c), im.bytes+captureBytes(&c)
		if err := im.flushIfFull(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (im *Import) flushIfFull(ctx context.Context) error {
	if im.batch.len() < batchSize && im.bytes < batchBytes {
		return nil
	}
	return im.Flush(ctx)
}

// Flush writes what has been added.
func (im *Import) Flush(ctx context.Context) error {
	var fresh []*meter.Call
	added, err := im.Into.write(ctx, im.batch, func(calls []*meter.Call) fieldSums {
		fresh = calls
		return im.fieldsOf(calls)
	})
	if im.failed = err; err != nil {
		return err
	}
	for _, c := range fresh {
		if c.Time.IsZero() {
			im.Undated++
		}
		if im.fields != nil {
			im.shared[c.Source] += c.Weight()
		}
	}
	im.Added.Add(added)
	im.Read.Add(Counts{Calls: len(im.batch.Calls), Exchanges: len(im.batch.Exchanges)})
	im.progress.Store(int64(im.Read.Calls))
	im.batch, im.bytes = Batch{}, 0
	return nil
}

func (im *Import) fieldsOf(calls []*meter.Call) fieldSums {
	sums := fieldsInCalls(calls)
	for source, part := range sums {
		whole := im.fields[source]
		if whole == nil {
			continue
		}
		share := func(n int) int { return whole.share(n, im.shared[source], im.shared[source]+part.weight) }
		part.studied = share(whole.studied)
		for path, tokens := range whole.tokens {
			part.tokens[storableName(path)] += share(tokens)
		}
		for path, use := range whole.uses {
			part.addUse(path, share(use.Calls), share(use.Bytes))
		}
	}
	return sums
}

// AddStore copies all that another store holds: calls with their captures and
// fields, definitions, exchanges and trials.
func (im *Import) AddStore(ctx context.Context, from *Store) error {
	if err := im.Flush(ctx); err != nil {
		return err
	}
	defer func() { im.fields = nil }()
	err := from.read(ctx, func(r reader) error {
		for id, source := range r.sources {
			source.Labels = source.Labels.Or(im.Labels)
			r.sources[id] = storableSource(source)
		}
		if err := im.copyTraffic(ctx, r); err != nil {
			return err
		}
		return im.copyTrials(ctx, r)
	})
	return cmp.Or(im.failed, err)
}

func (im *Import) copyTraffic(ctx context.Context, r reader) (err error) {
	im.shared = make(map[meter.Source]int)
	if im.fields, err = r.fieldSums(); err == nil && r.version1 {
		err = r.callsIn(func(c *meter.Call) { im.fields.of(c.Source).weight += c.Weight() }, allTime)
	}
	if err != nil {
		return err
	}
	if err := r.scanCalls(`call, arguments, result FROM calls LEFT JOIN captures ON call = id ORDER BY id`, nil, func(c *meter.Call) error {
		kept := *c
		kept.Formats = slices.Clone(c.Formats)
		return im.AddCalls(ctx, kept)
	}); err != nil {
		return err
	}
	if err := r.eachExchange(func(e meter.Exchange) error {
		e.Labels = e.Labels.Or(im.Labels)
		im.batch.RecordExchange(e)
		return im.flushIfFull(ctx)
	}); err != nil {
		return err
	}
	if im.batch.Definitions, err = r.definitions(&meter.Filter{}); err != nil {
		return err
	}
	return im.Flush(ctx)
}

// copyTrials copies the calls first, as a run saves them.
func (im *Import) copyTrials(ctx context.Context, r reader) error {
	if _, _, err := im.copyRows(ctx, r, "trial_calls", trialCallColumns, func(col row) []any {
		return []any{col.text(), col.text(), col.text()}
	}); err != nil {
		return err
	}
	read, added, err := im.copyRows(ctx, r, "trials", trialColumns, func(col row) []any {
		return []any{col.text(), col.text(), col.Int(), col.text(), col.text()}
	})
	im.Read.Trials, im.Added.Trials = im.Read.Trials+read, im.Added.Trials+added
	return err
}

func (im *Import) copyRows(ctx context.Context, r reader, table, columns string, values func(row) []any) (read, added int, err error) {
	const rowsAtOnce = 100 // a prompt can be large
	var rows [][]any
	flush := func() error {
		if len(rows) == 0 {
			return nil
		}
		fresh := 0
		if im.failed = im.Into.db.MakePrivate(); im.failed == nil {
			im.failed = im.Into.db.Write(ctx, func(tx backend.Tx) error {
				fresh = 0
				into := backend.Table{Name: table, Columns: columns, Clause: "ON CONFLICT DO NOTHING RETURNING 1"}
				return tx.Insert(into, rows, visiting(func(row) { fresh++ }))
			})
		}
		read, added, rows = read+len(rows), added+fresh, nil
		return im.failed
	}
	if err := r.tx.Query(`SELECT `+columns+` FROM `+table, nil, func(col backend.Row) error {
		if rows = append(rows, values(row{col})); len(rows) < rowsAtOnce {
			return nil
		}
		return flush()
	}); err != nil {
		return read, added, err
	}
	err = flush()
	return read, added, err
}
