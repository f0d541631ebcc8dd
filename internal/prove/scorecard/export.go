package scorecard

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// WriteCSV writes a row for each trial, with a column for each label, measure
// and score. Models write the answers, so a cell that a spreadsheet would run as
// a formula gets an apostrophe.
func WriteCSV(w io.Writer, trials Trials) error {
	var row csvRow
	row.Open(tape.Array)
	for _, t := range trials {
		row.write(t)
	}
	row.Close()

	csv, err := format.Lookup("csv")
	if err != nil {
		return err
	}
	out := tape.Output{W: w}
	if err := csv.Write(&out, row.Value(), format.Options{Formulas: new(format.FormulaGuard)}); err != nil {
		return err
	}
	out.Newline(0)
	return out.Flush()
}

type csvRow struct{ tape.Builder }

func (r *csvRow) write(t *trial.Trial) {
	r.Open(tape.Object)
	defer r.Close()
	r.text("experiment", t.Experiment)
	r.text("setup", t.Setup.String())
	r.text("case", t.Case)
	r.text("arm", t.Arm)
	r.text("model", t.Model)
	r.number("repeat", float64(t.Repeat))
	r.text("status", string(t.Status))
	r.text("error", t.Error)
	r.text("expected", t.Expected)
	r.text("answer", t.Answer)
	r.number("call_count", float64(t.CallCount))
	r.number("input_tokens", float64(t.Usage.Input))
	r.number("cached_tokens", float64(t.Usage.Cached))
	r.number("output_tokens", float64(t.Usage.Output))
	r.number("reasoning_tokens", float64(t.Usage.Reasoning))
	r.number("latency_ms", t.LatencyMS)
	if t.Cost != nil {
		r.number("cost_usd", *t.Cost)
	} else {
		r.text("cost_usd", "")
	}
	for _, name := range slices.Sorted(maps.Keys(t.Labels)) {
		r.text("labels."+name, t.Labels[name])
	}
	for _, name := range slices.Sorted(maps.Keys(t.Measures)) {
		r.number("measures."+name, t.Measures[name])
	}
	for _, name := range slices.Sorted(maps.Keys(t.Scores)) {
		r.number("scores."+name, t.Scores[name])
	}
}

func (r *csvRow) text(column, text string) {
	r.Key([]byte(column))
	if text == "" {
		r.Scalar(tape.Null, []byte("null"))
	} else {
		r.Scalar(tape.String, []byte(text))
	}
}

func (r *csvRow) number(column string, x float64) {
	r.Key([]byte(column))
	r.Scalar(tape.Number, strconv.AppendFloat(nil, x, 'f', -1, 64))
}
