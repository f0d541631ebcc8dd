package generation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A mismatch is where a valid document differs from the gold. It says what the
// model wrote there, and not what it should have.
type mismatch struct {
	at      tape.Value
	problem string
}

func (m mismatch) Error() string { return cmp.Or(m.at.Path(), "the document") + " " + m.problem }

// A matcher compares documents by meaning: 1.50 is 1.5, the order of keys does
// not matter, and nor does that of records which one of its keys identifies.
type matcher struct{ keys []string }

// match returns the first [mismatch], or nil.
func (m matcher) match(got, gold tape.Value) error {
	switch {
	case got.Kind() != gold.Kind(), got.IsScalar() && !tape.Equal(got, gold):
		return mismatch{got, "is not what the task says"}
	case got.Is(tape.Object):
		return m.matchFields(got, gold)
	case got.Len() < gold.Len():
		return mismatch{got, "has fewer items than the task lists"}
	case got.Len() > gold.Len():
		return mismatch{got, "has more items than the task lists"}
	}
	return m.matchItems(got, gold)
}

func (m matcher) matchFields(got, gold tape.Value) error {
	for member := range got.Children() {
		want := gold.Get(string(member.Key()))
		if !want.Exists() {
			return mismatch{member, "is not in the task"}
		}
		if err := m.match(member, want); err != nil {
			return err
		}
	}
	for member := range gold.Children() {
		if !got.Get(string(member.Key())).Exists() {
			return mismatch{got, fmt.Sprintf("lacks the field %q", member.Key())}
		}
	}
	return nil
}

// matchItems pairs items that have the same identity. Those that have none
// share the empty one, and so are paired in order.
func (m matcher) matchItems(got, gold tape.Value) error {
	waiting := map[string][]tape.Value{}
	for item := range gold.Children() {
		id := m.identity(item)
		waiting[id] = append(waiting[id], item)
	}
	for item := range got.Children() {
		id := m.identity(item)
		if len(waiting[id]) == 0 {
			return mismatch{item, "is not in the task, or is there twice"}
		}
		if err := m.match(item, waiting[id][0]); err != nil {
			return err
		}
		waiting[id] = waiting[id][1:]
	}
	return nil
}

func (m matcher) identity(item tape.Value) string {
	for _, key := range m.keys {
		if id := item.Get(key); id.Exists() {
			return canonical(id)
		}
	}
	return ""
}

// canonical returns a text that equal values share.
func canonical(v tape.Value) string {
	switch {
	case v.Is(tape.Number):
		return string(tape.AppendCanonical(nil, v.Text()))
	case !v.Is(tape.Object):
		return v.String()
	}
	var members []string
	for member := range v.Children() {
		members = append(members, fmt.Sprintf("%q:%s", member.Key(), canonical(member)))
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}
