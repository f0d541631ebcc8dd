package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Example returns a document of this shape, for estimating what a reply costs.
// Its main array has the given number of rows, and every other collection two.
// Optional fields are present, but an array's second item lacks those that a row
// could not fill, so that it is a list wherever the prompt shows one. Values are
// ordinary words and small numbers, and do not keep to bounds or patterns.
func (s *Shape) Example(rows int) tape.Value {
	e := exampler{main: s.MainArray(), rows: rows, open: map[*Shape]int{}}
	e.value(s)
	return e.out.Value()
}

type exampler struct {
	out    tape.Builder
	main   *Form
	rows   int
	open   map[*Shape]int
	turn   int  // varies the values
	sparse bool // in an array's second item
}

// maxExampleBytes stops a schema that multiplies at every level.
const maxExampleBytes = 4 << 20

func (e *exampler) value(s *Shape) {
	i := slices.IndexFunc(s.Forms, func(f *Form) bool { return f.Kind != tape.Null })
	if i < 0 || !e.enters(s) {
		e.out.Scalar(tape.Null, []byte("null"))
		return
	}
	e.open[s]++
	defer func() { e.open[s]-- }()
	e.turn++
	switch f := s.Forms[i]; {
	case f.Enum != nil:
		tape.Emit(&e.out, f.Enum[e.turn%len(f.Enum)])
	case f.Kind == tape.Array:
		e.array(f)
	case f.Kind == tape.Object:
		e.object(f)
	default:
		e.out.Scalar(f.Kind, []byte(e.scalar(f)))
	}
}

// enters allows one repetition of a recursive shape.
func (e *exampler) enters(s *Shape) bool {
	return s != nil && e.open[s] < 2 && e.out.Bytes() < maxExampleBytes
}

func (e *exampler) array(f *Form) {
	n := min(max(2, len(f.Prefix), f.Size.Min), f.Size.Max)
	if f == e.main {
		n, e.main = e.rows, nil
	}
	e.out.Open(tape.Array)
	outer := e.sparse
	for i := 0; i < n && e.enters(f.Item(i)); i++ {
		e.sparse = i == 1
		e.value(f.Item(i))
	}
	e.sparse = outer
	e.out.Close()
}

func (e *exampler) object(f *Form) {
	e.out.Open(tape.Object)
	for _, field := range f.Fields {
		if !e.sparse || field.AlwaysWritable() {
			e.out.Key([]byte(field.Name))
			e.value(field.Shape)
		}
	}
	for i := 0; i < 2 && f.Fields == nil && e.enters(f.Rest); i++ {
		e.out.Key([]byte("key" + strconv.Itoa(e.turn)))
		e.value(f.Rest)
	}
	e.out.Close()
}

func (e *exampler) scalar(f *Form) string {
	switch {
	case f.Kind == tape.Bool:
		return strconv.FormatBool(e.turn%2 == 0)
	case f.Kind == tape.Number && f.Integer:
		return strconv.Itoa(e.turn * 37 % 500)
	case f.Kind == tape.Number:
		return strconv.Itoa(e.turn*37%500) + ".25"
	case f.Format != nil:
		return f.Format.Example
	}
	words := strings.Split("Harbour,north wing,Maple,second draft,Copper,open question,Lantern", ",")
	return words[e.turn%len(words)]
}
