package query

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/itchyny/gojq"

	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// An input is a result as gojq's values. Those lose the order of keys, so it
// remembers where each object came from.
type input struct {
	value       any
	description string
	origins     map[unsafe.Pointer]tape.Value
	keyRanks    map[string]int // by first appearance
}

func newInput(texts [][]byte) *input {
	in := &input{origins: make(map[unsafe.Pointer]tape.Value), keyRanks: make(map[string]int)}
	values := []any{}
	documents := finder.Documents(texts)
	for _, span := range documents {
		values = append(values, in.convert(span.Value, span.StandIns))
	}
	switch len(documents) {
	case 0:
		for line := range bytes.Lines(finder.Join(texts)) {
			values = append(values, strings.ToValidUTF8(strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r"), "\uFFFD"))
		}
		in.value, in.description = values, fmt.Sprintf("an array of %d lines", len(values))
	case 1:
		in.value, in.description = values[0], describe(documents[0].Value)
	default:
		in.value, in.description = values, fmt.Sprintf("an array of %d documents", len(values))
	}
	return in
}

func describe(v tape.Value) string {
	const listed, longest = 12, 160
	if v.Is(tape.Array) {
		return fmt.Sprintf("an array of %d", v.Len())
	}
	var keys []string
	for member := range v.Children() {
		if len(keys) < listed {
			keys = append(keys, string(member.Key()))
		}
	}
	return fmt.Sprintf("an object with the keys %.*s", longest, strings.Join(keys, ", "))
}

func (in *input) convert(v tape.Value, standIns bool) any {
	plain := func(text []byte) string {
		if standIns {
			text = finder.Plain(text)
		}
		return string(text)
	}
	switch v.Kind() {
	case tape.Bool:
		return v.Text()[0] == 't'
	case tape.Number:
		return json.Number(v.Text()) // which gojq keeps as it is, and adds exactly if it is whole
	case tape.String:
		if !standIns {
			return v.Str()
		} else if spelling, ok := finder.NonFinite(v.Str()); ok {
			number, _ := strconv.ParseFloat(spelling, 64)
			return number
		}
		return plain(v.Text())
	case tape.Array:
		elements := make([]any, 0, v.Len())
		for element := range v.Children() {
			elements = append(elements, in.convert(element, standIns))
		}
		return elements
	case tape.Object:
		members := make(map[string]any, v.Len())
		for member := range v.Children() {
			key := plain(member.Key())
			if members[key] = in.convert(member, standIns); in.keyRanks[key] == 0 {
				in.keyRanks[key] = len(in.keyRanks) + 1
			}
		}
		if !standIns {
			in.origins[reflect.ValueOf(members).UnsafePointer()] = v
		}
		return members
	}
	return nil
}

// A writer writes gojq's values as JSON. A value may share its parts, and so be
// far larger than the memory that it takes: it is measured as it is written.
type writer struct {
	*input
	out  []byte
	room int
}

// value reports whether v fitted.
func (w *writer) value(v any, depth int) bool {
	switch v := v.(type) {
	case []any:
		w.out = append(w.out, '[')
		for i, element := range v {
			if w.separate(i); depth == 0 || !w.value(element, depth-1) {
				return false
			}
		}
		w.out = append(w.out, ']')
	case map[string]any:
		if origin, untouched := w.origins[reflect.ValueOf(v).UnsafePointer()]; untouched {
			w.out = tape.AppendJSON(w.out, origin)
			break
		}
		w.out = append(w.out, '{')
		for i, key := range slices.SortedFunc(maps.Keys(v), w.compareKeys) {
			w.separate(i)
			if w.out = append(w.text(key), ':'); depth == 0 || !w.value(v[key], depth-1) {
				return false
			}
		}
		w.out = append(w.out, '}')
	case string:
		if len(v) > w.room {
			return false
		}
		w.out = w.text(v)
	default:
		scalar, _ := gojq.Marshal(v) // which cannot fail on gojq's own
		w.out = append(w.out, scalar...)
	}
	return len(w.out) <= w.room
}

func (w *writer) text(text string) []byte {
	return tape.AppendQuoted(w.out, []byte(strings.ToValidUTF8(text, "\uFFFD")))
}

func (w *writer) separate(i int) {
	if i > 0 {
		w.out = append(w.out, ',')
	}
}

// compareKeys orders a new object's keys as the input has them, and others last.
func (w *writer) compareKeys(a, b string) int {
	return cmp.Or(cmp.Compare(cmp.Or(w.keyRanks[a], math.MaxInt), cmp.Or(w.keyRanks[b], math.MaxInt)), cmp.Compare(a, b))
}
