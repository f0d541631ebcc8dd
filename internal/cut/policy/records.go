package policy

import (
	"bytes"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Records are the things that a payload is a collection of: what fields are
// named relative to, and what a cap counts.
type Records struct {
	// In is the array or map whose children are the records. If it does not
	// exist, the whole document is the one record.
	In tape.Value
}

// Len returns the number of records.
func (r Records) Len() int {
	if !r.In.Exists() {
		return 1
	}
	return r.In.Len()
}

// envelopeDepth is how many objects may wrap the records. GraphQL, the deepest
// in common use, has five in data.viewer.repository.issues.nodes.
const envelopeDepth = 6

// smallEnvelope is the bytes that counts, cursors and paging links may take.
const smallEnvelope = 2048

// FindRecords applies these rules in turn:
//
//  1. The records of an array, or of a map of objects, are its children.
//  2. Otherwise take the largest array or map of objects that is reached
//     through objects alone. It holds the records if it is at least half of
//     the document, or has a name such as "items" in a small object with no
//     "id". All else is the envelope, which a policy keeps.
//  3. Otherwise the document is one record.
//
// The name matters for short pages: a search with one small hit is still a list.
func FindRecords(root tape.Value) Records {
	if c := largestCollection(root, envelopeDepth); c.holdsRecords(root) {
		return Records{In: c.value}
	}
	return Records{}
}

type collection struct {
	value, parent tape.Value
	bytes         int // 0 for the root, which needs no weighing
}

func largestCollection(v tape.Value, depth int) collection {
	if v.Kind() == tape.Array || IsMap(v) && v.First().Kind() == tape.Object {
		return collection{value: v}
	}
	var largest collection
	for member := range v.Children() {
		if member.IsScalar() || depth == 0 {
			continue
		}
		c := largestCollection(member, depth-1)
		if c.value == member {
			c.parent, c.bytes = v, member.Bytes()
		}
		if c.bytes > largest.bytes {
			largest = c
		}
	}
	return largest
}

func (c collection) holdsRecords(root tape.Value) bool {
	if !c.value.Exists() || c.value == root {
		return c.value.Exists()
	}
	envelope := root.Bytes() - c.bytes
	return c.bytes >= envelope ||
		envelope <= smallEnvelope && isListName(c.value.Key()) && !c.parent.Get("id").Exists()
}

// isInEntity reports whether the collection is one field of a thing, as an
// issue's comments are, rather than what an envelope is there to carry.
func (c collection) isInEntity() bool {
	return !isListName(c.value.Key()) && slices.ContainsFunc([]string{"id", "number", "key", "name", "title"}, func(key string) bool {
		return c.parent.Get(key).Exists()
	})
}

func isListName(key []byte) bool {
	switch string(bytes.ToLower(key)) {
	case "items", "results", "result", "data", "records", "rows", "entries", "hits", "matches", "edges", "nodes", "value":
		return true
	}
	return false
}

// IsMap reports whether v is an object whose keys are data, such as IDs, dates
// or versions, rather than the names of fields. Its members must be of one
// type, and either most keys look like data or there are several objects that
// are alike. Two or three alike, as in {billing, shipping}, are still fields.
func IsMap(v tape.Value) bool {
	const several = 4
	if v.Kind() != tape.Object || v.Len() == 0 {
		return false
	}
	first, dataKeys, alike := v.First(), 0, 0
	for member := range v.Children() {
		if member.Kind() != first.Kind() {
			return false
		}
	}
	for member := range v.Children() {
		if looksLikeData(member.Key(), member.Kind()) {
			dataKeys++
		}
	}
	if 2*dataKeys > v.Len() {
		return true
	}
	if first.Kind() != tape.Object || v.Len() < several {
		return false
	}
	previous := first
	for member := range v.Children() {
		if sharesKeys(previous, member) {
			alike++
		}
		previous = member
	}
	return 4*alike > 3*v.Len()
}

// looksLikeData is true of a key that starts with a digit. For an object it
// also accepts user_1042, a path or an address; for a scalar those are too
// often the names of columns.
func looksLikeData(key []byte, kind tape.Kind) bool {
	digits := 0
	for i, c := range key {
		if '0' <= c && c <= '9' {
			if digits++; i == 0 {
				return true
			}
		}
	}
	return kind == tape.Object && (digits > 2 || bytes.IndexByte(key, '/') >= 0 || bytes.IndexByte(key, '@') > 0)
}

// sharesKeys reports whether two objects have most of their leading keys in common.
func sharesKeys(a, b tape.Value) bool {
	const leading = 16
	na, nb, shared := min(a.Len(), leading), min(b.Len(), leading), 0
	for i, x := 0, a.First(); i < na; i, x = i+1, x.Next() {
		for j, y := 0, b.First(); j < nb; j, y = j+1, y.Next() {
			if x.KeyID() == y.KeyID() {
				shared++
				break
			}
		}
	}
	return 2*shared > max(na, nb)
}
