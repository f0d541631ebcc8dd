package stats

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// pairsOf returns cases that only the arm won, only the baseline won and both
// won, each repeated with the same outcome.
func pairsOf(won, lost, both, repeats int) (pairs []Pair) {
	for i := range won + lost + both {
		p := Pair{Case: strconv.Itoa(i), Arm: 1, Baseline: 1}
		if i < won {
			p.Baseline = 0
		} else if i < won+lost {
			p.Arm = 0
		}
		for range repeats {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func armOf(pairs []Pair) (outcomes []Observation) {
	for _, p := range pairs {
		outcomes = append(outcomes, Observation{p.Case, p.Arm})
	}
	return outcomes
}

func TestMcNemar(t *testing.T) {
	for _, test := range []struct {
		a, b int
		p    float64
	}{{34, 22, 0.1409}, {44, 21, 0.0059}, {43, 35, 0.4282}, {58, 26, 0.0006}, {33, 35, 0.9036}, {47, 26, 0.0186}, {0, 0, 1}, {6, 0, 0.03125}, {1000, 1000, 1}} {
		near(t, "McNemar's p", mcNemar(test.a, test.b), test.p, 0.00005)
		near(t, "the clustered p of single pairs", CompareRates(pairsOf(test.a, test.b, 3, 1)).P, test.p, 0.00005)
	}
}

func TestSampledSignsAgreeWithExactOnes(t *testing.T) {
	for _, cases := range []int{10, 100} {
		var whole, halves []cluster
		for i := range cases {
			whole, halves = append(whole, cluster{float64(i%8 - 3), 1}), append(halves, cluster{float64(i%8-3) / 10, 1})
		}
		near(t, "p", signFlip(halves), signFlip(whole), 0.005)
	}
}

func TestStudentQuantile(t *testing.T) {
	for df, want := range map[int]float64{1: 12.706, 2: 4.303, 3: 3.182, 10: 2.228, 29: 2.045, 5000: 1.962} {
		near(t, "t", studentQuantile(df), want, 0.001)
	}
}

func TestRateIsWilsonsAtTheEdges(t *testing.T) {
	for _, test := range []struct {
		right, wrong int
		want         Interval
	}{{0, 10, Interval{0, 0.2775}}, {10, 0, Interval{0.7225, 1}}, {1, 0, Interval{0.2065, 1}}, {81, 182, Interval{0.2553, 0.3662}}, {0, 0, Interval{0, 1}}} {
		got := RateOf(armOf(pairsOf(test.right, test.wrong, 0, 1)))
		near(t, "the lower end", got.Low, test.want.Low, 0.0001)
		near(t, "the upper end", got.High, test.want.High, 0.0001)
	}
}

func TestIdenticalRepeatsAddNoEvidence(t *testing.T) {
	once, often := pairsOf(4, 1, 15, 1), pairsOf(4, 1, 15, 10)
	a, b := CompareRates(once), CompareRates(often)
	near(t, "p", b.P, a.P, 1e-12)
	near(t, "the difference's lower end", b.Low, a.Low, 1e-12)
	near(t, "the rate's lower end", RateOf(armOf(often)).Low, RateOf(armOf(once)).Low, 1e-12)
	if b.McNemar > 0.001 {
		t.Errorf("McNemar's p is %v, though it counts every repeat", b.McNemar)
	}
}

// simulate draws cases that are easy or hard. The arm always fails a share of
// them that the baseline would mostly pass.
func simulate(random *rand.Rand, cases, repeats int, spoiled float64) (pairs []Pair) {
	for i := range cases {
		chance := []float64{0.3, 0.95}[min(random.IntN(4), 1)]
		fails := random.Float64() < spoiled
		for range repeats {
			p := Pair{Case: strconv.Itoa(i)}
			if random.Float64() < chance && !fails {
				p.Arm = 1
			}
			if random.Float64() < chance {
				p.Baseline = 1
			}
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func TestErrorRatesAndCoverage(t *testing.T) {
	if testing.Short() {
		t.Skip("the bounds need all 10,000 experiments")
	}
	const experiments, accuracy = 2000, 0.25*0.3 + 0.75*0.95
	random := rand.New(rand.NewPCG(7, 7))
	for _, test := range []struct {
		cases, repeats  int
		loss            float64
		atLeast, atMost float64 // the share that is called different
	}{{8, 1, 0, 0, 0.05}, {20, 3, 0, 0, 0.05}, {100, 3, 0, 0, 0.06}, {20, 3, 0.2, 0.1, 1}, {100, 3, 0.2, 0.95, 1}} {
		var called, covered, rateCovered float64
		for range experiments {
			pairs := simulate(random, test.cases, test.repeats, test.loss/accuracy)
			d, rate := CompareRates(pairs), RateOf(armOf(pairs))
			if d.Significant() {
				called += 1.0 / experiments
			}
			if d.Low <= -test.loss && -test.loss <= d.High {
				covered += 1.0 / experiments
			}
			if rate.Low <= accuracy-test.loss && accuracy-test.loss <= rate.High {
				rateCovered += 1.0 / experiments
			}
		}
		t.Logf("%+v: called different %.3f, difference covered %.3f, rate covered %.3f", test, called, covered, rateCovered)
		if called < test.atLeast || called > test.atMost || covered < 0.92 || rateCovered < 0.92 {
			t.Fail()
		}
	}
}

func TestCasesToSettleAreEnough(t *testing.T) {
	d := CompareRates(pairsOf(8, 4, 88, 1))
	scale := (100 + d.casesToSettle()) / 100
	if more := CompareRates(pairsOf(8*scale, 4*scale, 88*scale, 1)); d.Significant() || !more.Significant() || more.P < 0.001 {
		t.Errorf("p is %v, and with %d more cases %v", d.P, d.casesToSettle(), more.P)
	}
}

func TestSentence(t *testing.T) {
	for want, pairs := range map[string][]Pair{
		"a is 20.0 points above b, which is more than noise (p < 0.001, 100 tasks).":  pairsOf(20, 0, 80, 1),
		"a is 5.0 points below b, which is within noise (p = 1.000, 20 tasks); about": pairsOf(2, 3, 15, 1),
		"a is level with b; a loss of up to 12.9 points could still be hidden":        pairsOf(0, 0, 20, 1),
		"a is 100.0 points above b, but it takes at least 6 tasks":                    pairsOf(4, 0, 0, 10),
		"a and b have no scored task in common.":                                      nil,
	} {
		if got := CompareRates(pairs).Sentence("a", "b", "task"); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestCompareAmounts(t *testing.T) {
	var pairs []Pair
	for i := range 9 {
		pairs = append(pairs, Pair{strconv.Itoa(i), float64(71 + i), 100})
	}
	c := CompareAmounts(pairs)
	near(t, "the change", c.Value, -0.25, 1e-12)
	near(t, "the upper end", c.Interval.High, -0.25+0.02105, 0.00001) // 2.306 standard errors
	near(t, "p", c.P, 2.0/512, 1e-12)

	pairs[0].Arm = 5000
	if c = CompareAmounts(pairs); c.Significant() || c.Arm.Median != 76 || c.Interval.Low > 0 {
		t.Errorf("with one runaway: %+v", c)
	}
	for _, few := range [][]Pair{nil, pairs[:1], {{"a", 1, 0}, {"b", 1, 0}}} {
		if c = CompareAmounts(few); c.Interval != nil || math.IsNaN(c.Value) {
			t.Errorf("of %v: %+v", few, c)
		}
	}
}
