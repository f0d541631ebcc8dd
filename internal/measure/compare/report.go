package compare

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
)

// Report is the outcome of a comparison. Its JSON form is that of compare --json.
type Report struct {
	Tokenizer string `json:"tokenizer"`
	// FieldTokenizer counted the costliest fields, if Tokenizer did not.
	FieldTokenizer string `json:"field_tokenizer,omitempty"`
	Model          *Model `json:"model,omitempty"`
	Baseline       string `json:"baseline"`
	Files          []File `json:"files"`
	Total          Total  `json:"total,omitzero"`
	// Failures are the sources that could not be read. No total includes them.
	Failures []Failure `json:"errors,omitempty"`
}

// File is what one document costs. With a selection, all of it describes what
// was kept, and Selection tells of the rest.
type File struct {
	Name string `json:"name"`
	Verdict
	Formats   Costs        `json:"formats"`
	Structure Structure    `json:"structure"`
	Fields    []cost.Field `json:"costliest_fields"`
	Selection *Selection   `json:"selection,omitempty"`
	// Definitions is set for a list of tools. It is counted as Fields is.
	Definitions *Definitions `json:"definitions,omitempty"`
	Recounts
}

// Total is what all the documents cost if one format serves for all of them.
type Total struct {
	Verdict
	Formats Costs `json:"formats"`
	// Smallest is the cost if each takes the lossless format that suits it.
	Smallest  int        `json:"smallest_tokens"`
	Selection *Selection `json:"selection,omitempty"`
	Recounts
}

// Selection sets what choosing fields and records saves beside what a format
// does. Its costs are tokens of compact JSON, except for WholeFormats.
type Selection struct {
	Records       int      `json:"records"`
	RecordsKept   int      `json:"records_kept"`
	FieldsOmitted int      `json:"fields_omitted"`
	Unmatched     []string `json:"unmatched_fields,omitempty"`

	WholeFormats Costs `json:"whole_formats"`                // with nothing left out
	FieldsOnly   int   `json:"fields_only_tokens,omitempty"` // with all the records
	LimitOnly    int   `json:"limit_only_tokens,omitempty"`  // with all the fields

	paths []string // that the document has, if some were unmatched
}

// Failure is a source that could not be read.
type Failure struct {
	Name string
	Err  error
}

// MarshalJSON implements [json.Marshaler].
func (f Failure) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Name  string `json:"name"`
		Error string `json:"error"`
	}{f.Name, f.Err.Error()})
}

// Cost is the size of a document in one format.
type Cost struct {
	Format  *format.Format
	Tokens  int
	Bytes   int
	Dollars *float64 // for a thousand calls, if there is a price
	Skipped string   // why the format cannot hold the document, if it cannot
}

// Measure returns what v costs in one format.
func Measure(v tape.Value, f *format.Format, counter policy.Counter) Cost {
	tokens, size, err := cost.InFormat(v, f, counter)
	if unfit, ok := errors.AsType[*format.UnfitError](err); ok {
		return Cost{Format: f, Skipped: unfit.Reason}
	} else if err != nil {
		return Cost{Format: f, Skipped: err.Error()}
	}
	return Cost{Format: f, Tokens: tokens, Bytes: size}
}

// Costs has a Cost for each of [format.All], in that order, and then for any variants.
type Costs []Cost

// Of returns the cost in the format with an ID, or the zero Cost.
func (cs Costs) Of(id string) Cost {
	for _, c := range cs {
		if c.Format.ID == id {
			return c
		}
	}
	return Cost{}
}

// Baseline returns the cost as compact JSON.
func (cs Costs) Baseline() Cost { return cs.Of(format.Baseline) }

// Smallest returns the cheapest lossless format. Compact JSON wins a tie.
func (cs Costs) Smallest() Cost {
	base := cs.Baseline()
	if rival := cs.rival(true); rival.Format != nil && rival.Tokens < base.Tokens {
		return rival
	}
	return base
}

// rival returns the cheapest of the lossless formats, or of the others, that
// is not JSON. It is the zero Cost if none holds the data.
func (cs Costs) rival(lossless bool) Cost {
	var best Cost
	for _, c := range cs {
		if c.Skipped == "" && c.Format.Lossless() == lossless && !c.Format.IsJSON() &&
			(best.Format == nil || c.Tokens < best.Tokens) {
			best = c
		}
	}
	return best
}

// MarshalJSON writes an object with a member for each format, in order.
func (cs Costs) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, c := range cs {
		if i > 0 {
			text = append(text, ',')
		}
		if c.Skipped == "" {
			text = fmt.Appendf(text, `%q:{"tokens":%d,"bytes":%d`, c.Format.ID, c.Tokens, c.Bytes)
			if c.Dollars != nil {
				text = fmt.Appendf(text, `,"cost_usd_per_1k_calls":%.10g`, *c.Dollars)
			}
			text = append(text, '}')
			continue
		}
		reason, err := json.Marshal(c.Skipped)
		if err != nil {
			return nil, err
		}
		text = fmt.Appendf(text, `%q:{"skipped":%s}`, c.Format.ID, reason)
	}
	return append(text, '}'), nil
}

// Change returns how much more tokens is than baseline, as a fraction of it.
func Change(tokens, baseline int) float64 {
	if baseline == 0 {
		return 0
	}
	return float64(tokens-baseline) / float64(baseline)
}

// sum adds up one set of costs from each file. A format has a total only if it
// holds them all.
func sum(files []File, costsOf func(File) Costs) Costs {
	total := make(Costs, len(costsOf(files[0])))
	for i, first := range costsOf(files[0]) {
		f := first.Format
		t, skipped := Cost{Format: f}, 0
		for _, file := range files {
			c := costsOf(file)[i]
			t.Tokens, t.Bytes = t.Tokens+c.Tokens, t.Bytes+c.Bytes
			if c.Skipped != "" {
				skipped++
				t.Skipped = c.Skipped
			}
		}
		if skipped > 0 && len(files) > 1 {
			t = Cost{Format: f, Skipped: fmt.Sprintf("it cannot hold %d of the %d files", skipped, len(files))}
		}
		total[i] = t
	}
	return total
}

func totalOf(files []File) Total {
	if len(files) == 0 {
		return Total{}
	}
	t := Total{Formats: sum(files, func(f File) Costs { return f.Formats })}
	if files[0].Selection != nil {
		t.Selection = &Selection{WholeFormats: sum(files, func(f File) Costs { return f.Selection.WholeFormats })}
	}
	for _, f := range files {
		t.Smallest += f.Formats.Smallest().Tokens
		if s := f.Selection; s != nil {
			t.Selection.Records += s.Records
			t.Selection.RecordsKept += s.RecordsKept
			t.Selection.FieldsOmitted += s.FieldsOmitted
			t.Selection.FieldsOnly += s.FieldsOnly
			t.Selection.LimitOnly += s.LimitOnly
		}
	}
	t.Verdict = totalVerdict(t.Formats, files)
	t.Recounts = totalRecounts(files, t.Best)
	return t
}
