package traffic

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/measure/compare"
)

// An Overview presents a report to a team: the bill over time, and whose it is.
type Overview struct {
	*Report
	Before   *Report // on as long a time just before; may be nil
	From, To time.Time
	Step     Dimension // no shorter than that of the report's sums
	// Link returns the address of the overview of one part.
	Link func(by Dimension, part Outlay) string
}

func (o Overview) isPriced() bool { return o.Bill != nil && o.Bill.Total.Cost != nil }

// Headline has the totals, the charts and the verdict.
func (o Overview) Headline() *render.Page {
	p := new(render.Page)
	p.Add(o.totals())
	if o.Period != nil {
		p.Add(o.charts()...)
	}
	verdict := o.withTrim(o.verdict())
	verdict.Text = strings.TrimSuffix(verdict.Text, howToWritePolicy)
	p.Add(verdict)
	for _, warning := range o.Warnings {
		p.Add(render.Note{Tone: render.Warning, Label: "Warning", Text: warning})
	}
	return p
}

// isComparable is false if recording began well into the period before.
func (o Overview) isComparable() bool {
	const leastCover = 0.6
	return o.Before != nil && o.Before.Period != nil && o.Period != nil &&
		o.Before.Period.length().Hours() >= leastCover*o.Period.length().Hours()
}

func (o Overview) totals() render.Facts {
	now := o.Sum()
	tokens := render.Fact{Label: "Tokens", Value: wordTokens(now.Tokens.Spent()), Detail: "in " + words.Count(now.Calls, "call")}
	if o.isComparable() {
		tokens.Detail += ", " + words.Change(compare.Change(round(now.Tokens.Spent()), round(o.Before.Sum().Tokens.Spent()))) + " on the period before"
	}
	spent := render.Fact{Label: "Cost", Value: words.Missing, Detail: "choose a model"}
	amounts, word := now.Tokens, wordTokens
	if o.isPriced() {
		amounts, word = now.Dollars, words.Money
		spent.Value, spent.Detail = words.Money(amounts.Spent()), "an estimate"
		if o.Bill.PerMonth != nil {
			spent.Detail = "about " + words.Money(o.Bill.PerMonth.Dollars) + " a month"
		}
	} else if o.Model != nil {
		spent.Detail = "the price of " + o.Model.Name + " is unknown"
	}
	saving := func(label string, amount, tokens, of float64, how string, tone render.Tone) render.Fact {
		fact := render.Fact{Label: label, Value: word(amount), Detail: words.Percent(share(round(tokens), round(of))) + " of tokens, " + how}
		if tokens >= 1 {
			fact.Tone = tone
		}
		return fact
	}
	return render.Facts{
		tokens, spent,
		saving("Saved", amounts.Saved, now.Tokens.Saved, now.Tokens.Spent()+now.Tokens.Saved, "by rules in force", render.Good),
		saving("Still savable", amounts.Savable, now.Tokens.Savable, now.Tokens.Spent(), "by the policy below", render.Warning),
	}
}

func (o Overview) charts() []render.Block {
	starts, series := o.Series(o.Step, o.From, o.To)
	layout := "Jan 2"
	if o.Step == ByHour {
		layout = "Mon 15:04"
	}
	var periods []string
	for _, start := range starts {
		periods = append(periods, start.Format(layout))
	}
	of := func(name string, tone render.Tone, amount func(Outlay) float64) render.ColumnSeries {
		s := render.ColumnSeries{Name: name, Tone: tone}
		for _, outlay := range series {
			s.Values = append(s.Values, amount(outlay))
		}
		return s
	}
	title, word, amounts := "Savings in tokens", wordTokens, func(o Outlay) Amounts { return o.Tokens }
	if o.isPriced() {
		title, word, amounts = "Cost", words.Money, func(o Outlay) Amounts { return o.Dollars }
	}
	per := " by " + string(o.Step) + ", UTC"
	return []render.Block{
		render.ColumnChart{Title: "Tokens" + per, Periods: periods, Format: wordTokens, Series: []render.ColumnSeries{
			of("Results", render.Plain, func(o Outlay) float64 { return o.Tokens.Results }),
			of("Definitions", render.Muted, func(o Outlay) float64 { return o.Tokens.Definitions }),
		}},
		render.ColumnChart{Title: title + per, Periods: periods, Format: word, Series: []render.ColumnSeries{
			of("Needed", render.Plain, func(o Outlay) float64 { return amounts(o).Spent() - max(amounts(o).Savable, 0) }),
			of("Still savable", render.Warning, func(o Outlay) float64 { return amounts(o).Savable }),
			of("Saved", render.Good, func(o Outlay) float64 { return amounts(o).Saved }),
		}},
	}
}

