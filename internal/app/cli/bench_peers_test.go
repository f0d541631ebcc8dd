//go:build peers

package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// The model has random weights, so these tests say nothing of accuracy. They
// show that a real engine takes every request, and that its replies are recorded
// for what they are.

// onLlama runs a benchmark to its end, and returns its trials.
func onLlama(t *testing.T, command string) (trials []trial.Trial) {
	u := modelUser{T: t, home: t.TempDir()}
	args := slices.Concat(strings.Fields(command), []string{"--model", "llamacpp:random", "--base-url", testenv.Llama(t) + "/v1"})
	// About one reply in ten is empty. That fails its trial, which the next run tries again.
	for range 12 {
		if u.command(args...).Run() == nil {
			break
		}
	}
	u.run(0, "", append(args, "--budget", "1")...) // by now it has nothing left to pay for
	for line := range strings.Lines(u.run(0, "", "bench", "report", "--export", "jsonl")) {
		var record trial.Trial
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		if !record.Status.Answered() || record.Usage.Input == 0 || record.Usage.Output == 0 || record.Usage.Estimated {
			t.Errorf("%s on %s: %s %s, with the usage %+v", record.Case, record.Arm, record.Status, record.Error, record.Usage)
		}
		trials = append(trials, record)
	}
	return trials
}

func TestPeerRetrievalOnLlama(t *testing.T) {
	trials := onLlama(t, "bench retrieval --rows 3 --questions 6 --formats json-compact,toon,dense --max-output-tokens 400")
	cached := scorecard.Of(trials).Where(func(t *trial.Trial) bool { return t.Usage.Cached > t.Usage.Input/2 })
	if right := scorecard.Of(trials).Rate(trial.Correct).Right; len(trials) != 18 || right > 3 || len(cached) == 0 {
		t.Errorf("of %d trials, noise got %d right, and %d used the prompt cache", len(trials), right, len(cached))
	}
}

func TestPeerGenerationOnLlama(t *testing.T) {
	trials := onLlama(t, "bench generation --cases order --attempts 2 --max-output-tokens 300")
	opening := map[string]string{"json-constrained": `"id"`, "toon-grammar": "id: "}
	for _, record := range trials {
		if !strings.Contains(record.Answer, opening[record.Arm]) || record.Scores[trial.Correct] != 0 || record.Status == trial.Done && record.CallCount != 2 {
			t.Errorf("%s: %s after %d calls, with %v for %q", record.Arm, record.Status, record.CallCount, record.Scores, record.Answer)
		}
	}
	if len(trials) != 6 {
		t.Errorf("%d trials, want one on each track", len(trials))
	}
}
