package shape_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
)

// pages follows the notices from a capped result to its end, or for so many pages,
// and fails if any is over the cap.
func pages(t *testing.T, result string, limit, most int) (all []reply) {
	t.Helper()
	s := shaperFor(t, fmt.Sprint("format: dense, max_tokens: ", limit))
	for page := read(t, s.Result(t.Context(), shape.Call{}, []byte(result))); ; page = more(t, s, page.next()) {
		if all = append(all, page); page.cost() > limit || page.IsError && len(all) > 1 {
			t.Fatalf("page %d costs %d of %d:\n%s\n%s", len(all), page.cost(), limit, page.text(), page.StructuredContent)
		}
		if page.next() == "" || len(all) == most {
			return all
		}
	}
}

// contents sums a document's scalars by their keys, in document order. A string
// that was cut adds up to the same as one that was not.
type contents map[string]string

func (c contents) add(v tape.Value, path string) {
	if v.Is(tape.String) && len(v.Text()) > 0 {
		c[path] += v.Str()
	} else if v.Len() == 0 {
		c[path] += "<" + v.String() + ">"
	}
	for child := range v.Children() {
		c.add(child, path+"/"+string(child.Key()))
	}
}

// checkWhole fails unless the pages hold all of a document, once, in its places.
func checkWhole(t *testing.T, document string, limit int) {
	t.Helper()
	want, got, spelled := contents{}, contents{}, ""
	want.add(testgen.Parse(t, document), "")
	for _, page := range pages(t, testgen.Result("", document), limit, 0) {
		spelled += page.texts()[0]
		if v, err := decoded(spelled); err == nil { // or else it is JSON that goes on in the next page
			got.add(v, "")
			spelled = ""
		}
	}
	for _, path := range slices.Sorted(maps.Keys(want)) {
		if got[path] != want[path] || len(got) != len(want) {
			t.Fatalf("under %d tokens, %d paths of %d; %s has\n%.300s, want\n%.300s\nin %.300s", limit, len(got), len(want), path, got[path], want[path], document)
		}
	}
}

func TestPayloadsKeepToAnyCapAndComeBackWhole(t *testing.T) {
	for _, payload := range testenv.SamplePayloads(t) {
		document := string(payload.JSON)
		for _, limit := range []int{100, 137, 300, 1000, 9000} {
			pages(t, testgen.Result("", "Found:\n"+document), limit, 4)
			pages(t, testgen.Result(document, document), limit, 1)
		}
		// Each page reads the whole result again, so small pages are tried on small ones.
		checkWhole(t, document, max(100, len(document)*len(document)/4_000_000))
	}
}

func TestGeneratedShapesKeepToAnyCapAndComeBackWhole(t *testing.T) {
	words := strings.Repeat("Zoë writes 漢字 and 🦔, at length. ", 60)
	documents := []string{
		`{"a":` + rows(`{"a":%d}`) + `,"n":1,"b":` + rows(`"b%d"`) + `,"c":` + rows(`[%d,"c"]`) + `}`,
		`{"hourly":{"time":` + rows(`"2026-01-01T%02d:00"`) + `,"rain":` + rows(`%d`) + `}}`,
		`{"title":"T","body":"` + words + `","state":"open","comments":` + rows(`{"id":%d,"body":"`+words[:300]+`"}`) + `}`,
		`["` + strings.Repeat("A", 5000) + `",1]`, `{"` + words + `":[1,2],"b":` + strings.Repeat("7", 900) + `}`,
		strings.Repeat(`{"deep":[`, 200) + `1,"` + words + `"` + strings.Repeat("]}", 200),
	}
	for seed := range uint64(testgen.Cases(40)) {
		g := testgen.New(seed)
		documents = append(documents, fmt.Sprintf(`{"x":[%s,%s,%s],"y":%s,"z":%s}`, g.Document(), g.Document(), g.Document(), g.Document(), testgen.Nested(int(seed%4))))
	}
	for i, document := range documents {
		checkWhole(t, document, 100+i%7*i)
		for _, result := range testgen.Layouts(document) {
			pages(t, result, 100+i, 2)
		}
	}
}

