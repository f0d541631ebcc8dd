package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const trialColumns, trialCallColumns = "id, experiment, time, record, call_keys", "trial, key, record"

// SaveCall keeps one call of a trial, in place of any with the same key.
func (s *Store) SaveCall(ctx context.Context, trialID string, call trial.Call) error {
	record, err := json.Marshal(call)
	if err != nil {
		return err
	}
	if err := s.db.MakePrivate(); err != nil { // prompts hold the user's data
		return err
	}
	return s.put(ctx, "trial_calls", "trial, key", trialCallColumns, trialID, call.Key, string(record))
}

func (s *Store) put(ctx context.Context, table, keys, columns string, values ...any) error {
	into := backend.Table{Name: table, Columns: columns, Clause: "ON CONFLICT (" + keys + ") DO UPDATE SET " + replacing(columns)}
	return s.db.Write(ctx, func(tx backend.Tx) error { return tx.Insert(into, [][]any{values}, nil) })
}

// Call returns a saved call of a trial, and whether there is one.
func (s *Store) Call(ctx context.Context, trialID, key string) (trial.Call, bool, error) {
	return record[trial.Call](ctx, s, `SELECT record FROM trial_calls WHERE trial = $1 AND key = $2`, trialID, key)
}

// SaveTrial keeps a trial whose calls have been saved, in place of any with
// the same ID.
func (s *Store) SaveTrial(ctx context.Context, t trial.Trial) error {
	keys := make([]string, len(t.Calls))
	for i, call := range t.Calls {
		keys[i] = call.Key
	}
	t.Calls = nil
	record, recordErr := json.Marshal(t)
	callKeys, keysErr := json.Marshal(keys)
	if err := errors.Join(recordErr, keysErr); err != nil {
		return err
	}
	return s.put(ctx, "trials", "id", trialColumns, t.ID, t.Experiment, t.Time.UnixMicro(), string(record), string(callKeys))
}

// Trial returns a saved trial without its calls, and whether there is one.
func (s *Store) Trial(ctx context.Context, id string) (trial.Trial, bool, error) {
	return record[trial.Trial](ctx, s, `SELECT record FROM trials WHERE id = $1`, storable(id))
}

// Trials returns every trial without its calls, oldest first.
func (s *Store) Trials(ctx context.Context) ([]trial.Trial, error) {
	return records[trial.Trial](ctx, s, `SELECT record FROM trials ORDER BY time, id`)
}

// TrialCalls returns the calls of a saved trial, in order.
func (s *Store) TrialCalls(ctx context.Context, id string) (calls []trial.Call, err error) {
	keys, ok, err := record[[]string](ctx, s, `SELECT call_keys FROM trials WHERE id = $1`, storable(id))
	if !ok {
		return nil, err
	}
	saved, err := records[trial.Call](ctx, s, `SELECT record FROM trial_calls WHERE trial = $1`, id)
	byKey := make(map[string]trial.Call)
	for _, call := range saved {
		byKey[call.Key] = call
	}
	for _, key := range keys {
		if call, ok := byKey[key]; ok {
			calls = append(calls, call)
		}
	}
	return calls, err
}

// record decodes the JSON that a query finds, if it finds any.
func record[T any](ctx context.Context, s *Store, query string, args ...any) (v T, ok bool, err error) {
	all, err := records[T](ctx, s, query, args...)
	if err != nil || len(all) == 0 {
		return v, false, err
	}
	return all[0], true, nil
}

func records[T any](ctx context.Context, s *Store, query string, args ...any) (all []T, err error) {
	err = s.db.Read(ctx, func(tx backend.Tx) error {
		return tx.Query(query, args, func(r backend.Row) error {
			var v T
			if err := json.Unmarshal(r.Bytes(), &v); err != nil {
				return fmt.Errorf("the record of a trial is damaged: %w", err)
			}
			all = append(all, v)
			return nil
		})
	})
	return all, err
}
