package price

import (
	"math"
	"regexp"
	"testing"

	"github.com/tokpare/tokpare/internal/model/llm"
)

func TestCost(t *testing.T) {
	p := Price{Rates: Rates{3, 15, 0.3, 3.75}, Tiers: []Tier{{200_000, Rates{6, 22.5, 0.6, 7.5}}}}
	for usage, want := range map[llm.Usage]float64{
		{Input: 1000, Output: 100, Reasoning: 50}:   0.003 + 0.0015,
		{Input: 1000, Cached: 600, CacheWrite: 100}: 0.0009 + 0.00018 + 0.000375,
		{Input: 200_000}: 0.6,
		{Input: 200_001}: 1.200006,
	} {
		if got := p.Cost(usage); math.Abs(got-want) > 1e-12 {
			t.Errorf("%+v costs %v, want %v", usage, got, want)
		}
	}
}

// These models are old enough for their prices to have stopped moving.
func TestLookup(t *testing.T) {
	for model, want := range map[[2]string]float64{
		{"openai", "gpt-4o-mini"}: 0.15, {"openai", "GPT-4o-mini-2024-07-18"}: 0.15, {"", "gpt-4o"}: 2.5,
		{"", "claude-haiku-4-5-20251001"}: 1, {"gemini", "models/gemini-2.5-flash"}: 0.3, {"openrouter", "openai/gpt-4o-mini"}: 0.15,
	} {
		if got := Lookup(model[0], model[1]); got == nil || got.Input != want || got.Cached >= got.Input || got.Source == "" {
			t.Errorf("%v: got %#v, want %v for input", model, got, want)
		}
	}
	for _, model := range [][2]string{{"openai", "no-such-model"}, {"llamacpp", "gpt-4o"}, {"", ""}} {
		if got := Lookup(model[0], model[1]); got != nil {
			t.Errorf("%v: got %v, want no price", model, got)
		}
	}
}

func TestTablePatternsCompile(t *testing.T) {
	var check func(c clause)
	check = func(c clause) {
		if _, err := regexp.Compile(c.Regex); err != nil {
			t.Error(err)
		}
		for _, part := range append(c.Or, c.And...) {
			check(part)
		}
		if c.Not != nil {
			check(*c.Not)
		}
	}
	for _, e := range loadTable().Models {
		check(e.Match)
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]Rates{"3,15": {3, 15, 3, 3}, "$3, $15, 0.3, 3.75": {3, 15, 0.3, 3.75}, "0": {}} {
		if got, err := Parse(text); err != nil || got.Rates != want {
			t.Errorf("%q: got %+v, %v", text, got.Rates, err)
		}
	}
	for _, text := range []string{"", "3,", "-1", "NaN", "inf", "1,2,3,4,5", "cheap"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
