// Package gate decides whether token counts are within the limits that a user
// set for continuous integration: a ceiling, and a largest growth since a
// saved result.
package gate

import (
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/base/words"
)

// Figure is the tokens of one named thing, such as a file or a tool.
type Figure struct {
	Name   string
	Tokens int
}

// ErrNothingShared means that a baseline has none of the names that were
// measured, so that growth cannot be judged at all.
var ErrNothingShared = errors.New("it has none of the names that were measured")

// Ceiling returns a breach for each figure that is over a limit.
func Ceiling(figures []Figure, limit int) (breaches []error) {
	for _, f := range figures {
		if f.Tokens > limit {
			breaches = append(breaches, fmt.Errorf("%s: %s is over the ceiling of %s",
				f.Name, words.Count(f.Tokens, "token"), words.Int(limit)))
		}
	}
	return breaches
}

// Growth returns a breach for each figure that exceeds its namesake in the
// baseline by more than percent, and the names that the baseline lacks.
func Growth(figures, baseline []Figure, percent float64) (breaches []error, added []string, err error) {
	saved := make(map[string]int, len(baseline))
	for _, f := range baseline {
		saved[f.Name] = f.Tokens
	}
	for _, f := range figures {
		before, ok := saved[f.Name]
		if !ok {
			added = append(added, f.Name)
		} else if growth := float64(f.Tokens - before); 100*growth > percent*float64(before) {
			breaches = append(breaches, fmt.Errorf("%s: grew from %s to %s (%s), over the allowed %g%%",
				f.Name, words.Int(before), words.Count(f.Tokens, "token"), words.Change(growth/float64(before)), percent))
		}
	}
	if len(added) > 0 && len(added) == len(figures) {
		return nil, nil, ErrNothingShared
	}
	return breaches, added, nil
}
