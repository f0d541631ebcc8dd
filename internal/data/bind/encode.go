package bind

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Encode turns v into a document and lends it to use, after which its memory
// is reused. A value that has no JSON form is an [*Error].
func Encode(v any, limits tape.Limits, use func(tape.Value) error) error {
	e := encoders.Get().(*encoder)
	e.limits, e.maxDepth, e.maxBytes = limits, limits.Depth(), limits.Bytes()
	// A panic in a method of the user's abandons e, which is then in no state to be reused.
	failure := e.root(v, 0)
	if failure != nil && errors.Is(failure, errCycle) {
		failure = e.root(v, cycleLevel) // so that the path ends where the cycle first closes
	}
	var err error
	if failure != nil {
		err = failure
	} else {
		err = use(e.Value())
	}
	encoders.Put(e)
	return err
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

type encoder struct {
	tape.Builder
	limits             tape.Limits
	maxDepth, maxBytes int
	scratch            []byte
	digits             [32]byte
	fromMethod         tape.Doc

	document uint64       // counts the documents that this encoder has made
	keys     []fieldKeys  // by plan number
	entries  []mapEntry   // a stack, for sorting
	level    int          // references followed
	visiting map[any]bool // those beyond cycleLevel
}

// cycleLevel is where looking for cycles starts; most data never pays for it.
const cycleLevel = 100

// root starts a new document, with references counted from the given level.
func (e *encoder) root(v any, level int) *Error {
	e.Reset()
	e.document, e.level = e.document+1, level
	if failure := e.dynamic(v); failure != nil {
		return failure
	}
	if e.Bytes() > e.maxBytes {
		return &Error{Type: reflect.TypeOf(v), Err: e.limits.SizeError()}
	}
	if invalid := e.InvalidString(); invalid.Exists() {
		return invalidUTF8(invalid.Text(), reflect.TypeFor[string](), invalid.Path())
	}
	return nil
}

// dynamic is value without reflection, for the scalars that decoded JSON is made of.
func (e *encoder) dynamic(v any) *Error {
	switch v := v.(type) {
	case nil:
		e.Scalar(tape.Null, null)
		return nil
	case string:
		e.String(v)
		return nil
	}
	value := reflect.ValueOf(v)
	return e.value(planFor(value.Type()), value)
}

var null = []byte("null")

func (e *encoder) value(p *plan, v reflect.Value) *Error {
	if p.marshalByAddr != noHook {
		if v.CanAddr() && p.marshal != p.marshalByAddr {
			return e.method(p, p.marshalByAddr, v.Addr())
		} else if p.marshal != noHook {
			return e.method(p, p.marshal, v)
		}
	}
	switch p.kind {
	case reflect.String:
		if p.typ != numberType {
			e.String(v.String())
			return nil
		}
	case reflect.Struct:
		return e.structure(p, v)
	case reflect.Array:
		return e.array(p, v)
	case reflect.Interface:
		return e.dynamic(v.Interface())
	case reflect.Pointer, reflect.Map, reflect.Slice:
		return e.reference(p, v)
	}
	kind, text, err := appendLiteral(e.scratch[:0], p, v)
	if err != nil {
		return &Error{Type: p.typ, Err: err}
	}
	e.scratch = text
	e.Scalar(kind, text)
	return nil
}

func invalidUTF8(text []byte, t reflect.Type, path string) *Error {
	_, cause := tape.CheckUTF8(text)
	return &Error{Path: path, Type: t, Err: fmt.Errorf("%w; use []byte for binary data, or strings.ToValidUTF8", cause)}
}

// reference follows a pointer, map or slice, any of which can lead back to itself.
func (e *encoder) reference(p *plan, v reflect.Value) (failure *Error) {
	if v.IsNil() {
		e.Scalar(tape.Null, null)
		return nil
	}
	var identity any
	if e.level >= cycleLevel {
		if identity = identify(v); e.visiting[identity] {
			return &Error{Type: p.typ, Err: fmt.Errorf("%w: a cycle through %s", errCycle, p.typ)}
		}
		if e.visiting == nil {
			e.visiting = make(map[any]bool)
		}
		e.visiting[identity] = true
	}
	e.level++
	switch {
	case p.kind == reflect.Pointer:
		failure = e.value(p.elem, v.Elem())
	case p.kind == reflect.Map:
		failure = e.mapping(p, v)
	case p.elem.kind == reflect.Uint8 && p.elem.marshalByAddr == noHook:
		e.scratch = base64.StdEncoding.AppendEncode(e.scratch[:0], v.Bytes())
		e.Scalar(tape.String, e.scratch)
	default:
		failure = e.array(p, v)
	}
	if e.level--; identity != nil {
		delete(e.visiting, identity)
	}
	return failure
}

func identify(v reflect.Value) any {
	identity := struct {
		typ     reflect.Type
		address uintptr
		length  int
	}{typ: v.Type(), address: v.Pointer()}
	if v.Kind() == reflect.Slice {
		identity.length = v.Len()
	}
	return identity
}

func (e *encoder) open(kind tape.Kind, p *plan) *Error {
	if e.Depth() >= e.maxDepth {
		return &Error{Type: p.typ, Err: e.limits.DepthError()}
	}
	if e.Bytes() > e.maxBytes {
		return &Error{Type: p.typ, Err: e.limits.SizeError()}
	}
	e.Open(kind)
	return nil
}

func (e *encoder) array(p *plan, v reflect.Value) *Error {
	if failure := e.open(tape.Array, p); failure != nil {
		return failure
	}
	// The first eighth of a long array says how much room the rest will need.
	const shortestSample = 16
	values, text := e.Size()
	for i := range v.Len() {
		if failure := e.value(p.elem, v.Index(i)); failure != nil {
			return failure.within(tape.IndexStep(i))
		}
		if i >= shortestSample && i == v.Len()/8 {
			nowValues, nowText := e.Size()
			e.Grow(8*(nowValues-values), 8*(nowText-text))
		}
	}
	e.Close()
	return nil
}

func isNil(v reflect.Value) bool {
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil()
}

// method lets a value write itself.
func (e *encoder) method(p *plan, how hook, v reflect.Value) *Error {
	if isNil(v) {
		e.Scalar(tape.Null, null)
		return nil
	}
	if v.CanAddr() && p.kind != reflect.Pointer && p.kind != reflect.Interface {
		v = v.Addr() // spares a copy
	}
	var text []byte
	var err error
	if t, ok := v.Interface().(*time.Time); ok {
		text, err = t.AppendText(e.scratch[:0]) // its JSON, without the round trip
	} else if how == textHook {
		text, err = v.Interface().(encoding.TextMarshaler).MarshalText()
	} else if err = e.jsonMethod(v.Interface().(json.Marshaler)); err == nil {
		return nil
	}
	if err != nil {
		return &Error{Type: p.typ, Err: fmt.Errorf("encoding %s: %w", p.typ, err)}
	}
	e.String(string(text))
	return nil
}

func (e *encoder) jsonMethod(m json.Marshaler) error {
	text, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	limits := e.limits
	limits.MaxDepth = max(1, e.maxDepth-e.Depth())
	v, err := e.fromMethod.ParseJSON(text, tape.ParseOptions{Limits: limits})
	if err == nil {
		tape.Emit(&e.Builder, v)
	}
	return err
}
