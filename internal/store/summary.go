package store

import (
	"context"
	"maps"
	"slices"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Summarize sums the calls that a query admits. It reads calls only for the part
// of an hour at either end of the period, unless the query names a client: the
// hours' sums are of what each call's own client showed.
func (s *Store) Summarize(ctx context.Context, q meter.Query) (*meter.Summary, error) {
	var summary meter.Summary
	return &summary, s.read(ctx, func(r reader) (err error) {
		if r.version1 {
			err = r.summarizeVersion1(&q, &summary)
		} else {
			err = r.summarize(&q, &summary)
		}
		if err == nil {
			summary.Definitions, err = r.definitions(&q.Filter)
		}
		if err == nil {
			err = r.tx.Query(`SELECT uid FROM calls ORDER BY id LIMIT 1`, nil, visiting(func(col row) { summary.FirstID = col.text() }))
		}
		summary.OtherServers = r.serversBesides(q.Server)
		return err
	})
}

func (r reader) summarize(q *meter.Query, summary *meter.Summary) (err error) {
	sums := meter.Sums{Step: q.Step, Client: q.Client}
	hours, before, after := spanOf(&q.Filter).split()
	unsummed := []span{before, after}
	if q.Client != nil {
		unsummed = append(unsummed, hours, span{undated, undated + 1})
	} else if err := r.sumsIn(hours, q.Step, func(sum *meter.Sum) {
		if q.AdmitsSource(&sum.Source) {
			sums.Merge(sum)
		}
	}); err != nil {
		return err
	}
	if err := r.callsIn(func(c *meter.Call) {
		if q.AdmitsSource(&c.Source) {
			sums.Add(c)
		}
	}, unsummed...); err != nil {
		return err
	}
	fields, err := r.fieldSums()
	if err != nil {
		return err
	}
	summary.Sums = sums.All()
	summary.Fields = fields.sharedOut(summary.Sums)
	if summary.Sessions, err = r.sessionsIn(&q.Filter); err != nil {
		return err
	}
	summary.Exchanges, err = r.exchangeSums(&q.Filter)
	return err
}

// sharedOut returns the fields of the calls in some sums.
func (sums fieldSums) sharedOut(calls []*meter.Sum) map[meter.Source]*meter.Fields {
	weights, fields := make(map[meter.Source]int), make(map[meter.Source]*meter.Fields)
	for _, sum := range calls {
		weights[sum.Source] += sum.Weight()
	}
	for source, weight := range weights {
		fields[source] = sums.of(source).fields(weight)
	}
	return fields
}

func (r reader) serversBesides(server string) []string {
	others := make(map[string]bool)
	for _, source := range r.sources {
		if server != "" && source.Server != server {
			others[source.Server] = true
		}
	}
	return slices.Sorted(maps.Keys(others))
}
