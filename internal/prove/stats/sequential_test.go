package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// A reader is a simulated model, whose errors are correlated within a request.
type reader struct {
	name     string
	hard     float64 // the mean share of a round's questions that are wrong in both arms
	slips    float64 // the mean share of the rest that a request gets wrong, by its own luck
	derailed float64 // the chance that a request gets all wrong
	wholly   bool    // a planted loss takes whole requests, and not single questions
}

var readers = []reader{
	{name: "never wrong; loses questions"},
	{name: "never wrong; loses requests", wholly: true},
	{name: "95% right; loses questions", hard: 0.02, slips: 0.03},
	{name: "85% right; loses questions", hard: 0.05, slips: 0.1},
	{name: "85% right; loses requests", hard: 0.05, slips: 0.1, wholly: true},
	{name: "derails in 3% of requests; loses requests", hard: 0.05, slips: 0.05, derailed: 0.03, wholly: true},
}

func (m reader) round(r *rand.Rand, loss float64) (arm, baseline float64) {
	const questions = 16
	survivors := func(n int, chance float64) (left int) {
		for range n {
			if r.Float64() >= chance {
				left++
			}
		}
		return left
	}
	// A rate of errors is 0 in half of the requests, and else up to four times its mean.
	luck := func(mean float64) float64 { return 4 * mean * max(2*r.Float64()-1, 0) }
	easy := survivors(questions, luck(m.hard))
	request := func() int { return survivors(easy, luck(m.slips)) * survivors(1, m.derailed) }
	right, planted := request(), loss/((1-m.hard)*(1-m.slips)*(1-m.derailed))
	if m.wholly {
		right *= survivors(1, planted)
	} else {
		right = survivors(right, planted)
	}
	return float64(right) / questions, float64(request()) / questions
}

func (m reader) test(r *rand.Rand, alpha, loss float64) *Sequential {
	s := &Sequential{Margin: 0.05, Alpha: alpha}
	for s.Finding() == Open {
		s.Add(m.round(r, loss))
	}
	return s
}

func TestSequentialErrorRates(t *testing.T) {
	const runs, steps = 500, 4
	for i, m := range readers {
		r := rand.New(rand.NewPCG(18, uint64(i)))
		var wronglySafe, rightlySafe, caught, rounds float64
		for range runs {
			for step := range steps { // every step is at the margin, and any may pass
				if m.test(r, StepAlpha(Alpha, step, steps), 0.05).Finding() == Within {
					wronglySafe++
					break
				}
			}
			equal := m.test(r, StepAlpha(Alpha, 0, steps), 0)
			if rounds += float64(equal.Rounds()); equal.Finding() == Within {
				rightlySafe++
			}
			if m.test(r, StepAlpha(Alpha, 0, steps), 0.2).Finding() == Beyond {
				caught++
			}
		}
		t.Logf("%-42s safe at the margin %4.1f%%; safe if equal %5.1f%%, in %3.0f rounds; unsafe at 20 points %5.1f%%",
			m.name, 100*wronglySafe/runs, 100*rightlySafe/runs, rounds/runs, 100*caught/runs)
		if wronglySafe/runs > Alpha || rightlySafe/runs < 0.8 || caught/runs < 0.5 {
			t.Errorf("%s: a rate is out of bounds", m.name)
		}
	}
}

// An arm that loses whole requests at the margin's rate goes unnoticed for n
// rounds with the chance (1-margin)^n, so no valid test can end sooner.
func TestAFlawlessArmTakesLittleMoreThanAnyTestMust(t *testing.T) {
	for _, margin := range []float64{0.01, 0.02, 0.05, 0.2} {
		s := &Sequential{Margin: margin, Alpha: Alpha}
		promised := s.RoundsLeft()
		for s.Finding() == Open {
			s.Add(1, 1)
		}
		least := math.Log(Alpha) / math.Log(1-margin)
		if n := float64(s.Rounds()); s.Finding() != Within || s.Rounds() != promised || n < least || n > 1.15*least+1 {
			t.Errorf("margin %v: finding %d after %v rounds; %d were promised, and %.0f are needed", margin, s.Finding(), n, promised, least)
		}
	}
}

func TestAPoorBaselineIsNeverWithin(t *testing.T) {
	for _, round := range [][2]float64{{0, 0}, {0.5, 0.5}, {1, 0}, {0, 0.3}} {
		s := &Sequential{Margin: 0.05, Alpha: Alpha}
		for s.Finding() == Open {
			s.Add(round[0], round[1])
		}
		if s.Finding() != Unreadable || s.Rounds() > 8 {
			t.Errorf("%v: finding %d after %d rounds", round, s.Finding(), s.Rounds())
		}
	}
}

func TestStepsShareAlpha(t *testing.T) {
	for steps := 1; steps < 10; steps++ {
		total := 0.0
		for step := range steps {
			total += StepAlpha(Alpha, step, steps)
		}
		if math.Abs(total-Alpha) > 1e-12 {
			t.Errorf("%d steps have %v in all", steps, total)
		}
	}
}
