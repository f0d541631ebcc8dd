package store

import (
	"context"
	"slices"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// A Batch is measurements that are written together.
type Batch struct {
	Calls       []meter.Call       `json:",omitempty"`
	Definitions []meter.Definition `json:",omitempty"`
	Exchanges   []meter.Exchange   `json:",omitempty"`
}

// batchSize is how many of each a transaction takes from a longer list. Others
// wait for its locks for tens of milliseconds.
const batchSize = 2000

// RecordCall adds a call, and gives it an ID if it has none: a batch may have to
// be written again if the answer to a commit is lost.
func (b *Batch) RecordCall(c meter.Call) {
	c.ID = storableID(c.ID)
	b.Calls = append(b.Calls, c)
}

// RecordDefinition adds a tool's definition.
func (b *Batch) RecordDefinition(d meter.Definition) { b.Definitions = append(b.Definitions, d) }

// RecordExchange adds a request to a model, with an ID as a call is.
func (b *Batch) RecordExchange(e meter.Exchange) {
	e.ID = storableID(e.ID)
	b.Exchanges = append(b.Exchanges, e)
}

func (b *Batch) len() int { return len(b.Calls) + len(b.Definitions) + len(b.Exchanges) }

func (b *Batch) append(other Batch) {
	b.Calls, b.Definitions = append(b.Calls, other.Calls...), append(b.Definitions, other.Definitions...)
	b.Exchanges = append(b.Exchanges, other.Exchanges...)
}

// cut returns what one transaction takes, and the rest.
func (b *Batch) cut() (head, rest Batch) {
	calls, definitions, exchanges := min(len(b.Calls), batchSize), min(len(b.Definitions), batchSize), min(len(b.Exchanges), batchSize)
	return Batch{b.Calls[:calls], b.Definitions[:definitions], b.Exchanges[:exchanges]},
		Batch{b.Calls[calls:], b.Definitions[definitions:], b.Exchanges[exchanges:]}
}

// Counts are how many of each a store took in, or gave up.
type Counts struct {
	Calls     int `json:"calls"`
	Exchanges int `json:"exchanges"`
	Trials    int `json:"trials"`
}

// Add adds other counts to c.
func (c *Counts) Add(other Counts) {
	c.Calls, c.Exchanges, c.Trials = c.Calls+other.Calls, c.Exchanges+other.Exchanges, c.Trials+other.Trials
}

// Record is [Store.Write] for calls and tool definitions.
func (s *Store) Record(ctx context.Context, calls []meter.Call, definitions []meter.Definition) error {
	_, err := s.Write(ctx, Batch{Calls: calls, Definitions: definitions})
	return err
}

// RecordExchanges is [Store.Write] for requests to models.
func (s *Store) RecordExchanges(ctx context.Context, exchanges []meter.Exchange) error {
	_, err := s.Write(ctx, Batch{Exchanges: exchanges})
	return err
}

// Write adds all of a batch or none of it, and counts what the store did not have.
func (s *Store) Write(ctx context.Context, b Batch) (Counts, error) {
	return s.write(ctx, b, fieldsInCalls)
}

// write takes the fields of the calls that prove to be new from fieldsOf.
func (s *Store) write(ctx context.Context, b Batch, fieldsOf func([]*meter.Call) fieldSums) (added Counts, err error) {
	if b.len() == 0 {
		return added, nil
	}
	if slices.ContainsFunc(b.Calls, func(c meter.Call) bool { return c.Capture != nil }) {
		if err := s.db.MakePrivate(); err != nil {
			return added, err
		}
	}
	calls, definitions, sources := storableCalls(b.Calls), latestDefinitions(b.Definitions), make(latestTimes)
	for _, c := range calls {
		sources.note(c.Source, c.Time)
	}
	for source, d := range definitions {
		sources.note(source, d.Time)
	}
	err = s.db.Write(ctx, func(tx backend.Tx) error {
		ids, err := claimSources(tx, sources)
		if err != nil {
			return err
		}
		w := writer{tx, ids}
		fresh, err := w.addCalls(calls)
		if err != nil {
			return err
		}
		totals := newTotals()
		for _, c := range fresh {
			totals.add(c)
		}
		if err := w.addTotals(totals); err != nil {
			return err
		}
		if err := w.addFields(fieldsOf(fresh)); err != nil {
			return err
		}
		if err := w.putDefinitions(definitions); err != nil {
			return err
		}
		added.Calls = len(fresh)
		added.Exchanges, err = addExchanges(tx, b.Exchanges)
		return err
	})
	if err != nil {
		return Counts{}, err
	}
	return added, nil
}

// A writer writes what belongs to sources that it has claimed.
type writer struct {
	tx  backend.Tx
	ids map[meter.Source]int64
}
