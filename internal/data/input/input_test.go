package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/klauspost/compress/zstd"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// readCase is a text and what reading it gives. Without a want it must fail,
// and without a says it must print nothing.
type readCase struct {
	name, text string
	opts       Options
	want       string // as compact JSON
	says       string // a part of the error or of the warnings
}

func runCases(t *testing.T, file string, cases []readCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got, said := read(file, c.text, c.opts)
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if !strings.Contains(said, c.says) || c.says == "" && said != "" {
				t.Errorf("said %q, want %q", said, c.says)
			}
		})
	}
}

// read returns a document as compact JSON, and the warnings and the error.
func read(file, text string, opts Options) (document, said string) {
	opts.Names = wording.Flags
	opts.Warn = func(message string) { said += message + "\n" }
	doc, err := Parse(file, []byte(text), opts)
	if err != nil {
		return "", said + opts.Names.Word(err).Error()
	}
	return doc.Root.String(), said
}

func zstandard(text string) string {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	return string(encoder.EncodeAll([]byte(text), nil))
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	if _, err := io.WriteString(z, text); errors.Join(err, z.Close()) != nil {
		t.Fatal(err)
	}
	return b.String()
}

func encoded(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	out, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestUntidyFilesReadAsCleanOnes(t *testing.T) {
	const want = `[{"id":1,"name":"Zoë 🦔"},{"id":2,"name":"no"}]`
	samples := map[string]string{
		"json":  "[{\"id\": 1, \"name\": \"Zoë 🦔\"},\n {\"id\": 2, \"name\": \"no\"}]\n",
		"jsonl": "{\"id\":1,\"name\":\"Zoë 🦔\"}\n{\"id\":2,\"name\":\"no\"}\n",
		"toon":  "[2]{id,name}:\n  1,Zoë 🦔\n  2,no\n",
		"yaml":  "- id: 1\n  name: Zoë 🦔\n- id: 2\n  name: no\n",
		"csv":   "id,name\n1,Zoë 🦔\n2,no\n",
		"tsv":   "id\tname\n1\tZoë 🦔\n2\tno\n",
	}
	for extension, text := range samples {
		utf16 := encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text)
		for change, data := range map[string]string{
			"clean":                  text,
			"byte-order mark":        "\uFEFF" + text,
			"two marks":              "\uFEFF\uFEFF" + text,
			"UTF-16LE":               utf16,
			"UTF-16BE":               encoded(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text),
			"unmarked UTF-16LE":      encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), text),
			"unmarked UTF-16BE":      encoded(t, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), text),
			"UTF-32LE":               encoded(t, utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), text),
			"unmarked UTF-32BE":      encoded(t, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), text),
			"CRLF":                   strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":                     strings.ReplaceAll(text, "\n", "\r"),
			"no final newline":       strings.TrimSpace(text),
			"blank lines":            "\n" + text + "\n\n",
			"code fence":             "\n```\n" + text + "```\n",
			"gzip":                   gzipped(t, text),
			"Zstandard":              zstandard(text),
			"Zstandard, appended to": zstandard(text[:3]) + zstandard(text[3:]),
			"UTF-16 in gzip":         gzipped(t, utf16),
		} {
			for _, file := range []string{"a." + extension, "A." + strings.ToUpper(extension) + ".GZ", "stdin"} {
				if got, said := read(file, data, Options{}); got != want || said != "" {
					t.Errorf("%s, %s, as %s: got %s %s", extension, change, file, got, said)
				}
			}
		}
	}
}

func TestWhatOnlyResemblesAFormat(t *testing.T) {
	runCases(t, "stdin", []readCase{
		{name: "no opening brace", text: `"a": 1, "b": 2}`, says: "opening { is missing"},
		{name: "no braces", text: `"a": "x", "b": "y"`, says: "opening { is missing"},
		{name: "members on lines", text: "\"a\": 1,\n\"b\": 2\n}", says: "opening { is missing"},
		{name: "one member", text: `"a": 1}`, says: "opening { is missing"},
		{name: "members named as TOON", text: `"a": 1, "b": 2}`, opts: Options{Format: "toon"}, want: `{"a":"1, \"b\": 2}"}`, says: "looks like JSON"},
		{name: "quoted keys", text: "\"a b\": \"x, \\\"y\\\"}\"\n\"c d\": 2", want: `{"a b":"x, \"y\"}","c d":2}`},
		{name: "prose", text: "Dear Ida, hello\nThanks, bye", want: `[{"Dear Ida":"Thanks","hello":"bye"}]`, says: "may be prose"},
		{name: "prose with a year", text: "We met, briefly\nIt was in May, 2020", want: `[{"We met":"It was in May","briefly":2020}]`, says: "may be prose"},
		{name: "prose named as CSV", text: "a, b\nx, y", opts: Options{Format: "csv"}, want: `[{"a":"x","b":"y"}]`},
		{name: "spaced table", text: "a, b\nx, 1\ny, 2", want: `[{"a":"x","b":1},{"a":"y","b":2}]`},
		{name: "YAML 1.2", text: "# c\n%YAML 1.2\n---\na: no\n...\n%YAML 1.2 # again\n--- |\n %YAML 1.2\n", want: `[{"a":"no"},"%YAML 1.2\n"]`},
		{name: "YAML 2", text: "%YAML 2.0\n---\na: 1", says: "incompatible"},
	})
}

