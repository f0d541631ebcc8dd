package shape_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestFilesAndScriptsGetTheTextAsItIs(t *testing.T) {
	file := indented(testgen.Parse(t, rows(`{"id":%d,"status":"active"}`)))
	s := shaperOf(t, "default: {format: dense}\ntools: {read_fixture_file: {format: dense}, sh: {format: dense, verbatim: auto}, notes: {format: dense, verbatim: true}}", shape.Options{})
	s.Tools(t.Context(), shape.Call{}, []byte(`[{"name":"peek","description":"Returns the contents of a file. See also list."}]`))
	command := func(text string) []byte { return []byte(`{"command":` + testgen.Quoted(text) + `}`) }
	for _, c := range []struct {
		call     shape.Call
		verbatim bool
	}{
		{shape.Call{Tool: "read_text_file"}, true},
		{shape.Call{Tool: "peek"}, true}, {shape.Call{Tool: "pull", Arguments: []byte(`{"path":"src/package.json"}`)}, true},
		{shape.Call{Tool: "notes"}, true}, {shape.Call{Tool: "read_fixture_file", ID: "exec-1f"}, true},
		{shape.Call{Tool: "sh", Arguments: command("cd web && sudo /bin/cat package.json")}, true},
		{shape.Call{Tool: "Bash", Arguments: command("grep -h '' a.json")}, true},
		{shape.Call{Tool: "sh", Arguments: command("gh pr view 7 --json files | jq . | head -999")}, false},
		{shape.Call{Tool: "read_fixture_file"}, false}, {shape.Call{Tool: "read_query"}, false}, {shape.Call{Tool: "read_graph"}, false},
	} {
		if o := s.Text(t.Context(), c.call, []byte(file)); o.Changed() == c.verbatim {
			t.Errorf("%s %s: changed is %v", c.call.Tool, c.call.Arguments, o.Changed())
		}
	}
	capped := shaperFor(t, "format: dense, max_tokens: 200").Text(t.Context(), shape.Call{Tool: "read_file"}, []byte(file))
	if head, _, _ := strings.Cut(string(capped.Output), "[… line"); !strings.HasPrefix(file, head) || !strings.HasSuffix(head, "\n") {
		t.Errorf("a capped file is not its own first lines:\n%s", capped.Output)
	}
}

func TestStructuredDataIsDroppedOnlyWhereThatIsSafeAndPays(t *testing.T) {
	data := testgen.Parse(t, rows(`{"id":%d,"status":"active"}`)).String()
	result := testgen.Result(`{"rows":`+data+`}`, "Found:\n```json\n"+data+"\n```")
	const list = `[{"name":"t","outputSchema":{}},{"name":"page","outputSchema":{},"_meta":{"ui":{}}}]`
	for _, c := range []struct {
		rule, client, tool, result string
		dropped                    bool
	}{
		{"format: dense", "claude-code", "t", result, true}, {"structured: drop", "", "t", result, true},
		{"format: dense", "", "t", result, false}, {"format: dense", "codex-mcp-client", "t", result, false},
		{"format: dense", "claude-code", "page", result, false}, {"format: dense, structured: keep", "claude-code", "t", result, false},
		{"format: dense", "claude-code", "t", testgen.Result(`{"n":1}`, "There is exactly one, as far as I know."), false},
	} {
		s := shaperFor(t, c.rule)
		listed := s.Tools(t.Context(), shape.Call{Client: c.client}, []byte(list)).Output
		got := read(t, s.Result(t.Context(), shape.Call{Client: c.client, Tool: c.tool}, []byte(c.result)))
		if promised := bytes.Contains(listed, []byte(`"`+c.tool+`","outputSchema"`)); (got.StructuredContent == nil) != c.dropped || c.dropped && promised || len(got.Content) != 1 {
			t.Errorf("%s for %q: %s gave %+v", c.rule, c.client, listed, got)
		}
	}
}

func TestQueriesAreExact(t *testing.T) {
	s := shaperFor(t, "format: dense, max_tokens: 150, fields: [id]")
	handleOf := func(text string) string {
		return read(t, s.Result(t.Context(), shape.Call{}, []byte(testgen.Result("", text)))).handle()
	}
	data := handleOf("Rows:\n" + rows(`{'z': 1.50, 'id': %d, 'big': 9007199254740993}`))
	text := handleOf(strings.Repeat("A line of plain prose.\n", 200) + "The end.")
	for arguments, want := range map[string]string{
		data + `","jq":"length"`: "30", data + `","jq":"map(.big) | add"`: "270215977642229790", data + `","jq":".[3]"`: `{"z":1.50,"id":3,"big":9007199254740993}`,
		data + `","jq":".[] | select(.id > 27) | {id, z}"`: "[{\"z\":1.50,\"id\":28},{\"z\":1.50,\"id\":29}]", data + `","jq":"$ENV, env"`: "[{},{}]",
		text + `","jq":"length"`: "201", text + `","jq":".[] | select(test(\"end\"))"`: "The end.",
		data + `","where":"id > 3"`:         `unknown argument "where"; the arguments are handle, offset, limit, fields and jq. To filter, use jq`,
		data + `","jq":"error(\"no\")"`:     "jq: error: no; the input is an array of 30",
		data + `","offset":9,"jq":"length"`: "30", data + `","offset":9,"jq":"[.[:2][].id]"`: "[0,1]",
	} {
		if got := more(t, s, `{"handle":"`+arguments+`}`).text(); got != want {
			t.Errorf("%s gave %s, want %s", arguments, got, want)
		}
	}
	for _, expression := range []string{`input`, `import "a" as a; 1`, `.[`, `range(1e9) | "a line of some length"`} {
		if got := more(t, s, `{"handle":"`+data+`","jq":`+testgen.Quoted(expression)+`}`); !got.IsError {
			t.Errorf("%s gave %s", expression, got.text())
		}
	}
	long := more(t, s, `{"handle":"`+data+`","jq":"[range(500)]"}`)
	if rest := more(t, s, long.next()); long.cost() > 150 || rest.IsError || !strings.Contains(rest.text(), "of 500") {
		t.Errorf("a long answer is not paged: %s\n%s", long.text(), rest.text())
	}
}

