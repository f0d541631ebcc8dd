package traffic

import (
	"fmt"
	"math"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/model/price"
)

// Bill estimates what tools cost over whole conversations. Every request sends the
// definitions and all earlier results again, which a provider reads from its cache.
//
// Calls are taken to be spread evenly over the conversations, with one request
// before each and one for the answer. A server's definitions are charged only to the
// conversations that called it, and to at least one.
type Bill struct {
	Conversations int    `json:"conversations"`
	Requests      int    `json:"requests"`
	Definitions   Charge `json:"definitions"`
	Results       Charge `json:"results"`
	Total         Charge `json:"total"`
	PerMonth      *Spend `json:"per_month,omitempty"` // of the total
}

// A Charge is one side of a [Bill].
type Charge struct {
	NewTokens    int    `json:"new_tokens"`     // read for the first time in a conversation
	RereadTokens int    `json:"reread_tokens"`  // read again on its later turns
	SavedTokens  int    `json:"saved_tokens"`   // of both, by the lossless advice
	Cost         *Spend `json:"cost,omitempty"` // nil if the price is unknown

	perToken float64 // dollars for a new token, and for reading it again
}

// contextTokens is the results after which a conversation is taken to start afresh,
// as an agent's does when it is compacted.
const contextTokens = 200_000

// newCharge prices tokens that are each read once, and then so many times again.
func newCharge(tokens, saved, rereads float64, p *price.Price) Charge {
	c := Charge{NewTokens: round(tokens), RereadTokens: round(tokens * rereads), SavedTokens: round(saved * (1 + rereads))}
	if p != nil {
		c.perToken = (p.CacheWrite + rereads*p.Cached) / 1e6
		c.Cost = &Spend{tokens * c.perToken, saved * c.perToken}
	}
	return c
}

func round(x float64) int { return int(math.Round(x)) }

func (c Charge) plus(other Charge) Charge {
	sum := Charge{NewTokens: c.NewTokens + other.NewTokens, RereadTokens: c.RereadTokens + other.RereadTokens, SavedTokens: c.SavedTokens + other.SavedTokens}
	if c.Cost != nil {
		sum.Cost = &Spend{c.Cost.Dollars + other.Cost.Dollars, c.Cost.Saving + other.Cost.Saving}
	}
	return sum
}

// bill returns nil if there are no calls. Pages count as calls, since each takes a turn.
func (l *Ledger) bill(r *Report, calls int) *Bill {
	if calls == 0 {
		return nil
	}
	distinct := make(map[any]bool)
	for _, server := range l.servers {
		for session := range server.sessions {
			distinct[session] = true
		}
	}
	sessions := max(len(distinct), 1)
	b := &Bill{Conversations: min(max(sessions, (r.Total.Tokens+contextTokens-1)/contextTokens), calls)}
	b.Requests = calls + b.Conversations
	turns := float64(calls) / float64(b.Conversations)

	var listed, trimmed float64
	for i, s := range r.Servers {
		conversations := max(1, share(s.Sessions, sessions)*float64(b.Conversations))
		r.Servers[i].conversations = conversations
		listed, trimmed = listed+conversations*float64(s.sent), trimmed+conversations*float64(s.sentSavings)
	}
	var rates *price.Price
	if r.Model != nil {
		rates = r.Model.Price
	}
	saved, _ := r.netSaving()
	b.Definitions = newCharge(listed, trimmed, turns, rates)
	b.Results = newCharge(float64(r.Total.Tokens), float64(saved), (turns-1)/2, rates)
	if b.Total = b.Definitions.plus(b.Results); rates != nil && r.Period != nil && r.Period.length() >= minPeriod {
		times := float64(month) / float64(r.Period.length())
		b.PerMonth = &Spend{times * b.Total.Cost.Dollars, times * b.Total.Cost.Saving}
	}
	return b
}

func (r *Report) addBill(p *render.Page) {
	b := r.Bill
	if b == nil {
		return
	}
	table := render.Table{Columns: named("", numbers("Definitions", "Results", "Total"))}
	row := func(name string, word func(Charge) string) {
		cells := render.Cells(name, word(b.Definitions), word(b.Results), word(b.Total))
		if b.Definitions.NewTokens == 0 {
			cells[1].Text = words.Missing
		}
		table.Add(cells...)
	}
	row("Tokens read for the first time", func(c Charge) string { return words.Int(c.NewTokens) })
	row("Read again on later turns", func(c Charge) string { return words.Int(c.RereadTokens) })
	row("Of all those, the advice saves", func(c Charge) string { return words.Int(c.SavedTokens) })
	if b.Total.Cost != nil {
		row("Cost", func(c Charge) string { return words.Money(c.Cost.Dollars) })
	}
	addSection(p, "The bill", "an estimate, for "+words.Count(b.Requests, "request")+" in "+words.Count(b.Conversations, "conversation"), table)
	switch {
	case r.Model == nil:
	case r.Model.Price == nil:
		p.Add(r.Model.PriceNote())
	default:
		p.Add(r.moneyTable(), render.Note{Tone: render.Muted, Text: ratesNote(r.Model.Price)})
	}
}

func (r *Report) moneyTable() render.Table {
	table := render.Table{Columns: named("", numbers("Cost", "Saving"))}
	add := func(name string, s *Spend) {
		table.Add(render.Cells(name, words.Money(s.Dollars), words.Money(s.Saving))...)
	}
	add("These conversations", r.Bill.Total.Cost)
	if r.Bill.PerMonth != nil {
		add("Per month, at the rate of these "+wordDuration(r.Period.length()), r.Bill.PerMonth)
	} else {
		table.Rows = append(table.Rows, render.Row{Cells: render.Cells("Per month"), Remark: "unknown: the calls' times span less than an hour"})
	}
	return table
}

func ratesNote(p *price.Price) string {
	return fmt.Sprintf("A million tokens cost $%g at first, and $%g again from the cache (%s).", p.CacheWrite, p.Cached, p.Source)
}
