// Package toonstruct writes Go structs and slices straight to TOON.
//
// It is only a shortcut. Going through a tape writes every value twice, which
// leaves Marshal slower than encoding/json on small records. Whatever is
// unusual (maps, interfaces, marshalers, lists of lists, a possible keyed
// table, any error) is declined, and takes the general way. Tests check that
// the two ways write the same bytes.
package toonstruct

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// Encode writes v to an empty output that has no writer, or reports false and
// leaves it empty.
func Encode(out *tape.Output, v any, opts tooncodec.EncodeOptions, limits tape.Limits) bool {
	value := reflect.ValueOf(v)
	if v == nil || limits != (tape.Limits{}) {
		return false
	}
	s := shapeOf(value.Type())
	if s == nil {
		return false
	}
	e := encoder{Output: *out, indent: cmp.Or(opts.Indent, tooncodec.DefaultIndent), delimiter: cmp.Or(opts.Delimiter, ',')}
	switch s, value = resolve(s, value); {
	case s.form == record:
		e.fields(s, value, 0)
	case s.form == slice && value.Len() > 0:
		e.array(s, value, 0)
	default:
		return false
	}
	if out.Buf = e.Buf; e.declined || len(e.Buf) > tape.DefaultMaxBytes || !vector.ValidUTF8(e.Buf) {
		out.Buf = e.Buf[:0]
		return false
	}
	return true
}

// deepest is far below the depth limit, so cycles are left to the general way too.
const deepest = 64

type encoder struct {
	tape.Output
	indent    int
	delimiter byte
	declined  bool
	scratch   []byte

	// A row's layout says, of each field that can vary, whether it is absent, a
	// scalar or a struct. Rows of one type have the same keys if it is the same.
	layout, firstLayout []byte
}

// fields writes a struct's fields at a depth, the first on the current line.
func (e *encoder) fields(s *shape, v reflect.Value, depth int) {
	if e.declined = e.declined || depth > deepest || len(e.Buf) > tape.DefaultMaxBytes; e.declined {
		return
	}
	written, records := 0, 0
	for i := range s.fields {
		f := &s.fields[i]
		member := f.shape
		var value reflect.Value
		if f.plain {
			value = v.Field(f.Index[0])
		} else if member, value = f.in(v); member == nil {
			continue
		}
		if written++; written > 1 {
			e.Newline(depth * e.indent)
		}
		buf := tape.AppendShort(e.Buf, f.key)
		switch {
		case member.form < slice:
			e.Buf = e.appendScalar(append(buf, ':', ' '), member, value)
		case member.form == record:
			e.Buf, records = append(buf, ':'), records+1
			e.Newline((depth + 1) * e.indent)
			e.fields(member, value, depth+1)
		case value.Len() == 0:
			e.Buf = append(buf, ": []"...)
		default:
			e.Buf = buf
			e.array(member, value, depth)
		}
	}
	if mayBeKeyedTable := written > 1 && records == written; mayBeKeyedTable || written == 0 {
		e.declined = true
	}
}

func (e *encoder) array(s *shape, v reflect.Value, depth int) {
	e.Buf = strconv.AppendInt(append(e.Buf, '['), int64(v.Len()), 10)
	if e.delimiter != ',' {
		e.Buf = append(e.Buf, e.delimiter)
	}
	e.Buf = append(e.Buf, ']')
	if s.elem.flat && len(s.elem.fields) > 0 {
		e.flatTable(s.elem, v, depth)
		return
	}
	start := len(e.Buf)
	if e.tryInline(s.elem, v) {
		return
	}
	if e.Buf = e.Buf[:start]; e.tryTable(s.elem, v, depth) {
		return
	}
	e.Buf = append(e.Buf[:start], ':')
	for i := 0; i < v.Len() && !e.declined; i++ {
		e.Newline((depth + 1) * e.indent)
		e.Buf = append(e.Buf, '-', ' ')
		switch item, value := resolve(s.elem, v.Index(i)); item.form {
		case record:
			e.fields(item, value, depth+2)
		case slice:
			e.declined = true
		default:
			e.Buf = e.appendScalar(e.Buf, item, value)
		}
	}
}

