package meter

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func parse(t *testing.T, result []byte) *engine.Result {
	t.Helper()
	r, err := engine.Parse(result)
	if err != nil {
		t.Fatalf("%v in %s", err, result)
	}
	return r
}

func TestPredictionEqualsShipment(t *testing.T) {
	meter := Meter{o200k.Encoding()}
	documents := []string{string(testgen.Flat(8)), string(testgen.Nested(3)), `[]`, `{}`, `7`, `"a"`, `null`}
	for seed := range uint64(testgen.Cases(30)) {
		documents = append(documents, string(testgen.New(seed).Document()))
	}
	for _, id := range Candidates() {
		for _, drop := range []bool{false, true} {
			rules := policy.ForTools(policy.Rules{"t": {Policy: policy.Policy{Format: id}, DropStructured: drop}})
			shaper := shape.New((*shape.Policy)(rules), meter.Tokenizer, shape.Options{})
			for _, document := range documents {
				for _, result := range testgen.Layouts(document) {
					call := measureOnce(t, meter, result)
					call.After = meter.Cost(parse(t, shaper.Result(t.Context(), shape.Call{Tool: "t"}, []byte(result)).Output))
					for _, client := range []*profile.Client{{}, {ReadsStructured: true}} {
						if predicted, seen := call.Predict(client, id, drop), call.Seen(client).Tokens; predicted != seen {
							t.Fatalf("%s, drop %v, %+v: predicted %d, shipped %d of %s", id, drop, client, predicted, seen, result)
						}
					}
				}
			}
		}
	}
}

var measured = make(map[string]Call)

func measureOnce(t *testing.T, meter Meter, result string) Call {
	if _, known := measured[result]; !known {
		measured[result] = meter.Measure(parse(t, []byte(result)))
	}
	return measured[result]
}

func TestMeasurementHoldsNoValues(t *testing.T) {
	for _, document := range []string{
		`{"ann.secret@example.com":"admin","bob.secret@example.com":"user"}`,
		`[{"id":1,"files":{"/home/secret/a.txt":"secret","/home/secret/b.txt":"secret text that is long enough to be most of it"}}]`,
		`{"secret-48213":true,"The secret is in this key":1,"name":"secret"}`,
	} {
		if call := (Meter{o200k.Encoding()}).Measure(engine.FromText([]byte(document), false)); len(call.Fields) == 0 || strings.Contains(fmt.Sprint(call), "secret") {
			t.Errorf("%s gave %+v", document, call.Fields)
		}
	}
}
