//go:build peers

package reply_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/reply"
)

// tasks makes a small task for each of four schemas.
func tasks(seed uint64) map[string]string {
	g := testgen.New(seed)
	name := func() string {
		return testgen.Pick(g, "Ada", "Bram", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana")
	}
	list := func(item func(i int) string) string {
		items := make([]string, 2+g.IntN(2))
		for i := range items {
			items[i] = item(i + 1)
		}
		return strings.Join(items, "; ") + "."
	}
	return map[string]string{
		"users": "List these users: " + list(func(i int) string {
			return fmt.Sprintf("%s has id %d and role %s", name(), i, testgen.Pick(g, "admin", "staff", "guest"))
		}),
		"order": fmt.Sprintf("Record order %d for the customer %s, whose id is %d. Items: ", 100+g.IntN(99), name(), g.IntN(50)) +
			list(func(i int) string { return fmt.Sprintf("%d of A%d at %d.5", 1+g.IntN(5), i, g.IntN(30)) }),
		"company": fmt.Sprintf("Record company %d, Acme. It has one department, Sales, with code S. Its employees: ", g.IntN(9)) +
			list(func(i int) string {
				return fmt.Sprintf("%s, id %d, %s", name(), i, testgen.Pick(g, "engineer", "manager", "analyst"))
			}),
		"sentiment": "Give the sentiment of this review: the soup was " + testgen.Pick(g, "superb", "cold", "a delight", "dreadful") +
			" and " + name() + " thought so too.",
	}
}

// TestPeerTrainedModel measures the figures in docs/prove/results.md.
func TestPeerTrainedModel(t *testing.T) {
	url := testenv.TrainedLlama(t)
	var asked, asTheyCome, repaired, constrained int
	for _, m := range models(t) {
		for seed := range uint64(6) {
			task := tasks(seed)[m.Name]
			if task == "" {
				continue
			}
			asked++
			message := m.Prompt() + "\n\n" + task
			text, finished := chat(t, url, message, map[string]any{"temperature": 0, "max_tokens": 140})
			unfenced := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(text), "```toon\n"), "```")
			if finished && m.CheckStrictly(unfenced) == nil {
				asTheyCome++
			}
			result, err := reply.Parse(text, reply.Options{Schema: m.Schema})
			if finished && err == nil {
				repaired++
			}
			t.Logf("%q\n\t%s %v %v", text, result.JSON, result.Fixes, err)

			grammar := m.grammar(t, reply.GrammarOptions{})
			text, finished = chat(t, url, message, map[string]any{"temperature": 0, "max_tokens": 140, "grammar": grammar})
			if err := m.CheckStrictly(text); finished && err != nil {
				t.Errorf("under the grammar: %v:\n%s", err, text)
			} else if finished {
				constrained++
			}
			t.Logf("under the grammar, finished %v: %q", finished, text)
		}
	}
	t.Logf("of %d replies, valid as they come: %d; after repair: %d; under the grammar: %d", asked, asTheyCome, repaired, constrained)
}
