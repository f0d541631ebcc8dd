package bind_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// Package toon's tests hold many more types to encoding/json, through the public API.

type stamp struct {
	At time.Time `json:"at"`
}

type record struct {
	stamp
	ID    int64          `json:"id,string"`
	Note  string         `json:"note,omitempty"`
	Raw   []byte         `json:"raw"`
	Pair  [2]float64     `json:"pair"`
	Sizes map[int]string `json:"sizes"`
	Next  *record        `json:"next"`
}

func encode(v any) (text string, err error) {
	err = bind.Encode(v, tape.Limits{}, func(doc tape.Value) error {
		text = string(tape.AppendJSON(nil, doc))
		return nil
	})
	return text, err
}

func TestRoundTripIsThatOfTheStandardLibrary(t *testing.T) {
	v := record{
		stamp: stamp{time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}, ID: 1 << 60, Raw: []byte{0, 255},
		Pair: [2]float64{0.1, -3}, Sizes: map[int]string{10: "a", 9: "b"}, Next: &record{Note: "é"},
	}
	want, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := encode(v); got != string(want) || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	var back record
	if err := bind.Decode(testgen.Parse(t, string(want)), &back, bind.DecodeOptions{}); err != nil || !reflect.DeepEqual(back, v) {
		t.Errorf("got %+v, %v; want %+v", back, err, v)
	}
}

func TestNothingIsLostInSilence(t *testing.T) {
	if text, err := encode("\xff"); err == nil {
		t.Errorf("invalid UTF-8 became %s", text)
	}
	var fault *bind.Error
	err := bind.Decode(testgen.Parse(t, `{"next":{"pair":[1,2,3]}}`), new(record), bind.DecodeOptions{})
	if !errors.As(err, &fault) || !strings.Contains(fault.Path, "next.pair") {
		t.Errorf("a surplus element gave %v", err)
	}
	var numbers any
	err = bind.Decode(testgen.Parse(t, `[1,9007199254740993]`), &numbers, bind.DecodeOptions{})
	if want := []any{1.0, json.Number("9007199254740993")}; err != nil || !reflect.DeepEqual(numbers, want) {
		t.Errorf("got %#v, %v", numbers, err)
	}
}
