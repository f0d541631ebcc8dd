package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
)

func TestGenerationFlagsChooseTheTrials(t *testing.T) {
	t.Parallel()
	for flags, requests := range map[string]int{
		"--attempts 1":               4 * 6,
		"--cases users --mode paper": 3 * 3,
		"--cases users --tracks json-compact,toon --attempts 2 --rows 10,3,10": 2 * 2 * 2,
		"--case-file ticket.yaml --tracks toon":                                3,
	} {
		u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: "{}"}))
		args := strings.Fields("bench generation " + flags)
		if args[2] == "--case-file" {
			args[3] = filepath.Join(testenv.Root(t), "examples", args[3])
		}
		u.run(0, "This run made", u.asking(args...)...)
		u.wantRequests(requests)
	}
}

func TestARunWithNothingScoredFails(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: `{"users":[`, CutOff: true}))
	u.run(1, "no trial could be scored", u.asking(strings.Fields("bench generation --cases users --tracks json")...)...)
}

func TestAWrongReplyIsStoredWithItsFault(t *testing.T) {
	t.Parallel()
	u := newModelUser(t, llmtest.Sequence(llmtest.Response{Text: "{}"}))
	u.run(0, "This run made", u.asking(strings.Fields("bench generation --cases users --tracks json --attempts 1")...)...)
	if record := u.run(0, "", "bench", "report", "--export", "jsonl"); !strings.Contains(record, `"fault":"it breaks the schema`) {
		t.Errorf("got %s", record)
	}
}
