package traffic

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/mention"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Usage estimates which fields an agent uses: those with a value that it wrote
// again soon after, to the user or in a call. A field that it only read, such as
// a flag that it filtered by, leaves no such trace.
type Usage struct {
	Estimate bool     `json:"estimate"` // always true
	Calls    int      `json:"calls"`    // after which the agent repeated any value
	Fields   []string `json:"fields"`
	Share    float64  `json:"share"` // of the records' bytes, which those fields hold
}

// usage sums what is known of the fields of some calls.
type usage struct {
	calls  int
	fields map[string]fieldUse
}

type fieldUse struct {
	calls int // in which a value was repeated
	bytes int
}

func (u *usage) add(calls int, uses []meter.FieldUse) {
	if u.calls += calls; u.fields == nil {
		u.fields = make(map[string]fieldUse)
	}
	for _, use := range uses {
		if sum, known := u.fields[use.Path]; known || len(u.fields) < maxPaths {
			u.fields[use.Path] = fieldUse{sum.calls + use.Calls, sum.bytes + use.Bytes}
		}
	}
}

// estimate returns nil if there is too little to go on.
func (u *usage) estimate() *Usage {
	const minCalls, rare, maxFields = 2, 50, 24
	if u.calls < minCalls {
		return nil
	}
	var used []string
	usedBytes, allBytes := 0, 0
	for _, path := range slices.Sorted(maps.Keys(u.fields)) {
		use := u.fields[path]
		if allBytes += use.bytes; use.calls*rare >= u.calls {
			used, usedBytes = append(used, path), usedBytes+use.bytes
		}
	}
	if len(used) == 0 || len(used) > maxFields {
		return nil
	}
	slices.SortStableFunc(used, func(a, b string) int { return cmp.Compare(u.fields[b].calls, u.fields[a].calls) })
	return &Usage{Estimate: true, Calls: u.calls, Fields: used, Share: share(usedBytes, allBytes)}
}

// usageOf looks for a payload's values in what the agent wrote after it.
func usageOf(payload tape.Value, later [][]byte) (uses []meter.FieldUse) {
	if !payload.Exists() || len(later) == 0 {
		return nil
	}
	said, fields, found := mention.In(later...), make(map[string]fieldUse), false
	mention.EachLeaf(payload, func(path string, v tape.Value) {
		use := fields[path]
		use.bytes += v.Bytes()
		if use.calls == 0 && path != "" && said.HasValue(v) {
			use.calls, found = 1, true
		}
		fields[path] = use
	})
	if !found {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		uses = append(uses, meter.FieldUse{Path: path, Calls: fields[path].calls, Bytes: fields[path].bytes})
	}
	return uses
}