func TestBytes(t *testing.T) {
	legacy := encoded(t, charmap.Windows1252, "{\n\"é\": \"5 €\"}")
	packed := gzipped(t, `"`+strings.Repeat("a", 5000)+`"`)
	runCases(t, "a.json", []readCase{
		{name: "legacy, unnamed", text: legacy, says: "a.json:2:2: byte 0xE9 is not valid UTF-8; if the file is in a legacy encoding, name it, as in --encoding"},
		{name: "legacy, named", text: legacy, opts: Options{Encoding: "CP1252"}, want: `{"é":"5 €"}`},
		{name: "Shift JIS", text: encoded(t, japanese.ShiftJIS, `"表"`), opts: Options{Encoding: "sjis"}, want: `"表"`},
		{name: "wrongly named", text: "[\n\"\x81\"]", opts: Options{Encoding: "cp1252"}, says: "a.json:2:2: the bytes here are not valid cp1252"},
		{name: "a mark outranks the name", text: "\uFEFF\"é\"", opts: Options{Encoding: "latin1"}, want: `"é"`},
		{name: "unknown name", text: "1", opts: Options{Encoding: "nonesuch"}, says: `unknown encoding "nonesuch"`},
		{name: "half a surrogate pair", text: "\xFF\xFE\"\x00\x00\xD8\"\x00", says: "a.json:1:2: the bytes here are not valid utf-16le"},
		{name: "a true U+FFFD", text: "\xFF\xFE\"\x00\xFD\xFF\"\x00", want: "\"\uFFFD\""},
		{name: "Zstandard cut short", text: zstandard("[1, 2, 3, 4, 5]")[:14], says: "Zstandard data is damaged or cut short"},
		{name: "gzip cut short", text: packed[:len(packed)-9], says: "damaged or cut short"},
		{name: "too large", text: "[1,2,3]", opts: Options{Limits: tape.Limits{MaxBytes: 6}}, says: "--max-size"},
		{name: "too large once unpacked", text: packed, opts: Options{Limits: tape.Limits{MaxBytes: 1000}}, says: "--max-size"},
		{name: "workbook", text: "PK\x03\x04rest", says: "save the sheet as CSV"},
	})
}

func TestJSON(t *testing.T) {
	runCases(t, "a.json", []readCase{
		{name: "comments and commas", text: "// note\n{\"a\": [1, /* two */ 2,],}", want: `{"a":[1,2]}`},
		{name: "lines", text: "{\"a\":1}\n{\"a\":2}\n", want: `[{"a":1},{"a":2}]`},
		{name: "a fault in a later line", text: "{\"a\":1}\n{\"a\":2}\n{\"a\":}\n", says: "a.json:3:6:"},
		{name: "debris", text: `{"a":1} 2`, says: "a.json:1:9:"},
		{name: "NaN", text: `[NaN]`, says: "write null"},
		{name: "empty", text: " \n", says: "no data"},
		{name: "duplicate key", text: `{"a":1,"a":2}`, says: `a.json:1:8: duplicate key "a"; --no-strict`},
		{name: "duplicate key, lenient", text: `{"a":1,"a":2}`, opts: Options{Lenient: true}, want: `{"a":2}`},
		{name: "fenced fault", text: "\n```json\n[1,\n2 3]\n```", says: "a.json:4:3:"},
	})
	runCases(t, "a.jsonl", []readCase{
		{name: "one record", text: `{"a":1}`, want: `[{"a":1}]`},
		{name: "one array", text: `[1]`, want: `[[1]]`, says: "--from json"},
		{name: "no records", text: "", want: `[]`, says: "no records"},
		{name: "a record cut short", text: "{\"a\":1}\n{\"a\":\n{\"a\":3}\n{\"a\":4}\n", says: "a.jsonl:2:6: the JSON ends"},
		{name: "a fault in a record of several lines", text: "{\n  \"a\": 1\n}\n{\n  \"a\" 2\n}\n", says: "a.jsonl:5:7:"},
	})
}

