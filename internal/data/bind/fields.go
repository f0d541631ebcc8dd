package bind

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Field is a struct field as encoding/json sees it.
type Field struct {
	Name      string
	Type      reflect.Type
	Tag       reflect.StructTag
	Index     []int // through embedded structs
	OmitEmpty bool
	OmitZero  bool
	Quoted    bool // the option "string", on a type that it applies to

	named bool // by its tag
}

// Fields returns a struct's fields in order, with those of embedded structs
// promoted. Of several with one name the shallowest wins, then the one named
// by a tag; if that leaves a tie, none does.
func Fields(t reflect.Type) []Field {
	candidates := candidateFields(t)
	slices.SortStableFunc(candidates, func(a, b Field) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.rank()-b.rank()) })
	var fields []Field
	for i, f := range candidates {
		beaten := i > 0 && candidates[i-1].Name == f.Name
		tied := i+1 < len(candidates) && candidates[i+1].Name == f.Name && candidates[i+1].rank() == f.rank()
		if !beaten && !tied {
			fields = append(fields, f)
		}
	}
	slices.SortFunc(fields, func(a, b Field) int { return slices.Compare(a.Index, b.Index) })
	return fields
}

func (f Field) rank() int {
	if f.named {
		return 2 * len(f.Index)
	}
	return 2*len(f.Index) + 1
}

// candidateFields searches the embedded structs level by level. A struct that
// is embedded twice on one level is searched twice, so that its fields tie.
func candidateFields(root reflect.Type) (candidates []Field) {
	searched := make(map[reflect.Type]bool)
	for level := []Field{{Type: root}}; len(level) > 0; {
		var next []Field
		for _, embedded := range level {
			searched[embedded.Type] = true
		}
		for _, embedded := range level {
			for sf := range embedded.Type.Fields() {
				f, ok := readTag(sf)
				f.Index = slices.Concat(embedded.Index, sf.Index)
				switch target := pointee(sf.Type); {
				case !ok:
				case !sf.Anonymous || f.named || target.Kind() != reflect.Struct:
					candidates = append(candidates, f)
				case !searched[target]:
					next = append(next, Field{Type: target, Index: f.Index})
				}
			}
		}
		level = next
	}
	return candidates
}

func readTag(sf reflect.StructField) (f Field, visible bool) {
	tag, kind := sf.Tag.Get("json"), pointee(sf.Type).Kind()
	if tag == "-" || !sf.IsExported() && (!sf.Anonymous || kind != reflect.Struct) {
		return f, false
	}
	parts := strings.Split(tag, ",")
	f = Field{Name: sf.Name, Type: sf.Type, Tag: sf.Tag}
	if f.named = parts[0] != "" && !strings.ContainsFunc(parts[0], notInTagName); f.named {
		f.Name = parts[0]
	}
	f.OmitEmpty = slices.Contains(parts[1:], "omitempty")
	f.OmitZero = slices.Contains(parts[1:], "omitzero")
	f.Quoted = slices.Contains(parts[1:], "string") &&
		(kind == reflect.Bool || kind == reflect.String || isInt(kind) || isUint(kind) || isFloat(kind))
	return f, true
}

func notInTagName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		return t.Elem()
	}
	return t
}

// appendFolded appends a form of name that is the same for all its spellings
// in upper and lower case: each letter's lowest.
func appendFolded(dst, name []byte) []byte {
	for _, r := range string(name) {
		lowest := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			lowest = min(lowest, other)
		}
		dst = utf8.AppendRune(dst, lowest)
	}
	return dst
}

// Omits reports whether the field is left out when it holds v.
func (f *Field) Omits(v reflect.Value) bool {
	return f.OmitEmpty && isEmpty(v) || f.OmitZero && isZero(v)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Array, reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct, reflect.Chan, reflect.Func, reflect.Complex64, reflect.Complex128:
		return false
	}
	return v.IsZero()
}

type zeroer interface{ IsZero() bool }

var zeroerType = reflect.TypeFor[zeroer]()

// isZero asks the value's IsZero method if it has one, but never through nil.
func isZero(v reflect.Value) bool {
	t := v.Type()
	if !t.Implements(zeroerType) {
		if !reflect.PointerTo(t).Implements(zeroerType) {
			return v.IsZero()
		}
		if !v.CanAddr() {
			addressable := reflect.New(t).Elem()
			addressable.Set(v)
			v = addressable
		}
		v = v.Addr()
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() || v.Interface().(zeroer).IsZero()
}
