package repair

import (
	"flag"
	"fmt"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

var replyCount = flag.Int("replies", 2000, "how many damaged replies to generate")

// A tally counts what a mender made of the samples.
type tally struct{ recovered, refused, rightlyRefused, wrong int }

// add records a value, which does not exist for a refusal, and reports whether it is not wrong.
func (c *tally) add(s sample, got tape.Value) bool {
	switch {
	case !got.Exists() && s.hopeless:
		c.rightlyRefused++
	case !got.Exists():
		c.refused++
	case !s.hopeless && tape.Equal(got, mustParse(s.value)):
		c.recovered++
	default:
		c.wrong++
		return false
	}
	return true
}

func (c *tally) String() string {
	return fmt.Sprintf("%d recovered, %d refused with one meaning, %d refused with none, %d wrong", c.recovered, c.refused, c.rightlyRefused, c.wrong)
}

func schemaOf(t *testing.T, s sample) *schema.Schema {
	t.Helper()
	if s.schema == "" {
		return nil
	}
	compiled, err := schema.Parse([]byte(s.schema))
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func parseSample(t *testing.T, s sample) (Result, error) {
	t.Helper()
	return Parse(s.text, Options{Schema: schemaOf(t, s)})
}

func TestDamagedRepliesAreNeverMisread(t *testing.T) {
	var tallies [4]tally
	for seed := range uint64(testgen.Cases(*replyCount)) {
		s := newSample(seed)
		result, err := parseSample(t, s)
		c := &tallies[seed%4]
		if !c.add(s, result.Value) && c.wrong <= 5 {
			t.Errorf("seed %d: %q\n got %s %v\nwant %s, or none: %v", seed, s.text, result.Value, result.Fixes, s.value, s.hopeless)
		} else if err != nil && !s.hopeless && c.refused <= 10 {
			t.Logf("seed %d: %v, in %q", seed, err, s.text)
		}
	}
	for i, name := range []string{"JSON", "TOON", "JSON with a schema", "TOON with a schema"} {
		c := &tallies[i]
		if t.Logf("%s: %v", name, c); c.refused*20 > c.recovered+c.refused {
			t.Errorf("%s: under 95%% were recovered", name)
		}
	}
}
