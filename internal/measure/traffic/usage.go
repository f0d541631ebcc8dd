package traffic

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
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
	t := tracer{words: make(map[string]bool), fields: make(map[string]fieldUse), text: []byte(" ")}
	for _, text := range later {
		t.text = appendWords(t.text, strings.ReplaceAll(string(text), `\n`, " "))
	}
	for word := range strings.FieldsSeq(string(t.text)) {
		t.words[word] = true
	}
	if records := policy.FindRecords(payload).In; records.Exists() {
		for record := range records.Children() {
			t.visit(record, nil)
		}
	} else {
		t.visit(payload, nil)
	}
	if !t.found {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(t.fields)) {
		uses = append(uses, meter.FieldUse{Path: path, Calls: t.fields[path].calls, Bytes: t.fields[path].bytes})
	}
	return uses
}

type tracer struct {
	text   []byte // the agent's words, each between spaces
	words  map[string]bool
	fields map[string]fieldUse
	found  bool
	phrase []byte
}

func (t *tracer) visit(v tape.Value, path []byte) {
	const maxPathLength = 120
	if v.Len() == 0 && len(path) > 0 {
		t.leaf(v, string(path[1:]))
	}
	isMap := policy.IsMap(v)
	for child := range v.Children() {
		switch {
		case v.Is(tape.Array) || len(path) > maxPathLength:
			t.visit(child, path)
		case isMap:
			t.visit(child, append(path, "."+policy.Wildcard...))
		default:
			t.visit(child, append(append(path, '.'), child.Key()...))
		}
	}
}

func (t *tracer) leaf(v tape.Value, path string) {
	use := t.fields[path]
	use.bytes += v.Bytes()
	if use.calls == 0 && path != "" && (v.Is(tape.String) || v.Is(tape.Number)) && t.isRepeated(v.Text()) {
		use.calls, t.found = 1, true
	}
	t.fields[path] = use
}

// isRepeated ignores case and punctuation, and takes the start of a long text
// for all of it. A value of one or two characters would turn up by chance.
func (t *tracer) isRepeated(value []byte) bool {
	const minLength, maxLength = 3, 120
	if len(value) < minLength {
		return false
	}
	t.phrase = appendWords(append(t.phrase[:0], ' '), string(value[:min(len(value), maxLength)]))
	if len(value) > maxLength { // the last word may have been cut
		t.phrase = t.phrase[:bytes.LastIndexByte(t.phrase[:len(t.phrase)-1], ' ')+1]
	}
	for word := range bytes.FieldsSeq(t.phrase) {
		if !t.words[string(word)] {
			return false
		}
	}
	return len(t.phrase) >= minLength+len("  ") && bytes.Contains(t.text, t.phrase)
}

// appendWords appends each word in lower case, followed by a space.
func appendWords(dst []byte, text string) []byte {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		dst = append(append(dst, strings.ToLower(word)...), ' ')
	}
	return dst
}
