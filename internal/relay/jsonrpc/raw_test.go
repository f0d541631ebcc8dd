package jsonrpc

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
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
		raw := Raw(text)
		ParseBatch(raw)
		set, unset := raw.With(Raw("7"), "a"), raw.Without("a")
		var want map[string]json.RawMessage
		if json.Unmarshal(text, &want) != nil || want == nil || !utf8.Valid(text) {
			return
		}
		got := make(map[string]Raw)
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
		if got := Raw(`{"k":` + value + `,"padding":"\"\"\""}`).Get("k"); string(got) != value {
			t.Fatalf("got %s, want %s", got, value)
		}
	}
}

func TestLongLinesShareNoMemory(t *testing.T) {
	want := []string{strings.Repeat("a", 3*partBytes) + "\n", strings.Repeat("b", (spareParts+2)*partBytes) + "\n", strings.Repeat("c", partBytes)}
	lines := NewLineReader(strings.NewReader(strings.Join(want, "")), 1<<30)
	var got [3]Raw
	for i := range got {
		got[i], _, _ = lines.Next()
	}
	for i := range got {
		if string(got[i]) != want[i] {
			t.Errorf("line %d has %d bytes, and starts %.10q", i+1, len(got[i]), got[i])
		}
	}
}

func TestLinesOverTheLimitComeInParts(t *testing.T) {
	text := "a\r\n" + strings.Repeat("x", 300_000) + "\nb\nc"
	var all, wholes []byte
	for lines := NewLineReader(iotest.HalfReader(strings.NewReader(text)), 100_000); ; {
		line, whole, err := lines.Next()
		if all = append(all, line...); whole {
			wholes = append(wholes, line...)
		}
		if err != nil {
			break
		}
	}
	if string(all) != text || string(wholes) != "a\r\nb\nc" {
		t.Errorf("%d bytes, of which whole: %.40q", len(all), wholes)
	}
}
