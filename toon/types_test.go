package toon_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	legacyrand "math/rand"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/toon"
)

type tagged struct {
	Renamed  string    `json:"renamed"`
	Skipped  string    `json:"-"`
	Dash     int       `json:"-,"` //nolint:staticcheck // the key "-", as encoding/json spells it
	Spaced   bool      `json:"two words"`
	Empty    []int     `json:",omitempty"`
	Pointer  *int      `json:"pointer,omitempty"`
	Zero     point     `json:"zero,omitzero"`
	When     time.Time `json:"when,omitzero"`
	Odd      evenIsNil `json:"odd,omitzero"`
	ID       int64     `json:"id,string"`
	Ratio    *float64  `json:"ratio,string"`
	Flag     bool      `json:"flag,string"`
	Quoted   string    `json:"quoted,string"`
	internal int
}

type point struct{ X, Y float64 }

type evenIsNil int

func (n *evenIsNil) IsZero() bool { return *n%2 == 0 }

type Base struct {
	ID   int
	Name string
	Tie  string
}

type Extra struct {
	Tie    string
	Winner string `json:"Name"`
	point
}

type embedding struct {
	Base
	*Extra
	ID    string
	Named point `json:"named"`
}

// celsius converts itself with JSON methods on its pointer.
type celsius struct{ degrees int }

func (c *celsius) MarshalJSON() ([]byte, error) {
	if c.degrees < -273 {
		return nil, errTooCold
	}
	return fmt.Appendf(nil, `{ "unit": "C", "value": %d }`, c.degrees), nil
}

func (c *celsius) UnmarshalJSON(text []byte) error {
	var fields struct{ Value int }
	err := json.Unmarshal(text, &fields)
	c.degrees = fields.Value
	return err
}

var errTooCold = errors.New("too cold")

// level converts itself with text methods.
type level uint8

func (l level) MarshalText() ([]byte, error) { return bytes.Repeat([]byte("!"), int(l)), nil }

func (l *level) UnmarshalText(text []byte) error {
	*l = level(len(text))
	return nil
}

type tree struct {
	Label    string
	Children []*tree `json:",omitempty"`
}

type scalars struct {
	B   bool
	I8  int8
	I   int
	I64 int64
	U16 uint16
	U64 uint64
	F32 float32
	F64 float64
	S   string
}

type containers struct {
	Rows   []scalars
	Bytes  []byte
	Array  [2]uint8
	ByName map[string]point
	ByID   map[int16][]string
	Nested [][]*int32
}

func sampleValues(t *testing.T) []any {
	when := time.Date(2031, 4, 9, 6, 15, 0, 5e8, time.UTC)
	values := []any{
		nil, true, "", "true", "a: b", 42, uint64(math.MaxUint64), int64(math.MinInt64), 1e21, 1e-7, 14.5, -0.07, float32(0.1), float32(1e-6),
		[]int(nil), []int{}, map[string]int(nil), map[string]int{}, struct{}{}, []struct{}{{}, {}}, [0]int{}, []byte{}, new(new(7)),
		tagged{}, &tagged{Odd: 2, Empty: []int{}},
		tagged{"r", "s", 1, true, []int{1}, new(0), point{1, 2}, when, 3, math.MaxInt64, new(1e-9), true, `<"q">`, 9},
		embedding{Base: Base{1, "hidden", "tie"}, ID: "outer"},
		[]embedding{{Extra: &Extra{"tie", "wins", point{1, 2}}}, {Extra: &Extra{}}},
		celsius{21}, &celsius{21}, []celsius{{1}, {2}}, map[string]celsius{"a": {1}}, []*celsius{nil, {3}},
		level(2), []level{1, 2}, map[level]level{1: 2, 3: 0}, []*level{nil},
		when, &when, []time.Time{when, {}}, map[string]*time.Time{"never": nil}, 90 * time.Second,
		netip.MustParseAddr("192.0.2.1"), map[netip.Addr]bool{netip.IPv6Loopback(): true},
		new(big.Int).Exp(big.NewInt(10), big.NewInt(30), nil),
		json.RawMessage(`{"z": [1.50, {"b":1,"a":2}], "a": null}`), []json.RawMessage{nil, []byte(`"x"`)},
		json.Number("0.123456789012345678901234567891"), struct{ N json.Number }{},
		map[string]any{"b": []any{1.5, "x", nil, map[string]any{}}, "a": &point{}, "10": level(1), "9": nil},
		map[string]fmt.Stringer{"nil": nil}, struct{ M json.Marshaler }{},
		tree{"root", []*tree{{Label: "leaf"}, {"branch", []*tree{nil}}}},
	}
	random := legacyrand.New(legacyrand.NewSource(1))
	for range 100 {
		v, ok := quick.Value(reflect.TypeFor[containers](), random)
		if !ok {
			t.Fatal("cannot generate a value")
		}
		values = append(values, v.Interface())
	}
	g := testgen.New(1)
	g.JavaScript = true
	for range testgen.Cases(1000) {
		var v any
		if err := json.Unmarshal(g.Document(), &v); err != nil {
			t.Fatal(err)
		}
		values = append(values, v, float64(g.Int64N(1<<g.IntN(55)))/testgen.Pick(g, 1., 10, 100, -100, 1000))
	}
	return values
}

