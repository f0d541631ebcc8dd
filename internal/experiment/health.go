package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/llm"
)

// maxOutage is how many calls in a row may exhaust their retries before a run
// gives up on their model.
const maxOutage = 8

// errAbandoned leaves a trial unrun, because its model has been given up on.
var errAbandoned = errors.New("the model was given up on")

// health tells when asking a model again is pointless, so that a wrong key or a
// stopped server gives one error and not a thousand failed trials.
type health struct {
	mu        sync.Mutex
	outage    map[string]int
	abandoned map[string]error
}

func (h *health) check(model Model) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.abandoned[model.name()] != nil {
		return errAbandoned
	}
	return nil
}

// note takes the outcome of a call: its failure, or nil.
func (h *health) note(model Model, failure *llm.Error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.outage == nil {
		h.outage, h.abandoned = map[string]int{}, map[string]error{}
	}
	name := model.name()
	streak, answered := h.outage[name]
	switch {
	case failure == nil:
		h.outage[name] = 0
	case failure.Kind == llm.Unauthorized, failure.Kind == llm.NotFound, failure.Kind == llm.Unreachable && !answered:
		h.abandoned[name] = fmt.Errorf("%s: %w", name, failure)
	case failure.Kind.Transient(), failure.Kind == llm.Malformed:
		if h.outage[name] = streak + 1; streak+1 >= maxOutage {
			h.abandoned[name] = fmt.Errorf("%s: gave up after %d failed calls in a row; the last: %w", name, maxOutage, failure)
		}
	}
}

// err says which models were given up on, and why.
func (h *health) err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(h.abandoned)) {
		errs = append(errs, h.abandoned[name])
	}
	return errors.Join(errs...)
}
