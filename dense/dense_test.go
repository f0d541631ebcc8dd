package dense_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/dense"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func TestValuesSurviveAStream(t *testing.T) {
	var stream bytes.Buffer
	if err := dense.NewEncoder(&stream).Encode(issues()); err != nil {
		t.Fatal(err)
	}
	var got []Issue
	decoder := dense.NewDecoder(iotest.OneByteReader(&stream))
	if err := decoder.Decode(&got); err != nil || !reflect.DeepEqual(got, issues()) {
		t.Errorf("got %v, %v", got, err)
	}
	if err := decoder.Decode(&got); !errors.Is(err, io.EOF) {
		t.Errorf("a second Decode gave %v, want io.EOF", err)
	}
}

func TestTextSurvivesConversion(t *testing.T) {
	want := testgen.Nested(500)
	var text, compact, indented, wantIndented bytes.Buffer
	err := errors.Join(
		dense.FromJSON(&text, bytes.NewReader(want)),
		dense.ToJSON(&compact, io.MultiReader(strings.NewReader("\ufeff"), bytes.NewReader(text.Bytes()))),
		dense.ToJSON(&indented, bytes.NewReader(text.Bytes()), dense.JSONIndent(2)),
		json.Indent(&wantIndented, want, "", "  "),
	)
	if err != nil || text.Len() >= len(want) || compact.String() != string(want) || indented.String() != wantIndented.String() {
		t.Errorf("%v: %.200s\nbecame %.200s\nand %.200s", err, &text, &compact, &indented)
	}
}

func TestReferencesCanBeSwitchedOff(t *testing.T) {
	long := strings.Repeat("a long text, ", 30)
	for _, on := range []bool{true, false} {
		text, err := dense.Marshal([]string{long, "other", long}, dense.References(on))
		if once := bytes.Count(text, []byte(long)) == 1; err != nil || once != on {
			t.Errorf("References(%t) gave %s, %v", on, text, err)
		}
	}
}

func TestAValueThatDoesNotFitIsLocated(t *testing.T) {
	const text = "[2 rows: title,number,extra\na,1,x\nb,two,y\n]"
	var list []Issue
	misfit, ok := errors.AsType[*dense.TypeError](dense.Unmarshal([]byte(text), &list))
	if !ok || misfit.Line != 3 || misfit.Column != 3 || misfit.Path != "[1].number" || list[1].Title != "b" {
		t.Errorf("got %v and %v", misfit, list)
	}
	decoder := dense.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if misfit, ok := errors.AsType[*dense.TypeError](decoder.Decode(&list)); !ok || misfit.Line != 2 {
		t.Errorf("the unknown field gave %v", misfit)
	}
}

func TestASyntaxErrorHasItsPath(t *testing.T) {
	for text, want := range map[string]string{
		"{users:[1,*nobody]}":                              "users[1]",
		"{users:[2 rows: id,name\n1,a\n2\n]}":              "users[1]",
		"{users:[3 rows: id,name\n1,a\n]}":                 "users",
		"{1 rows: a.b,at.lat,at.tags\nada:1,2,[x,~]\n}":    "ada.at.tags[1]",
		"type t(a)={a,b:{c:1,d},e}\n[t(1,b.d:{\"k k\":})]": `[0].b.d["k k"]`,
		"*v=[1,~]\n[*v]":                                   "",
	} {
		err := dense.Unmarshal([]byte(text), new(any))
		if syntax, ok := errors.AsType[*dense.SyntaxError](err); !ok || syntax.Path != want || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want the path %s", text, err, want)
		}
	}
}

func TestUseNumberKeepsDigits(t *testing.T) {
	var v any
	decoder := dense.NewDecoder(strings.NewReader("[1.50]"))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil || !reflect.DeepEqual(v, []any{json.Number("1.50")}) {
		t.Errorf("got %#v, %v", v, err)
	}
}

func TestLimitsAndBadOptionsWriteNothing(t *testing.T) {
	text := "*a=" + strings.Repeat("x", 40_000) + "\n[[*a,*a,*a,*a]]"
	for want, option := range map[string]dense.Option{
		"depth limit": dense.MaxDepth(1), "size limit": dense.MaxBytes(100), "expansion limit": dense.MaxExpansion(2),
		"MaxDepth must be at least 1": dense.MaxDepth(0),
	} {
		var out bytes.Buffer
		err := dense.ToJSON(&out, strings.NewReader(text), option)
		if err == nil || !strings.HasPrefix(err.Error(), "dense: ") || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("got %v and %d bytes, want %q", err, out.Len(), want)
		}
	}
}

func TestTheErrorsOfAReaderAreReturned(t *testing.T) {
	broken := errors.New("broken")
	for _, err := range []error{
		dense.FromJSON(io.Discard, iotest.ErrReader(broken)), dense.ToJSON(io.Discard, iotest.ErrReader(broken)),
		dense.NewDecoder(iotest.ErrReader(broken)).Decode(new(any)),
	} {
		if !errors.Is(err, broken) {
			t.Errorf("got %v", err)
		}
	}
}
