package store

import (
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// allTime includes the calls whose time is unknown.
var allTime = span{undated, forever}

// summarizeVersion1 reads every call, since there are no sums and no index of times.
func (r reader) summarizeVersion1(q *meter.Query, summary *meter.Summary) error {
	fields, err := r.fieldSums()
	if err != nil {
		return err
	}
	sums, sessions := meter.Sums{Step: q.Step, Client: q.Client}, make(map[session]bool)
	if err := r.callsIn(func(c *meter.Call) {
		if fields.of(c.Source).weight += c.Weight(); q.AdmitsSource(&c.Source) && q.AdmitsTime(c.Time) {
			sums.Add(c)
			sessions[session{key: c.SessionKey(), server: c.Server}] = true
		}
	}, allTime); err != nil {
		return err
	}
	summary.Sums, summary.Sessions = sums.All(), make(map[string][]int64)
	summary.Fields = fields.sharedOut(summary.Sums)
	for s := range sessions {
		summary.Sessions[s.server] = append(summary.Sessions[s.server], s.key)
	}
	return nil
}

// deriveFromVersion1 ends an upgrade: it sums the calls, and completes the sources.
func deriveFromVersion1(tx backend.Tx) error {
	sources, err := readSources(tx)
	if err != nil {
		return err
	}
	r, w := reader{tx: tx, sources: sources}, writer{tx, sources.ids()}
	totals, weights, latest := newTotals(), make(fieldSums), make(latestTimes)
	if err := r.callsIn(func(c *meter.Call) {
		totals.add(c)
		weights.of(c.Source).weight += c.Weight()
		latest.note(c.Source, c.Time)
	}, allTime); err != nil {
		return err
	}
	definitions, err := r.definitions(&meter.Filter{})
	if err != nil {
		return err
	}
	for _, d := range definitions {
		latest.note(d.Source, d.Time)
	}
	for id, source := range sources {
		if _, err := tx.Exec(`UPDATE sources SET digest = $1, latest = $2 WHERE id = $3`, digestOf(source), latest[source], id); err != nil {
			return err
		}
	}
	if err := w.addTotals(totals); err != nil {
		return err
	}
	return w.addFields(weights)
}
