package toonstruct

import (
	"encoding/json"
	"reflect"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// A shape is what the encoder needs to know about a type.
type shape struct {
	form   form
	elem   *shape  // of a pointer or a slice
	fields []field // of a struct
	flat   bool    // a struct whose fields are all plain
}

type form uint8

// The scalar forms come before slice.
const (
	text form = iota
	signed
	unsigned
	float
	boolean
	instant
	null // of a nil pointer or slice, never of a type
	slice
	record
	pointer
)

type field struct {
	bind.Field
	shape    *shape
	optional bool
	plain    bool   // a scalar that is always there
	key      []byte // as TOON writes it
}

var (
	shapes    sync.Map // reflect.Type to *shape, which is nil if the type is unsuitable
	nullShape = &shape{form: null}
)

func shapeOf(t reflect.Type) *shape {
	if s, ok := shapes.Load(t); ok {
		return s.(*shape)
	}
	s := make(analysis).shape(t)
	shapes.Store(t, s)
	return s
}

// An analysis remembers the types that it has met, so that recursive ones end.
// One unsuitable type makes all that contain it unsuitable.
type analysis map[reflect.Type]*shape

func (a analysis) shape(t reflect.Type) *shape {
	if s := a[t]; s != nil {
		return s
	}
	s := new(shape)
	a[t] = s
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		s.form = instant
	case bind.WritesItself(t) || t == reflect.TypeFor[json.Number]():
		return nil
	case kind == reflect.String:
		s.form = text
	case zero.CanInt():
		s.form = signed
	case zero.CanUint():
		s.form = unsigned
	case zero.CanFloat():
		s.form = float
	case kind == reflect.Bool:
		s.form = boolean
	case kind == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		return a.wrapper(s, pointer, t)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return a.wrapper(s, slice, t)
	case kind == reflect.Struct:
		return a.record(s, t)
	default:
		return nil
	}
	return s
}

func (a analysis) wrapper(s *shape, f form, t reflect.Type) *shape {
	s.form = f
	if s.elem = a.shape(t.Elem()); s.elem == nil {
		return nil
	}
	return s
}

func (a analysis) record(s *shape, t reflect.Type) *shape {
	s.form, s.flat = record, true
	for _, f := range bind.Fields(t) {
		member := a.shape(f.Type)
		if member == nil || f.Quoted {
			return nil
		}
		optional := f.OmitEmpty || f.OmitZero || len(f.Index) > 1
		plain := !optional && member.form < slice
		key := tooncodec.AppendKey(make([]byte, 0, 16), []byte(f.Name)) // the capacity suits tape.AppendShort
		s.fields, s.flat = append(s.fields, field{f, member, optional, plain, key}), s.flat && plain
	}
	return s
}

// resolve follows a pointer, and turns nil into null.
func resolve(s *shape, v reflect.Value) (*shape, reflect.Value) {
	if s.form == pointer {
		if v.IsNil() {
			return nullShape, v
		}
		s, v = s.elem, v.Elem()
	}
	if s.form == slice && v.IsNil() {
		return nullShape, v
	}
	return s, v
}

// in returns the field's resolved value in a struct, or a nil shape if it is left out.
func (f *field) in(parent reflect.Value) (*shape, reflect.Value) {
	if !f.optional {
		return resolve(f.shape, parent.Field(f.Index[0]))
	}
	v, err := parent.FieldByIndexErr(f.Index)
	if insideNilPointer := err != nil; insideNilPointer || f.Omits(v) {
		return nil, v
	}
	return resolve(f.shape, v)
}
