package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

const recordsAsTOON = "rows[3]{z,a}:\n  9007199254740993,one\n  9007199254740995,two\n  9007199254740997,three"

func wantAnswers(t *testing.T, trials []trial.Trial, answers ...string) {
	t.Helper()
	if len(trials) != len(answers) {
		t.Fatalf("%d trials, want %d", len(trials), len(answers))
	}
	for i, got := range trials {
		if got.Status != trial.Done || got.Answer != answers[i] {
			t.Errorf("%s is %s (%s) with the answer\n%s\nwant\n%s", got.Arm, got.Status, got.Error, got.Answer, answers[i])
		}
	}
}

func wantUnscored(t *testing.T, trials []trial.Trial, status trial.Status, says string) {
	t.Helper()
	if len(trials) == 0 {
		t.Fatal("no trials")
	}
	for _, got := range trials {
		if got.Status != status || got.Scores != nil || !regexp.MustCompile(says).MatchString(got.Error) {
			t.Errorf("%s is %s with the scores %v and the error %q; want %s and %q", got.Arm, got.Status, got.Scores, got.Error, status, says)
		}
	}
}

// onEveryServer runs a test on stateful and stateless servers, over stdio and HTTP.
func onEveryServer(t *testing.T, script llmtest.Script, test func(*testing.T, fixture)) {
	for _, revision := range []string{statefulRevision, statelessRevision} {
		for _, over := range []string{"stdio", "http"} {
			t.Run(revision+"/"+over, func(t *testing.T) {
				f := newFixture(t, script)
				if f.useCommand(revision); over == "http" {
					f.useURL(revision)
				}
				test(t, f)
			})
		}
	}
}

func TestEachArmSeesItsOwnEncoding(t *testing.T) {
	onEveryServer(t, parrot(call("list", "{}")), func(t *testing.T, f fixture) {
		trials := f.run()
		wantAnswers(t, trials, records, recordsAsTOON)
		for i, got := range trials {
			if m := got.Measures; m[trial.ResultBytes] != float64(len(got.Answer)) || m[trial.ResultTokens] != float64(f.Tokenizer.CountString(got.Answer)) ||
				m[trial.CallsTo("list")] != 1 || got.CallCount != 2 || got.Scores[trial.Correct] != 1 {
				t.Errorf("%s: %+v", got.Arm, got)
			}
			first := f.model.Requests()[2*i]
			list := first.Tools[slices.IndexFunc(first.Tools, func(tool llm.Tool) bool { return tool.Name == "list" })]
			if primed := list.Description == definition.Primer("toon"); primed != (got.Arm == "tabular") {
				t.Errorf("%s describes the tool as %q", got.Arm, list.Description)
			}
			if len(first.Tools) != 10 || !strings.HasSuffix(first.System, "Rows are in order.") {
				t.Errorf("%s offers %d tools, after %q", got.Arm, len(first.Tools), first.System)
			}
		}
	})
}

func TestArgumentsKeepTheirDigitsAndOrder(t *testing.T) {
	const want = `{"z":12345678901234567891,"a":{"y":1.50,"b":"two\nlines"}}`
	script := parrot(call("util_echo", strings.ReplaceAll(want, ",", ",\n  ")))
	onEveryServer(t, script, func(t *testing.T, f fixture) { wantAnswers(t, f.run(), want, want) })
	for _, model := range []string{"anthropic:agent", "gemini:agent"} {
		f := newFixture(t, script)
		f.Models = []string{model}
		wantAnswers(t, f.run(), want, want)
	}
}

func TestPagingRunsTheToolOnce(t *testing.T) {
	notice := regexp.MustCompile(`call (\w+) (\{.*\}) for more`)
	follower := func(r llmtest.Request) llmtest.Response {
		if next := notice.FindStringSubmatch(shown(r)); next != nil {
			return call(next[1], next[2])
		}
		return parrot(call("list", ""))(r)
	}
	onEveryServer(t, follower, func(t *testing.T, f fixture) {
		f.Policies[0].Rules.Tools["list"] = policy.Rule{Policy: policy.Policy{Format: "toon", Limit: 1}}
		f.Access.Tools = []string{"list"}
		trials := f.run()
		paged := trials[1]
		if !strings.HasPrefix(paged.Answer, "rows[1]{z,a}:\n  9007199254740997,three") || paged.Measures[trial.PagingCalls] != 2 || paged.CallCount != 4 {
			t.Errorf("the last page is %+v", paged)
		}
		if paged.Usage.Input <= trials[0].Usage.Input {
			t.Errorf("two more turns were billed %d tokens, against %d", paged.Usage.Input, trials[0].Usage.Input)
		}
		if calls := f.journal.entries("call"); len(calls) != len(trials) {
			t.Errorf("the server ran %q", calls)
		}
		if offered := f.model.Requests()[0].Tools; len(offered) != 1 {
			t.Errorf("the baseline was offered %v", offered)
		}
	})
}

