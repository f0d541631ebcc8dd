package archive

import (
	"context"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/prove/trial"
)

// A loneTrial is a store of one trial, on the model that it is named after.
type loneTrial string

func (s loneTrial) Trials(context.Context) ([]trial.Trial, error) {
	return []trial.Trial{{ID: "id", Experiment: "retrieval", Model: string(s)}}, nil
}

func (s loneTrial) TrialCalls(context.Context, string) ([]trial.Call, error) {
	return []trial.Call{{Model: "call of " + string(s)}}, nil
}

func (loneTrial) Close() error { return nil }

func archiveOf(t *testing.T, models ...string) *Archive[loneTrial] {
	a := &Archive[loneTrial]{OpenStore: func(_ context.Context, path string) (loneTrial, error) { return loneTrial(path), nil }}
	t.Cleanup(a.Close)
	for _, model := range models {
		if err := a.AddStore(t.Context(), model); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestATrialIsExportedWithTheCallsOfItsOwnStore(t *testing.T) {
	a := archiveOf(t, "a", "b", "c")
	if err := a.Keep("retrieval", []string{"b"}); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := a.WriteJSONLines(t.Context(), &out, a.Trials)
	if err != nil || strings.Count(out.String(), "\n") != 1 || !strings.Contains(out.String(), "call of b") {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestAMissingModelIsAnErrorThatListsTheOthers(t *testing.T) {
	err := archiveOf(t, "a", "b").Keep("", []string{"a", "z"})
	if err == nil || !strings.HasSuffix(err.Error(), "those of retrieval, on a, b") {
		t.Errorf("got %v", err)
	}
}
