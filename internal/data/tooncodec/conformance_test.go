package tooncodec_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testenv"
)

func parseJSON(t testing.TB, text []byte) tape.Value {
	t.Helper()
	v, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func encode(v tape.Value, opts tooncodec.EncodeOptions) []byte {
	var out tape.Output
	tooncodec.Encode(&out, v, opts)
	return out.Buf
}

// decode returns compact JSON, having checked that every entry point agrees.
func decode(t testing.TB, text []byte, opts tooncodec.DecodeOptions) (string, error) {
	t.Helper()
	v, err := tooncodec.Parse(text, opts)
	if syntax := new(tape.SyntaxError); err != nil && (!errors.As(err, &syntax) || syntax.Line < 1 || syntax.Column < 1) {
		t.Fatalf("%q: the error has no position: %v", text, err)
	}
	agree := func(got string, gotErr error) {
		if fmt.Sprint(gotErr) != fmt.Sprint(err) || err == nil && got != v.String() {
			t.Fatalf("%q: parsed as %s, %v but also as %s, %v", text, v, err, got, gotErr)
		}
	}
	for _, r := range []io.Reader{bytes.NewReader(text), iotest.OneByteReader(bytes.NewReader(text))} {
		var streamed strings.Builder
		streamErr := tooncodec.ToJSON(&streamed, r, 0, opts)
		agree(streamed.String(), streamErr)
	}
	opts.Positions = true
	marked, markedErr := tooncodec.Parse(text, opts)
	agree(marked.String(), markedErr)
	return v.String(), err
}

type fixture struct {
	Name            string
	Input, Expected json.RawMessage
	ShouldError     bool
	Options         struct {
		Delimiter  string
		IndentSize int
		Strict     *bool
	}
}

func eachFixture(t *testing.T, dir string, run func(*testing.T, fixture)) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if len(paths) == 0 {
		t.Fatalf("no fixtures in %s", dir)
	}
	for _, path := range paths {
		var file struct{ Tests []fixture }
		unmarshalFile(t, path, &file)
		for _, f := range file.Tests {
			t.Run(f.Name, func(t *testing.T) { run(t, f) })
		}
	}
}

func unmarshalFile(t *testing.T, path string, v any) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func runFixtures(t *testing.T, dir string, overturned []string) {
	eachFixture(t, filepath.Join(dir, "encode"), func(t *testing.T, f fixture) {
		opts := tooncodec.EncodeOptions{Indent: f.Options.IndentSize, Delimiter: (f.Options.Delimiter + ",")[0]}
		if got, want := string(encode(parseJSON(t, f.Input), opts)), parseJSON(t, f.Expected).Str(); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
	eachFixture(t, filepath.Join(dir, "decode"), func(t *testing.T, f fixture) {
		opts := tooncodec.DecodeOptions{Indent: f.Options.IndentSize, Lenient: f.Options.Strict != nil && !*f.Options.Strict}
		got, err := decode(t, parseJSON(t, f.Input).Text(), opts)
		if f.ShouldError || slices.Contains(overturned, f.Name) {
			if err == nil {
				t.Errorf("accepted %s as %s", f.Input, got)
			}
		} else if want := canonical(parseJSON(t, f.Expected)); got != want {
			t.Errorf("%s: got %s, %v, want %s", f.Input, got, err, want)
		}
	})
}

// canonicalWriter respells numbers as TOON does and changes nothing else.
type canonicalWriter struct{ tape.JSONWriter }

func (w *canonicalWriter) Scalar(kind tape.Kind, text []byte) {
	if kind == tape.Number {
		text = tape.AppendCanonical(nil, text)
	}
	w.JSONWriter.Scalar(kind, text)
}

func canonical(v tape.Value) string {
	var w canonicalWriter
	tape.Emit(&w, v)
	return string(w.Buf)
}

func TestPublicFixtures(t *testing.T) {
	var overturned []string
	dir := testenv.Shared(t, "data", "toon-fixtures")
	unmarshalFile(t, filepath.Join(dir, "overturned.json"), &overturned)
	runFixtures(t, dir, overturned)
}

func TestReportedFaults(t *testing.T) {
	var cases []struct {
		ID, Kind, Input, Want string
		Args                  []string
	}
	unmarshalFile(t, testenv.Shared(t, "data", "cases.json"), &cases)
	for _, c := range cases {
		var got string
		switch c.Kind {
		case "encode":
			var opts tooncodec.EncodeOptions
			if i := slices.Index(c.Args, "--indent"); i >= 0 {
				opts.Indent = int(c.Args[i+1][0] - '0')
			}
			if i := slices.Index(c.Args, "--delimiter"); i >= 0 {
				opts.Delimiter = c.Args[i+1][0]
			}
			got = string(encode(parseJSON(t, []byte(c.Input)), opts))
		case "decode", "decode-error":
			var err error
			if got, err = decode(t, []byte(c.Input), tooncodec.DecodeOptions{Lenient: slices.Contains(c.Args, "--no-strict")}); err != nil {
				got, _, _ = strings.Cut(strings.TrimPrefix(err.Error(), "line "), ",")
			}
		default:
			continue
		}
		if got != c.Want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.ID, got, c.Want)
		}
	}
}
