package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/prove/trial"
)

// SaveCall keeps one call of a trial, in place of any with the same key.
func (s *Store) SaveCall(ctx context.Context, trialID string, call trial.Call) error {
	record, err := json.Marshal(call)
	if err != nil {
		return err
	}
	if err := s.makePrivate(); err != nil { // prompts hold the user's data
		return err
	}
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO trial_calls VALUES (?, ?, ?)`, trialID, call.Key, string(record))
		return err
	})
}

// Call returns a saved call of a trial, and whether there is one.
func (s *Store) Call(ctx context.Context, trialID, key string) (call trial.Call, ok bool, err error) {
	ok, err = s.record(ctx, &call, `SELECT record FROM trial_calls WHERE trial = ? AND key = ?`, trialID, key)
	return call, ok, err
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
	return s.write(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)`,
			t.ID, t.Experiment, t.Time.UnixMicro(), string(record), string(callKeys))
		return err
	})
}

// Trial returns a saved trial without its calls, and whether there is one.
func (s *Store) Trial(ctx context.Context, id string) (t trial.Trial, ok bool, err error) {
	ok, err = s.record(ctx, &t, `SELECT record FROM trials WHERE id = ?`, id)
	return t, ok, err
}

// Trials returns every trial without its calls, oldest first.
func (s *Store) Trials(ctx context.Context) ([]trial.Trial, error) {
	return records[trial.Trial](ctx, s, `SELECT record FROM trials ORDER BY time, rowid`)
}

// TrialCalls returns the calls of a saved trial, in order.
func (s *Store) TrialCalls(ctx context.Context, id string) ([]trial.Call, error) {
	return records[trial.Call](ctx, s, `SELECT c.record
		FROM trials t, json_each(t.call_keys) k JOIN trial_calls c ON c.trial = t.id AND c.key = k.value
		WHERE t.id = ? ORDER BY k.key`, id)
}

// record decodes the JSON that a query finds, if it finds any.
func (s *Store) record(ctx context.Context, v any, query string, args ...any) (bool, error) {
	err := scanRecord(s.db.QueryRowContext(ctx, query, args...), v)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, s.explain(err)
}

func records[T any](ctx context.Context, s *Store, query string, args ...any) ([]T, error) {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := scanRecord(rows, &v); err != nil {
			return nil, s.explain(err)
		}
		all = append(all, v)
	}
	return all, s.explain(rows.Err())
}

func scanRecord(row interface{ Scan(...any) error }, v any) error {
	var text []byte
	if err := row.Scan(&text); err != nil {
		return err
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("the record of a trial is damaged: %w", err)
	}
	return nil
}
