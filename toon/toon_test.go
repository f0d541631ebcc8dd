package toon_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/toon"
)

func TestOptions(t *testing.T) {
	opts := []toon.Option{toon.Indent(4), toon.Delimiter('|'), toon.Strict(false), toon.JSONIndent(1)}
	var text, back strings.Builder
	if err := toon.FromJSON(&text, strings.NewReader("\ufeff"+`{"t":0,"t":[{"a":"x,y"}]}`), opts...); err != nil || text.String() != "t[1|]{a}:\n    x,y" {
		t.Errorf("got %q, %v", &text, err)
	}
	if err := toon.ToJSON(&back, strings.NewReader("t[9]:\n    - 1"), opts...); err != nil || back.String() != "{\n \"t\": [\n  1\n ]\n}" {
		t.Errorf("got %q, %v", &back, err)
	}
	for want, option := range map[string]toon.Option{
		"the delimiter must be":  toon.Delimiter(';'),
		"Indent must be":         toon.Indent(0),
		"the depth limit is 1 ":  toon.MaxDepth(1),
		"the size limit is 4 by": toon.MaxBytes(4),
	} {
		for _, err := range []error{
			toon.Unmarshal([]byte("a:\n  b: 1"), new(any), option),
			toon.NewDecoder(strings.NewReader("a:\n  b: 1"), option).Decode(new(any)),
			toon.FromJSON(io.Discard, strings.NewReader(`{"a":{"b":1}}`), option),
			toon.NewEncoder(io.Discard, option).Encode([]any{"long enough", []int{1}}),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestMaxBytesHoldsForOneLongValue(t *testing.T) {
	long, limit := strings.Repeat("x", 100), toon.MaxBytes(50)
	_, marshalErr := toon.Marshal([]string{long}, limit)
	for _, err := range []error{marshalErr, toon.ToJSON(io.Discard, strings.NewReader("a: "+long+"\n"), limit)} {
		if err == nil || !strings.Contains(err.Error(), "the size limit is 50") {
			t.Errorf("got %v", err)
		}
	}
	shortLines := "[100]:\n" + strings.Repeat("  - x\n", 100)
	if err := toon.ToJSON(io.Discard, strings.NewReader(shortLines), limit); err != nil {
		t.Errorf("a stream is limited by the line, but got %v", err)
	}
}

func TestSyntaxErrorsHaveAPath(t *testing.T) {
	for _, c := range []struct {
		convert    func(io.Writer, io.Reader, ...toon.Option) error
		text, want string
	}{
		{toon.ToJSON, "a:\n  pens[2]:\n    - id: 1\n    - ewes[2]{x}:\n        1\n        2,3", "6:11 a.pens[1].ewes[1]"},
		{toon.ToJSON, "\"m n\"[1:]{x}:\n  k: 1,2", `2:8 ["m n"].k`},
		{toon.FromJSON, `{"a":[1,{"b":tru}]}`, "1:14 a[1].b"},
	} {
		err := c.convert(io.Discard, strings.NewReader(c.text))
		if e, ok := errors.AsType[*toon.SyntaxError](err); !ok || fmt.Sprintf("%d:%d %s", e.Line, e.Column, e.Path) != c.want {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestDecoderReadsOneDocument(t *testing.T) {
	var got any
	d := toon.NewDecoder(strings.NewReader("1.5\n"))
	d.UseNumber()
	if err := d.Decode(&got); err != nil || fmt.Sprintf("%T", got) != "json.Number" {
		t.Errorf("got %#v, %v", got, err)
	}
	if err := d.Decode(&got); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want io.EOF", err)
	}
}

func TestDecoderCanDisallowUnknownFields(t *testing.T) {
	d := toon.NewDecoder(strings.NewReader("Z: 1"))
	d.DisallowUnknownFields()
	if err := d.Decode(new(point)); err == nil || !strings.Contains(err.Error(), `no field "Z"`) {
		t.Errorf("got %v", err)
	}
}

func TestMaxExpansionAdmitsDeepFieldGroups(t *testing.T) {
	text := "[2000]" + strings.Repeat("{a", 600) + strings.Repeat("}", 600) + ":" + strings.Repeat("\n  1", 2000)
	if err := toon.ToJSON(io.Discard, strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), "expansion limit is 100 ") {
		t.Errorf("got %v, want the expansion limit", err)
	}
	if err := toon.ToJSON(io.Discard, strings.NewReader(text), toon.MaxExpansion(200)); err != nil {
		t.Error(err)
	}
}

func TestRows(t *testing.T) {
	const document = "tags[1]:\n  - page:\n      hits[1]{X}:\n        0\npage:\n  hits[3]{X}:\n    1\n    no\n    3\n  more[2]:\n    - X: 4\n"
	for keys, want := range map[string][]string{
		"page hits": {"1", `line 8, column 5, at page.hits[1].X: cannot decode the string "no"`, "3", "at page.more: the header declares 2 items but has 1"},
		"page more": {"4", "the header declares 2"},
		"":          {"0", "the header declares 2"},
	} {
		var got []string
		for p, err := range toon.Rows[point](toon.NewDecoder(strings.NewReader(document)), strings.Fields(keys)...) {
			if got = append(got, fmt.Sprint(p.X)); err != nil {
				got[len(got)-1] = err.Error()
			}
		}
		if !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("%q: got %q, want %q", keys, got, want)
		}
	}
	var last error
	for _, last = range toon.Rows[int](toon.NewDecoder(strings.NewReader("a: 1")), "a") {
	}
	if last == nil || last.Error() != "toon: the document has no array at a" {
		t.Errorf("got %v", last)
	}
}

// The writer waits for each row to be seen, so reading ahead would deadlock.
func TestRowsArriveBeforeTheNextLine(t *testing.T) {
	r, w := io.Pipe()
	seen := make(chan float64)
	go func() {
		defer close(seen)
		for p, err := range toon.Rows[point](toon.NewDecoder(r)) {
			if seen <- p.X; err != nil || p.X == 3 {
				break
			}
		}
	}()
	_, _ = io.WriteString(w, "[1000]{X}:\n")
	for i := 1.; i <= 3; i++ {
		_, _ = fmt.Fprintln(w, " ", i)
		if got := <-seen; got != i {
			t.Fatalf("got row %v, want %v", got, i)
		}
	}
	if _, open := <-seen; open {
		t.Error("the loop went on after its break")
	}
}

func TestAllocationsDoNotGrowWithSize(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection would empty the pools
	for _, generate := range []func(int) []byte{testgen.Flat, testgen.Nested} {
		document := generate(3000)
		text := fromJSON(t, document)
		// The least of several runs, since the race detector makes pools forgetful.
		least := 1e9
		for range 10 {
			least = min(least, testing.AllocsPerRun(1, func() {
				if errors.Join(toon.FromJSON(io.Discard, bytes.NewReader(document)), toon.ToJSON(io.Discard, bytes.NewReader(text))) != nil {
					t.Fatal("conversion failed")
				}
			}))
		}
		if least > 50 {
			t.Errorf("%v allocations for 3,000 records", least)
		}
	}
}

func fromJSON(t testing.TB, document []byte) []byte {
	var text bytes.Buffer
	if err := toon.FromJSON(&text, bytes.NewReader(document)); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}
