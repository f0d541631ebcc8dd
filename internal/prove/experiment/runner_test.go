package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/llm/llmtest"
	"github.com/tokpare/tokpare/internal/model/price"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/internal/store"
)

const model = "openai:m"

// A lab is a scripted model and a store, which outlast the runs made with them.
type lab struct {
	*testing.T
	server *llmtest.Server
	store  *store.Store
}

func newLab(t *testing.T, script llmtest.Script) lab {
	t.Parallel()
	s, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "trials.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return lab{t, llmtest.Start(t, script), s}
}

func (l lab) runner() *Runner {
	return &Runner{Store: l.store, Counter: llmtest.Counter{}, Models: []Model{{Client: l.server.Client(l, model)}}}
}

func (l lab) run(e Experiment) []trial.Trial {
	l.Helper()
	trials, err := l.runner().Run(l.Context(), e)
	if err != nil {
		l.Fatal(err)
	}
	return trials
}

func (l lab) wantRequests(n int) {
	l.Helper()
	if got := len(l.server.Requests()); got != n {
		l.Fatalf("the model got %d requests, want %d", got, n)
	}
}

func (l lab) wantStatuses(trials []trial.Trial, want ...trial.Status) {
	l.Helper()
	var got []trial.Status
	for _, t := range trials {
		if got = append(got, t.Status); (t.Status == trial.Done) != (t.Scores != nil) {
			l.Errorf("%s is %s, with the scores %v", t.Case, t.Status, t.Scores)
		}
	}
	if !slices.Equal(got, want) {
		l.Fatalf("statuses are %v, want %v", got, want)
	}
}

// quiz asks each question up to three times, until the reply is not "again".
func quiz(questions int, expected string) Experiment {
	e := Experiment{Name: "quiz"}
	for i := range questions {
		question := fmt.Sprintf("question %03d", i)
		e.Plans = append(e.Plans, Plan{
			Case: question, Arm: "plain", Model: model, Repeat: 1, Estimate: Estimate{Output: 1, MaxCalls: 3},
			Ask: func(ctx context.Context, s *Session) (Answer, error) {
				for {
					reply, err := s.Complete(ctx, llm.Prompt(question))
					if err != nil || reply.Text != "again" || len(s.Calls()) == 3 {
						return Answer{Text: reply.Text, Measures: trial.Scores{"asked": 1}}, err
					}
				}
			},
			Score: func(_ context.Context, _ *Session, a Answer) (trial.Scores, error) {
				return trial.Scores{trial.Correct: trial.Bool(a.Text == expected)}, nil
			},
		})
	}
	return e
}

var (
	right = llmtest.Response{Text: "42"}
	again = llmtest.Response{Text: "again"}
)

func TestRescoringCostsNothing(t *testing.T) {
	l := newLab(t, llmtest.Sequence(again, right))
	first, second := l.run(quiz(2, "41")), l.run(quiz(2, "42"))
	l.wantRequests(3)
	if first[0].Scores[trial.Correct] != 0 || second[0].Scores[trial.Correct] != 1 || second[0].Usage != first[0].Usage || second[0].CallCount != 2 {
		t.Errorf("first %+v\nthen %+v", first[0], second[0])
	}
	calls, err := l.store.TrialCalls(t.Context(), second[0].ID)
	if err != nil || len(calls) != 2 || calls[0].Reply.Text != "again" || calls[1].Reply.Text != "42" {
		t.Errorf("the store holds %+v, %v", calls, err)
	}
}

func TestWhateverCanChangeTheAnswerIsAskedAgain(t *testing.T) {
	l := newLab(t, llmtest.Sequence(right))
	l.run(quiz(1, "42"))
	asked := 1
	for name, change := range map[string]func(*Runner, *Experiment){
		"temperature": func(r *Runner, _ *Experiment) { r.Sampling.Temperature = new(0.0) },
		"setup":       func(_ *Runner, e *Experiment) { e.Setup = trial.Labels{"seed": "2"} },
		"repeat":      func(_ *Runner, e *Experiment) { e.Plans[0].Repeat = 2 },
		"prompt":      func(_ *Runner, e *Experiment) { e.Plans[0].Ask = quiz(2, "").Plans[1].Ask },
	} {
		r, e := l.runner(), quiz(1, "42")
		change(r, &e)
		asked++
		if _, err := r.Run(t.Context(), e); err != nil || len(l.server.Requests()) != asked {
			t.Fatalf("another %s was not asked: %v", name, err)
		}
	}
}

