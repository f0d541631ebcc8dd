package store

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// testdata/v1.db never changes: every later release must open it whole. It was
// written by tokpare proxy --capture, first with no policy and then with package
// policy's testdata/v1.yaml, and by tokpare bench retrieval on a scripted model.
// Package cli's version1.txtar checks the reports on it.
func TestVersion1StoreOpensWhole(t *testing.T) {
	content, err := os.ReadFile("testdata/v1.db")
	path := filepath.Join(t.TempDir(), "v1.db")
	if err != nil || os.WriteFile(path, content, 0o600) != nil {
		t.Fatal("cannot copy the store", err)
	}
	s := openAt(t, path)
	mustRecord(t, s, sampleCall("later"))

	var calls []string
	for _, c := range allCalls(t, s) {
		calls = append(calls, strings.TrimSpace(fmt.Sprintln(c.Tool, c.Before, c.After, c.Page, c.MediaBlocks, len(c.Formats), c.Error)))
	}
	if want := []string{
		"list_orders {{2086 657} {1250 376}} {{2086 657} {1250 376}} false 0 7",
		"search {{1852 650} {0 0}} {{1852 650} {0 0}} false 0 7",
		"photo {{7 3} {0 0}} {{7 3} {0 0}} false 1 0",
		"refund {{14 4} {0 0}} {{14 4} {0 0}} false 0 0 tool_error",
		"list_orders {{2086 657} {1250 376}} {{626 253} {0 0}} false 0 7",
		"search {{1852 650} {0 0}} {{440 134} {0 0}} false 0 7",
		"search {{0 0} {0 0}} {{442 134} {0 0}} true 0 0",
		"photo {{7 3} {0 0}} {{7 3} {0 0}} false 1 0",
		"refund {{14 4} {0 0}} {{14 4} {0 0}} false 0 0 tool_error",
		"later {{9000 2500} {7000 2000}} {{900 250} {700 200}} false 1 7",
	}; !slices.Equal(calls, want) {
		t.Errorf("calls:\n%q", calls)
	}
	if results := captured(t, s, "result"); len(results) != 8 || !strings.Contains(results[3], "No such order.") {
		t.Errorf("captures: %q", results)
	}
	if definitions, err := s.Definitions(t.Context()); err != nil || len(definitions) != 7 {
		t.Errorf("definitions: %+v, %v", definitions, err)
	}
	trials, err := s.Trials(t.Context())
	if err != nil || len(trials) != 8 {
		t.Fatalf("%d trials, %v", len(trials), err)
	}
	for _, trial := range trials {
		calls, err := s.TrialCalls(t.Context(), trial.ID)
		if err != nil || len(calls) != 1 || !strings.Contains(calls[0].Request.Messages[0].Text, "Question:") || calls[0].Reply.Text != "Marketing" {
			t.Errorf("trial %s has the calls %+v, %v", trial.ID, calls, err)
		}
	}
}
