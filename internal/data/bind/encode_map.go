package bind

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

type mapEntry struct {
	key   string
	value reflect.Value
}

func (e *encoder) mapping(p *plan, v reflect.Value) *Error {
	if failure := e.open(tape.Object, p); failure != nil {
		return failure
	}
	base := len(e.entries)
	defer func() { e.entries = slices.Delete(e.entries, base, len(e.entries)) }()
	if failure := e.pushEntries(p, v); failure != nil {
		return failure
	}
	entries := e.entries[base:]
	slices.SortFunc(entries, func(a, b mapEntry) int { return strings.Compare(a.key, b.key) })
	for i, entry := range entries {
		e.scratch = append(e.scratch[:0], entry.key...)
		if _, cause := tape.CheckUTF8(e.scratch); cause != nil {
			return invalidUTF8(e.scratch, p.typ, "")
		}
		if i > 0 && entry.key == entries[i-1].key {
			return &Error{Type: p.typ, Err: tape.DuplicateKeyError(e.scratch)}
		}
		e.Key(e.scratch)
		var failure *Error
		switch {
		case !entry.value.IsValid():
			e.Scalar(tape.Null, null)
		case entry.value.Type() != p.elem.typ:
			failure = e.dynamic(entry.value.Interface())
		default:
			failure = e.value(p.elem, entry.value)
		}
		if failure != nil {
			return failure.within(tape.KeyStep([]byte(entry.key)))
		}
	}
	e.Close()
	return nil
}

func (e *encoder) pushEntries(p *plan, v reflect.Value) *Error {
	if p.typ == anyMapType { // common, and reflection would allocate for each entry
		for key, value := range v.Interface().(map[string]any) {
			e.entries = append(e.entries, mapEntry{key, reflect.ValueOf(value)})
		}
		return nil
	}
	keyType := p.typ.Key()
	if k := keyType.Kind(); k != reflect.String && !isInt(k) && !isUint(k) && !keyType.Implements(textMarshaler) {
		return &Error{Type: p.typ, Err: fmt.Errorf("cannot encode a map with keys of type %s", keyType)}
	}
	for iter := v.MapRange(); iter.Next(); {
		key, err := mapKey(iter.Key())
		if err != nil {
			return &Error{Type: keyType, Err: err}
		}
		e.entries = append(e.entries, mapEntry{key, iter.Value()})
	}
	return nil
}

var anyMapType = reflect.TypeFor[map[string]any]()

func mapKey(key reflect.Value) (string, error) {
	if key.Kind() == reflect.String {
		return key.String(), nil
	}
	if key.Type().Implements(textMarshaler) {
		if isNil(key) {
			return "", nil
		}
		text, err := key.Interface().(encoding.TextMarshaler).MarshalText()
		return string(text), err
	}
	if key.CanInt() {
		return strconv.FormatInt(key.Int(), 10), nil
	}
	return strconv.FormatUint(key.Uint(), 10), nil
}