func TestTheClientDecidesWhatIsShown(t *testing.T) {
	f := newFixture(t, parrot(call("list", "{}")))
	f.Client, _ = profile.Lookup("claude-code")
	f.Policies = append(f.Policies, Policy{"dropped", policy.ForTools(policy.Rules{"list": {Policy: policy.Policy{Format: "toon"}, DropStructured: true}})})
	wantAnswers(t, f.run(), records, records, recordsAsTOON)

	for id, want := range map[string]struct {
		least, most int
		end         string
	}{"claude-code": {2000, 2200, "limit]"}, "gemini-cli": {39_990, 40_000, "last"}, "codex": {47_990, 48_000, "last"}} {
		f := newFixture(t, parrot(call("large", "{}")))
		f.Client, _ = profile.Lookup(id)
		got := f.run()[0]
		size := meter.Size{Bytes: len(got.Answer), Tokens: int(got.Measures[trial.ResultTokens])}
		if size.Bytes < want.least || size.Bytes > want.most || f.Client.Exceeds(size) || got.Measures[trial.OverLimit] != 1 ||
			!strings.HasPrefix(got.Answer, "first") || !strings.HasSuffix(got.Answer, want.end) {
			t.Errorf("%s shows %+v, and measures %v", id, size, got.Measures)
		}
	}
}

func TestTrialsAreInterleavedOnFreshServers(t *testing.T) {
	f := newFixture(t, parrot(call("count", "{}"), call("count", "{}")))
	f.Repeats, f.Tasks = 2, append(f.Tasks, Task{ID: "next", Prompt: "Count.", Contains: []string{"2"}})
	trials := f.run()
	wantAnswers(t, trials, slices.Repeat([]string{"2"}, 8)...)
	var order []string
	for _, got := range trials {
		order = append(order, fmt.Sprint(got.Repeat, got.Case[:1], got.Arm[:1]))
	}
	if got, want := strings.Join(order, " "), "1lo 1lt 1nt 1no 2lt 2lo 2no 2nt"; got != want {
		t.Errorf("the order is %s, want %s", got, want)
	}
}

func TestAResumedRunRepeatsNoFinishedTrial(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	f := newFixture(t, func(r llmtest.Request) llmtest.Response {
		if r.Number == 7 { // the first of the fourth trial
			interrupt()
			return llmtest.Response{Hang: true}
		}
		return parrot(call("list", "{}"))(r)
	})
	f.Repeats = 3
	if trials, err := f.runPlan(ctx, f.planned()); len(trials) != 3 || !errors.Is(err, context.Canceled) {
		t.Fatalf("%d trials ended, with %v", len(trials), err)
	}
	for range 2 {
		wantAnswers(t, f.run(), records, recordsAsTOON, recordsAsTOON, records, records, recordsAsTOON)
		if calls, requests := len(f.journal.entries("call")), len(f.model.Requests()); calls != 6 || requests != 13 {
			t.Errorf("the tool has run %d times and the model was asked %d, want 6 and 13", calls, requests)
		}
	}

	f.Tasks[0].Contains = []string{"four"}
	if got := f.run()[0]; got.Scores[trial.Correct] != 0 || len(f.model.Requests()) != 13 {
		t.Errorf("a new way to grade gives %v after %d requests", got.Scores, len(f.model.Requests()))
	}
	f.Policies[0].Rules.Tools["list"] = policy.Rule{Policy: policy.Policy{Format: "yaml"}}
	if f.run(); len(f.journal.entries("call")) != 9 {
		t.Errorf("after an edit of the policy the tool has run %d times, want 9", len(f.journal.entries("call")))
	}
}

func TestAKeyThatTheServerPrintsIsRemoved(t *testing.T) {
	const key = "xai-dummy-0123456789"
	t.Setenv("XAI_API_KEY", key)
	wantAnswers(t, newFixture(t, parrot(call("env", "{}"))).run(), "[key]", "[key]")
	if got := newFixture(t, parrot(call("die", `{"dump":true}`))).run()[0].Error; strings.Contains(got, key) || !strings.Contains(got, "[key]") {
		t.Errorf("the trial failed with %q", got)
	}
}