func (e *encoder) tryInline(element *shape, v reflect.Value) bool {
	e.Buf = append(e.Buf, ':', ' ')
	for i := range v.Len() {
		s, value := resolve(element, v.Index(i))
		if s.form >= slice {
			return false
		}
		e.Buf = append(e.appendScalar(e.Buf, s, value), e.delimiter)
	}
	e.Buf = e.Buf[:len(e.Buf)-1]
	return true
}

// flatTable is tryTable for a type whose rows cannot disagree.
func (e *encoder) flatTable(row *shape, v reflect.Value, depth int) {
	buf, separator := e.Buf, byte('{')
	for i := range row.fields {
		buf, separator = tape.AppendShort(append(buf, separator), row.fields[i].key), e.delimiter
	}
	e.Buf = append(buf, '}', ':')
	for i := range v.Len() {
		e.Newline((depth + 1) * e.indent)
		buf, cells := e.Buf, v.Index(i)
		for j := range row.fields {
			f := &row.fields[j]
			buf = append(e.appendScalar(buf, f.shape, cells.Field(f.Index[0])), e.delimiter)
		}
		e.Buf = buf[:len(buf)-1]
	}
}

// tryTable writes rows for as long as they agree. If one does not, the caller starts again.
func (e *encoder) tryTable(element *shape, v reflect.Value, depth int) bool {
	if s, first := resolve(element, v.Index(0)); s.form != record || !e.fieldList(s, first, 0) {
		return false
	}
	e.Buf = append(e.Buf, ':')
	for i := range v.Len() {
		e.Newline((depth + 1) * e.indent)
		e.layout = e.layout[:0]
		if s, row := resolve(element, v.Index(i)); s.form != record || !e.cells(s, row, 0) {
			return false
		}
		if i == 0 {
			e.firstLayout = append(e.firstLayout[:0], e.layout...)
		} else if !bytes.Equal(e.layout, e.firstLayout) {
			return false
		}
		e.Buf = e.Buf[:len(e.Buf)-1] // the last cell's delimiter
	}
	return true
}

// fieldList reports false if the struct is empty or holds an array, at any level.
func (e *encoder) fieldList(s *shape, v reflect.Value, level int) bool {
	separator := byte('{')
	for i := range s.fields {
		member, value := s.fields[i].in(v)
		if member == nil {
			continue
		}
		e.Buf, separator = append(append(e.Buf, separator), s.fields[i].key...), e.delimiter
		if member.form == slice || member.form == record && (e.tooDeep(level) || !e.fieldList(member, value, level+1)) {
			return false
		}
	}
	e.Buf = append(e.Buf, '}')
	return separator != '{'
}

func (e *encoder) cells(s *shape, v reflect.Value, level int) bool {
	for i := range s.fields {
		f := &s.fields[i]
		switch member, value := f.in(v); {
		case member == nil:
			e.layout = append(e.layout, '-')
		case member.form < slice:
			e.Buf = append(e.appendScalar(e.Buf, member, value), e.delimiter)
		case member.form == slice || e.tooDeep(level):
			return false
		default:
			if e.layout = append(e.layout, '{'); !e.cells(member, value, level+1) {
				return false
			}
		}
		if !f.plain {
			e.layout = append(e.layout, ',')
		}
	}
	return true
}

func (e *encoder) tooDeep(level int) bool {
	e.declined = e.declined || level > deepest
	return e.declined
}

func (e *encoder) appendScalar(dst []byte, s *shape, v reflect.Value) []byte {
	start := len(dst)
	switch s.form {
	case text:
		dst = append(dst, v.String()...)
	case signed:
		return strconv.AppendInt(dst, v.Int(), 10)
	case unsigned:
		return strconv.AppendUint(dst, v.Uint(), 10)
	case boolean:
		return strconv.AppendBool(dst, v.Bool())
	case null:
		return append(dst, "null"...)
	case float:
		f := v.Float()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			e.declined = true
		}
		if f == 0 || e.declined { // TOON has no -0
			return append(dst, '0')
		}
		return bind.AppendFloat(dst, f, v.Kind() == reflect.Float32)
	case instant:
		t, _ := reflect.TypeAssert[time.Time](v)
		if written, err := t.AppendText(dst); err == nil {
			dst = written
		} else {
			e.declined = true
		}
	}
	if !tooncodec.NeedsQuotes(dst[start:], e.delimiter) {
		return dst
	}
	e.scratch = append(e.scratch[:0], dst[start:]...)
	return tooncodec.AppendQuoted(dst[:start], e.scratch)
}