func TestOnlyFailedTrialsAreTriedAgain(t *testing.T) {
	fault := llmtest.Response{Status: 500}
	l := newLab(t, llmtest.Sequence(right, fault, fault, fault, llmtest.Response{}, llmtest.Response{Text: "4", CutOff: true}, right))
	trials := l.run(quiz(4, "42"))
	l.wantStatuses(trials, trial.Done, trial.Failed, trial.Failed, trial.CutOff)
	if trials[2].Usage.Input == 0 {
		t.Error("the empty reply was billed, and its usage is lost")
	}
	l.wantStatuses(l.run(quiz(4, "42")), trial.Done, trial.Done, trial.Done, trial.CutOff)
	l.wantRequests(8)
}

func TestInterruptedTrialResumesMidway(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	l := newLab(t, func(r llmtest.Request) llmtest.Response {
		if r.Number == 3 {
			interrupt()
		}
		return llmtest.Sequence(right, again, llmtest.Response{Hang: true}, right)(r)
	})
	trials, err := l.runner().Run(ctx, quiz(2, "42"))
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	l.wantStatuses(trials, trial.Done)
	if trials = l.run(quiz(2, "42")); trials[1].CallCount != 2 {
		t.Errorf("got %+v", trials[1])
	}
	l.wantRequests(4)
}

func TestLiveTrialIsGradedAgainButNotAskedAgain(t *testing.T) {
	l := newLab(t, llmtest.Sequence(right, llmtest.Response{Status: 400}, llmtest.Response{Text: "pass"}))
	e, asked := quiz(1, ""), 0
	ask := e.Plans[0].Ask
	e.Plans[0].Live = true
	e.Plans[0].Ask = func(ctx context.Context, s *Session) (Answer, error) { asked++; return ask(ctx, s) }
	e.Plans[0].Score = func(ctx context.Context, s *Session, a Answer) (trial.Scores, error) {
		verdict, err := s.Judge(ctx, model, llm.Prompt("Is it "+a.Text))
		return trial.Scores{trial.Correct: trial.Bool(verdict.Text == "pass")}, err
	}
	if _, err := l.runner().DryRun(t.Context(), e); err != nil {
		t.Fatal(err)
	}
	l.wantStatuses(l.run(e), trial.Ungraded)
	l.wantStatuses(l.run(e), trial.Done)
	if got := l.run(e)[0]; asked != 1 || got.CallCount != 1 || got.Scores[trial.Correct] != 1 || got.Measures["asked"] != 1 {
		t.Errorf("asked %d times, and got %+v", asked, got)
	}
	l.wantRequests(3)
}

func TestBudgetHoldsUnderConcurrency(t *testing.T) {
	// The replies cost 25 times the estimate, as those of a reasoning model may.
	billed := llmtest.Response{Text: "42", Usage: llm.Usage{Input: 10, Cached: 5, Output: 90}}
	for name, budget := range map[string]Budget{"tokens": {Tokens: 550}, "dollars": {Dollars: 550e-6}} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, llmtest.Sequence(billed))
			for run := 1; run <= 2; run++ {
				r := l.runner()
				r.Models[0].Price = &price.Price{Rates: price.Rates{Input: 2, Output: 1}}
				r.Budget, r.Concurrency = budget, 8
				trials, err := r.Run(t.Context(), quiz(30, "42"))
				if spend := r.Progress().Spend; !errors.Is(err, ErrBudget) || len(trials) != 5*run || math.Abs(spend.Dollars-500e-6) > 1e-12 {
					t.Fatalf("run %d: %d trials for %+v, %v", run, len(trials), spend, err)
				}
				l.wantRequests(5 * run)
			}
		})
	}
}

