package scorecard

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// agentTrial returns a trial of two turns that called the shaped tool.
func agentTrial(arm string, task, repeat int, passed bool, tokens int) *trial.Trial {
	return &trial.Trial{
		Experiment: Agent, Case: "t" + strconv.Itoa(task), Arm: arm, Model: "m", Repeat: repeat, Status: trial.Done,
		Labels:   trial.Labels{trial.ShapedTools: "get,list"},
		Measures: trial.Scores{trial.CallsTo("list"): 1, trial.ResultTokens: float64(tokens / 2)},
		Scores:   trial.Scores{trial.Correct: trial.Bool(passed)},
		Usage:    llm.Usage{Input: tokens}, CallCount: 2,
	}
}

// agentArm returns one run of so many tasks, of which the first few are wrong.
func agentArm(arm string, tasks, wrong, tokens int) (trials Trials) {
	for task := range tasks {
		trials = append(trials, agentTrial(arm, task, 1, task >= wrong, tokens))
	}
	return trials
}

func agentReport(t *testing.T, arms ...Trials) AgentReport {
	return build(t, slices.Concat(arms...)).(AgentReport)
}

func TestVerdictRule(t *testing.T) {
	for _, c := range []struct {
		tasks, wrong, tokens int // of the policy; the baseline is always right, for 1,000 tokens
		want                 Verdict
		says                 string
	}{
		{100, 0, 600, Ship, "40.0% lower, which is more than noise. The pass rate is level; a loss beyond the margin of 5 points is ruled out."},
		{1000, 20, 600, Ship, "2.0 points lower, which is more than noise; a loss beyond"},
		{20, 0, 600, Inconclusive, "the loss could be 12.9 points, which is beyond the margin of 5 points. About 36 more tasks"},
		{53, 0, 600, Inconclusive, "more tasks"},
		{54, 0, 600, Ship, "ruled out"},
		{20, 3, 600, Inconclusive, "15.0 points lower, which is within noise"},
		{20, 1, 600, Inconclusive, "more tasks"},
		{3, 0, 1200, Inconclusive, "20.0% higher, which is within noise"},
		{100, 0, 1000, Inconclusive, "no number of tasks would settle it"},
		{100, 20, 600, DoNotShip, "20.0 points lower, which is more than noise, and not within the margin"},
		{100, 0, 1050, DoNotShip, "5.0% higher, which is more than noise"},
	} {
		got := agentReport(t, agentArm("on", c.tasks, c.wrong, c.tokens), agentArm(PolicyOff, c.tasks, 0, 1000)).Comparisons[0]
		if got.Verdict != c.want || !strings.Contains(got.Reason, c.says) {
			t.Errorf("%+v: %s: %s", c, got.Verdict, got.Reason)
		}
	}
}

func TestTheTasksAskedForDoSettleIt(t *testing.T) {
	for _, c := range []struct {
		tasks, wrongInTen, tokens int
		want                      Verdict
	}{{20, 0, 600, Ship}, {20, 2, 600, DoNotShip}, {3, 0, 1200, DoNotShip}} {
		decide := func(tasks int) Decision {
			return agentReport(t, agentArm(PolicyOff, tasks, 0, 1000), agentArm("on", tasks, tasks*c.wrongInTen/10, c.tokens)).Comparisons[0].Decision
		}
		more := *decide(c.tasks).MoreTasks
		if enough, few := decide(c.tasks+more+1), decide(c.tasks+more/4); enough.Verdict != c.want || few.Verdict != Inconclusive {
			t.Errorf("%+v: %d more tasks give %s, and a quarter of them %s", c, more, enough.Verdict, few.Verdict)
		}
	}
}

