package agent

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

func TestNoProcessOutlivesItsTrial(t *testing.T) {
	for _, ending := range []string{"list", "die", "hang"} {
		t.Run(ending, func(t *testing.T) {
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			f := newFixture(t, func(r llmtest.Request) llmtest.Response {
				if ending == "hang" && r.Number == 2 {
					time.AfterFunc(100*time.Millisecond, interrupt)
				}
				return parrot(call("spawn", "{}"), call(ending, "{}"))(r)
			})
			if _, err := f.runPlan(ctx, f.planned()); (err != nil) != (ending == "hang") {
				t.Fatalf("the run ended with %v", err)
			}
			started := f.journal.entries("start")
			if len(started) < 3 {
				t.Fatalf("only %q were started", started)
			}
			for _, pid := range started {
				for deadline := time.Now().Add(10 * time.Second); isRunning(pid); time.Sleep(10 * time.Millisecond) {
					if time.Now().After(deadline) {
						t.Fatalf("process %s is still running", pid)
					}
				}
			}
		})
	}
}

// isRunning leaves out a zombie, which an orphan stays where nothing reaps it.
func isRunning(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
