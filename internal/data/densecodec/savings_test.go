package densecodec_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func tokensAs(t *testing.T, id string, v tape.Value) int {
	f, err := format.Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	text, err := f.Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return o200k.Encoding().Count(text)
}

// With -v this prints the figures of docs/cut/dense.md.
func TestSavingsOnRealPayloads(t *testing.T) {
	if testing.Short() {
		t.Skip("the mean needs every payload in every format")
	}
	ids := []string{"dense", "dense-no-refs", "dense-no-templates", "dense-basic", "tron", "toon"}
	payloads, logSums := testenv.Payloads(t), make([]float64, len(ids))
	t.Log("columns:", ids)
	for _, payload := range payloads {
		v := parseJSON(t, payload.JSON)
		baseline, ratios := tokensAs(t, format.Baseline, v), make([]float64, len(ids))
		for i, id := range ids {
			ratios[i] = float64(tokensAs(t, id, v)) / float64(baseline)
			logSums[i] += math.Log(ratios[i])
		}
		t.Logf("%-24s %.2f", payload.Name, ratios)
		if ratios[0] >= min(1, ratios[slices.Index(ids, "tron")]) {
			t.Errorf("%s: dense is not the cheapest: %.2f", payload.Name, ratios)
		}
	}
	for i, id := range ids {
		mean := math.Exp(logSums[i] / float64(len(payloads)))
		if t.Logf("geometric mean of %s: %.3f", id, mean); id == "dense" && mean > 0.44 {
			t.Errorf("the geometric mean is %.3f of compact JSON", mean)
		}
	}
}

func TestSmallDocumentsNeverCostMoreThanJSON(t *testing.T) {
	seen := map[string]bool{}
	for _, payload := range testenv.SamplePayloads(t) {
		for v := range parseJSON(t, payload.JSON).Descendants() {
			if v.IsScalar() || v.Bytes() > 3000 || seen[v.String()] {
				continue
			}
			seen[v.String()] = true
			if text := encode(v, densecodec.EncodeOptions{}); densecodec.HasLegend(text) {
				if dense, json := o200k.Encoding().Count(text), tokensAs(t, format.Baseline, v); dense > json {
					t.Errorf("%d tokens against JSON's %d:\n%s", dense, json, text)
				}
			}
		}
	}
}

func TestRepeatedRulersNeverCostMoreThanJSON(t *testing.T) {
	for _, mark := range []string{"-", "=", "*", " ", "_", ".", "#", "~", "─", "═", "-="} {
		for _, length := range []int{32, 40, 64, 80, 120, 700} {
			for _, rows := range []int{2, 3, 5, 10, 40} {
				v := parseJSON(t, repeat(rows, `{"id":%d,"text":"`+strings.Repeat(mark, length)+`"}`))
				dense, json := tokensAs(t, "dense", v), tokensAs(t, format.Baseline, v)
				if dense > json || rows == 40 && dense == json {
					t.Errorf("%d rows of %d times %q: %d tokens against JSON's %d", rows, length, mark, dense, json)
				}
			}
		}
	}
}

func TestFlatTablesCostNoMoreThanTOON(t *testing.T) {
	g := testgen.New(1)
	oneOf := func(choices ...string) func(int) string {
		return func(int) string { return testgen.Pick(g, choices...) }
	}
	columns := []func(row int) string{
		func(row int) string { return fmt.Sprint(row + 1) },
		func(int) string { return fmt.Sprint(g.IntN(100_000) - 500) },
		func(int) string { return fmt.Sprint(float64(g.IntN(10_000)) / 100) },
		func(row int) string { return fmt.Sprintf(`"2026-01-%02d"`, 1+row%28) },
		func(row int) string { return fmt.Sprintf(`"2026-01-01T%02d:00:00Z"`, row%24) },
		func(row int) string { return fmt.Sprintf(`"user%d@example.com"`, row+1) },
		func(int) string { return fmt.Sprintf(`"SKU-%04d"`, g.IntN(10_000)) },
		func(int) string { return fmt.Sprintf(`"10.0.%d.%d"`, g.IntN(256), g.IntN(256)) },
		func(int) string { return fmt.Sprintf(`"%07x"`, g.IntN(1<<28)) },
		oneOf("true", "false"), oneOf("true", "true", "true", "true", "true", "true", "true", "false"), oneOf("null", "7"),
		oneOf("0"), oneOf(`"Engineering"`), oneOf(`"Afghanistan"`, `"Portugal"`, `"New Zealand"`, `"Chad"`),
		oneOf(`"Dune (1965)"`, `"Salt, Smoke"`, `"北港"`, `""`), oneOf(`"open"`, `"closed"`), oneOf(`"5kg"`, `"12ms"`),
	}
	keys := strings.Fields("id x value name created_at unitPrice y status")
	for range testgen.Cases(1000) {
		rows, chosen := make([]string, testgen.Pick(g, 20, 20, 21, 25, 40, 100)), make([]func(int) string, 1+g.IntN(1+g.IntN(len(keys))))
		for i := range chosen {
			chosen[i] = testgen.Pick(g, columns...)
		}
		for row := range rows {
			members := make([]string, len(chosen))
			for i, column := range chosen {
				members[i] = quote(keys[i]) + ":" + column(row)
			}
			rows[row] = "{" + strings.Join(members, ",") + "}"
		}
		v := parseJSON(t, fmt.Appendf(nil, testgen.Pick(g, `[%s]`, `{"readings":[%s]}`), strings.Join(rows, ",")))
		if dense, toon := tokensAs(t, "dense", v), tokensAs(t, "toon", v); dense > toon {
			t.Errorf("%d tokens against TOON's %d:\n%.300s", dense, toon, encode(v, densecodec.EncodeOptions{}))
		}
	}
}
