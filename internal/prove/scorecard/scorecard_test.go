package scorecard

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// answers returns an arm's retrieval trials, one for each letter: right, wrong,
// failed or cut off.
func answers(model, arm, letters string) (trials Trials) {
	for i, letter := range letters {
		t := &trial.Trial{Experiment: Retrieval, Case: "q" + strconv.Itoa(i), Arm: arm, Model: model, Repeat: 1, Usage: llm.Usage{Input: 500}}
		t.Status = map[rune]trial.Status{'r': trial.Done, 'w': trial.Done, 'f': trial.Failed, 'c': trial.CutOff}[letter]
		if t.Status == trial.Done {
			t.Scores = trial.Scores{trial.Correct: trial.Bool(letter == 'r')}
		}
		trials = append(trials, t)
	}
	return trials
}

func TestUnscoredTrialsAreCountedButNeverWrong(t *testing.T) {
	report := build(t, slices.Concat(answers("m", "json-compact", "rrrw"), answers("m", "toon", "rfcr"), answers("m", "yaml", "ffff")))
	wantRows(t, rowsOf(t, report), "toon 100.0%", "json-compact 75.0%", "toon m 1 failed", "toon m 1 cut off", "yaml m 4 failed",
		"toon 0.0% +50.0") // on the two questions that both have
}

func TestEveryExperimentReportsOnNothingScored(t *testing.T) {
	for _, name := range []string{Retrieval, Generation, Agent} {
		trials := answers("m", "toon", "fc")
		trials[0].Experiment = name
		wantRows(t, rowsOf(t, build(t, trials)), "toon m 1 failed")
	}
}

func TestSplitKeepsSetupsApartAndTheLatestTrial(t *testing.T) {
	reseeded := answers("m", "toon", "r")
	reseeded[0].Setup = trial.Labels{"seed": "2"}
	sets := Split(slices.Concat(answers("m", "toon", "fw"), reseeded, answers("m", "toon", "r"), answers("n", "toon", "r")))
	if len(sets) != 2 || len(sets[0].Scored()) != 3 || len(sets[0]) != 3 || len(sets[1]) != 1 {
		t.Errorf("got %v", sets)
	}
}

func TestCheckLoss(t *testing.T) {
	baseline := slices.Concat(answers("m", "json-compact", "rrrrrrrrrr"), answers("n", "json-compact", "wwwwwrrrrr"))
	for _, test := range []struct {
		onM, onN         string
		maxLoss          float64
		breaches, doubts int
	}{
		{"rrrrrrrrrr", "wwwwwrrrrr", 0.5, 0, 0},
		{"rrrrrrrrrc", "cccwwrrrrr", 0.5, 0, 0},  // unscored trials that could not change the outcome
		{"rrrrrrrwww", "wwwwwrrrrr", 0.3, 0, 1},  // exactly at the limit
		{"rrrrrrrwww", "rrrrrrrrrr", 0.29, 1, 0}, // a gain on one model hides no loss on the other
	} {
		check, err := CheckLoss(slices.Concat(answers("m", "toon", test.onM), answers("n", "toon", test.onN), baseline), test.maxLoss)
		if err != nil || len(check.Breaches) != test.breaches || len(check.Doubts) != test.doubts {
			t.Errorf("%+v: got %+v, %v", test, check, err)
		}
	}
	for _, unjudgeable := range []Trials{baseline, slices.Concat(baseline, answers("m", "toon", "cccc"))} {
		if _, err := CheckLoss(unjudgeable, 1); err == nil {
			t.Error("a gate passed with nothing to compare")
		}
	}
}

func TestAGateIsNotPassedByTrialsWithoutAScore(t *testing.T) {
	_, err := CheckLoss(slices.Concat(answers("m", "json-compact", "rrrrrrrrrr"), answers("m", "dense", "rrrrrrrcfc")), 0.2)
	if err == nil || !strings.Contains(err.Error(), "dense has 3 unscored trials that could hide a loss of 30.0 points") {
		t.Errorf("got %v", err)
	}
}

func TestAGateFailsOnABaselineThatIsNeverRight(t *testing.T) {
	check, err := CheckLoss(slices.Concat(answers("m", "json-compact", "wwww"), answers("m", "dense", "wwww")), 1)
	if err != nil || len(check.Breaches) != 1 || !strings.Contains(check.Breaches[0], "json-compact is never right") {
		t.Errorf("got %+v, %v", check, err)
	}
}