func TestMissingUsageIsEstimated(t *testing.T) {
	l := newLab(t, llmtest.Sequence(llmtest.Response{Body: `{"choices":[{"message":{"content":"42"}}]}`}))
	if got, want := l.run(quiz(1, "42"))[0].Usage, (llm.Usage{Input: 3, Output: 1, Estimated: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestConcurrencyIsUsedAndBounded(t *testing.T) {
	const workers = 3
	var inFlight atomic.Int64
	var together sync.WaitGroup
	together.Add(workers)
	l := newLab(t, func(r llmtest.Request) llmtest.Response {
		defer inFlight.Add(-1)
		if n := inFlight.Add(1); n > workers {
			t.Errorf("%d requests at once", n)
		}
		if r.Number <= workers {
			together.Done()
			together.Wait()
		}
		return right
	})
	r := l.runner()
	r.Concurrency = workers
	trials, err := r.Run(t.Context(), quiz(20, "42"))
	if err != nil || len(trials) != 20 || !slices.IsSortedFunc(trials, func(a, b trial.Trial) int { return strings.Compare(a.Case, b.Case) }) {
		t.Errorf("got %d trials, %v", len(trials), err)
	}
}

func TestWrongKeyStopsOnlyItsModel(t *testing.T) {
	l := newLab(t, func(r llmtest.Request) llmtest.Response {
		if r.Model == "locked" {
			return llmtest.Response{Status: 401}
		}
		return right
	})
	r, e := l.runner(), quiz(6, "42")
	r.Models = append(r.Models, Model{Client: l.server.Client(t, "openai:locked")})
	for i := 0; i < 6; i += 2 {
		e.Plans[i].Model = "openai:locked"
	}
	trials, err := r.Run(t.Context(), e)
	if llm.KindOf(err) != llm.Unauthorized {
		t.Errorf("got %v", err)
	}
	l.wantStatuses(trials, trial.Done, trial.Done, trial.Done)
	l.wantRequests(4)
}

func TestOutageStopsARunButLastingFailuresDoNotBlockTheNext(t *testing.T) {
	l := newLab(t, func(r llmtest.Request) llmtest.Response {
		if r.LastText() < fmt.Sprintf("question %03d", maxFailures) {
			return llmtest.Response{Status: 500}
		}
		return right
	})
	if trials, err := l.runner().Run(t.Context(), quiz(20, "42")); err == nil || len(trials) != maxFailures {
		t.Fatalf("got %d trials, %v", len(trials), err)
	}
	if trials := l.run(quiz(20, "42")); len(trials) != 20 || trials[19].Status != trial.Done {
		t.Errorf("got %d trials", len(trials))
	}
}

func TestDryRunCountsWhatIsLeft(t *testing.T) {
	l := newLab(t, llmtest.Sequence(right))
	l.run(quiz(2, "42"))
	r := l.runner()
	r.Models[0].Price = &price.Price{Rates: price.Rates{Input: 1e6, Output: 2e6}}
	forecast, err := r.DryRun(t.Context(), quiz(5, "42"))
	if f := forecast.Total; err != nil || f.Trials != 5 || f.Finished != 2 || f.Calls != 3 || f.MaxCalls != 9 || f.InputTokens != 9 || *f.Cost != 15 {
		t.Errorf("got %+v, %v", f, err)
	}
	l.wantRequests(2)
	if saved, _ := l.store.Trials(t.Context()); len(saved) != 2 {
		t.Errorf("the store holds %d trials", len(saved))
	}
}

func TestBadRunsAreRefusedBeforeAnyRequest(t *testing.T) {
	l := newLab(t, llmtest.Sequence(right))
	for want, spoil := range map[string]func(*Runner, *Experiment){
		"needs the price": func(r *Runner, _ *Experiment) { r.Budget.Dollars = 1 },
		"planned twice":   func(_ *Runner, e *Experiment) { e.Plans[1] = e.Plans[0] },
		"has no model":    func(_ *Runner, e *Experiment) { e.Plans[1].Model = "openai:other" },
	} {
		r, e := l.runner(), quiz(2, "42")
		spoil(r, &e)
		if _, err := r.Run(t.Context(), e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	l.wantRequests(0)
}

func TestAGrammarThatTheServerCannotKeepIsPaidForOnce(t *testing.T) {
	for name, c := range map[string]struct {
		response llmtest.Response
		requests int
	}{
		"ignored": {llmtest.Response{Body: `{"choices":[{"message":{"content":"free text"},"finish_reason":"stop"}]}`}, 1},
		"refused": {llmtest.Response{Status: 400, Text: "tools[0].type must be function"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			l, e := newLab(t, llmtest.Sequence(c.response)), quiz(1, "yes")
			e.Plans[0].Ask = func(ctx context.Context, s *Session) (Answer, error) {
				request := llm.Prompt("Say yes.")
				request.Grammar = &llm.Grammar{Lark: `start: "yes"`}
				_, err := s.Complete(ctx, request)
				return Answer{}, err
			}
			l.wantStatuses(l.run(e), trial.Unsupported)
			l.wantStatuses(l.run(e), trial.Unsupported)
			l.wantRequests(c.requests)
		})
	}
}
