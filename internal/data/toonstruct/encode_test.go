package toonstruct_test

import (
	"fmt"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/data/toonstruct"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func anyType(g *testgen.Generator, depth int) reflect.Type {
	switch choice := g.IntN(8); {
	case depth == 0 || choice < 2:
		return reflect.TypeOf(testgen.Pick[any](g, "", "", 0, uint16(0), 0.5, float32(0), true, time.Time{}))
	case choice == 2:
		return reflect.PointerTo(anyType(g, depth-1))
	case choice < 5:
		return reflect.SliceOf(anyType(g, depth-1))
	}
	fields := make([]reflect.StructField, 1+g.IntN(3))
	for i := range fields {
		tag := fmt.Sprintf(`json:"%s%d%s"`, testgen.Pick(g, "k", "a b"), i, testgen.Pick(g, "", "", ",omitempty", ",omitzero"))
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: anyType(g, depth-1), Tag: reflect.StructTag(tag)}
	}
	return reflect.StructOf(fields)
}

func fill(g *testgen.Generator, v reflect.Value) {
	switch {
	case g.IntN(8) == 0:
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(g.Int64N(1e9), 0).UTC()))
	case v.Kind() == reflect.String:
		v.SetString(g.Text())
	case v.CanInt():
		v.SetInt(g.Int64N(200) - 100)
	case v.CanUint():
		v.SetUint(g.Uint64N(100))
	case v.CanFloat():
		v.SetFloat(testgen.Pick(g, math.Copysign(0, -1), 1.25, -7, 1e-7, 1e21, g.Float64()))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(g, v.Elem())
	case v.Kind() == reflect.Slice:
		n := g.IntN(4)
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(g, v.Index(i))
		}
	default:
		for _, member := range v.Fields() {
			fill(g, member)
		}
	}
}

// check reports whether the shortcut was taken.
func check(t *testing.T, v any, opts tooncodec.EncodeOptions) bool {
	var got, want tape.Output
	taken := toonstruct.Encode(&got, v, opts, tape.Limits{})
	err := bind.Encode(v, tape.Limits{}, func(root tape.Value) error {
		tooncodec.Encode(&want, root, opts)
		return nil
	})
	if taken && (err != nil || string(got.Buf) != string(want.Buf)) || !taken && len(got.Buf) > 0 {
		t.Fatalf("%T: got\n%s\nwant %v\n%s", v, got.Buf, err, want.Buf)
	}
	return taken
}

func TestSameBytesAsTheGeneralWay(t *testing.T) {
	g, taken := testgen.New(1), 0
	for range testgen.Cases(1500) {
		typ := anyType(g, 4)
		for range 8 {
			v := reflect.New(typ)
			fill(g, v.Elem())
			if check(t, v.Interface(), tooncodec.EncodeOptions{Indent: 1 + g.IntN(3), Delimiter: testgen.Pick[byte](g, ',', '\t', '|')}) {
				taken++
			}
		}
	}
	if taken < testgen.Cases(3000) {
		t.Errorf("the shortcut took only %d values", taken)
	}
}

type link struct {
	N    float64
	Next *link
	*Label
}

type Label struct{ Text string }

type links []links

func TestRecursionAndErrors(t *testing.T) {
	loop, selfSlice := &link{}, links{nil}
	loop.Next, selfSlice[0] = loop, selfSlice
	for v, want := range map[any]bool{
		&[]link{{Next: &link{}, Label: &Label{"x"}}, {Next: &link{}, Label: &Label{}}}: true,
		&[]link{{Label: &Label{"x"}}, {}}:                                              true,
		loop:                                                                           false,
		&[]*link{loop}:                                                                 false,
		&[]*link{{}, loop}:                                                             false,
		&selfSlice:                                                                     false,
		&link{N: math.Inf(1)}:                                                          false,
		&Label{"\xff"}:                                                                 false,
		&[]time.Time{time.Unix(1e12, 0)}:                                               false,
	} {
		if got := check(t, v, tooncodec.EncodeOptions{}); got != want {
			t.Errorf("%T: shortcut taken: %t", v, got)
		}
	}
}
