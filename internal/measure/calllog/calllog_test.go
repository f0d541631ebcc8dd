package calllog

import (
	"bytes"
	"context"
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
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// describe words an entry with what a client of each kind would show of it.
func describe(e Entry) string {
	line := e.Server + "/" + e.Tool
	for _, flag := range []struct {
		isSet bool
		text  string
	}{
		{e.Client != "", "by " + e.Client}, {!e.Time.IsZero(), e.Time.UTC().Format(time.TimeOnly)}, {e.Latency > 0, e.Latency.String()},
		{e.Failed, "failed"}, {e.BuiltIn, "built-in"}, {e.Truncated, "truncated"}, {!e.HasResult(), "no-result"},
	} {
		if flag.isSet {
			line += " " + flag.text
		}
	}
	if e.HasResult() {
		text, structured := e.Result().Shown(profile.Client{}), e.Result().Shown(profile.Client{ReadsStructured: true})
		if line += fmt.Sprintf(" %#q", text); structured != text {
			line += fmt.Sprintf(" structured %#q", structured)
		}
	}
	if len(e.Later) > 0 {
		line += fmt.Sprintf(" then %#q", e.Later)
	}
	return line
}

func readWith(window int, source io.Reader) (entries []Entry, skips Skips, err error) {
	r := NewReader(tape.Limits{}, func(e Entry) { entries = append(entries, e) })
	s := r.newScanner(source)
	s.window = window
	err = r.read(context.Background(), "log", s)
	skips = r.Close()
	return entries, skips, err
}

func summarize(entries []Entry, skips Skips, err error) string {
	var lines []string
	for _, e := range entries {
		lines = append(lines, describe(e))
	}
	slices.Sort(lines)
	for _, skip := range skips {
		lines = append(lines, fmt.Sprintf("skipped %d at %s: %s", skip.Count, skip.First, skip.Reason))
	}
	if err != nil {
		lines = append(lines, "error: "+err.Error())
	}
	return strings.Join(lines, "\n") + "\n"
}

func read(log string) string { return summarize(readWith(defaultWindow, strings.NewReader(log))) }

// results leaves out what depends on how a log was cut into records.
func results(entries []Entry, _ Skips, err error) string {
	for i := range entries {
		entries[i].Later = nil
	}
	return summarize(entries, nil, err)
}

// fixtures returns the files of testdata, each a log and what is in it.
func fixtures(t testing.TB) map[string]*txtar.Archive {
	paths, _ := filepath.Glob("testdata/*.txtar")
	archives := make(map[string]*txtar.Archive)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		archives[path] = txtar.Parse(text)
	}
	return archives
}

func TestKindsOfLog(t *testing.T) {
	for path, archive := range fixtures(t) {
		log, want := archive.Files[0].Data, string(archive.Files[1].Data)
		if got := read(string(log)); got != want {
			t.Errorf("%s:\n%swant\n%s", path, got, want)
		}
		want = results(readWith(defaultWindow, bytes.NewReader(log)))
		for name, got := range map[string]string{
			"byte by byte":       results(readWith(defaultWindow, iotest.OneByteReader(bytes.NewReader(log)))),
			"with CRLF":          results(readWith(defaultWindow, bytes.NewReader(bytes.ReplaceAll(log, []byte("\n"), []byte("\r\n"))))),
			"indented":           results(readWith(defaultWindow, indent(log))),
			"in parts":           results(readWith(64, indent(log))),
			"as it is, in parts": results(readWith(64, bytes.NewReader(log))),
		} {
			if got != want {
				t.Errorf("%s %s:\n%swant\n%s", path, name, got, want)
			}
		}
	}
}

// indent does what jq does.
func indent(log []byte) io.Reader {
	var out bytes.Buffer
	for d := json.NewDecoder(bytes.NewReader(log)); d.More(); out.WriteByte('\n') {
		var value json.RawMessage
		if d.Decode(&value) != nil || json.Indent(&out, value, "", "  ") != nil {
			panic("a fixture is not JSON")
		}
	}
	return &out
}