func TestNoSavingOutranksALargeLoss(t *testing.T) {
	cheap, cheaper := answers("m", "toon", strings.Repeat("r", 49)+"w"), answers("m", "dense", strings.Repeat("r", 37)+strings.Repeat("w", 13))
	for i := range cheap {
		cheap[i].Usage.Input, cheaper[i].Usage.Input = 400, 100
	}
	report := build(t, slices.Concat(answers("m", "json-compact", strings.Repeat("r", 50)), cheaper, cheap)).(RetrievalReport)
	if got := strings.Join(report.Formats.arms(), " "); got != "toon json-compact dense" {
		t.Errorf("the ranking is %s", got)
	}
}

func TestEachCauseOfUnscoredTrialsIsListed(t *testing.T) {
	trials := answers("m", "dense", "fffff")
	for i, message := range []string{"HTTP 500: down (request 7f3a)", "HTTP 400: too long", "HTTP 500: down (request 91c)", "HTTP 503: down (request 2)", "the reply is empty"} {
		trials[i].Error = message
	}
	var counts []int
	for _, u := range build(t, trials).(RetrievalReport).Unscored {
		counts = append(counts, u.Trials)
	}
	if !slices.Equal(counts, []int{2, 1, 1, 1}) {
		t.Errorf("the causes have %v trials", counts)
	}
}

func TestBreakEven(t *testing.T) {
	var trials Trials
	for arm, cost := range map[string]struct {
		prompt, perRow int
		correct        float64
	}{"json-compact": {100, 20, 1}, "toon": {400, 10, 1}, "json": {100, 40, 1}, "terse": {50, 1, 0}} {
		for _, rows := range []int{100, 3, 10} {
			trials = append(trials, &trial.Trial{
				Experiment: Generation, Case: "users/" + strconv.Itoa(rows), Arm: arm, Model: "m", Repeat: 1, Status: trial.Done,
				Labels: trial.Labels{trial.Shape: "users", trial.Rows: strconv.Itoa(rows)},
				Scores: trial.Scores{trial.Correct: cost.correct}, Usage: llm.Usage{Input: cost.prompt, Output: cost.perRow * rows},
			})
		}
	}
	wantRows(t, rowsOf(t, build(t, trials)),
		"toon breaks even with json-compact at about 30 rows.",
		"json is no cheaper than json-compact at 100 rows",
		"terse is cheaper than json-compact at every size from 3 rows. But")
}

func TestCSVGuardsFormulas(t *testing.T) {
	trials := answers("m", "toon", "rf")
	trials[0].Answer, trials[0].Expected, trials[1].Error = "=1+1", "-5", "one,\n\"two\""
	trials[1].Labels = trial.Labels{trial.Dataset: "@orders"}
	var text bytes.Buffer
	if err := WriteCSV(&text, trials); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("got %q, %v", rows, err)
	}
	for column, want := range map[string][2]string{
		"answer": {"'=1+1", ""}, "expected": {"-5", ""}, "error": {"", trials[1].Error}, "labels.dataset": {"", "'@orders"}, "scores.correct": {"1", ""},
	} {
		if i := slices.Index(rows[0], column); i < 0 || [2]string{rows[1][i], rows[2][i]} != want {
			t.Errorf("%s is not %q in %q", column, want, rows)
		}
	}
}

func TestReadNamesWhatIsWrong(t *testing.T) {
	const answer = `{"questionId":"q1","format":"toon","model":"m","isCorrect":true}`
	const exported = `{"experiment":"retrieval","case":"q","arm":"toon","model":"m","status":"done","call_count":1,"usage":{}`
	for text, want := range map[string]string{
		`[]`:                                "no records",
		`[{"id":1}]`:                        "not trials",
		`3`:                                 "not trials",
		`[` + answer + `,3]`:                "record 2 is not an object",
		`[` + answer + `,{"questionId":2}]`: "record 2: format is missing",
		strings.Replace(answer, "true", `"maybe"`, 1): "should be true or false",
		`{"model":"m","users_toon_one_shot":true}`:    "users_json_plain_one_shot is missing",
		exported + `}`:                "scores.correct should be 1 or 0",
		exported + `,"repeat":"one"}`: "repeat cannot be a JSON string",
	} {
		root, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Read(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
