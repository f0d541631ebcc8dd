package experiment

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// maxFailures is how many calls in a row may exhaust their retries before a run
// gives up on their model.
const maxFailures = 8

// errAbandoned leaves a trial unrun, because its model has been given up on.
var errAbandoned = errors.New("the model was given up on")

// health tells when asking a model again is pointless, so that a wrong key or a
// stopped server gives one error and not a thousand failed trials.
type health struct {
	mu     sync.Mutex
	models map[string]standing
}

type standing struct {
	answered  bool // at least once
	failures  int  // in a row
	abandoned error
}

func (h *health) check(model Model) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.models[model.name()].abandoned != nil {
		return errAbandoned
	}
	return nil
}

// note takes the outcome of a call: its failure, or nil. It returns errAbandoned
// for a failure that is the whole model's, and so no trial's.
//
// A call that failed in an earlier run too is not held against the model, or a
// few such calls would stop every resumed run before it reached the rest.
func (h *health) note(model Model, failure *llm.Error, failedBefore bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.models == nil {
		h.models = map[string]standing{}
	}
	name := model.name()
	s := h.models[name]
	defer func() { h.models[name] = s }()
	switch {
	case failure == nil:
		s.answered, s.failures = true, 0
	case failure.Kind == llm.Unauthorized, failure.Kind == llm.NotFound, failure.Kind == llm.Unreachable && !s.answered:
		s.abandoned = fmt.Errorf("%s: %w", name, failure)
		return errAbandoned
	case failedBefore:
	case failure.Kind.Transient(), failure.Kind == llm.Malformed, failure.Kind == llm.Rejected && !s.answered:
		if s.failures++; s.failures >= maxFailures {
			s.abandoned = fmt.Errorf("%s: gave up after %d failed calls in a row; the last: %w", name, maxFailures, failure)
		}
	}
	return nil
}

// err says which models were given up on, and why.
func (h *health) err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(h.models)) {
		errs = append(errs, h.models[name].abandoned)
	}
	return errors.Join(errs...)
}