func TestATornLineCostsOnlyItself(t *testing.T) {
	const line = `{"tool":"torn","input":[{"a":[1,{}]}],"result":{"text":"x\"y\\","list":[{"b":null}]}}`
	const a, b = `{"tool":"a","result":"1"}` + "\n", `{"tool":"b","result":"2"}` + "\n"
	for cut := 1; cut < len(line); cut++ {
		for _, log := range []string{a + line[:cut] + "\n" + b, a + b + line[:cut], a + b + line[:cut] + "\n", line[:cut] + "\n" + a + b, line[cut:] + "\n" + a + b} {
			got := read(log)
			if !strings.HasPrefix(got, "/a `1`\n/b `2`\nskipped ") {
				t.Errorf("%sgives\n%s", log, got)
			}
		}
	}
}

func TestFaults(t *testing.T) {
	const a = `{"tool":"a","result":"1"}`
	for _, c := range []struct{ log, want string }{
		{"[INFO] start\n" + a + "\n\n{\"tool\":\"b\",\"res", "/a `1`\nskipped 1 at log:1: text that is not valid JSON\nskipped 1 at log:4: a record that is cut short\n"},
		{a + "\n{\"tool\":\"b\",\"result\":\"\xe9\"}\n", "/a `1`\nskipped 1 at log:2: text that is not UTF-8 (see the encoding setting)\n"},
		{a + "\n" + `{"tool":"b","result":` + strings.Repeat("[", 2000) + "\n" + a, "/a `1`\n/a `1`\nskipped 1 at log:2: a record nested deeper than the depth limit\n"},
		{"[\n" + a + ",\n{\"tool\": nope},\n" + a + ",\n{\"to", "/a `1`\n/a `1`\nskipped 1 at log:3: text that is not valid JSON\nskipped 1 at log:5: a record that is cut short\n"},
		{`{"tool":"a","result":"cut \ud83d, whole \ud83d\ude00 \\ud83d"}`, "/a `cut \uFFFD, whole 😀 \\ud83d`\n"},
		{a + "\uFEFF" + a + "\x00\x00\x1e" + a, "/a `1`\n/a `1`\n/a `1`\n"},
		{a + "\n" + `{"tool":""}` + "\n" + `{"x":1}`, "/a `1`\nskipped 1 at log:2: a call with no usable tool name\nskipped 1 at log:3: a record of no known kind\n"},
	} {
		if got := read(c.log); got != c.want {
			t.Errorf("%.200s\ngives\n%swant\n%s", c.log, got, c.want)
		}
	}
	damaged := io.MultiReader(strings.NewReader(a+"\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if got := summarize(readWith(defaultWindow, damaged)); got != "/a `1`\nskipped 1 at log:2: the rest of a file that is damaged\n" {
		t.Error(got)
	}
}

func TestWhatIsNotALog(t *testing.T) {
	for _, text := range []string{"", "id,name\n1,a\n", `{"items":[{"id":1}]}`, "\x89PNG\x00\x00"} {
		if _, skips, err := readWith(defaultWindow, strings.NewReader(text)); !errors.Is(err, ErrNotALog) || len(skips) > 0 {
			t.Errorf("%q: %v, and skipped %v", text, err, skips)
		}
	}
}

func TestRepeatsAcrossLogs(t *testing.T) {
	calls := 0
	r := NewReader(tape.Limits{}, func(Entry) { calls++ })
	for _, result := range []string{"first", "first", "other"} {
		log := fmt.Sprintf(`{"id":"toolu_0123456789abcdef","tool":"t","result":%q} {"id":"call_0","tool":"t","result":%[1]q}`, result)
		if err := r.Read(t.Context(), "log", strings.NewReader(log)); err != nil {
			t.Fatal(err)
		}
	}
	if skips := r.Close(); calls != 3 || skips[0].Count != 3 {
		t.Errorf("%d calls and skipped %v; want the long ID once, and the short one for each result", calls, skips)
	}
}

func TestALargeDocumentIsStreamed(t *testing.T) {
	const entries, window = 3000, 16 << 10
	entry := `{"request":{"url":"http://h/mcp","postData":{"text":"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"t\"}}"}},` +
		`"response":{"content":{"text":"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"content\":[]}}"}},"comment":"` + strings.Repeat("x", 1000) + `"},`
	calls := 0
	r := NewReader(tape.Limits{}, func(Entry) { calls++ })
	s := r.newScanner(strings.NewReader(`{"log":{"version":"1.2","entries":[` + strings.Repeat(entry, entries) + `{}]}}`))
	s.window = window
	if err := r.read(t.Context(), "log", s); err != nil || len(r.Close()) > 0 || calls != entries || cap(s.buf) > 2*readSize {
		t.Errorf("%d calls through a buffer of %d bytes: %v", calls, cap(s.buf), err)
	}
}

func FuzzRead(f *testing.F) {
	for _, archive := range fixtures(f) {
		f.Add(archive.Files[0].Data, true)
		for line := range bytes.Lines(archive.Files[0].Data) { // Short inputs keep the search fast.
			f.Add(line, false)
		}
	}
	f.Fuzz(func(t *testing.T, log []byte, narrow bool) {
		window := defaultWindow
		if narrow {
			window = 32
		}
		checkSurvives(t, log, window)
	})
}

func checkSurvives(t *testing.T, log []byte, window int) {
	entries, _, err := readWith(window, bytes.NewReader(log))
	if err != nil && !errors.Is(err, ErrNotALog) {
		t.Fatal(err)
	}
	for _, e := range entries {
		if e.Tool == "" || e.Latency < 0 || e.result != nil && !json.Valid(e.result) {
			t.Fatalf("a bad entry, %s, from %s", describe(e), log)
		}
	}
}

// Every value in each fixture is replaced in turn by one of each other type,
// which a fuzzer of bytes is slow to arrive at.
func TestAnyValueMayHaveAnyType(t *testing.T) {
	for path, archive := range fixtures(t) {
		root, err := tape.ParseJSON(archive.Files[0].Data, tape.ParseOptions{Sequence: true})
		if err != nil {
			t.Fatal(path, err)
		}
		for v := range root.Descendants() {
			if testing.Short() && v.Index()%10 != 0 {
				continue
			}
			for _, other := range []string{`null`, `""`, `-1e999`, `[{}]`, `{"type":[]}`} {
				var b tape.Builder
				emitReplacing(&b, root, v, parse([]byte("["+other+"]")).First())
				checkSurvives(t, tape.AppendJSON(nil, b.Value()), defaultWindow)
			}
		}
	}
}

func emitReplacing(b *tape.Builder, v, old, replacement tape.Value) {
	switch {
	case v == old:
		tape.Emit(b, replacement)
	case v.IsScalar():
		tape.Emit(b, v)
	default:
		b.Open(v.Kind())
		for child := range v.Children() {
			if v.Is(tape.Object) {
				b.Key(child.Key())
			}
			emitReplacing(b, child, old, replacement)
		}
		b.Close()
	}
}

func TestPythonsNonFiniteNumbers(t *testing.T) {
	const log = `{"tool": "stats", "result": {"mean": NaN, "range": [-Infinity, Infinity, -1], "note": "a \" NaN \ud83d"}, "latency_ms": NaN}`
	const want = "/stats `{\"mean\":null,\"range\":[null,null,-1],\"note\":\"a \\\" NaN \uFFFD\"}`\n"
	for _, window := range []int{defaultWindow, 16} {
		if got := summarize(readWith(window, strings.NewReader(log))); got != want {
			t.Errorf("got %swant %s", got, want)
		}
	}
}
