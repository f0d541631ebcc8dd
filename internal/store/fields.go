package store

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

// maxFieldsPerSource bounds the paths of a tool whose keys are data. The costliest are kept.
const maxFieldsPerSource = 500

// A fieldSum is the fields of all of a source's calls. Kept for each call, they
// would triple the size of a store.
type fieldSum struct {
	weight, studied int // of the calls, as in [meter.Call.Weight] and [meter.Fields]
	tokens          map[string]int
	uses            map[string]meter.FieldUse
}

type fieldSums map[meter.Source]*fieldSum

func (sums fieldSums) of(source meter.Source) *fieldSum {
	if sums[source] == nil {
		sums[source] = &fieldSum{tokens: make(map[string]int), uses: make(map[string]meter.FieldUse)}
	}
	return sums[source]
}

func (f *fieldSum) addUse(path string, calls, bytes int) {
	f.uses[path] = meter.FieldUse{Path: path, Calls: f.uses[path].Calls + calls, Bytes: f.uses[path].Bytes + bytes}
}

func fieldsInCalls(calls []*meter.Call) fieldSums {
	sums := make(fieldSums)
	for _, c := range calls {
		f := sums.of(c.Source)
		f.weight, f.studied = f.weight+c.Weight(), f.studied+min(len(c.Uses), 1)
		for _, field := range c.Fields {
			f.tokens[storableName(field.Path)] += field.Tokens
		}
		for _, use := range c.Uses {
			f.addUse(storableName(use.Path), use.Calls, use.Bytes)
		}
	}
	return sums
}

// share returns the part of a number that falls to the calls between two points
// of the weight. The shares of adjoining parts add up exactly.
func (f *fieldSum) share(n, from, to int) int {
	upTo := func(weight int) int {
		if weight >= f.weight {
			return n
		}
		return int(math.Round(float64(n) * float64(weight) / float64(f.weight)))
	}
	return upTo(to) - upTo(from)
}

// fields shares out the costs to calls of some weight. Which fields an agent uses
// is judged by all that was studied.
func (f *fieldSum) fields(weight int) *meter.Fields {
	fields := &meter.Fields{Studied: f.studied}
	for path, tokens := range f.tokens {
		fields.Costs = append(fields.Costs, cost.Field{Path: path, Tokens: f.share(tokens, 0, weight)})
	}
	slices.SortFunc(fields.Costs, func(a, b cost.Field) int { return cmp.Or(cmp.Compare(b.Tokens, a.Tokens), cmp.Compare(a.Path, b.Path)) })
	for _, path := range slices.Sorted(maps.Keys(f.uses)) {
		fields.Uses = append(fields.Uses, f.uses[path])
	}
	return fields
}

func (w writer) addFields(sums fieldSums) error {
	var totals, costs, uses [][]any
	for source, f := range sums {
		id := w.ids[source]
		totals = append(totals, []any{id, f.weight, f.studied})
		for path, tokens := range f.tokens {
			costs = append(costs, []any{id, path, tokens})
		}
		for path, use := range f.uses {
			uses = append(uses, []any{id, path, use.Bytes, use.Calls})
		}
	}
	if err := w.tx.Insert(backend.Table{
		Name: "field_totals", Columns: "source, weight, studied",
		Clause: "ON CONFLICT (source) DO UPDATE SET " + adding("field_totals", "weight, studied"),
	}, totals, nil); err != nil {
		return err
	}
	if err := w.addPaths("field_costs", "tokens", costs); err != nil {
		return err
	}
	return w.addPaths("field_uses", "bytes, calls", uses)
}

// addPaths adds rows of a source, a path and some counts, the first of which is
// the rank. It trims the sources that have gained a path.
func (w writer) addPaths(table, counts string, rows [][]any) error {
	rank, _, _ := strings.Cut(counts, ",")
	type key struct {
		source int64
		path   string
	}
	added, grown := make(map[key]int, len(rows)), make(map[int64]bool)
	for _, r := range rows {
		added[key{r[0].(int64), r[1].(string)}] = r[2].(int)
	}
	if err := w.tx.Insert(backend.Table{
		Name: table, Columns: "source, path, " + counts,
		Clause: "ON CONFLICT (source, path) DO UPDATE SET " + adding(table, counts) + " RETURNING source, path, " + rank,
	}, rows, visiting(func(r row) {
		if k := (key{r.Int(), r.text()}); r.int() == added[k] {
			grown[k.source] = true
		}
	})); err != nil {
		return err
	}
	for source := range grown {
		if _, err := w.tx.Exec(`DELETE FROM `+table+` WHERE source = $1 AND path NOT IN
			(SELECT path FROM `+table+` WHERE source = $1 ORDER BY `+rank+` DESC, path LIMIT $2)`, source, maxFieldsPerSource); err != nil {
			return err
		}
	}
	return nil
}

// fieldSums reads those of every source.
func (r reader) fieldSums() (fieldSums, error) {
	sums, byID := make(fieldSums), make(map[int64]*fieldSum, len(r.sources))
	for id, source := range r.sources {
		byID[id] = sums.of(source)
	}
	each := func(query string, add func(*fieldSum, row)) error {
		return r.tx.Query(query, nil, visiting(func(col row) {
			if f := byID[col.Int()]; f != nil {
				add(f, col)
			}
		}))
	}
	err := each(`SELECT source, path, tokens FROM field_costs`, func(f *fieldSum, col row) {
		path := col.text()
		f.tokens[path] += col.int()
	})
	if err != nil || r.version1 { // whose weights are known only from its calls
		return sums, err
	}
	if err := each(`SELECT source, weight, studied FROM field_totals`, func(f *fieldSum, col row) {
		f.weight, f.studied = f.weight+col.int(), f.studied+col.int()
	}); err != nil {
		return nil, err
	}
	return sums, each(`SELECT source, path, calls, bytes FROM field_uses`, func(f *fieldSum, col row) {
		f.addUse(col.text(), col.int(), col.int())
	})
}
