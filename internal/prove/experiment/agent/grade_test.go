package agent

import (
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

func TestContains(t *testing.T) {
	for _, c := range []struct {
		answer, want string
		found        bool
	}{
		{"It is issue #653.", "#653", true},
		{"It is issue #6531.", "#653", false},
		{"1653", "653", false},
		{"0.653", "653", false},
		{"653.5", "653", false},
		{"No.653, I think", "653", true},
		{"6531, or rather 653", "653", true},
		{"101,102,103", "102", true},
		{"€1,234.50 in all", "1234.5", true},
		{"1234", "1,234", true},
		{"12.00 euros", "12", true},
		{"12.55", "12.5", false},
		{"version 1.2.3", "1.2", false},
		{"**DUNE**\u00a0ceramics", "Dune Ceramics", true},
		{"S\u2011417", "S-417", true},
		{"O’Brien", "O'Brien", true},
		{"in Ma\u0301laga", "Málaga", true},
		{"it was shipped", "ship", true},
		{"a (b)", "a (b", true},
		{"axb", "a.b", false},
		{"anything", "*", false},
		{"use *.go", "*.go", true},
	} {
		if got := contains(c.answer, c.want); got != c.found {
			t.Errorf("contains(%q, %q) = %v", c.answer, c.want, got)
		}
	}
}

func TestReadVerdict(t *testing.T) {
	for reply, want := range map[string]string{
		"It names the same issue.\nVERDICT: PASS":                 "pass",
		"It would pass, but for the date.\r\n**Verdict:** Fail\r": "fail",
		"PASS":                       "pass",
		"Fail. The number is wrong.": "fail",
		"VERDICT: PASS - same facts": "pass",
		`{"verdict": "fail", "reason": "no match"}`: "fail",
		"The verdict is: passed":                    "pass",
		"":                                          "",
		"I cannot say whether it should pass.":      "",
		"Pass or fail? Hard to say.":                "",
		"VERDICT: PASS or FAIL":                     "",
		"VERDICT: not PASS":                         "",
		"VERDICT: PASSABLE":                         "",
		"VERDICT: PASS\nVERDICT: FAIL":              "",
	} {
		passed, ok := readVerdict(reply)
		if ok != (want != "") || passed != (want == "pass") {
			t.Errorf("%q is read as %v, %v; want %q", reply, passed, ok, want)
		}
	}
}

// judged returns a fixture whose agent lists the rows and answers "three".
func judged(t *testing.T, verdict func() string) fixture {
	f := newFixture(t, func(r llmtest.Request) llmtest.Response {
		if r.Model == "judge" {
			return llmtest.Response{Text: verdict()}
		}
		return parrot(call("list", "{}"), llmtest.Response{Text: "<think>Is it two?</think> It is three."})(r)
	})
	f.Judge, f.Tasks[0].Reference = "openai:judge", "The third."
	return f
}

func TestTheJudgeIsBlindAndBothGradersMustPass(t *testing.T) {
	for _, c := range []struct {
		contains []string
		verdict  string
		want     trial.Scores
	}{
		{nil, "PASS", trial.Scores{trial.Correct: 1, trial.Judge: 1}},
		{[]string{"three"}, "FAIL", trial.Scores{trial.Correct: 0, trial.Contains: 1, trial.Judge: 0}},
		{[]string{"three", "two"}, "PASS", trial.Scores{trial.Correct: 0, trial.Contains: 0, trial.Judge: 1}},
	} {
		f := judged(t, func() string { return "VERDICT: " + c.verdict })
		f.Tasks[0].Contains = c.contains
		for _, got := range f.run() {
			if !maps.Equal(got.Scores, c.want) || got.CallCount != 2 {
				t.Errorf("%s has the scores %v after %d calls, want %v", got.Arm, got.Scores, got.CallCount, c.want)
			}
		}
		requests := f.model.Requests()
		if off, on := requests[2].Body, requests[5].Body; off != on || !strings.Contains(off, "The third.") {
			t.Errorf("the judge can tell\n%s\nfrom\n%s", off, on)
		}
	}
}

func TestAnUnreadableVerdictIsAnErrorAndIsAskedAgain(t *testing.T) {
	var sober atomic.Bool
	f := judged(t, func() string {
		if sober.Load() {
			return "VERDICT: PASS"
		}
		return "Who can say?"
	})
	for range 2 {
		wantUnscored(t, f.run(), trial.Ungraded, `the judge's verdict cannot be read: "Who can say\?"`)
	}
	sober.Store(true)
	for range 2 {
		wantAnswers(t, f.run(), "It is three.", "It is three.")
		if requests, calls := len(f.model.Requests()), len(f.journal.entries("call")); requests != 4+3*2 || calls != 2 {
			t.Errorf("%d requests and %d tool calls, want 10 and 2", requests, calls)
		}
	}
}
