//go:build peers

package cli

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/results"
	"github.com/tokpare/tokpare/internal/testenv"
	"github.com/tokpare/tokpare/internal/trial"
)

// The model has random weights, so these tests say nothing of accuracy. They
// show that a real engine takes every request, and that its replies are recorded
// for what they are.

// onLlama runs a benchmark twice, and returns its trials.
func onLlama(t *testing.T, command string) (trials []trial.Trial) {
	u := modelUser{T: t, home: t.TempDir()}
	args := slices.Concat(strings.Fields(command), []string{"--model", "llamacpp:random", "--base-url", testenv.Llama(t) + "/v1", "--temperature", "0"})
	first := u.run(0, "This run made", args...)
	if again := u.run(0, "", append(args, "--budget", "1")...); again != first {
		t.Errorf("the first run said:\n%s\nand its replay:\n%s", first, again)
	}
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
