package store

import (
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const sourceColumns = "server, tool, client, profile, policy, tokenizer, " + labelColumns

func storableSource(s meter.Source) meter.Source {
	return meter.Source{
		Server: storableName(s.Server), Tool: storableName(s.Tool), Client: storableName(s.Client), Profile: storableName(s.Profile),
		Policy: storable(s.Policy), Tokenizer: storableName(s.Tokenizer), Labels: storableLabels(s.Labels),
	}
}

// digestOf stands for a source in an index, where a long rule would not fit.
func digestOf(s meter.Source) string {
	return meter.IDOf(s.Server, s.Tool, s.Client, s.Profile, s.Policy, s.Tokenizer, s.Labels.User, s.Labels.Host, s.Labels.Environment)
}

// latestTimes holds the time of each source's last call or definition.
type latestTimes map[meter.Source]int64

func (l latestTimes) note(source meter.Source, t time.Time) {
	if latest, known := l[source]; !known || t.UnixMicro() > latest {
		l[source] = t.UnixMicro()
	}
}

// claimSources returns the IDs of some sources, which it adds if need be. Their rows
// stay locked, so no other writer touches what belongs to them until tx ends.
func claimSources(tx backend.Tx, sources latestTimes) (map[meter.Source]int64, error) {
	byDigest, ids := make(map[string]meter.Source), make(map[meter.Source]int64)
	var rows [][]any
	for s, latest := range sources {
		digest := digestOf(s)
		byDigest[digest] = s
		rows = append(rows, []any{
			digest, latest, s.Server, s.Tool, s.Client, s.Profile, s.Policy, s.Tokenizer, s.Labels.User, s.Labels.Host, s.Labels.Environment,
		})
	}
	slices.SortFunc(rows, inLockOrder(1))
	return ids, tx.Insert(backend.Table{
		Name: "sources", Columns: "digest, latest, " + sourceColumns,
		Clause: "ON CONFLICT (digest) DO UPDATE SET " + raising("sources", "latest") + " RETURNING digest, id",
	}, rows, visiting(func(r row) {
		source := byDigest[r.text()]
		ids[source] = r.Int()
	}))
}

// sourcesByID holds all of a store's sources, which are few beside its calls.
type sourcesByID map[int64]meter.Source

func readSources(tx backend.Tx) (sourcesByID, error) {
	sources := make(sourcesByID)
	return sources, tx.Query(`SELECT id, `+sourceColumns+` FROM sources`, nil, visiting(func(r row) {
		id := r.Int()
		sources[id] = meter.Source{
			Server: r.text(), Tool: r.text(), Client: r.text(), Profile: r.text(), Policy: r.text(), Tokenizer: r.text(), Labels: r.labels(),
		}
	}))
}

func (sources sourcesByID) ids() map[meter.Source]int64 {
	ids := make(map[meter.Source]int64, len(sources))
	for id, source := range sources {
		ids[source] = id
	}
	return ids
}
