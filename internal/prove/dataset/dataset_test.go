package dataset_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

func TestDatasetsHaveTheStudysStructures(t *testing.T) {
	want := map[string]compare.Class{
		"employees": compare.Uniform, "time-series": compare.Uniform, "repositories": compare.Uniform,
		"orders": compare.Nested, "event-logs": compare.SemiUniform, "config": compare.Deep,
	}
	for _, spec := range dataset.All() {
		got := compare.Describe(spec.Make(1, spec.RetrievalRows).Root)
		if got.Class != want[spec.Name] || got.Records != spec.RetrievalRows {
			t.Errorf("%s is %s with %d records", spec.Name, got.Class, got.Records)
		}
	}
}

// Published figures rest on these very bytes, on every platform and day.
func TestDataDependsOnTheSeedAlone(t *testing.T) {
	digest := func(seed uint64) string {
		h := sha256.New()
		for _, spec := range dataset.All() {
			fmt.Fprint(h, spec.Make(seed, spec.RetrievalRows).Root)
		}
		for _, spec := range dataset.Cases() {
			c := spec.Make(seed, 0)
			fmt.Fprint(h, c.Task, c.Schema, c.Gold)
		}
		return fmt.Sprintf("%.6x", h.Sum(nil))
	}
	if got := digest(dataset.DefaultSeed); got != "829caf3816b9" || got == digest(2) {
		t.Errorf("the digest is %s, and %s with another seed", got, digest(2))
	}
}

func TestTasksStateEveryValueOfTheirGold(t *testing.T) {
	for _, spec := range dataset.Cases() {
		for _, rows := range []int{0, 1, 25} {
			c := spec.Make(3, rows)
			for v := range c.Gold.Descendants() {
				if v.IsScalar() && !strings.Contains(c.Task, string(v.Text())) {
					t.Errorf("%s does not state %s, which is %s", c.Name, v.Path(), v)
				}
			}
		}
	}
}

func rosterText(t *testing.T, seed uint64, rows int, f *format.Format, damage dataset.Damage) string {
	t.Helper()
	text, err := dataset.NewRoster(dataset.NewRand(seed, "test"), rows).Text(func(v tape.Value) (string, error) {
		text, err := f.Append(nil, v)
		return string(text), err
	}, damage)
	if err != nil {
		t.Fatalf("%s, %s, seed %d: %v", f.ID, damage, seed, err)
	}
	return text
}

func TestDamageShowsInEveryFormat(t *testing.T) {
	for _, f := range format.All() {
		for seed := range uint64(testgen.Cases(32)) {
			rows := dataset.MinRosterRows + int(seed)%16
			intact := rosterText(t, seed, rows, f, dataset.Control)
			for damage, emails := range map[dataset.Damage]int{
				dataset.Control: rows, dataset.Truncated: rows - 3, dataset.ExtraRows: rows + 3,
				dataset.WidthMismatch: rows, dataset.MissingFields: rows - rows/5,
			} {
				text := rosterText(t, seed, rows, f, damage)
				if got := strings.Count(text, "@example"); got != emails || (text == intact) != (damage == dataset.Control) {
					t.Fatalf("%s, %s: %d emails, want %d, in\n%s", f.ID, damage, got, emails, text)
				}
			}
		}
	}
}

// Where a format declares nothing, the damage must not show as broken syntax.
func TestDamageLeavesJSONAndYAMLWellFormed(t *testing.T) {
	for _, id := range []string{"json", "json-compact", "yaml"} {
		f, _ := format.Lookup(id)
		for damage, want := range map[dataset.Damage][2]int{
			dataset.Truncated: {17, 17 * 6}, dataset.ExtraRows: {23, 23 * 6}, dataset.WidthMismatch: {20, 119}, dataset.MissingFields: {20, 116},
		} {
			doc, err := input.Parse(id, []byte(rosterText(t, 1, 20, f, damage)), input.Options{Format: f.Fence})
			if err != nil {
				t.Fatal(err)
			}
			list := doc.Root.Get("employees")
			if got := [2]int{list.Len(), list.Size() - 1 - list.Len()}; got != want {
				t.Errorf("%s, %s: %v records and values, want %v", id, damage, got, want)
			}
		}
	}
}

func TestDamageComesAfterEncoding(t *testing.T) {
	for _, id := range []string{"toon", "dense"} {
		f, _ := format.Lookup(id)
		for _, damage := range dataset.Damages() {
			text := rosterText(t, 1, 20, f, damage)
			if _, err := input.Parse(id, []byte(text), input.Options{Format: id}); err == nil || !strings.Contains(text, "[20") {
				t.Errorf("%s, %s: the text should still declare 20 rows, and be invalid:\n%s", id, damage, text)
			}
		}
	}
}
