package compare

import (
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/price"
)

// Model is the model that a report's figures are meant for.
type Model struct {
	Name     string       `json:"name,omitempty"` // empty if the user gave only a price
	Estimate bool         `json:"estimate"`       // the tokenizer is not the model's own
	Price    *price.Price `json:"price"`          // null if unknown
}

// TokensLabel says what a report's counts are. The model may be nil.
func (m *Model) TokensLabel(tokenizer string) string {
	switch {
	case m == nil || m.Name == "" || m.Name == tokenizer:
		return tokenizer + " tokens"
	case m.Estimate:
		return "every figure is an estimate for " + m.Name + ", counted with " + tokenizer
	}
	return tokenizer + " tokens, as for " + m.Name
}

// PriceNote says what a report's money rests on.
func (m *Model) PriceNote() render.Note {
	if m.Price == nil {
		return render.Note{Tone: render.Muted, Text: "The price of " + m.Name + " is unknown; --price gives one."}
	}
	return render.Note{Tone: render.Muted, Text: "Cost is for reading the data once, uncached, at " + m.Price.String() + "."}
}

// applyPrice gives each format its cost for a thousand calls.
func (r *Report) applyPrice(p price.Price) {
	for i := range r.Total.Formats {
		var total float64
		for _, file := range r.Files {
			cost := &file.Formats[i]
			cost.Dollars = new(1000 * p.Cost(llm.Usage{Input: cost.Tokens}))
			total += *cost.Dollars
		}
		r.Total.Formats[i].Dollars = &total
	}
}
