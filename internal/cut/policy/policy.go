// Package policy shapes a payload for a model: it keeps some fields, keeps some
// records, and writes them in one format.
//
// Package engine does so for a tool's result. Whoever already holds a tape, as
// package compare does, calls [Policy.Select] or [Policy.Apply] itself.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Smallest stands in for a format's ID. It picks, for each payload, the
// lossless format with the fewest tokens, so a tool's results vary in shape.
const Smallest = "smallest"

// Counter counts a text's tokens.
type Counter interface {
	Count(text []byte) int
}

// Policy says how to shape a payload. The zero Policy writes all of it as
// compact JSON.
type Policy struct {
	Format string // a format's ID, or Smallest

	// Fields and Omit are dotted paths within each record, such as user.login.
	// They pass through arrays, and * stands for any key. Omit wins over Fields.
	Fields []string
	Omit   []string

	Offset    int // records to skip
	Limit     int // records to keep; 0 is all
	MaxTokens int // keep only as many records as fit; 0 is no cap

	// Notice, if set, words a last line for the text when something was left
	// out. It counts towards MaxTokens.
	Notice func(Omission) string
}

// Omission says exactly what a policy left out.
type Omission struct {
	Records int // in the payload
	Offset  int // of the first that was kept
	Kept    int
	Fields  int // members removed from what was kept, each time that one occurred
}

// IsEmpty reports whether nothing was left out.
func (o Omission) IsEmpty() bool { return o.Kept == o.Records && o.Fields == 0 }

// Remaining returns the number of records after the last that was kept.
func (o Omission) Remaining() int { return o.Records - o.Offset - o.Kept }

// String words the omission, as in "records 1-20 of 57; 340 fields omitted".
func (o Omission) String() string {
	var parts []string
	switch o.Kept {
	case o.Records:
	case 0:
		parts = append(parts, fmt.Sprintf("none of %d records", o.Records))
	default:
		parts = append(parts, fmt.Sprintf("records %d-%d of %d", o.Offset+1, o.Offset+o.Kept, o.Records))
	}
	if o.Fields == 1 {
		parts = append(parts, "1 field omitted")
	} else if o.Fields > 1 {
		parts = append(parts, fmt.Sprintf("%d fields omitted", o.Fields))
	}
	return strings.Join(parts, "; ")
}

// Selection is what a policy keeps of a payload.
type Selection struct {
	Value    tape.Value // the payload itself, if nothing was left out
	Omission Omission
	// Unmatched lists the paths that name nothing in any record. If all of
	// Fields are among them, no field is removed on their account.
	Unmatched []string
}

// Result is a shaped payload.
type Result struct {
	Selection
	Format *format.Format // the one that Text is in
	Text   []byte         // with the notice, and with no final newline
	// Tokens is the cost of Text, or 0 without a counter. It exceeds MaxTokens
	// only if one record does: that record is kept, so that paging advances.
	Tokens int
}

// Validate reports what is wrong with the policy, whatever the payload.
func (p Policy) Validate() error {
	if p.Offset < 0 || p.Limit < 0 || p.MaxTokens < 0 {
		return errors.New("an offset, a limit or a token cap cannot be negative")
	}
	if slices.Contains(p.Fields, "") || slices.Contains(p.Omit, "") {
		return errors.New("a field's name is empty; look for a stray comma")
	}
	_, err := p.candidates()
	return err
}

// candidates returns the formats to try, the preferred first.
func (p Policy) candidates() ([]*format.Format, error) {
	if p.Format == Smallest {
		return format.Advisable(), nil
	}
	f, err := format.Lookup(cmp.Or(p.Format, format.Baseline))
	if err != nil {
		return nil, fmt.Errorf("%w, or %s", err, Smallest)
	}
	return []*format.Format{f}, nil
}

// Select is the first half of [Policy.Apply], for a caller that goes on to
// write the selection in many formats. The policy must be valid. MaxTokens,
// which depends on the format, plays no part.
func (p Policy) Select(payload tape.Value) Selection {
	pl := p.plan(payload)
	return pl.selection(pl.available)
}

func (pl *plan) selection(n int) Selection {
	value, omission := pl.cut(n)
	return Selection{Value: value, Omission: omission, Unmatched: pl.unmatched}
}

// Apply shapes a payload. The counter may be nil unless the policy has
// MaxTokens or asks for [Smallest]. If the format cannot hold what was
// selected, the error is a *[format.UnfitError].
func (p Policy) Apply(payload tape.Value, counter Counter) (Result, error) {
	if err := p.Validate(); err != nil {
		return Result{}, err
	}
	if counter == nil && (p.MaxTokens > 0 || p.Format == Smallest) {
		return Result{}, errors.New("this policy needs a tokenizer")
	}
	pl := p.plan(payload)
	shape := func(n int) (Result, error) { return p.write(pl.selection(n), counter) }
	for n := p.firstTry(payload, pl.available); ; n = min(2*n, pl.available) {
		r, err := shape(n)
		switch {
		case err != nil:
			return Result{}, err
		case p.MaxTokens > 0 && r.Tokens > p.MaxTokens && n > 1:
			return fit(shape, n, r.Tokens, p.MaxTokens)
		case n == pl.available:
			return r, nil
		}
	}
}

// firstTry returns how many records to write first. Under a cap it spares
// writing all of a large payload, by guessing a number that is a little too many.
func (p Policy) firstTry(payload tape.Value, available int) int {
	const large, bytesPerToken = 64 << 10, 6
	if p.MaxTokens == 0 {
		return available
	}
	size := payload.Bytes()
	share := float64(p.MaxTokens) * bytesPerToken / float64(size)
	if size < large || share > 0.5 {
		return available
	}
	return min(available, 2+int(share*float64(available)))
}

// fit finds the most records within a budget, given the cost of too many.
// Cost is close to linear in records, so it interpolates, and bisects on every
// third try in case it is not.
func fit(shape func(n int) (Result, error), high, highTokens, budget int) (Result, error) {
	low := 1
	best, err := shape(low)
	for try := 1; err == nil && best.Tokens <= budget && high-low > 1; try++ {
		fraction := float64(budget-best.Tokens) / float64(highTokens-best.Tokens)
		if try%3 == 0 {
			fraction = 0.5
		}
		n := min(low+max(1, int(fraction*float64(high-low))), high-1)
		var r Result
		if r, err = shape(n); r.Tokens <= budget {
			best, low = r, n
		} else {
			high, highTokens = n, r.Tokens
		}
	}
	return best, err
}

func (p Policy) write(s Selection, counter Counter) (Result, error) {
	formats, err := p.candidates()
	if err != nil {
		return Result{}, err
	}
	var notice string
	if p.Notice != nil && !s.Omission.IsEmpty() {
		notice = "\n" + p.Notice(s.Omission)
	}
	best := Result{Selection: s}
	var spare []byte
	for i, f := range formats {
		text, err := f.Append(spare[:0], s.Value)
		if err != nil && i == 0 {
			return Result{}, err
		} else if err != nil {
			continue
		}
		text = append(text, notice...)
		tokens := 0
		if counter != nil {
			tokens = counter.Count(text)
		}
		if spare = text; i == 0 || tokens < best.Tokens {
			best.Format, best.Text, best.Tokens, spare = f, text, tokens, best.Text
		}
	}
	return best, nil
}
