package reply_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/prompt"
	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/reply"
	"github.com/tokpare/tokpare/token/o200k"
)

var update = flag.Bool("update", false, "rewrite testdata/prompts.txt")

func TestPrompts(t *testing.T) {
	var got strings.Builder
	for _, m := range models(t) {
		cost := prompt.Price(m.compiled, m.Prompt(), o200k.Encoding().Count)
		fmt.Fprintf(&got, "-- %s: %d tokens", m.name, cost.Tokens)
		if cost.BreakEven != nil {
			fmt.Fprintf(&got, ", paid for at %d rows", *cost.BreakEven)
		}
		fmt.Fprintf(&got, " --\n%s\n", m.Prompt())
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
	for _, m := range models(t)[:4] { // users, order, company and invoice
		total += o200k.Encoding().CountString(m.Prompt())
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

func TestValidInstancesNeedNoFix(t *testing.T) {
	for _, m := range models(t) {
		for _, v := range m.instances(t, testgen.Cases(100)) {
			result, err := reply.Parse(encode(v), reply.Options{Schema: m.Schema})
			if err != nil || result.Fixes != nil || !tape.Equal(parseJSON(t, result.JSON), v) {
				t.Fatalf("%s: got %s, %v, %v for\n%s", m.name, result.JSON, result.Fixes, err, encode(v))
			}
		}
	}
}
