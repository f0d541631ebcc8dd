package generation

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

type byteCounter struct{}

func (byteCounter) Count(text []byte) int { return len(text) / 4 }

func jobOf(t *testing.T, c dataset.Case, track string, mode Mode) *job {
	t.Helper()
	j, err := newJob(c, trackNamed(track), Options{Mode: mode, Attempts: DefaultAttempts, Counter: byteCounter{}})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func load(t *testing.T, text string) ([]dataset.Case, error) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"order.yaml": text, "schema.json": `{"type":"array"}`} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadCases("order.yaml")
}

const orderFile = `task: Order 5 has A at 1.50 and B at 2.
schema:
  additionalProperties: false
  required: [id, items]
  properties:
    id: {type: integer}
    items: {type: array, items: {required: [sku, price], properties: {sku: {type: string}, price: {type: number}}}}
gold: {id: 5, items: [{sku: A, price: 1.5}, {sku: B, price: 2}]}
match_by: [sku]
`

func TestCheck(t *testing.T) {
	cases, err := load(t, orderFile)
	if err != nil {
		t.Fatal(err)
	}
	const (
		gold     = `{"id":5,"items":[{"sku":"A","price":1.5},{"sku":"B","price":2}]}`
		goldTOON = "id: 5\nitems[2]{sku,price}:\n  A,1.5\n  B,2"
	)
	change := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, c := range []struct {
		track       string
		mode        Mode
		reply, want string
	}{
		{"json", Fair, `{"items":[{"price":2.0,"sku":"B"},{"sku":"A","price":1.50}],"id":5}`, ""},
		{"json", Fair, "<think>{</think>Here:\n```json\n" + gold + "\n```\nDone.", ""},
		{"json", Fair, `{"order":` + gold + `}`, ""},
		{"json", Fair, `{"data":` + gold + `}`, "breaks the schema"},
		{"json", Fair, change(gold, "5", `"5"`), "breaks the schema: id"},
		{"json", Fair, change(gold, "1.5", "1.51"), "items[0].price is not what the task says"},
		{"json", Fair, change(gold, `"B"`, `"A"`), "items[1] is not in the task, or is there twice"},
		{"json", Fair, change(gold, `,{"sku":"B","price":2}`, ""), "items has fewer items"},
		{"json", Fair, change(gold, `2}`, `2,"tax":0}`), "items[1].tax is not in the task"},
		{"json", Fair, gold[:20], "line 1"},
		{"json", Fair, " ", "empty"},
		{"json", Fair, goldTOON, "line 1"},
		{"json-constrained", Fair, "```json\n" + gold + "\n```", ""},
		{"json-constrained", Paper, "```json\n" + gold + "\n```", "line 1"},
		{"toon", Fair, goldTOON, ""},
		{"toon", Fair, change(goldTOON, "[2]", "[3]"), "line "},
		{"toon-grammar", Fair, change(goldTOON, "[2]", "[3]"), "line "},
		{"toon-schema", Fair, change(goldTOON, "[2]", "[3]"), ""},
		{"toon-schema", Fair, change(goldTOON, "\n  B,2", ""), "items has fewer items"},
		{"toon-schema", Fair, gold, "not in TOON"},
	} {
		fault := jobOf(t, cases[0], c.track, c.mode).check(c.reply)
		if (fault == nil) != (c.want == "") || fault != nil && !strings.Contains(fault.Error(), c.want) {
			t.Errorf("%s, %s, %s\ngot %v, want %q", c.track, c.mode, c.reply, fault, c.want)
		}
	}
}

func TestThePrimersExampleIsTOON(t *testing.T) {
	if _, err := tooncodec.Parse([]byte(toonExample), tooncodec.DecodeOptions{}); err != nil {
		t.Error(err)
	}
}

func TestEveryTrackIsToldEveryFieldsName(t *testing.T) {
	for _, spec := range dataset.Cases() {
		c := spec.Make(1, 0)
		for _, track := range Tracks(Fair) {
			for _, mode := range []Mode{Fair, Paper} {
				instruction := jobOf(t, c, track, mode).instruction()
				for v := range c.Gold.Descendants() {
					if !strings.Contains(instruction, string(v.Key())) {
						t.Errorf("%s, %s: %s is not named", track, mode, v.Path())
					}
				}
			}
		}
	}
}

