package bind

import (
	"bytes"
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// DecodeOptions adjusts [Decode], as the methods of a json.Decoder do.
type DecodeOptions struct {
	UseNumber             bool
	DisallowUnknownFields bool
}

// Decode stores a document in the value that target points to, which keeps no
// reference to the document. Like encoding/json it goes on after a value that
// does not fit, and returns the first such [*Error].
func Decode(src tape.Value, target any, opts DecodeOptions) error {
	v := reflect.ValueOf(target)
	if v.Kind() != reflect.Pointer || v.IsNil() {
		return &Error{Type: reflect.TypeOf(target), Err: fmt.Errorf("cannot decode into %T; pass a pointer that is not nil", target)}
	}
	d := decoder{opts: opts, keys: make([]decodedKey, src.Doc().KeyCount())}
	d.value(src, planFor(v.Type()).elem, v.Elem())
	if d.failure != nil {
		return d.failure
	}
	return nil
}

type decoder struct {
	opts    DecodeOptions
	keys    []decodedKey // by KeyID
	strings strings.Builder
	failure *Error
}

// decodedKey is what one of the document's keys last turned out to mean.
type decodedKey struct {
	name  string
	owner *plan
	field *field // nil if the owner has none of that name
}

func (d *decoder) fail(at tape.Value, t reflect.Type, cause error) {
	if d.failure == nil {
		d.failure = &Error{Path: at.Path(), Type: t, Err: cause, index: at.Index() + 1}
		d.failure.Line, d.failure.Column = at.Position()
	}
}

func (d *decoder) mismatch(src tape.Value, t reflect.Type) {
	if d.failure != nil {
		return
	}
	what := "an " + src.Kind().String()
	if src.IsScalar() {
		what = "the " + src.Kind().String() + " " + tape.Excerpt(src.Text())
		if src.Kind() != tape.String {
			what = strings.ReplaceAll(what, `"`, "")
		}
	}
	d.fail(src, t, fmt.Errorf("cannot decode %s into %s", what, t))
}

// string copies text. Short strings share small blocks, which spares most of
// the allocations while one string that is kept holds on to little else.
func (d *decoder) string(text []byte) string {
	const largestBlock = 1024
	if len(text) > largestBlock/8 {
		return string(text)
	}
	if d.strings.Cap()-d.strings.Len() < len(text) {
		size := min(2*(d.strings.Cap()+len(text)), largestBlock)
		d.strings.Reset()
		d.strings.Grow(size)
	}
	start := d.strings.Len()
	d.strings.Write(text)
	return d.strings.String()[start:]
}

func (d *decoder) keyName(member tape.Value) string {
	key := &d.keys[member.KeyID()]
	if key.name == "" {
		key.name = d.string(member.Key())
	}
	return key.name
}

// value stores src in v, which is addressable.
func (d *decoder) value(src tape.Value, p *plan, v reflect.Value) {
	kind := src.Kind()
	switch {
	case p.unmarshal != noHook && d.method(src, p, v):
	case p.kind == reflect.Pointer:
		d.pointer(src, p, v)
	case p.kind == reflect.Interface:
		d.iface(src, p, v)
	case kind == tape.String:
		d.text(src, p, v)
	case kind == tape.Number && setNumber(v, p, src.Text()):
	case kind == tape.Bool && p.kind == reflect.Bool:
		v.SetBool(src.Text()[0] == 't')
	case kind == tape.Object && p.kind == reflect.Struct:
		d.structure(src, p, v)
	case kind == tape.Object && p.kind == reflect.Map:
		d.mapping(src, p, v)
	case kind == tape.Array && (p.kind == reflect.Slice || p.kind == reflect.Array):
		d.array(src, p, v)
	case kind != tape.Null:
		d.mismatch(src, p.typ)
	case p.kind == reflect.Map || p.kind == reflect.Slice:
		v.SetZero()
	}
}

// method lets a value read itself, and reports whether that settled it.
func (d *decoder) method(src tape.Value, p *plan, v reflect.Value) bool {
	if !v.CanInterface() || p.unmarshal == textHook && src.Kind() == tape.Null {
		return false
	}
	var err error
	switch target := v.Addr().Interface(); {
	case src.Kind() == tape.String && (p.unmarshal == textHook || p.typ == timeType):
		err = target.(encoding.TextUnmarshaler).UnmarshalText(bytes.Clone(src.Text()))
	case p.unmarshal == jsonHook:
		err = target.(json.Unmarshaler).UnmarshalJSON(tape.AppendJSON(nil, src))
	default:
		d.mismatch(src, p.typ)
	}
	if err != nil {
		d.fail(src, p.typ, fmt.Errorf("decoding %s: %w", p.typ, err))
	}
	return true
}

func (d *decoder) pointer(src tape.Value, p *plan, v reflect.Value) {
	if src.Kind() == tape.Null && v.CanSet() {
		v.SetZero()
	} else if d.allocate(src, v) {
		d.value(src, p.elem, v.Elem())
	}
}

func (d *decoder) allocate(src tape.Value, pointer reflect.Value) bool {
	if pointer.IsNil() {
		if !pointer.CanSet() {
			d.fail(src, pointer.Type(), fmt.Errorf("cannot set the embedded %s, since its type is not exported", pointer.Type()))
			return false
		}
		pointer.Set(reflect.New(pointer.Type().Elem()))
	}
	return true
}

// iface decodes through a pointer that the interface already holds, or else replaces its content.
func (d *decoder) iface(src tape.Value, p *plan, v reflect.Value) {
	held, isNull := v.Elem(), src.Kind() == tape.Null
	switch {
	case held.Kind() == reflect.Pointer && !held.IsNil() && held.Elem() != v && (!isNull || held.Elem().Kind() == reflect.Pointer):
		d.value(src, planFor(held.Type()).elem, held.Elem())
	case isNull:
		v.SetZero()
	case p.typ.NumMethod() > 0:
		d.mismatch(src, p.typ)
	default:
		if value := d.dynamic(src); value != nil {
			v.Set(reflect.ValueOf(value))
		}
	}
}

func (d *decoder) dynamic(src tape.Value) any {
	switch src.Kind() {
	case tape.Bool:
		return src.Text()[0] == 't'
	case tape.Number:
		return d.dynamicNumber(src)
	case tape.String:
		return d.string(src.Text())
	case tape.Array:
		elements := make([]any, 0, src.Len())
		for element := range src.Children() {
			elements = append(elements, d.dynamic(element))
		}
		return elements
	case tape.Object:
		members := make(map[string]any, src.Len())
		for member := range src.Children() {
			members[d.keyName(member)] = d.dynamic(member)
		}
		return members
	}
	return nil
}

func (d *decoder) dynamicNumber(src tape.Value) any {
	text := src.Text()
	if d.opts.UseNumber {
		return json.Number(d.string(text))
	}
	f, ok := parseFloat(text, false)
	const alwaysExact = 15 // digits
	if len(text) > alwaysExact && !bytes.ContainsAny(text, ".eE") && strconv.FormatFloat(f, 'f', -1, 64) != string(text) {
		return json.Number(d.string(text))
	}
	if !ok {
		d.mismatch(src, reflect.TypeFor[float64]())
		return nil
	}
	return f
}

func (d *decoder) text(src tape.Value, p *plan, v reflect.Value) {
	switch text := src.Text(); {
	case p.kind == reflect.String && (p.typ != numberType || tape.IsNumber(text)):
		v.SetString(d.string(text))
	case p.kind == reflect.Slice && p.elem.kind == reflect.Uint8:
		data, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		if err != nil {
			d.fail(src, p.typ, err)
			return
		}
		v.SetBytes(data)
	default:
		d.mismatch(src, p.typ)
	}
}

func (d *decoder) array(src tape.Value, p *plan, v reflect.Value) {
	n := src.Len()
	switch {
	case p.kind == reflect.Array && n > v.Len():
		d.fail(src, p.typ, fmt.Errorf("cannot decode %d elements into %s", n, p.typ))
		return
	case p.kind == reflect.Array:
		v.Slice(n, v.Len()).Clear()
	case n == 0:
		v.Set(reflect.MakeSlice(p.typ, 0, 0))
	default:
		v.Grow(max(0, n-v.Len()))
		v.SetLen(n)
	}
	for i, element := 0, src.First(); i < n; i++ {
		d.value(element, p.elem, v.Index(i))
		element = element.Next()
	}
}

func (d *decoder) structure(src tape.Value, p *plan, v reflect.Value) {
	for left, member := src.Len(), src.First(); left > 0; left-- {
		key := &d.keys[member.KeyID()]
		if key.owner != p {
			key.owner, key.field = p, p.lookup(member.Key())
		}
		switch f := key.field; {
		case f == nil:
			if d.opts.DisallowUnknownFields && d.failure == nil {
				d.fail(member, p.typ, fmt.Errorf("%s has no field %s", p.typ, tape.Excerpt(member.Key())))
			}
		case f.direct == reflect.String && member.Kind() == tape.String:
			v.Field(f.Index[0]).SetString(d.string(member.Text()))
		case len(f.Index) == 1 && !f.Quoted:
			d.value(member, f.plan, v.Field(f.Index[0]))
		default:
			d.field(member, f, v)
		}
		member = member.Next()
	}
}

func (p *plan) lookup(name []byte) *field {
	if f := p.byName[string(name)]; f != nil {
		return f
	}
	var buf [64]byte
	return p.byFold[string(appendFolded(buf[:0], name))]
}

// field stores in a field that is embedded or has the option "string".
func (d *decoder) field(src tape.Value, f *field, v reflect.Value) {
	for _, i := range f.Index {
		if v.Kind() == reflect.Pointer {
			if !d.allocate(src, v) {
				return
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	if !f.Quoted || src.Kind() == tape.Null {
		d.value(src, f.plan, v)
	} else if err := d.quoted(src, f.plan, v); err != nil {
		d.fail(src, f.Type, err)
	}
}

func (d *decoder) quoted(src tape.Value, p *plan, v reflect.Value) error {
	var inner tape.Value
	if src.Kind() == tape.String {
		inner, _ = tape.ParseJSON(src.Text(), tape.ParseOptions{})
	}
	if !inner.Exists() || !inner.IsScalar() {
		return fmt.Errorf(`a field with the option "string" needs its %s inside a string`, p.typ)
	}
	nested := decoder{opts: d.opts}
	if nested.value(inner, p, v); nested.failure != nil {
		return nested.failure.Err
	}
	return nil
}

func (d *decoder) mapping(src tape.Value, p *plan, v reflect.Value) {
	keyPlan := planFor(p.typ.Key())
	key, element := reflect.New(keyPlan.typ).Elem(), reflect.New(p.elem.typ).Elem()
	unmarshaler, _ := key.Addr().Interface().(encoding.TextUnmarshaler)
	if k := keyPlan.kind; unmarshaler == nil && k != reflect.String && !isInt(k) && !isUint(k) {
		d.mismatch(src, p.typ)
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(p.typ, src.Len()))
	}
	for member := range src.Children() {
		var err error
		switch key.SetZero(); {
		case unmarshaler != nil:
			err = unmarshaler.UnmarshalText(bytes.Clone(member.Key()))
		case keyPlan.kind == reflect.String:
			key.SetString(d.keyName(member))
		case !setNumber(key, keyPlan, member.Key()):
			err = errors.New("not an integer in range")
		}
		if err != nil {
			d.fail(member, keyPlan.typ, fmt.Errorf("decoding the key %s into %s: %w", tape.Excerpt(member.Key()), keyPlan.typ, err))
			continue
		}
		element.SetZero()
		d.value(member, p.elem, element)
		v.SetMapIndex(key, element)
	}
}
