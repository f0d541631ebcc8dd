// Package price turns tokens into US dollars.
//
// Its table is derived from the genai-prices package by generate.py; NOTICE has
// the licence. A model that the table lacks has no price, which is not a price
// of zero.
package price

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// Rates are US dollars for a million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	Cached     float64 `json:"cached"`      // input read from a cache
	CacheWrite float64 `json:"cache_write"` // input written to one
}

// A Price is what one model costs.
type Price struct {
	Rates
	Tiers  []Tier `json:"tiers,omitempty"` // from the lowest up
	Source string `json:"source"`          // where the figures come from, with their date
}

// A Tier holds the rates for the whole of a call whose input is longer than Above.
type Tier struct {
	Above int `json:"above"`
	Rates
}

// Cost returns what one call costs.
func (p Price) Cost(u llm.Usage) float64 {
	rates := p.Rates
	for _, tier := range p.Tiers {
		if u.Input > tier.Above {
			rates = tier.Rates
		}
	}
	uncached := max(u.Input-u.Cached-u.CacheWrite, 0)
	return (float64(uncached)*rates.Input + float64(u.Cached)*rates.Cached +
		float64(u.CacheWrite)*rates.CacheWrite + float64(u.Output)*rates.Output) / 1e6
}

// InputCost returns what tokens cost as uncached input, spread over any number
// of calls of ordinary length.
func (p Price) InputCost(tokens float64) float64 { return tokens * p.Input / 1e6 }

// String describes the price of input, for a note beside the figures.
func (p Price) String() string {
	return fmt.Sprintf("$%s per million input tokens (%s)", strconv.FormatFloat(p.Input, 'f', -1, 64), p.Source)
}

// Parse reads a user's own price: INPUT[,OUTPUT[,CACHED[,CACHE-WRITE]]], in US
// dollars for a million tokens. A rate that is left out is that of input.
func Parse(text string) (Price, error) {
	p := Price{Source: "given by the user"}
	rates := []*float64{&p.Input, &p.Output, &p.Cached, &p.CacheWrite}
	fields := strings.Split(text, ",")
	if len(fields) > len(rates) {
		return Price{}, errSyntax
	}
	for i, rate := range rates {
		if i >= len(fields) {
			*rate = p.Input
			continue
		}
		x, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(fields[i]), "$"), 64)
		if err != nil || x < 0 || math.IsNaN(x) || math.IsInf(x, 0) {
			return Price{}, errSyntax
		}
		*rate = x
	}
	return p, nil
}

var errSyntax = errors.New("want US dollars for a million tokens as INPUT,OUTPUT[,CACHED[,CACHE-WRITE]], such as 3,15,0.3")
