package stats

import "math"

// A Sequential test decides, round by round, whether an arm loses more than a
// margin of accuracy against its baseline. A round is one request to each, and
// its outcome is the share of its questions that each got right. Rounds must be
// drawn independently; the questions within one may fail together in any way.
//
// "Within" is decided by betting. A gambler starts with 1, and each round stakes
// a part of it on the arm losing less than the margin. If the arm's true loss is
// the margin or more, the game is fair at best, and by Ville's inequality the
// chance that the gambler ever holds 1/Alpha is at most Alpha. That is exact, for
// any number of looks. The other findings only stop the spending, so they rest
// on the normal approximation.
type Sequential struct {
	Margin float64 // as a fraction, above 0 and below 1
	Alpha  float64

	winnings             [len(bets)]float64 // logarithms
	difference, baseline moments
}

// bets divide the first stake among bold and careful gamblers. The boldest ends
// soonest if no round goes badly, and is ruined by one that is all lost.
var bets = [...]struct{ share, boldness float64 }{{0.7, 1}, {0.15, 0.6}, {0.1, 0.35}, {0.05, 0.15}}

// A Finding is what a [Sequential] test has to say so far.
type Finding int

// The findings. All but [Open] end the test.
const (
	Open       Finding = iota
	Within             // a loss of the margin or more is ruled out
	Beyond             // the loss is clearly more than the margin
	Unreadable         // the baseline is too often wrong for a loss to show
	TooClose           // the rounds that are left are unlikely to settle it
)

// LeastBaseline is the accuracy below which a baseline proves nothing.
const LeastBaseline = 0.6

// Add takes the accuracies of a round.
func (s *Sequential) Add(arm, baseline float64) {
	for i, bet := range bets {
		s.winnings[i] += math.Log(max(1+bet.boldness*(arm-baseline+s.Margin)/(1-s.Margin), 0))
	}
	s.difference.add(arm - baseline)
	s.baseline.add(baseline)
}

// Rounds returns how many have been added.
func (s *Sequential) Rounds() int { return int(s.difference.n) }

// Accuracies returns the means over the rounds.
func (s *Sequential) Accuracies() (arm, baseline float64) {
	return min(max(s.baseline.mean+s.difference.mean, 0), 1), s.baseline.mean
}

// Finding returns what the rounds so far show.
func (s *Sequential) Finding() Finding {
	const (
		fewestToBlame, fewestToGiveUp = 8, 40
		clearly, hopefully            = 3, 2 // standard errors
	)
	n, d, b := s.Rounds(), s.difference, s.baseline
	won := s.wealthAfter(0, 0, 0) >= 1/s.Alpha
	switch {
	case n < fewestToBlame && !won:
		return Open
	case b.mean+clearly*b.standardError() < LeastBaseline, b.mean < LeastBaseline && (won || n >= fewestToGiveUp):
		return Unreadable
	case b.mean < LeastBaseline:
		return Open
	case won:
		return Within
	case d.mean+clearly*d.standardError() < -s.Margin-1e-9:
		return Beyond
	case n >= s.MostRounds():
		return TooClose
	case d.mean+clearly*d.standardError()/2 < -s.Margin-1e-9:
		return Open // as it goes, four times the rounds would find it beyond
	case n >= fewestToGiveUp && s.wealthAfter(s.MostRounds()-n, d.mean+hopefully*d.standardError(), d.variance()) < 1/s.Alpha:
		return TooClose
	}
	return Open
}

// wealthAfter returns what the gamblers would hold after more rounds whose
// differences have a mean and a variance.
func (s *Sequential) wealthAfter(rounds int, mean, variance float64) (wealth float64) {
	for i, bet := range bets {
		stake := bet.boldness / (1 - s.Margin)
		growth := math.Log(max(1+stake*(mean+s.Margin), 1e-9)) - stake*stake*variance/2
		wealth += bet.share * math.Exp(s.winnings[i]+float64(rounds)*growth)
	}
	return wealth
}

// RoundsLeft returns the rounds that it would take to find [Within], if the arm
// were level with the baseline in each.
func (s *Sequential) RoundsLeft() int {
	n := 0
	for s.Rounds()+n < s.MostRounds() && s.wealthAfter(n, 0, 0) < 1/s.Alpha {
		n++
	}
	return n
}

// MostRounds returns the number after which the test gives up.
func (s *Sequential) MostRounds() int { return int(math.Ceil(30 / s.Margin)) }

// StepAlpha returns the share of alpha for one of several tests, of which the
// first to pass is taken. The shares add up to alpha, so that is the most chance
// that any passes wrongly. The first, which is the usual one to pass, has most.
func StepAlpha(alpha float64, step, steps int) float64 {
	const later = 0.1
	if step > 0 {
		return alpha * min(later, 0.5/float64(steps-1))
	}
	return alpha * max(1-later*float64(steps-1), 0.5)
}

// moments are a running mean and variance, by Welford's method.
type moments struct{ n, mean, squares float64 }

func (m *moments) add(x float64) {
	m.n++
	delta := x - m.mean
	m.mean += delta / m.n
	m.squares += delta * (x - m.mean)
}

func (m moments) variance() float64 { return m.squares / max(m.n-1, 1) }

func (m moments) standardError() float64 { return math.Sqrt(m.variance() / max(m.n, 1)) }
