package scorecard

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

func TestWhyFailed(t *testing.T) {
	judged := []trial.Call{{Grading: true, Reply: &llm.Reply{Message: llm.Message{Text: "No total. VERDICT: FAIL"}}}}
	for want, record := range map[string]trial.Trial{
		"limit on tokens":                       {Status: trial.CutOff},
		"No answer came: status 500.":           {Status: trial.Failed, Error: "status 500"},
		"graded: the run was interrupted":       {Status: trial.Ungraded},
		"cannot take this arm: no grammar":      {Status: trial.Unsupported, Error: "no grammar"},
		"used up its turns":                     {Status: trial.Done, Measures: trial.Scores{trial.OutOfTurns: 1}},
		"empty. The client's limit had cut 2":   {Status: trial.Done, Measures: trial.Scores{trial.OverLimit: 2}},
		"refused: line 3 has 2 cells":           {Status: trial.Done, Answer: "a", Fault: "line 3 has 2 cells"},
		"must contain: 12, Oslo.":               {Status: trial.Done, Answer: "a", Expected: "12, Oslo\nmore", Scores: trial.Scores{trial.Contains: 0}},
		"It said: No total.":                    {Status: trial.Done, Answer: "a", Scores: trial.Scores{trial.Contains: 1, trial.Judge: 0}, Calls: judged},
		"Only 75% of the answers":               {Status: trial.Done, Answer: "a", Scores: trial.Scores{trial.Correct: 0.75}},
		`"3", but the expected answer is "2"`:   {Status: trial.Done, Answer: "3", Expected: "2"},
		"does not hold the expected data. Run ": {Status: trial.Done, Answer: "a", Experiment: Generation},
	} {
		if got := whyFailed(&record); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := whyFailed(&trial.Trial{Status: trial.Done, Scores: trial.Scores{trial.Correct: 1}}); got != "" {
		t.Errorf("a right one: %q", got)
	}
}
