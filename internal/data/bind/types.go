// Package bind converts between Go values and the tape, by the rules of
// encoding/json. It knows no syntax, so every format shares it.
//
// It departs from encoding/json only where that would lose data in silence:
// invalid UTF-8 and surplus elements for a Go array are errors, and an integer
// that a float64 would change is a json.Number inside an interface.
package bind

import (
	"encoding"
	"encoding/json"
	"reflect"
	"sync"
	"time"
)

// A plan is all that is worked out once about a type.
type plan struct {
	typ  reflect.Type
	kind reflect.Kind
	elem *plan // of a pointer, slice, array or map

	fields []field // of a struct
	byName map[string]*field
	byFold map[string]*field
	number int // among all plans, for per-document caches

	// The methods that the type has, and that a pointer to it has.
	marshal, marshalByAddr hook
	unmarshal              hook
}

// A hook is a way in which a type converts itself.
type hook uint8

const (
	noHook hook = iota
	jsonHook
	textHook
)

var (
	jsonMarshaler   = reflect.TypeFor[json.Marshaler]()
	jsonUnmarshaler = reflect.TypeFor[json.Unmarshaler]()
	textMarshaler   = reflect.TypeFor[encoding.TextMarshaler]()
	textUnmarshaler = reflect.TypeFor[encoding.TextUnmarshaler]()
	numberType      = reflect.TypeFor[json.Number]()
	timeType        = reflect.TypeFor[time.Time]()
)

func hookOf(t, asJSON, asText reflect.Type) hook {
	switch {
	case t.Implements(asJSON):
		return jsonHook
	case t.Implements(asText):
		return textHook
	}
	return noHook
}

// WritesItself reports whether a type, or a pointer to it, is a JSON or text marshaler.
func WritesItself(t reflect.Type) bool {
	return hookOf(reflect.PointerTo(t), jsonMarshaler, textMarshaler) != noHook
}

var plans struct {
	finished sync.Map // reflect.Type to *plan

	sync.Mutex
	all map[reflect.Type]*plan // those under construction too
}

func planFor(t reflect.Type) *plan {
	if p, ok := plans.finished.Load(t); ok {
		return p.(*plan)
	}
	plans.Lock()
	defer plans.Unlock()
	if plans.all == nil {
		plans.all = make(map[reflect.Type]*plan)
	}
	p := makePlan(t)
	plans.finished.Store(t, p)
	return p
}

func makePlan(t reflect.Type) *plan {
	if p := plans.all[t]; p != nil {
		return p
	}
	p := &plan{typ: t, kind: t.Kind(), number: len(plans.all), marshal: hookOf(t, jsonMarshaler, textMarshaler)}
	plans.all[t] = p
	p.marshalByAddr = p.marshal
	if p.kind != reflect.Pointer && p.kind != reflect.Interface {
		p.marshalByAddr = hookOf(reflect.PointerTo(t), jsonMarshaler, textMarshaler)
		p.unmarshal = hookOf(reflect.PointerTo(t), jsonUnmarshaler, textUnmarshaler)
	}
	switch p.kind {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		p.elem = makePlan(t.Elem())
	case reflect.Struct:
		p.planFields()
	}
	return p
}

func (p *plan) planFields() {
	p.byName, p.byFold = make(map[string]*field), make(map[string]*field)
	for _, f := range Fields(p.typ) {
		p.fields = append(p.fields, field{Field: f, direct: directKind(f)})
	}
	for i := range p.fields {
		f := &p.fields[i]
		f.plan, p.byName[f.Name] = makePlan(f.Type), f
		if folded := string(appendFolded(nil, []byte(f.Name))); p.byFold[folded] == nil {
			p.byFold[folded] = f
		}
	}
}

type field struct {
	Field
	plan *plan

	// direct is the kind of a field that is a plain string, boolean, signed
	// integer (Int) or float64 in the struct itself. Most fields are, and they
	// skip the tests for methods and options.
	direct reflect.Kind
}

func directKind(f Field) reflect.Kind {
	kind := f.Type.Kind()
	switch {
	case len(f.Index) > 1 || f.Quoted || f.Type == numberType || reflect.PointerTo(f.Type).NumMethod() > 0:
	case isInt(kind):
		return reflect.Int
	case kind == reflect.String || kind == reflect.Bool || kind == reflect.Float64:
		return kind
	}
	return reflect.Invalid
}

func isInt(k reflect.Kind) bool   { return reflect.Int <= k && k <= reflect.Int64 }
func isUint(k reflect.Kind) bool  { return reflect.Uint <= k && k <= reflect.Uintptr }
func isFloat(k reflect.Kind) bool { return k == reflect.Float32 || k == reflect.Float64 }
