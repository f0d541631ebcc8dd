package reply_test

import (
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/dev/testschema"
	"github.com/tokpare/tokpare/reply"
)

func TestValidInstancesNeedNoFix(t *testing.T) {
	for _, m := range models(t) {
		for _, v := range m.Instances(t, testgen.Cases(100)) {
			result, err := reply.Parse(testschema.Encode(v), reply.Options{Schema: m.Schema})
			if err != nil || result.Fixes != nil || !tape.Equal(testgen.Parse(t, string(result.JSON)), v) {
				t.Fatalf("%s: got %s, %v, %v for\n%s", m.Name, result.JSON, result.Fixes, err, testschema.Encode(v))
			}
		}
	}
}