func TestUnscoredTrialsCannotHideALoss(t *testing.T) {
	on := agentArm("on", 100, 0, 600)
	for _, cutOff := range on[:15] {
		cutOff.Status, cutOff.Scores = trial.CutOff, nil
	}
	got := agentReport(t, agentArm(PolicyOff, 100, 0, 1000), on).Comparisons[0]
	if got.Verdict != Inconclusive || got.Accuracy.Value != 0 || !strings.Contains(got.Reason, "unscored") {
		t.Errorf("%s: %s", got.Verdict, got.Reason)
	}
}

func TestUntouchedTasksDiluteNoLossAndHideNoCost(t *testing.T) {
	off, on := agentArm(PolicyOff, 400, 0, 1000), agentArm("on", 400, 2, 600)
	for i := 10; i < len(on); i++ {
		on[i].Usage.Input = 1100
		on[i].Measures, off[i].Measures = trial.Scores{trial.CallsTo("other"): 1}, nil
	}
	on[0].Measures = nil // the baseline's call is enough
	report := agentReport(t, off, on)
	got := report.Comparisons[0]
	if got.Accuracy.Value != -0.2 || len(got.Untouched.Tasks) != 390 || got.Untouched.BilledTokens.Value != 0.1 || got.Verdict != DoNotShip {
		t.Errorf("got %+v", got)
	}
	for _, block := range report.Page().Blocks {
		if table, ok := block.(render.Table); ok && strings.Contains(table.Title, "never touched") && len(table.Rows) == 2*390 {
			return
		}
	}
	t.Error("the page does not set the untouched tasks apart")
}

func TestASavingSpentOnTurnsShows(t *testing.T) {
	on := agentArm("on", 20, 0, 1300)
	for _, paged := range on {
		paged.CallCount, paged.Measures[trial.ResultTokens], paged.Measures[trial.PagingCalls] = 4, 200, 2
	}
	report := agentReport(t, agentArm(PolicyOff, 20, 0, 1000), on)
	wantRows(t, rowsOf(t, report), "Result tokens 500 200 -60.0%", "Turns 2.00 4.00 +100.0%", "Billed tokens 1000 1300 +30.0%")
	got := report.Comparisons[0]
	if text := got.spentAgain(); got.Verdict != DoNotShip || !strings.Contains(text, "2.00 more turns a trial, with 2.00 paging calls") {
		t.Errorf("%s: %s", got.Verdict, text)
	}
	if _, err := json.Marshal(report); err != nil {
		t.Error(err)
	}
}

func TestFewerTokensThatCostMoreShow(t *testing.T) {
	off, on := agentArm(PolicyOff, 20, 0, 1000), agentArm("on", 20, 0, 900)
	for i := range on {
		off[i].Cost, on[i].Cost = new(0.02), new(0.03)
	}
	wantRows(t, rowsOf(t, agentReport(t, off, on)), "Cost $0.020 $0.030 +50.0%", "▌ Fewer tokens more money")
}

func TestNothingShipsOnTasksThatAlwaysFail(t *testing.T) {
	for passed, want := range map[bool]Verdict{true: Ship, false: Inconclusive} {
		var trials Trials
		for task := range 60 {
			trials = append(trials, agentTrial(PolicyOff, task, 1, passed, 1000), agentTrial("toon", task, 1, passed, 700))
		}
		got := newPolicyTest(Group{"m", trials}, "toon", PolicyOff).evidence(1).decide()
		if got.Verdict != want || got.MoreTasks != nil || strings.Contains(got.Reason, "No trial passed") == passed {
			t.Errorf("%s: %s", got.Verdict, got.Reason)
		}
	}
}

// A world is the truth behind simulated experiments of three runs.
type world struct {
	tasks, policies int
	loss, saving    float64 // of every policy
}

