package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"
)

// FuzzMembers holds the scanner to encoding/json, and its edits to validity.
func FuzzMembers(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` { "a" : 1 , "b":[1,{"c":"]\"}\\"}] , "\u0069d":null}` + "\r\n", `{"a":"\`, `{"a"`, `{"a":}`, `[1,"]",{}]`, `}`, `{"":0}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		raw := Value(text)
		_ = slices.Collect(raw.Children())
		set, unset := raw.With(Value("7"), "a"), raw.Without("a")
		var want map[string]json.RawMessage
		if json.Unmarshal(text, &want) != nil || want == nil || !utf8.Valid(text) {
			return
		}
		got := make(map[string]Value)
		for key, value := range raw.Members() {
			got[key] = value
		}
		for key, value := range want {
			if !bytes.Equal(got[key], value) {
				t.Errorf("%q is %q, want %q", key, got[key], value)
			}
		}
		if len(got) != len(want) || !json.Valid(set) || string(set.Get("a")) != "7" || !json.Valid(unset) || unset.Get("a") != nil {
			t.Errorf("members %q, with %s, without %s", got, set, unset)
		}
	})
}

func TestStringsEndAtEveryAlignment(t *testing.T) {
	pieces := []string{"a", `\"`, `\\`}
	for n := range 3 * 3 * 3 * 3 * 3 * 3 * 3 * 3 * 3 {
		value := `"`
		for digits := n; digits > 0; digits /= 3 {
			value += pieces[digits%3]
		}
		value += `"`
		if got := Value(`{"k":` + value + `,"padding":"\"\"\""}`).Get("k"); string(got) != value {
			t.Fatalf("got %s, want %s", got, value)
		}
	}
}
