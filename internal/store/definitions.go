package store

import (
	"context"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const definitionColumns = "time, bytes, tokens, shipped_bytes, shipped_tokens, has_output_schema, trim_tokens, brief_tokens"

func latestDefinitions(definitions []meter.Definition) map[meter.Source]meter.Definition {
	latest := make(map[meter.Source]meter.Definition)
	for _, d := range definitions {
		if source := storableSource(d.Source); !d.Time.Before(latest[source].Time) {
			latest[source] = d
		}
	}
	return latest
}

// putDefinitions replaces none with an older one, which an import may bring.
func (w writer) putDefinitions(definitions map[meter.Source]meter.Definition) error {
	var rows [][]any
	for source, d := range definitions {
		rows = append(rows, []any{
			w.ids[source], d.Time.UnixMicro(), d.Before.Bytes, d.Before.Tokens, d.After.Bytes, d.After.Tokens,
			d.OutputSchema, d.TrimTokens, d.BriefTokens,
		})
	}
	return w.tx.Insert(backend.Table{
		Name: "definitions", Columns: "source, " + definitionColumns,
		Clause: "ON CONFLICT (source) DO UPDATE SET " + replacing(definitionColumns) + " WHERE excluded.time >= definitions.time",
	}, rows, nil)
}

// Definitions returns the latest definition for each source, the oldest first.
// One tool has several if it was listed to several clients or under several rules.
func (s *Store) Definitions(ctx context.Context) (definitions []meter.Definition, err error) {
	err = s.read(ctx, func(r reader) error {
		definitions, err = r.definitions(&meter.Filter{})
		return err
	})
	return definitions, err
}

// definitions ignores the filter's period: a tool is listed once, and used for long.
func (r reader) definitions(f *meter.Filter) (definitions []meter.Definition, err error) {
	err = r.tx.Query(`SELECT source, `+definitionColumns+` FROM definitions ORDER BY time, source`, nil, visiting(func(col row) {
		d := meter.Definition{
			Source: r.sources[col.Int()], Time: col.time(), Before: col.size(), After: col.size(),
			OutputSchema: col.bool(), TrimTokens: col.int(), BriefTokens: col.int(),
		}
		if f.AdmitsSource(&d.Source) {
			definitions = append(definitions, d)
		}
	}))
	return definitions, err
}