func TestMarshalIsFromJSONOfTheStandardLibrary(t *testing.T) {
	for _, v := range sampleValues(t) {
		asJSON, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		var want strings.Builder
		if err := toon.FromJSON(&want, bytes.NewReader(asJSON)); err != nil {
			t.Fatal(err)
		}
		if got, err := toon.Marshal(v); err != nil || string(got) != want.String() {
			t.Errorf("%T %s: got %v\n%s\nwant\n%s", v, asJSON, err, got, &want)
		}
	}
}

// checkUnmarshal decodes into two equal targets, one by way of JSON.
func checkUnmarshal(t *testing.T, text []byte, got, want any) {
	t.Helper()
	var asJSON bytes.Buffer
	if err := toon.ToJSON(&asJSON, bytes.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	gotErr, wantErr := toon.Unmarshal(text, got), json.Unmarshal(asJSON.Bytes(), want)
	if (gotErr == nil) != (wantErr == nil) || gotErr == nil && !reflect.DeepEqual(got, want) {
		t.Errorf("%s into %T:\ngot  %+v, %v\nwant %+v, %v", &asJSON, got, got, gotErr, want, wantErr)
	}
}

func TestUnmarshalIsTheStandardLibraryOnToJSON(t *testing.T) {
	values := sampleValues(t)
	for i, v := range values {
		text, err := toon.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		targets := []any{v}
		if i < 60 {
			targets = values[:60] // every pairing, most of which do not fit
		}
		for _, target := range targets {
			if typ := reflect.TypeOf(target); typ != nil && typ.Kind() != reflect.Array && !holdsLongInteger(typ, text) {
				checkUnmarshal(t, text, reflect.New(typ).Interface(), reflect.New(typ).Interface())
			}
		}
	}
}

// holdsLongInteger marks where we differ on purpose; see TestInterfacesKeepLongIntegers.
func holdsLongInteger(target reflect.Type, text []byte) bool {
	return target == reflect.TypeFor[map[string]any]() && bytes.Contains(text, []byte("Rows"))
}

func TestUnmarshalIntoValuesInUse(t *testing.T) {
	type target struct {
		Kept, Name string
		Map        map[string]int
		Slice      []point
		Array      [3]int
		Pointer    *point
		Held       any
		Κelvin     int
	}
	inUse := func() *target {
		return &target{"kept", "old", map[string]int{"a": 1}, []point{{1, 2}, {3, 4}}, [3]int{1, 2, 3}, &point{5, 6}, &point{7, 8}, 0}
	}
	for _, text := range []string{
		"NAME: new\nκELVIN: 3\nunknown[1]: x", "Map:\n  b: 2", "Slice[1]{X}:\n  9", "Slice: []", "Array[1]: 9", "Pointer:\n  X: 9", "Held:\n  Y: 9",
		"Name: null\nMap: null\nSlice: null\nArray: null\nPointer: null\nHeld: null", "null", "",
	} {
		checkUnmarshal(t, []byte(text), inUse(), inUse())
	}
}

func TestInterfacesKeepLongIntegers(t *testing.T) {
	var got []any
	if err := toon.Unmarshal([]byte("[4]: 9007199254740993,9007199254740992,100000000000000000000,1.5"), &got); err != nil {
		t.Fatal(err)
	}
	if want := []any{json.Number("9007199254740993"), 9007199254740992., 1e20, 1.5}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func TestValuesThatCannotBeEncoded(t *testing.T) {
	loop := &tree{}
	loop.Children = []*tree{loop}
	selfMap, selfSlice, selfPointer := map[string]any{}, []any{nil}, new(any)
	selfMap["m"], selfSlice[0], *selfPointer = selfMap, selfSlice, selfPointer
	var deep any
	for range 1001 {
		deep = []any{deep}
	}
	for want, v := range map[string]any{
		"a cycle through *toon_test.tree":                                   loop,
		"a cycle through map[string]interface {}":                           selfMap,
		"at [0]: the value contains itself: a cycle through []interface {}": selfSlice,
		"a cycle through *interface {}":                                     selfPointer,
		"the depth limit is 1000":                                           deep,
		"at [1].Y: cannot encode NaN":                                       []point{{}, {Y: math.NaN()}},
		"at f: cannot encode a value of type func()":                        map[string]any{"f": func() {}},
		"cannot encode a map with keys of type bool":                        map[bool]int{},
		"at Label: byte 0xFF is not valid UTF-8":                            tree{Label: "a\xff"},
		"byte 0xFE is not valid UTF-8":                                      map[string]int{"\xfe": 1},
		"at [0]: encoding toon_test.celsius: too cold":                      []celsius{{-300}},
		`cannot encode "1x" as a number`:                                    json.Number("1x"),
		"encoding json.RawMessage: line 1, column 2: the":                   json.RawMessage("["),
	} {
		_, err := toon.Marshal(v)
		if _, ok := errors.AsType[*toon.TypeError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := toon.Marshal(&celsius{-300}); !errors.Is(err, errTooCold) {
		t.Errorf("%v does not wrap the marshaler's error", err)
	}
}

func TestTypeErrorsSayWhere(t *testing.T) {
	for text, want := range map[string]string{
		"Rows[2]{S,I8}:\n  é,1\n  é,300": "toon: line 3, column 5, at Rows[1].I8: cannot decode the number 300 into int8",
		"Rows[1]:\n  - S: 7":             "toon: line 2, column 8, at Rows[0].S: cannot decode the number 7 into string",
		"Rows[1]{I}:\n  1.5":             "toon: line 2, column 3, at Rows[0].I: cannot decode the number 1.5 into int",
		"Rows[1]{F64}:\n  1e999999999":   "toon: line 2, column 3, at Rows[0].F64: cannot decode the number 1e+999999999 into float64",
		"Array[3]: 1,2,3":                "toon: line 1, column 6, at Array: cannot decode 3 elements into [2]uint8",
		"# note\nRows:\n  I: 1":          "toon: line 3, column 3, at Rows: cannot decode an object into []toon_test.scalars",
		"ByID:\n  x: []":                 `toon: line 2, column 6, at ByID.x: decoding the key "x" into int16: not an integer in range`,
		"Rows[1]{Q}:\n  1":               `toon: line 2, column 3, at Rows[0].Q: toon_test.scalars has no field "Q"`,
	} {
		err := toon.Unmarshal([]byte(text), new(containers), toon.DisallowUnknownFields())
		if _, ok := errors.AsType[*toon.TypeError](err); !ok || err.Error() != want {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
	if err := toon.Unmarshal(nil, containers{}); err == nil {
		t.Error("decoded into a value that is not a pointer")
	}
}
