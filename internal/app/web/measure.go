package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/token"
)

// maxFields is how many fields get a tick box.
const maxFields = 400

// An answer has either a problem or a measurement. Its types are repeated in
// app/api.js. Bad input is what a half-typed document is, so it is no HTTP error.
type answer struct {
	Excerpt     excerpt      `json:"excerpt"`
	Problem     *problem     `json:"problem,omitempty"`
	Measurement *measurement `json:"measurement,omitempty"`
	Shaped      *shaped      `json:"shaped"`
	File        string       `json:"file"` // what the commands call the document
	Tokenizer   string       `json:"tokenizer"`
	PriceNote   string       `json:"price_note"`
}

type measurement struct {
	compare.Verdict
	About       string       `json:"about"` // the document's format, size and shape
	Warnings    []string     `json:"warnings,omitempty"`
	Before      int          `json:"before"` // all of the data, as compact JSON
	After       int          `json:"after"`  // what is kept, in the best format
	PriceBefore string       `json:"price_before"`
	PriceAfter  string       `json:"price_after"`
	Change      change       `json:"change"`
	CutChange   string       `json:"cut_change,omitempty"` // from leaving things out, before any format
	Records     int          `json:"records"`
	RecordsKept int          `json:"records_kept"`
	Formats     []formatCost `json:"formats"` // the cheapest first
	Fields      []cost.Tree  `json:"fields,omitempty"`
	Policy      string       `json:"policy"`
	Command     string       `json:"command"`
}

type formatCost struct {
	ID      string  `json:"id"`
	Tokens  int     `json:"tokens"`
	Whole   int     `json:"whole"` // with nothing left out
	Change  change  `json:"change"`
	Price   string  `json:"price"`
	Caveat  string  `json:"caveat"`
	Skipped string  `json:"skipped"`
	Preview preview `json:"preview"`
}

// A change is worded and judged here, so that the page agrees with the command.
type change struct {
	Text string `json:"text"`
	Tone string `json:"tone"`
}

func changeOf(tokens, baseline int) change {
	cell := compare.ChangeCell(compare.Change(tokens, baseline))
	return change{cell.Text, map[render.Tone]string{render.Good: "good", render.Bad: "bad"}[cell.Tone]}
}

func (s *server) measure(ctx context.Context, q question, data []byte) ([]byte, error) {
	a, err := s.answer(ctx, q, data)
	if err != nil {
		return nil, err
	}
	return json.Marshal(a)
}

func (s *server) answer(ctx context.Context, q question, data []byte) (answer, error) {
	a := answer{Tokenizer: q.tokenizer.Name(), PriceNote: q.priceNote()}
	var warnings []string
	var line, column int
	if doc, err := s.parse(q, data, func(message string) { warnings = append(warnings, message) }); err != nil {
		a.Problem, a.File = problemOf(err), q.file("txt")
		line, column = a.Problem.Line, a.Problem.Column
		q.omit, q.limit = nil, 0 // their controls are out of sight
	} else {
		m, err := q.measure(ctx, doc)
		if err != nil {
			return a, err
		}
		m.Warnings = warnings
		a.Measurement, a.File = &m, q.file(doc.Format)
	}
	text, err := readableText(data, s.Limits)
	a.Excerpt = excerptAt(text, line, column)
	a.Excerpt.Editable, a.Excerpt.Decoded = err == nil, !bytes.Equal(text, data)
	a.Shaped = q.shaped(ctx, data, a.File)
	return a, ctx.Err()
}

func (q question) measure(ctx context.Context, doc input.Document) (measurement, error) {
	// A field may have been unticked and then edited away, which compare would refuse.
	kept := q.policy().Select(doc.Root)
	q.omit = slices.DeleteFunc(q.omit, func(path string) bool { return slices.Contains(kept.Unmatched, path) })

	counter := cancellable{q.tokenizer, ctx}
	report, err := compare.Run([]compare.Source{compare.Loaded(doc.Name, doc.Root)}, compare.Options{Tokenizer: counter, Omit: q.omit, Limit: q.limit})
	if err != nil {
		return measurement{}, err
	}
	file := report.Files[0]
	whole, structure := file.Formats, file.Structure
	if file.Selection != nil {
		whole, structure = file.Selection.WholeFormats, compare.Describe(doc.Root)
	}
	m := measurement{
		Verdict: file.Verdict,
		About:   fmt.Sprintf("%s · %s · %s, %s", doc.Format, words.Bytes(len(doc.Text)), words.Count(structure.Records, "record"), structure.Class),
		Before:  whole.Baseline().Tokens, After: file.Formats.Of(file.Best).Tokens,
		Records: kept.Omission.Records, RecordsKept: kept.Omission.Kept,
		Policy: q.policyFile(file.Best), Command: q.command(doc.Format),
	}
	m.Change, m.PriceBefore, m.PriceAfter = changeOf(m.After, m.Before), q.price(m.Before), q.price(m.After)
	if !kept.Omission.IsEmpty() {
		m.CutChange = changeOf(file.Formats.Baseline().Tokens, m.Before).Text
	}

	var wg sync.WaitGroup
	wg.Go(func() {
		// Of the whole document, so that the list stands still while it is unticked.
		var profile cost.Profile
		profile.Add(doc.Root, counter)
		m.Fields = profile.Tree(maxFields)
	})
	m.Formats = q.formatCosts(file.Formats, whole, kept.Value, counter)
	wg.Wait()
	return m, ctx.Err()
}

func (q question) formatCosts(costs, whole compare.Costs, kept tape.Value, counter cancellable) []formatCost {
	var fit, unfit []formatCost
	for _, c := range costs {
		f := formatCost{ID: c.Format.ID, Caveat: c.Format.Caveat, Skipped: c.Skipped}
		if c.Skipped != "" || counter.Err() != nil {
			unfit = append(unfit, f)
			continue
		}
		f.Tokens, f.Whole, f.Price = c.Tokens, whole.Of(f.ID).Tokens, q.price(c.Tokens)
		if f.ID != format.Baseline {
			f.Change = changeOf(c.Tokens, costs.Baseline().Tokens)
		}
		f.Preview = previewOf(kept, c.Format, counter.Encoding)
		fit = append(fit, f)
	}
	slices.SortStableFunc(fit, func(a, b formatCost) int { return cmp.Compare(a.Tokens, b.Tokens) })
	return append(fit, unfit...)
}

// cancellable stops counting, which is most of the work, once the page has
// asked something newer. [compare.Run] then returns its Err.
type cancellable struct {
	*token.Encoding
	ctx context.Context
}

func (c cancellable) Err() error { return c.ctx.Err() }

func (c cancellable) Count(text []byte) int {
	if c.Err() != nil {
		return 0
	}
	return c.Encoding.Count(text)
}

func (c cancellable) CountReader(r io.Reader) (int, error) {
	if err := c.Err(); err != nil {
		return 0, err
	}
	return c.Encoding.CountReader(r)
}