// Parts has a table for servers, for tools and for each label that some call has.
func (o Overview) Parts() *render.Page {
	p, labelled := new(render.Page), false
	for _, by := range []Dimension{ByServer, ByTool, ByUser, ByEnvironment, ByHost} {
		parts := o.Outlays(by)
		if slices.ContainsFunc(parts, func(part Outlay) bool { return part.Key != "" }) {
			labelled = labelled || by != ByServer && by != ByTool
			p.Add(o.table(by, withRest(parts)))
		}
	}
	if !labelled {
		p.Add(render.Note{Tone: render.Muted, Text: "No call has a label. To see whose they are, record with: tokpare proxy --label user=NAME -- COMMAND"})
	}
	text := "Tokens count a result once, and a definition once in each conversation."
	if o.isPriced() {
		text += " Cost adds what later turns read again. " + ratesNote(o.Model.Price)
	}
	p.Add(render.Note{Tone: render.Muted, Text: text})
	return p
}

// Details is the report as the command prints it, and the charts' figures.
func (o Overview) Details() *render.Page {
	p := o.Page(len(o.Tools))
	p.Title, p.Subtitle = "", ""
	if o.Period != nil {
		_, series := o.Series(o.Step, o.From, o.To)
		p.Add(render.Heading{Text: "Over time"}, o.table(o.Step, series))
	}
	return p
}

// restKey is the key of the parts that a table has no room for. No name holds a NUL.
const restKey = "\x00"

func withRest(parts []Outlay) []Outlay {
	const listed = 30
	if len(parts) <= listed+1 {
		return parts
	}
	rest := Outlay{Key: restKey}
	for _, part := range parts[listed:] {
		rest.Calls += part.Calls
		rest.Tokens.add(part.Tokens, 1)
		rest.Dollars.add(part.Dollars, 1)
	}
	return append(parts[:listed], rest)
}

func (o Overview) table(by Dimension, parts []Outlay) render.Table {
	table := render.Table{Columns: named(by.title(), []render.Column{{Kind: render.Bar}}, numbers("Calls", "Tokens", "In definitions", "Saved", "Savable"))}
	if o.isPriced() {
		table.Columns = append(table.Columns, numbers("Cost")...)
	}
	tokens := func(n float64, tone render.Tone) render.Cell {
		switch {
		case round(n) == 0:
			return render.Cell{Text: words.Missing, Tone: render.Muted}
		case n < 0:
			tone = render.Bad
		}
		return render.Cell{Text: wordTokens(n), Tone: tone}
	}
	for _, part := range parts {
		cells := []render.Cell{
			o.name(by, part), {Value: cmp.Or(part.Dollars.Spent(), part.Tokens.Spent())}, {Text: words.Int(part.Calls)}, tokens(part.Tokens.Spent(), render.Plain),
			tokens(part.Tokens.Definitions, render.Plain), tokens(part.Tokens.Saved, render.Good), tokens(part.Tokens.Savable, render.Warning),
		}
		table.Add(append(cells, render.Cell{Text: words.Money(part.Dollars.Spent())})[:len(table.Columns)]...)
	}
	return table
}

func (o Overview) name(by Dimension, part Outlay) render.Cell {
	switch {
	case part.Key == "":
		return render.Cell{Text: "(none)", Tone: render.Muted}
	case part.Key == restKey:
		return render.Cell{Text: "(all others)", Tone: render.Muted}
	case by.step() > 0:
		return render.Cell{Text: part.Key}
	}
	name := render.Cell{Text: o.label(&Tool{Server: part.Server, Tool: part.Key})}
	if part.Calls > 0 {
		name.Link = o.Link(by, part)
	}
	return name
}

// wordTokens is exact below a million.
func wordTokens(n float64) string {
	switch size := math.Abs(n); {
	case size >= 1e9:
		return words.Float(n/1e9, 2) + "B"
	case size >= 1e6:
		return words.Float(n/1e6, 2) + "M"
	}
	return words.Int(round(n))
}
