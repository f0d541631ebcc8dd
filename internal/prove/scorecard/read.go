package scorecard

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Read returns the trials in a list of records: the retrieval study's recorded
// answers, the rows of the generation study's eval_runs.csv, or our own export
// as JSON Lines.
func Read(root tape.Value) ([]trial.Trial, error) {
	records := []tape.Value{root}
	// A list that was saved as one line of JSON Lines is a list in a list.
	for len(records) == 1 && records[0].Is(tape.Array) {
		records = slices.Collect(records[0].Children())
	}
	if len(records) == 0 {
		return nil, errors.New("it holds no records")
	}
	read, err := readerFor(records[0])
	if err != nil {
		return nil, err
	}
	var all []trial.Trial
	for i, value := range records {
		if !value.Is(tape.Object) {
			return nil, fmt.Errorf("record %d is not an object", i+1)
		}
		r := record{Value: value}
		all = append(all, read(&r)...)
		if r.err != nil {
			return nil, fmt.Errorf("record %d: %w", i+1, r.err)
		}
	}
	return all, nil
}

func readerFor(first tape.Value) (func(*record) []trial.Trial, error) {
	switch {
	case !first.Is(tape.Object):
	case first.Get("questionId").Exists():
		return readRecordedAnswer, nil
	case first.Get("call_count").Exists() && first.Get("usage").Exists():
		return readExported, nil
	case len(generationCases(first)) > 0:
		return evalRuns{}.read, nil
	}
	return nil, errors.New("these are not trials; give a store, an export as JSON Lines, " +
		"the generation study's eval_runs.csv or the retrieval study's results")
}

// A record reads members and remembers the first that is wrong.
type record struct {
	tape.Value
	err error
}

func (r *record) fail(key, want string) {
	found := "missing"
	if v := r.Get(key); v.Exists() && !v.IsScalar() {
		found = "a JSON " + v.Kind().String()
	} else if text := r.optional(key); text != "" {
		found = tape.Excerpt([]byte(text))
	}
	r.err = cmp.Or(r.err, fmt.Errorf("%s is %s, and should be %s", key, found, want))
}

// optional returns a scalar member's text, or "".
func (r *record) optional(key string) string {
	if v := r.Get(key); v.Exists() && v.IsScalar() && !v.Is(tape.Null) {
		return string(v.Text())
	}
	return ""
}

func (r *record) text(key string) string {
	text := strings.TrimSpace(r.optional(key))
	if text == "" {
		r.fail(key, "a text")
	}
	return text
}

func (r *record) count(key string) int {
	// A data frame with a gap in a column writes its counts as 357.0.
	n, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimSpace(r.optional(key)), ".0"), 10, 31)
	if err != nil {
		r.fail(key, "a whole number")
	}
	return int(n)
}

func (r *record) outcome(key string) float64 {
	yes, err := strconv.ParseBool(strings.TrimSpace(r.optional(key)))
	if err != nil {
		r.fail(key, "true or false")
	}
	return trial.Bool(yes)
}

// readRecordedAnswer reads one answer of toon-format/toon's retrieval benchmark.
func readRecordedAnswer(r *record) []trial.Trial {
	t := trial.Trial{
		Experiment: Retrieval, Setup: trial.Labels{"source": "published"},
		Case: r.text("questionId"), Arm: strings.TrimSuffix(r.text("format"), "-pretty"), Model: r.text("model"), Repeat: 1,
		Status: trial.Done, Expected: r.optional("expected"), Answer: r.optional("actual"),
		Scores: trial.Scores{trial.Correct: r.outcome("isCorrect")}, CallCount: 1,
	}
	if r.optional("inputTokens") != "" {
		t.Usage.Input = r.count("inputTokens")
	}
	if r.optional("outputTokens") != "" {
		t.Usage.Output = r.count("outputTokens")
	}
	if latency := r.Get("latencyMs"); latency.Exists() && latency.Is(tape.Number) {
		_ = json.Unmarshal(latency.Text(), &t.LatencyMS) // no table needs it
	}
	return []trial.Trial{t}
}

// generationCases returns the cases that a row of eval_runs.csv has columns for.
func generationCases(row tape.Value) (cases []string) {
	for member := range row.Children() {
		if name, ok := strings.CutSuffix(string(member.Key()), "_toon_one_shot"); ok {
			cases = append(cases, name)
		}
	}
	return cases
}

// evalRuns counts each model's rows in eval_runs.csv. Its own column "run" will
// not do: the numbers start again where the study restarted a model.
type evalRuns map[string]int

// read reads one run of vetertann/TOON-generation-benchmark.
func (runs evalRuns) read(r *record) (trials []trial.Trial) {
	model := r.text("model")
	runs[model]++
	tracks := []struct{ column, arm string }{{"json_plain", "json"}, {"json", "json-constrained"}, {"toon", "toon"}}
	for _, name := range generationCases(r.Value) {
		for _, track := range tracks {
			prefix := name + "_" + track.column + "_"
			trials = append(trials, trial.Trial{
				Experiment: Generation, Setup: trial.Labels{"source": "published"},
				Case: name, Arm: track.arm, Model: model, Repeat: runs[model],
				Labels: trial.Labels{trial.Shape: name}, Status: trial.Done,
				Scores:    trial.Scores{trial.OneShot: r.outcome(prefix + "one_shot"), trial.Correct: r.outcome(prefix + "final")},
				CallCount: r.count(prefix + "attempts"),
				Usage:     llm.Usage{Input: r.count(prefix + "prompt_tokens"), Output: r.count(prefix + "completion_tokens")},
			})
		}
	}
	return trials
}

func readExported(r *record) []trial.Trial {
	for _, key := range []string{"experiment", "case", "arm", "model", "status"} {
		r.text(key)
	}
	var t trial.Trial
	err := json.Unmarshal(tape.AppendJSON(nil, r.Value), &t)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if correct, ok := t.Scores[trial.Correct]; t.Status == trial.Done && (!ok || correct != 0 && correct != 1) {
		err = cmp.Or(err, errors.New("scores.correct should be 1 or 0"))
	}
	r.err = cmp.Or(r.err, err)
	return []trial.Trial{t}
}