func TestAHandleIsTheSameEverywhereButOnlyItsOwners(t *testing.T) {
	cache, result := shape.NewMemoryCache(1<<20), []byte(testgen.Result("", "[1,2,3]"))
	replica := func(key string) *shape.Shaper {
		return shaperOf(t, "default: {limit: 1}", shape.Options{Cache: cache, Key: []byte(key)})
	}
	next := func(key, owner string) string {
		return read(t, replica(key).Result(t.Context(), shape.Call{Owner: owner}, result)).next()
	}
	ann := next("k", "ann")
	if ann != next("k", "ann") || ann == next("k", "bob") || ann == next("other", "ann") {
		t.Errorf("%s is not a keyed hash of owner and content", ann)
	}
	for owner, allowed := range map[string]bool{"ann": true, "bob": false, "": false} {
		if _, o := replica("k").Intercept(t.Context(), shape.Call{Tool: "tokpare_more", Owner: owner, Arguments: []byte(ann)}); (o.Err == nil) != allowed {
			t.Errorf("%q got %s", owner, o.Output)
		}
	}
	if o := replica("k").Result(t.Context(), shape.Call{Recall: shape.Never}, result); read(t, o).text() != "[1]\n[records 1-1 of 3]" {
		t.Errorf("got %s", o.Output)
	}
}

type brokenCache struct{ shape.Cache }

func (brokenCache) Put(context.Context, string, []byte) error { return errors.New("it is full") }

type brokenCounter struct{}

func (brokenCounter) Count([]byte) int { panic("a bug") }

func TestFailuresLetTheResultThroughAndAreReported(t *testing.T) {
	data := []byte(rows(`{"id": %d}`))
	if o := shape.New(nil, brokenCounter{}, shape.Options{}).Text(t.Context(), shape.Call{}, data); o.Changed() || o.Err == nil {
		t.Errorf("got %s, %v", o.Output, o.Err)
	}
	if o := shaperFor(t, "format: dense").Result(t.Context(), shape.Call{}, []byte(`{"content":[`)); o.Changed() || o.Err == nil {
		t.Errorf("got %s, %v", o.Output, o.Err)
	}
	for rule, want := range map[string]string{"limit: 1": "it is full", "fields: [x]": "no record in a result has x", "max_tokens: 5": "was exceeded"} {
		o := shaperOf(t, "default: {"+rule+"}", shape.Options{Cache: brokenCache{}}).Text(t.Context(), shape.Call{}, data)
		if !strings.Contains(fmt.Sprint(o.Warnings), want) || bytes.Contains(o.Output, []byte("handle")) {
			t.Errorf("%s: %q, %s", rule, o.Warnings, o.Output)
		}
	}
	if o := shaperOf(t, "default: {limit: 1}", shape.Options{Cache: brokenCache{}}).Text(t.Context(), shape.Call{Recall: shape.ByShell}, data); o.Changed() || o.Err == nil {
		t.Errorf("a command's output was lost: %s", o.Output)
	}
	if o := shaperFor(t, "limit: 1").Text(t.Context(), shape.Call{}, []byte("one\ntwo\n")); o.Changed() || len(o.Warnings) != 1 {
		t.Errorf("got %s, %q", o.Output, o.Warnings)
	}
}

func TestThePagingToolIsListedOnce(t *testing.T) {
	s, listed := shaperFor(t, "limit: 1"), 0
	for _, page := range [][2]string{{`{}`, `,"nextCursor":""`}, {`{"cursor":""}`, `,"nextCursor":"2"`}, {`{"cursor":"2"}`, ``}} {
		o := s.Tools(t.Context(), shape.Call{Arguments: []byte(page[0])}, []byte(`{"tools":[{"name":"t"}]`+page[1]+`}`))
		listed += bytes.Count(o.Output, []byte(`"name":"tokpare_more"`))
	}
	if listed != 1 {
		t.Errorf("it is listed %d times", listed)
	}
}

func TestAShaperIsSafeForConcurrentUse(t *testing.T) {
	var observed atomic.Int32
	policy, _ := shape.ParsePolicy([]byte("version: 1\ndefault: {format: dense, max_tokens: 200}"))
	s := shape.New(policy, o200k.Encoding(), shape.Options{Observer: func(context.Context, shape.Outcome) { observed.Add(1) }})
	result, pages := []byte(testgen.Result("", string(testgen.Nested(20)))), make([]string, 8)
	var wg sync.WaitGroup
	for i := range pages {
		wg.Go(func() {
			s.Tools(t.Context(), shape.Call{}, []byte(`[{"name":"t"}]`))
			pages[i] = more(t, s, read(t, s.Result(t.Context(), shape.Call{Tool: "t"}, result)).next()).text()
		})
	}
	if wg.Wait(); strings.Join(pages, "") != strings.Repeat(pages[0], 8) || observed.Load() != 24 {
		t.Errorf("%d outcomes, pages %q", observed.Load(), pages)
	}
}