func TestMisnamedFiles(t *testing.T) {
	runCases(t, "a.json", []readCase{{name: "TOON as JSON", text: "rows[1]: 2", says: "use --from toon"}})
	runCases(t, "a.toon", []readCase{
		{name: "indented JSON as TOON", text: "{\n  \"a\": 1\n}", says: "use --from json"},
		{name: "compact JSON as TOON", text: `{"a":1}`, want: `{"{\"a\"":"1}"}`, says: "this looks like JSON"},
	})
}

func TestDetection(t *testing.T) {
	runCases(t, "stdin", []readCase{
		{name: "JSON scalar", text: `"a: b"`, want: `"a: b"`},
		{name: "TOON and YAML agree", text: "a: 1\nb: x", want: `{"a":1,"b":"x"}`},
		{name: "TOON and YAML differ", text: "a: [1, 2]", says: "--from toon or --from yaml"},
		{name: "commas in values", text: "a: 1,2\nb: 3,4", want: `{"a":"1,2","b":"3,4"}`},
		{name: "a comment first", text: "# note\ntags[2]: a,b", want: `{"tags":["a","b"]}`},
		{name: "wide TOON", text: "a[1]:\n # note\n    - b: 1\n        c: 2", want: `{"a":[{"b":1,"c":2}]}`},
		{name: "the fence names it", text: "```yaml\na: [1, 2]\n```", want: `{"a":[1,2]}`},
		{name: "quoted table", text: "\"a\"\t\"b\"\n\"c\"\t\"d\"", want: `[{"a":"c","b":"d"}]`},
		{name: "a title like a key", text: "Report: sales\n\na,b\n1,2", want: `[{"a":1,"b":2}]`, says: "title"},
		{name: "broken TOON is not YAML", text: "a: 1\ntags[3]: a,b", says: "stdin:2:"},
		{name: "broken JSON is not YAML", text: "{a: 1}", says: "stdin:1:2:"},
		{name: "broken JSON is not CSV", text: "[1,\n2,\n3,", says: "the JSON ends"},
		{name: "broken YAML is not CSV", text: "- a, b\n- c, d\n- [e, f", says: "invalid YAML"},
		{name: "prose", text: "Dear Pell,\nthe oars came.\nYours", says: "--from"},
		{name: "the option decides", text: "a: [1, 2]", opts: Options{Format: "toon-tab"}, want: `{"a":"[1, 2]"}`},
	})
}

// What we write reads back exactly when its format is named. Unnamed, it may
// be called ambiguous, but is never read as something else.
func TestReadsBackWhatIsWritten(t *testing.T) {
	g := testgen.New(1)
	for range testgen.Cases(1500) {
		want, err := tape.ParseJSON(g.Document(), tape.ParseOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range format.All() {
			if !f.Lossless() {
				continue
			}
			text, _ := f.Append(nil, want)
			text = append(text, '\n')
			if doc, err := Parse("stdin", text, Options{Format: f.ID}); err != nil || !tape.Equal(doc.Root, want) {
				t.Fatalf("%s of %s:\n%sread as %s, %v", f.ID, want, text, doc.Root, err)
			}
			if doc, err := Parse("stdin", text, Options{}); err == nil && !tape.Equal(doc.Root, want) {
				t.Fatalf("%s of %s:\n%sdetected as %s: %s", f.ID, want, text, doc.Format, doc.Root)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.yml")
	if err := os.WriteFile(path, []byte("\uFEFFa: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var done, total int64
	doc, err := Load(path, Options{Progress: func(d, n int64) { done, total = d, n }})
	if err != nil || doc.Format != "yaml" || doc.Root.String() != `{"a":1}` || done != 8 || total != 8 {
		t.Errorf("Load: %s %s, %v, after %d of %d bytes", doc.Format, doc.Root, err, done, total)
	}
	if _, err := Load(path+"x", Options{}); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), path+"x: ") {
		t.Errorf("absent file: %v", err)
	}
}

func TestCheckedStream(t *testing.T) {
	valid := strings.Repeat("🦔é\n", 3000) + "🦔🦔"
	for text, want := range map[string]string{
		valid:              "",
		valid + "\xE9 ":    "a:3001:3: byte 0xE9 is not valid UTF-8",
		valid + "\xF0\x9F": "a:3001:3: byte 0xF0 is not valid UTF-8",
	} {
		for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			f, err := NewFile("a", source, Options{})
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(f.Checked())
			if string(got) != valid || (err == nil) != (want == "") || err != nil && !strings.HasPrefix(f.Explain(err).Error(), want) {
				t.Errorf("read %d of %d bytes, %v; want %q", len(got), len(valid), err, want)
			}
		}
	}
}
