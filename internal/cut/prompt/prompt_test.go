package prompt_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/prompt"
	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/dev/testschema"
	"github.com/tokpare/tokpare/token/o200k"
)

var update = flag.Bool("update", false, "rewrite testdata/prompts.txt")

func TestPrompts(t *testing.T) {
	var got strings.Builder
	for _, m := range testschema.Models(t) {
		cost := prompt.Price(m.Compiled, prompt.Write(m.Compiled), o200k.Encoding().Count)
		fmt.Fprintf(&got, "-- %s: %d tokens", m.Name, cost.Tokens)
		if cost.BreakEven != nil {
			fmt.Fprintf(&got, ", paid for at %d rows", *cost.BreakEven)
		}
		fmt.Fprintf(&got, " --\n%s\n", prompt.Write(m.Compiled))
	}
	const golden = "testdata/prompts.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || got.String() != string(want) {
		t.Errorf("the prompts differ from %s; run with -update and read the diff (%v)", golden, err)
	}
}

func TestPromptsCostUnderHalfOfThePrimer(t *testing.T) {
	const primer = 227 // tokens, in the generation study
	total := 0
	for _, m := range testschema.Models(t)[:4] { // users, order, company and invoice
		total += o200k.Encoding().CountString(prompt.Write(m.Compiled))
	}
	if total > 4*primer/2 {
		t.Errorf("the four prompts cost %d tokens", total)
	}
}

func TestPaybackIsThatOfTheLayoutShown(t *testing.T) {
	saving := func(required string) float64 {
		s, err := schema.Parse([]byte(`{"items":{"type":"object","properties":{"id":{"type":"integer"},"note":{"type":"string"}},"required":` + required + `},"type":"array"}`))
		if err != nil {
			t.Fatal(err)
		}
		return prompt.Price(s, prompt.Write(s), o200k.Encoding().Count).SavingPerRow
	}
	if table, list := saving(`["id","note"]`), saving(`["id"]`); table < 1 || list > 0 {
		t.Errorf("a row saves %.1f tokens in a table, and %.1f in a list", table, list)
	}
}
