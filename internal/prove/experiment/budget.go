package experiment

import (
	"errors"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// A Budget limits what one run may spend. Replayed calls are free. Zero means
// no limit.
type Budget struct {
	Tokens  int // input and output together
	Dollars float64
}

// ErrBudget is the error of a run that stopped at its budget.
var ErrBudget = errors.New("the next call would exceed the budget")

// Covers reports whether the spend is within the budget.
func (b Budget) Covers(s Spend) bool {
	return (b.Tokens == 0 || s.Usage.Total() <= b.Tokens) && (b.Dollars == 0 || s.Dollars <= b.Dollars)
}

// Spend is what some calls cost.
type Spend struct {
	Calls    int
	Usage    llm.Usage
	Dollars  float64 // of the calls whose price is known
	Unpriced bool    // some call's price is not
}

func spendOf(model Model, usage llm.Usage) Spend {
	if cost := model.cost(usage); cost != nil {
		return Spend{Calls: 1, Usage: usage, Dollars: *cost}
	}
	return Spend{Calls: 1, Usage: usage, Unpriced: true}
}

func (s Spend) plus(t Spend) Spend {
	return Spend{s.Calls + t.Calls, s.Usage.Plus(t.Usage), s.Dollars + t.Dollars, s.Unpriced || t.Unpriced}
}

// Cost returns the spend in US dollars, or nil if part of it is unknown.
func (s Spend) Cost() *float64 {
	if s.Unpriced {
		return nil
	}
	return &s.Dollars
}

// A ledger holds a run to its budget. A call reserves its estimated cost before
// it starts, so that calls in flight cannot overspend together.
type ledger struct {
	mu        sync.Mutex
	settled   *sync.Cond
	spent     Spend
	inFlight  []Spend
	overrun   Spend // the most by which a call has exceeded its estimate
	exhausted bool  // a call has been refused, so no cheaper one may jump the queue
}

// reserve waits until the budget has room for a call, or never will.
func (l *ledger) reserve(budget Budget, estimate Spend) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.settled == nil {
		l.settled = sync.NewCond(&l.mu)
	}
	for l.exhausted || !l.hasRoom(budget, estimate) {
		if l.exhausted || len(l.inFlight) == 0 {
			l.exhausted = true
			return ErrBudget
		}
		l.settled.Wait()
	}
	l.inFlight = append(l.inFlight, estimate)
	return nil
}

func (l *ledger) hasRoom(budget Budget, estimate Spend) bool {
	if budget != (Budget{}) && l.spent.Usage.Total() == 0 && len(l.inFlight) > 0 {
		return false // the first bill shows how far estimates can be trusted
	}
	total := l.spent.plus(estimate).plus(l.overrun)
	for _, other := range l.inFlight {
		total = total.plus(other).plus(l.overrun)
	}
	return budget.Covers(total)
}

// settle replaces a reservation by what the call cost.
func (l *ledger) settle(estimate, actual Spend) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.inFlight, estimate)
	l.inFlight = slices.Delete(l.inFlight, i, i+1)
	l.spent = l.spent.plus(actual)
	l.overrun.Usage.Output = max(l.overrun.Usage.Output, actual.Usage.Total()-estimate.Usage.Total())
	l.overrun.Dollars = max(l.overrun.Dollars, actual.Dollars-estimate.Dollars)
	l.settled.Broadcast()
}

func (l *ledger) total() Spend {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.spent
}

func (l *ledger) isExhausted() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.exhausted
}