func TestModesDifferAsTheyShould(t *testing.T) {
	c := dataset.Cases()[0].Make(1, 0)
	fair, paper := jobOf(t, c, "json-constrained", Fair).request, jobOf(t, c, "json-constrained", Paper).request
	if fair.Schema == nil || fair.Temperature != nil || !paper.JSONObject || *paper.Temperature != 0 || paper.TopK != 50 || paper.MaxTokens != 5000 {
		t.Errorf("fair: %+v\npaper: %+v", fair, paper)
	}
	const miscounted = "users[2]{id,name,role}:\n  1,Ann,admin"
	for mode, informed := range map[Mode]bool{Fair: true, Paper: false} {
		j := jobOf(t, c, "toon", mode)
		var conversation strings.Builder
		for _, m := range j.repair(miscounted, j.check(miscounted)).Messages {
			conversation.WriteString(m.Text)
		}
		for _, part := range []string{c.Task, toonExample, "additionalProperties", "column"} {
			if strings.Contains(conversation.String(), part) != informed {
				t.Errorf("%s: is %q in this repair? Want %v:\n%s", mode, part, informed, &conversation)
			}
		}
	}
}

func TestTheLargestCasesFitEveryTrack(t *testing.T) {
	for _, spec := range dataset.Cases() {
		c := spec.Make(1, 1000)
		if got := len(rowsOf(c.Gold)); got != 1000 {
			t.Errorf("%s has %d rows", c.Name, got)
		}
		for _, track := range Tracks(Fair) {
			j := jobOf(t, c, track, Paper)
			f, _ := format.Lookup(j.track.format)
			text, _ := f.Append(nil, c.Gold)
			if fault := j.check(string(text)); fault != nil || j.request.MaxTokens < j.outputTokens {
				t.Errorf("%s on %s: %v, with a limit of %d for %d tokens", c.Name, track, fault, j.request.MaxTokens, j.outputTokens)
			}
		}
	}
}

func TestDriftIsMeasuredDespiteAWrongCount(t *testing.T) {
	c := dataset.Cases()[0].Make(1, 10)
	f, _ := format.Lookup("toon")
	text, _ := f.Append(nil, c.Gold)
	scores := trial.Scores{}
	jobOf(t, c, "toon", Fair).measureDrift(llm.Reply{Message: llm.Message{Text: string(text[:strings.LastIndex(string(text), "\n")])}}, scores)
	if len(scores) != trial.DriftParts || scores[trial.WrongRows(3)] != 0 || scores[trial.WrongRows(4)] != 0.5 {
		t.Errorf("without its last row: %v", scores)
	}

	broken := []byte(c.Gold.String())
	at := strings.Index(string(broken), `{"id":9`)
	broken[at], scores = '?', trial.Scores{}
	jobOf(t, c, "json", Fair).measureDrift(llm.Reply{Message: llm.Message{Text: string(broken)}}, scores)
	if want := float64(at) / float64(len(broken)); len(scores) != 1 || math.Abs(scores[trial.FaultPosition]-want) > 1e-9 {
		t.Errorf("broken at %v: %v", want, scores)
	}
}

func TestLoadCases(t *testing.T) {
	cases, err := load(t, `{"cases": [{"name": "a", "task": "One.", "schema": "schema.json", "gold": [1]}, {"name": "b", "task": "Two.", "schema": {}, "gold": [2]}]}`)
	if err != nil || len(cases) != 2 || cases[0].Schema.String() != `{"type":"array"}` || cases[1].Name != "b" {
		t.Errorf("got %v, %v", cases, err)
	}
	for _, c := range []struct{ from, to, want string }{
		{"task:", "tasks:", `order.yaml:1:8: unknown key "tasks"; did you mean task?`},
		{"task: Order", "# Order", "order.yaml:2:1: the case has no task"},
		{"price: 2}", "price: two}", "order.yaml:8:61: the gold does not fit the schema: gold.items[1].price"},
		{"type: integer", "type: int", "order.yaml:6:16: the schema is not valid"},
		{"[sku]", "[code]", `order.yaml:9:12: match_by lists keys that identify the gold's records, and none has the key "code"`},
		{"gold: {", "gold: missing.json # {", "order.yaml:8:7: missing.json"},
		{"gold: {", "gold: |\n  {", "order.yaml:8:7: gold must be an object or an array"},
		{orderFile, "cases: []", "order.yaml:1:8: cases must list at least one case"},
		{orderFile, "[1]", "order.yaml:1:1: a case has the keys task, schema and gold"},
	} {
		if _, err := load(t, strings.Replace(orderFile, c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %s", c.to, err, c.want)
		}
	}
}