func TestRestrictedToolsAreRefusedWhenCalled(t *testing.T) {
	for _, access := range []Access{{ReadOnly: true}, {Tools: []string{"list"}}, {Tools: []string{"list", "count"}, ReadOnly: true}} {
		f := newFixture(t, parrot(call("count", "{}")))
		f.Access = access
		const refusal = "the tool count is not available; use one of those listed"
		trials := f.run()
		wantAnswers(t, trials, refusal, refusal)
		offered := slices.ContainsFunc(f.model.Requests()[0].Tools, func(tool llm.Tool) bool { return tool.Name == "count" })
		if ran := f.journal.entries("call"); offered || ran != nil || trials[0].Measures[trial.RefusedCalls] != 1 {
			t.Errorf("under %+v it is offered: %v, and the server ran %q", access, offered, ran)
		}
	}
}

func TestTheModelIsToldOfItsMistakes(t *testing.T) {
	for _, c := range []struct{ tool, arguments, told string }{
		{"list", `{"a":`, "the arguments must be a JSON object"},
		{"list", `[1]`, "found array"},
		{"refuse", `{}`, "no such order"},
	} {
		f := newFixture(t, parrot(call(c.tool, c.arguments)))
		if got := f.run()[0]; got.Status != trial.Done || !strings.Contains(got.Answer, c.told) {
			t.Errorf("%s(%s): %+v", c.tool, c.arguments, got)
		}
	}
}

func TestRunningOutOfTurnsIsAFail(t *testing.T) {
	looping := call("list", "{}")
	looping.Text = "It may be three."
	f := newFixture(t, llmtest.Sequence(looping))
	f.MaxTurns = 3
	got := f.run()[0]
	if got.Status != trial.Done || got.Scores[trial.Correct] != 0 || got.CallCount != 3 || got.Measures[trial.OutOfTurns] != 1 || got.Measures[trial.ToolCalls] != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestABrokenServerIsNeverAWrongAnswer(t *testing.T) {
	t.Run("dies", func(t *testing.T) {
		f := newFixture(t, parrot(call("die", "{}")))
		wantUnscored(t, f.run(), trial.Failed, "^die: the server closed the connection and exited with status 1; its last output: .*out of memory")
	})
	t.Run("hangs", func(t *testing.T) {
		f := newFixture(t, parrot(call("hang", "{}")))
		e := f.planned()
		e.Plans, f.Server.Timeout = e.Plans[:1], time.Second
		trials, err := f.runPlan(t.Context(), e)
		f.check(err)
		wantUnscored(t, trials, trial.Failed, "did not answer in 1s")
	})
	t.Run("refuses everything", func(t *testing.T) {
		var broken atomic.Bool
		f := newFixture(t, func(r llmtest.Request) llmtest.Response {
			broken.Store(true)
			return parrot(call("list", "{}"))(r)
		})
		f.useURL(statelessRevision, func(w http.ResponseWriter) bool {
			if broken.Load() {
				http.Error(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no valid session"}}`, http.StatusBadRequest)
			}
			return broken.Load()
		})
		wantUnscored(t, f.run(), trial.Failed, "no valid session")
	})
	t.Run("goes offline", func(t *testing.T) {
		var stop atomic.Pointer[func()]
		f := newFixture(t, func(llmtest.Request) llmtest.Response {
			(*stop.Load())()
			return call("list", "{}")
		})
		web := f.useURL(statelessRevision)
		stop.Store(new(web.Close))
		wantUnscored(t, f.run(), trial.Failed, "cannot reach")
	})
}

func TestPlanRefusesATestThatCouldShowNothing(t *testing.T) {
	for says, spoil := range map[string]func(fixture){
		"the list of allowed tools names lst, but the server's tools are count, die": func(f fixture) { f.Access.Tools = []string{"lst"} },
		"read-only access leaves no tool":                                            func(f fixture) { f.Access = Access{Tools: []string{"die"}, ReadOnly: true} },
		"the policy tabular shapes none of the agent's tools":                        func(f fixture) { f.Access.Tools = []string{"count"} },
		"cannot start the server":                                                    func(f fixture) { f.Server.Command = []string{f.db} },
		"exited with status 2; its last output":                                      func(f fixture) { f.Server.Command = []string{f.Server.Command[0], "-no-such-flag"} },
	} {
		f := newFixture(t, nil)
		spoil(f)
		if _, _, err := f.Plan(t.Context()); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestAliasesAreSafeAndDistinct(t *testing.T) {
	box, long := toolbox{names: map[string]string{}}, strings.Repeat("x", 64)
	for _, c := range [][2]string{{"a.b", "a_b"}, {"a/b", "a_b_2"}, {"größe", "gr__e"}, {long + "1", long}, {long + "2", long[2:] + "_2"}} {
		got := box.alias(c[0])
		if box.names[got] = c[0]; got != c[1] {
			t.Errorf("%s becomes %s, want %s", c[0], got, c[1])
		}
	}
}
