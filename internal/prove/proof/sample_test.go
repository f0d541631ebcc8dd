package proof

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

func parse(t *testing.T, text []byte) tape.Value {
	t.Helper()
	v, err := tape.ParseJSON(text, tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestASampleIsValidAndAboutItsSize(t *testing.T) {
	documents := [][]byte{[]byte(`["` + strings.Repeat("é", 5000) + `"]`)}
	for _, payload := range testenv.SamplePayloads(t) {
		documents = append(documents, payload.JSON)
	}
	for seed := range uint64(testgen.Cases(50)) {
		documents = append(documents, testgen.New(seed).Document())
	}
	for i, text := range documents {
		payload := parse(t, text)
		for _, size := range []int{600, 12_000} {
			sample, whole := sampleOf(payload, size, dataset.NewRand(uint64(i), ""))
			parse(t, tape.AppendJSON(nil, sample))
			if sample.Bytes() > 2*size || whole != (sample == payload) || sample.Kind() != payload.Kind() {
				t.Errorf("document %d: a sample of %d has %d of %d bytes", i, size, sample.Bytes(), payload.Bytes())
			}
		}
	}
}

func TestASampleKeepsColumnsInStep(t *testing.T) {
	var ids, names []string
	for n := range 1000 {
		ids, names = append(ids, fmt.Sprint(n)), append(names, fmt.Sprintf(`"%d"`, n))
	}
	payload := parse(t, fmt.Appendf(nil, `{"id":[%s],"name":[%s]}`, strings.Join(ids, ","), strings.Join(names, ",")))
	sample, _ := sampleOf(payload, 500, dataset.NewRand(1, ""))
	other, _ := sampleOf(payload, 500, dataset.NewRand(2, ""))
	id, name := sample.Get("id"), sample.Get("name")
	if id.Len() < 30 || id.String() != strings.ReplaceAll(name.String(), `"`, "") || tape.Equal(sample, other) {
		t.Errorf("the samples are %s and %s", sample, other)
	}
}
