package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/examples"
	"github.com/tokpare/tokpare/internal/cut/policyfile"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/o200k"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func request(config Config, method, target string, body []byte) *httptest.ResponseRecorder {
	config.Tokenizers = []*token.Encoding{o200k.Encoding()}
	w := httptest.NewRecorder()
	Handler(config).ServeHTTP(w, httptest.NewRequest(method, target, bytes.NewReader(body)))
	return w
}

func ask(t *testing.T, query url.Values, body []byte) (a answer) {
	t.Helper()
	w := request(Config{}, http.MethodPost, "/app/measure?"+query.Encode(), body)
	if err := json.Unmarshal(w.Body.Bytes(), &a); err != nil {
		t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	return a
}

func gzipped(text []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write(text))
	must(0, w.Close())
	return packed.Bytes()
}

func TestPolicyGivesTheFiguresShown(t *testing.T) {
	for name, c := range map[string]struct {
		text []byte
		omit []string
	}{
		"orders":   {must(examples.Documents.ReadFile("orders.json")), []string{"url", "customer.email"}},
		"odd keys": {[]byte(`[{" s ":0,"a, b":1,"no":2,"#: \"x":3,"id":4},{"a, b":5,"no":6,"#: \"x":7,"id":8},{"id":9}]`), []string{" s ", "a, b", "no", `#: "x`}},
	} {
		t.Run(name, func(t *testing.T) {
			m := ask(t, url.Values{"omit": append(c.omit, "edited_away"), "limit": {"2"}}, c.text).Measurement
			rule := must(policyfile.Parse("", []byte(m.Policy))).Tools[exampleTool]
			shipped := must(rule.Apply(must(input.Parse(name, c.text, input.Options{})).Root, o200k.Encoding()))
			if shipped.Tokens != m.After || m.After >= m.Before || m.RecordsKept != 2 || !slices.Equal(rule.Omit, c.omit) {
				t.Errorf("shown %d of %d tokens, but this gives %d:\n%s", m.After, m.Before, shipped.Tokens, m.Policy)
			}
		})
	}
}

func TestPreviewSpellsTheEncoding(t *testing.T) {
	text := must(examples.Documents.ReadFile("reviews.csv"))
	root := must(input.Parse("reviews.csv", text, input.Options{})).Root
	for _, f := range ask(t, nil, text).Measurement.Formats {
		want := must(must(format.Lookup(f.ID)).Append(nil, root))
		tokens := len(f.Preview.Pieces)
		for _, joined := range f.Preview.Joined {
			tokens += joined - 1
		}
		if got := strings.Join(f.Preview.Pieces, ""); got != string(want) || tokens != f.Tokens || len(f.Preview.Joined) == 0 {
			t.Errorf("%s: %d of %d tokens, %d joined:\n%s", f.ID, tokens, f.Tokens, len(f.Preview.Joined), got)
		}
	}
}

func TestLargeDocumentIsMeasuredWholeAndShownInPart(t *testing.T) {
	for name, text := range map[string][]byte{
		"many tokens": testgen.Flat(3000),
		"long tokens": []byte(`["` + strings.Repeat(strings.Repeat("=", 500)+"é", 600) + `"]`),
	} {
		a := ask(t, nil, text)
		if a.Excerpt.Whole || len(a.Excerpt.After) > excerptBytes || a.Measurement.Before != o200k.Encoding().Count(text) {
			t.Errorf("%s: an excerpt of %d bytes, and %d tokens", name, len(a.Excerpt.After), a.Measurement.Before)
		}
		i := slices.IndexFunc(a.Measurement.Formats, func(f formatCost) bool { return f.ID == format.Baseline })
		f := a.Measurement.Formats[i]
		if shown := strings.Join(f.Preview.Pieces, ""); shown == "" || f.Preview.Tokens >= f.Tokens || !bytes.HasPrefix(text, []byte(shown)) {
			t.Errorf("%s: a preview of %d of %d tokens", name, f.Preview.Tokens, f.Tokens)
		}
	}
}

func TestProblemHasItsPlace(t *testing.T) {
	long := strings.Repeat(`"é",`, editableBytes/4)
	for name, c := range map[string]struct {
		text         []byte
		line, column int
		before       string
	}{
		"wide characters": {[]byte("{\r\n\"日本😀\": ?}"), 2, 8, `"日本😀": `},
		"gzip and a BOM":  {gzipped([]byte("\ufeff[1,\n ?]")), 2, 2, "[1,\n "},
		"far into a line": {[]byte("[" + long + "?]"), 1, editableBytes + 2, `"é","é",`},
	} {
		a := ask(t, url.Values{"from": {"json"}}, c.text)
		if p := a.Problem; p == nil || p.Line != c.line || p.Column != c.column || strings.Contains(p.Message, unnamed+":") {
			t.Errorf("%s: got %+v", name, p)
		}
		if !strings.HasSuffix(a.Excerpt.Before, c.before) || !strings.HasPrefix(a.Excerpt.After, "?") {
			t.Errorf("%s: the excerpt is split before %.10q", name, a.Excerpt.After)
		}
	}
}

func TestAnyTextGetsAnAnswer(t *testing.T) {
	g := testgen.New(1)
	for range testgen.Cases(300) {
		text := g.Mutate(g.Document())
		if a := ask(t, url.Values{"limit": {"2"}}, text); (a.Problem == nil) == (a.Measurement == nil) {
			t.Fatalf("%q: %+v", text, a)
		}
	}
}

func TestRefusals(t *testing.T) {
	small := Config{Limits: tape.Limits{MaxBytes: 1000}}
	large := []byte("[" + strings.Repeat("1,", 1000) + "1]")
	for _, c := range []struct {
		method, target string
		body           []byte
		status         int
		says           string
	}{
		{"POST", "/app/measure", large, 413, "up to 1.0 kB. Start tokpare serve with a larger --max-size"},
		{"POST", "/app/measure", gzipped(large), 200, "raise it with --max-size"},
		{"POST", "/app/measure", []byte(`{"a":1,"a":2}`), 200, "--no-strict keeps the last value (tokpare convert takes"},
		{"POST", "/app/measure?limit=some", nil, 400, "whole number"},
		{"POST", "/app/measure?limit=-1", nil, 400, "negative"},
		{"POST", "/traffic", nil, 405, ""},
		{"POST", "/app/encoding?format=yaml", []byte("[1,?]"), 400, "data:1:4"},
		{"GET", "/app/absent.js", nil, 404, ""},
	} {
		w := request(small, c.method, c.target, c.body)
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.says) || w.Header().Get("Content-Security-Policy") != securityPolicy {
			t.Errorf("%s %s: %d %s", c.method, c.target, w.Code, w.Body)
		}
	}
}

func TestAbandonedQuestionGetsNoFigures(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := new(server).answer(ctx, question{tokenizer: o200k.Encoding()}, testgen.Flat(10))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFieldsAreBounded(t *testing.T) {
	var members []string
	for i := range maxFields {
		members = append(members, fmt.Sprintf(`"field_%c%c":%s`, 'a'+i/26, 'a'+i%26, []string{`{"x":1}`, `"y"`}[i%2]))
	}
	fields := ask(t, nil, []byte(`[{"id":1,`+strings.Join(members, ",")+`}]`)).Measurement.Fields
	if len(fields) != maxFields || fields[0].Parts != nil {
		t.Errorf("%d fields, the first with the parts %v", len(fields), fields[0].Parts)
	}
}
