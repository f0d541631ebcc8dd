package format

import (
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// writeFlatTOON writes TOON in which {"a":{"b":1}} has become {"a.b":1}.
// Arrays stay, and the objects in them are flattened in turn.
func writeFlatTOON(out *tape.Output, v tape.Value, opts Options) error {
	if !hasInnerObject(v) {
		return toonWriter(',')(out, v, opts)
	}
	f := flattener{budget: tape.Limits{}.Expanded(v.Bytes())}
	if err := f.value(v); err != nil {
		return err
	}
	return toonWriter(',')(out, f.flat.Value(), opts)
}

// hasInnerObject reports whether flattening would change v.
func hasInnerObject(v tape.Value) bool {
	for child := range v.Children() {
		if child.Len() > 0 && (child.Kind() == tape.Object && v.Kind() == tape.Object || hasInnerObject(child)) {
			return true
		}
	}
	return false
}

type flattener struct {
	flat   tape.Builder
	keys   []byte // a stack of the dotted keys under construction
	budget int    // bytes of keys left: each leaf repeats all of its ancestors' names
}

func (f *flattener) value(v tape.Value) error {
	if v.IsScalar() {
		f.flat.Scalar(v.Kind(), v.Text())
		return nil
	}
	f.flat.Open(v.Kind())
	defer f.flat.Close()
	if v.Kind() == tape.Object {
		return f.members(v, len(f.keys))
	}
	for element := range v.Children() {
		if err := f.value(element); err != nil {
			return err
		}
	}
	return nil
}

// members adds an object's leaves to the open object, behind f.keys[start:].
func (f *flattener) members(object tape.Value, start int) error {
	prefixEnd := len(f.keys)
	for member := range object.Children() {
		f.keys = append(f.keys, member.Key()...)
		var err error
		if member.Kind() == tape.Object && member.Len() > 0 {
			f.keys = append(f.keys, '.')
			err = f.members(member, start)
		} else {
			err = f.leaf(f.keys[start:], member)
		}
		if err != nil {
			return err
		}
		f.keys = f.keys[:prefixEnd]
	}
	return nil
}

func (f *flattener) leaf(key []byte, v tape.Value) error {
	if f.budget -= len(key); f.budget < 0 {
		return errors.New("the dotted keys would be many times the size of the data")
	}
	if f.flat.Has(key) {
		return fmt.Errorf("two fields would both be named %s", tape.Excerpt(key))
	}
	f.flat.Key(key)
	return f.value(v)
}
