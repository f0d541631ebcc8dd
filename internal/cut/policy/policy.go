// Package policy says what to do to each tool's results, and selects the fields and
// records that a rule keeps of one document.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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

	Limit int // records to keep; 0 is all
}

// Omission says exactly what a policy left out.
type Omission struct {
	Records int // in the payload
	Kept    int // the first ones
	Fields  int // members removed from what was kept, each time that one occurred
}

// IsEmpty reports whether nothing was left out.
func (o Omission) IsEmpty() bool { return o.Kept == o.Records && o.Fields == 0 }

// Selection is what a policy keeps of a payload.
type Selection struct {
	Value    tape.Value // the payload itself, if nothing was left out
	Omission Omission
	// Unmatched lists the paths that name nothing in any record. If all of
	// Fields are among them, no field is removed on their account.
	Unmatched []string

	Records        tape.Value // where they are in Value, if it has a list of them
	FieldsByRecord []int32    // each record's share of Omission.Fields; nil if Value is the payload
}

// Validate reports what is wrong with the policy, whatever the payload.
func (p Policy) Validate() error {
	if p.Limit < 0 {
		return errors.New("a limit cannot be negative")
	}
	if slices.Contains(p.Fields, "") || slices.Contains(p.Omit, "") {
		return errors.New("a field's name is empty; look for a stray comma")
	}
	_, err := p.Formats()
	return err
}

// Formats returns the formats to try, the preferred first.
func (p Policy) Formats() ([]*format.Format, error) {
	if p.Format == Smallest {
		return format.Advisable(), nil
	}
	f, err := format.Lookup(cmp.Or(p.Format, format.Baseline))
	if err != nil {
		return nil, fmt.Errorf("%w, or %s", err, Smallest)
	}
	return []*format.Format{f}, nil
}

// Select returns what the policy, which must be valid, keeps of a payload.
func (p Policy) Select(payload tape.Value) Selection {
	pl := p.plan(payload)
	return pl.cut()
}

// Result is a selection, written out.
type Result struct {
	Selection
	Format *format.Format // the one that Text is in
	Text   []byte         // with no final newline
	Tokens int            // the cost of Text, or 0 without a counter
}

// Apply selects from a payload and writes that. The counter may be nil unless the
// policy asks for [Smallest]. If the format cannot hold what was selected, the
// error is a *[format.UnfitError].
func (p Policy) Apply(payload tape.Value, counter Counter) (Result, error) {
	if err := p.Validate(); err != nil {
		return Result{}, err
	}
	if counter == nil && p.Format == Smallest {
		return Result{}, errors.New("this policy needs a tokenizer")
	}
	formats, _ := p.Formats()
	best := Result{Selection: p.Select(payload)}
	var spare []byte
	for i, f := range formats {
		text, err := f.Append(spare[:0], best.Value)
		if err != nil && i == 0 {
			return Result{}, err
		} else if err != nil || i > 0 && len(text) == 0 { // TOON writes {} as no text, which some providers refuse
			continue
		}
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