func TestListsAreCutFairlyAndInStep(t *testing.T) {
	document := `{"hourly":{"time":` + rows(`"2026-01-01T%02d:00:00+01:00"`) + `,"rain":` + rows(`%d`) + `,"wind":` + rows(`{"speed":%d.25,"from":"north-west"}`) + `},"total":30}`
	first := pages(t, testgen.Result("", document), 300, 1)[0]
	v, err := decoded(first.texts()[0])
	hourly, notice := v.Get("hourly"), first.texts()[1]
	if n := hourly.Get("time").Len(); err != nil || n < 2 || hourly.Get("rain").Len() != n || hourly.Get("wind").Len() != n || !v.Get("total").Exists() ||
		!strings.Contains(notice, fmt.Sprintf("records 1-%d of 30", n)) || !strings.Contains(notice, "fields: ") {
		t.Errorf("%v: %s", err, first.text())
	}
}

var ourLine = regexp.MustCompile(`(?m)^\[(… line \d+|line \d+: shown before)\]\n`)

func TestTextKeepsToAnyCapAndComesBackWhole(t *testing.T) {
	for seed := range uint64(testgen.Cases(60)) {
		random := rand.New(rand.NewPCG(seed, 2))
		var lines []string
		for i := range 1 + random.IntN(150) {
			line := fmt.Sprint("line ", i, " ", strings.Repeat([]string{"word ", "漢", "x", "\"\\"}[random.IntN(4)], random.IntN(12)))
			if random.IntN(25) == 0 {
				line += "ERROR"
			} else if random.IntN(80) == 0 {
				line += strings.Repeat("long ", 400)
			}
			lines = append(lines, line+[]string{"\n", "\r\n"}[seed%2])
		}
		text, got := strings.Join(lines, ""), ""
		result := []string{testgen.Result("", text), testgen.Result(`{"content":`+testgen.Quoted(text)+`}`, text)}[seed%3%2]
		for _, page := range pages(t, result, 100+int(seed*seed%500), 0) {
			got += ourLine.ReplaceAllString(page.texts()[0], "")
		}
		if sorted := slices.Sorted(strings.Lines(got)); !slices.Equal(sorted, slices.Sorted(slices.Values(lines))) {
			t.Fatalf("seed %d: got\n%s\nwant\n%s", seed, got, text)
		}
	}
}

func TestTheFirstPageOfALogHasHeadErrorsAndTail(t *testing.T) {
	var log strings.Builder
	for i := 1; i <= 2000; i++ {
		fmt.Fprintf(&log, "step %d %s\n", i, map[bool]string{false: "ok", true: "ERROR disk full"}[i%700 == 0])
	}
	for _, limit := range []int{130, 400} {
		first := pages(t, `{"isError":true,`+testgen.Result("", log.String())[1:], limit, 1)[0].text()
		for _, want := range []string{"step 1 ok\n", "[… line 700]\nstep 700 ERROR", "step 2000 ok\n", "of 2000"} {
			if !strings.Contains(first, want) {
				t.Errorf("no %q in\n%s", want, first)
			}
		}
	}
}

func TestPagingEndsThoughTheFieldsAreNamedEachTime(t *testing.T) {
	s, body := shaperFor(t, "max_tokens: 200"), strings.Repeat("word ", 500)
	page := read(t, s.Result(t.Context(), shape.Call{}, []byte(testgen.Result("", `{"id":1,"body":"`+body+`"}`))))
	words := 0
	for next := page.next(); next != "" && words <= 500; next = page.next() {
		page = more(t, s, `{"fields":["body"],`+next[1:])
		words += strings.Count(page.texts()[0], "word")
	}
	if words != 500 {
		t.Errorf("the pages had %d words of 500", words)
	}
}

func TestTheCapIsForAllBlocksTogether(t *testing.T) {
	var texts, links []string
	for i := range 200 {
		texts = append(texts, fmt.Sprintf("Note %d is about something.", i))
		links = append(links, fmt.Sprintf(`{"type":"resource_link","uri":"https://example.com/files/%d"}`, i))
	}
	short := strings.Repeat(`{"type":"resource_link","uri":"a"},`, 50)
	for result, last := range map[string]string{
		testgen.Result("", append(make([]string, 300), strings.Join(texts, "\n"))...): "Note 199",
		`{"content":[` + short + short[:len(short)-1] + `]}`:                          "a",
		testgen.Result("", texts...):                                                  "Note 199",
		`{"content":[` + strings.Join(links, ",") + `]}`:                              "199",
	} {
		if !slices.ContainsFunc(pages(t, result, 200, 0), func(page reply) bool { return strings.Contains(page.texts()[0], last) }) {
			t.Errorf("no page has %s", last)
		}
	}
}
