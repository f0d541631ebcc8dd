package bind

import (
	"encoding/json"
	"math"
	"reflect"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// fieldKeys are the IDs of a struct's keys in one document.
type fieldKeys struct {
	document uint64
	ids      []tape.KeyID
}

func (e *encoder) keysOf(p *plan) []tape.KeyID {
	for p.number >= len(e.keys) {
		e.keys = append(e.keys, fieldKeys{})
	}
	keys := &e.keys[p.number]
	if keys.document != e.document {
		keys.document, keys.ids = e.document, keys.ids[:0]
		for i := range p.fields {
			e.scratch = append(e.scratch[:0], p.fields[i].Name...)
			keys.ids = append(keys.ids, e.Intern(e.scratch))
		}
	}
	return keys.ids
}

func (e *encoder) structure(p *plan, v reflect.Value) *Error {
	if failure := e.open(tape.Object, p); failure != nil {
		return failure
	}
	for i, id := range e.keysOf(p) {
		f := &p.fields[i]
		if f.direct != reflect.Invalid && !f.OmitEmpty && !f.OmitZero && e.direct(id, f.direct, v.Field(f.Index[0])) {
			continue
		}
		if failure := e.field(id, f, v); failure != nil {
			return failure.within(tape.KeyStep([]byte(f.Name)))
		}
	}
	e.Close()
	return nil
}

// direct writes a plain scalar, and reports false for one that needs an error.
func (e *encoder) direct(id tape.KeyID, kind reflect.Kind, v reflect.Value) bool {
	switch kind {
	case reflect.String:
		e.UniqueKey(id)
		e.String(v.String())
	case reflect.Int:
		e.Member(id, tape.Number, strconv.AppendInt(e.digits[:0], v.Int(), 10))
	case reflect.Bool:
		e.Member(id, tape.Bool, strconv.AppendBool(e.digits[:0], v.Bool()))
	default:
		if f := v.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
			return false
		}
		e.Member(id, tape.Number, AppendFloat(e.digits[:0], v.Float(), false))
	}
	return true
}

func (e *encoder) field(id tape.KeyID, f *field, parent reflect.Value) *Error {
	v, err := parent.FieldByIndexErr(f.Index)
	if insideNilPointer := err != nil; insideNilPointer || f.Omits(v) || f.direct != reflect.Invalid && e.direct(id, f.direct, v) {
		return nil //nolint:nilerr // encoding/json leaves out the fields of a nil embedded pointer
	}
	e.UniqueKey(id)
	if f.Quoted {
		return e.quoted(f.plan, v)
	}
	return e.value(f.plan, v)
}

// quoted writes a field with the option "string": its JSON inside a string.
func (e *encoder) quoted(p *plan, v reflect.Value) *Error {
	if p.kind == reflect.Pointer && p.marshal == noHook && !v.IsNil() {
		p, v = p.elem, v.Elem()
	}
	if p.kind == reflect.Pointer || p.marshal != noHook || p.marshalByAddr != noHook && v.CanAddr() {
		return e.value(p, v)
	}
	var text []byte
	var err error
	if p.kind == reflect.String && p.typ != numberType {
		text, err = json.Marshal(v.String())
	} else {
		_, text, err = appendLiteral(e.scratch[:0], p, v)
	}
	if err != nil {
		return &Error{Type: p.typ, Err: err}
	}
	e.Scalar(tape.String, text)
	return nil
}
