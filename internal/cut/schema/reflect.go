package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// FromType returns the schema of what encoding/json would read into a Go type.
// The tags `description` and `enum`, a comma-separated list, add to a field.
func FromType(t reflect.Type) (*Schema, error) {
	r := reflector{root: t}
	for r.root.Kind() == reflect.Pointer {
		r.root = r.root.Elem()
	}
	r.out.Open(tape.Object)
	r.keywords(r.root, "")
	if r.recursive != nil {
		r.open("$defs", tape.Object)
		for i := 0; i < len(r.recursive); i++ {
			r.open(r.definition(i), tape.Object)
			r.keywords(r.recursive[i], "")
			r.out.Close()
		}
		r.out.Close()
	}
	r.out.Close()
	if r.err != nil {
		return nil, r.err
	}
	return Compile(r.out.Value())
}

// A reflector writes types in place, and refers only to those that contain themselves.
type reflector struct {
	out       tape.Builder
	root      reflect.Type
	recursive []reflect.Type
	err       error
}

func (r *reflector) open(key string, kind tape.Kind) {
	r.out.Key([]byte(key))
	r.out.Open(kind)
}

func (r *reflector) set(key string, kind tape.Kind, text string) {
	r.out.Key([]byte(key))
	r.out.Scalar(kind, []byte(text))
}

func (r *reflector) definition(i int) string {
	name, _, _ := strings.Cut(r.recursive[i].Name(), "[")
	return name + strconv.Itoa(i+1)
}

// use writes the keywords for a value of type t, by reference if it must.
func (r *reflector) use(t reflect.Type, enum string) {
	switch {
	case t.Name() == "" || !contains(t, t, map[reflect.Type]bool{}):
		r.keywords(t, enum)
	case t == r.root:
		r.set("$ref", tape.String, "#")
	default:
		if !slices.Contains(r.recursive, t) {
			r.recursive = append(r.recursive, t)
		}
		r.set("$ref", tape.String, "#/$defs/"+r.definition(slices.Index(r.recursive, t)))
	}
}

func contains(t, target reflect.Type, seen map[reflect.Type]bool) bool {
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		parts = append(parts, t.Elem())
	case reflect.Struct:
		for _, field := range bind.Fields(t) {
			parts = append(parts, field.Type)
		}
	}
	seen[t] = true
	return slices.ContainsFunc(parts, func(part reflect.Type) bool {
		return part == target || !seen[part] && contains(part, target, seen)
	})
}

func (r *reflector) keywords(t reflect.Type, enum string) {
	zero, pointer := reflect.Zero(t), reflect.PointerTo(t)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		r.set("type", tape.String, "string")
		r.set("format", tape.String, "date-time")
	case t == reflect.TypeFor[json.Number]() || zero.CanFloat():
		r.scalar("number", tape.Number, enum)
	case kind == reflect.Interface || pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
	case kind == reflect.String || pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()),
		kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		r.scalar("string", tape.String, enum)
	case kind == reflect.Bool:
		r.set("type", tape.String, "boolean")
	case zero.CanInt() || zero.CanUint():
		if r.scalar("integer", tape.Number, enum); zero.CanUint() {
			r.set("minimum", tape.Number, "0")
		}
	case kind == reflect.Pointer:
		r.nullable(func() { r.use(t.Elem(), enum) })
	case kind == reflect.Slice || kind == reflect.Array:
		r.collection("array", "items", t.Elem(), enum)
		if kind == reflect.Array {
			r.set("minItems", tape.Number, strconv.Itoa(t.Len()))
			r.set("maxItems", tape.Number, strconv.Itoa(t.Len()))
		}
	case kind == reflect.Map:
		r.collection("object", "additionalProperties", t.Elem(), enum)
	case kind == reflect.Struct:
		r.record(bind.Fields(t))
	default:
		r.err = fmt.Errorf(`a %s cannot be part of a reply; tag its field json:"-"`, t)
	}
}

func (r *reflector) scalar(typeName string, kind tape.Kind, enum string) {
	if r.set("type", tape.String, typeName); enum == "" {
		return
	}
	r.open("enum", tape.Array)
	for value := range strings.SplitSeq(enum, ",") {
		text := []byte(strings.TrimSpace(value))
		if kind == tape.Number && !tape.IsNumber(text) {
			r.err = fmt.Errorf("the tag enum:%q is on a number, and %q is not one", enum, text)
		}
		r.out.Scalar(kind, text)
	}
	r.out.Close()
}

func (r *reflector) nullable(keywords func()) {
	r.open("anyOf", tape.Array)
	for _, branch := range []func(){keywords, func() { r.set("type", tape.String, "null") }} {
		r.out.Open(tape.Object)
		branch()
		r.out.Close()
	}
	r.out.Close()
}

func (r *reflector) collection(typeName, keyword string, element reflect.Type, enum string) {
	r.set("type", tape.String, typeName)
	r.open(keyword, tape.Object)
	r.use(element, enum)
	r.out.Close()
}

func (r *reflector) record(fields []bind.Field) {
	r.set("type", tape.String, "object")
	r.open("properties", tape.Object)
	for _, field := range fields {
		r.open(field.Name, tape.Object)
		if description := field.Tag.Get("description"); description != "" {
			r.set("description", tape.String, description)
		}
		if field.Quoted {
			field.Type = reflect.TypeFor[string]()
		}
		r.use(field.Type, field.Tag.Get("enum"))
		r.out.Close()
	}
	r.out.Close()
	r.open("required", tape.Array)
	for _, field := range fields {
		if !field.OmitEmpty && !field.OmitZero {
			r.out.Scalar(tape.String, []byte(field.Name))
		}
	}
	r.out.Close()
	r.set("additionalProperties", tape.Bool, "false")
}
