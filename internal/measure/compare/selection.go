package compare

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// startSelection measures the whole document, and each half of the selection
// alone. The figures are ready when wg is done.
func (c *comparer) startSelection(wg *sync.WaitGroup, whole tape.Value, kept policy.Selection) *Selection {
	s := &Selection{
		Records: kept.Omission.Records, RecordsKept: kept.Omission.Kept, FieldsOmitted: kept.Omission.Fields,
		Unmatched: kept.Unmatched, WholeFormats: c.startCosts(wg, whole, c.Tokenizer),
	}
	if len(s.Unmatched) > 0 {
		s.paths = policy.Paths(whole)
	}
	alone := func(tokens *int, half policy.Policy) {
		c.cores.start(wg, func() {
			*tokens = Measure(half.Select(whole).Value, format.Compact(), c.Tokenizer).Tokens
		})
	}
	if len(c.Fields)+len(c.Omit) > 0 {
		alone(&s.FieldsOnly, policy.Policy{Fields: c.Fields, Omit: c.Omit})
	}
	if c.Limit > 0 {
		alone(&s.LimitOnly, policy.Policy{Limit: c.Limit})
	}
	return s
}

// checkMatched returns an error for each path that names nothing in any file.
// Among unlike files, a path that only some have is no mistake.
func checkMatched(files []File) error {
	var missing, paths []string
	first := true
	for _, f := range files {
		if f.Selection == nil || f.Selection.Records == 0 {
			continue
		}
		if first {
			missing, first = slices.Clone(f.Selection.Unmatched), false
		}
		missing = slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(f.Selection.Unmatched, path) })
		paths = append(paths, f.Selection.paths...)
	}
	var errs []error
	for _, path := range missing {
		errs = append(errs, fmt.Errorf("no record has the field %q; %s", path, hint(path, paths)))
	}
	return errors.Join(errs...)
}

func hint(mistaken string, paths []string) string {
	const listed = 12
	if near := words.Suggest(mistaken, paths); len(near) > 0 {
		return "did you mean " + quoteAll(near, " or ") + "?"
	}
	if len(paths) == 0 {
		return "this data has no named fields"
	}
	return "there are fields such as " + quoteAll(paths[:min(len(paths), listed)], ", ")
}

func quoteAll(names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, separator)
}