// simulate draws tasks that are passed 55% to 95% of the time and differ
// severalfold in cost, and trials whose cost varies by a third.
func (w world) simulate(random *rand.Rand) []evidence {
	var trials Trials
	for task := range w.tasks {
		ease, size := 0.55+0.4*random.Float64(), 100*math.Exp(0.7*random.NormFloat64())
		for arm := range w.policies + 1 {
			name, chance, cost := PolicyOff, ease, size
			if arm > 0 {
				name, chance, cost = strconv.Itoa(arm), ease-w.loss, size*(1-w.saving)
			}
			for repeat := range 3 {
				trials = append(trials, agentTrial(name, task, repeat+1, random.Float64() < chance, int(cost*math.Exp(0.33*random.NormFloat64()))))
			}
		}
	}
	var all []evidence
	for arm := range w.policies {
		all = append(all, newPolicyTest(Group{"m", trials}, strconv.Itoa(arm+1), PolicyOff).evidence(w.policies))
	}
	return all
}

// TestVerdictErrorRates logs the table in docs/prove/agent.md.
func TestVerdictErrorRates(t *testing.T) {
	const sometimes = 0.05
	for _, c := range []struct {
		world
		experiments int
		holds       func(different, ship, doNotShip float64) bool
	}{
		{world{20, 1, 0, 0}, 1000, func(different, _, _ float64) bool { return different <= sometimes }},
		{world{20, 4, 0, 0}, 300, func(different, _, _ float64) bool { return different <= sometimes }},
		{world{100, 1, 0, 0}, 300, func(different, _, _ float64) bool { return different <= sometimes }},
		{world{100, 1, 0.05, 0.3}, 300, func(_, ship, _ float64) bool { return ship <= sometimes }},
		{world{20, 1, 0.2, 0.3}, 300, func(_, ship, _ float64) bool { return ship == 0 }},
		{world{100, 1, 0.2, 0.3}, 300, func(_, ship, doNotShip float64) bool { return ship == 0 && doNotShip >= 0.95 }},
		{world{500, 1, 0, 0.3}, 100, func(_, ship, _ float64) bool { return ship >= 0.7 }},
	} {
		random, n := rand.New(rand.NewPCG(8, uint64(c.tasks))), testgen.Cases(c.experiments)
		var different, ship, doNotShip float64
		for range n {
			var decisions []Decision
			for _, e := range c.simulate(random) {
				decisions = append(decisions, e.decide())
			}
			share := func(is func(Decision) bool) float64 {
				return trial.Bool(slices.ContainsFunc(decisions, is)) / float64(n)
			}
			different += share(func(d Decision) bool { return d.AccuracyDiffers || d.TokensDiffer || d.Verdict != Inconclusive })
			ship += share(func(d Decision) bool { return d.Verdict == Ship })
			doNotShip += share(func(d Decision) bool { return d.Verdict == DoNotShip })
		}
		row := fmt.Sprintf("%+v, %d experiments: different %s, ship %s, do not ship %s", c.world, n, words.Percent(different), words.Percent(ship), words.Percent(doNotShip))
		if t.Log(row); !c.holds(different, ship, doNotShip) && !testing.Short() {
			t.Error("that is out of bounds")
		}
	}
}

// The post-mortem's first round: 20 tasks in 5 runs, 64 passes against 67, and
// 0.7% more tokens. It does not say which trials passed, so many ways are tried.
func TestThePostMortemsNoiseIsInconclusive(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for range testgen.Cases(100) {
		var off, on Trials
		passesOff, passesOn := random.Perm(100), random.Perm(100)
		for i := range 100 {
			tokens := 1000 + 100*(i/5)
			swing := 1.007 + 0.1*float64(1-i/5%2*2)
			off = append(off, agentTrial(PolicyOff, i/5, i%5+1, passesOff[i] < 67, tokens))
			on = append(on, agentTrial("toon", i/5, i%5+1, passesOn[i] < 64, int(swing*float64(tokens))))
		}
		got := newPolicyTest(Group{"m", slices.Concat(off, on)}, "toon", PolicyOff).evidence(1).decide()
		if got.Verdict != Inconclusive || got.MoreTasks == nil || *got.MoreTasks < 100 {
			t.Fatalf("%s: %s", got.Verdict, got.Reason)
		}
	}
}
