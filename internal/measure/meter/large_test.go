package meter

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// byBytes is a tokenizer that takes no memory of its own.
type byBytes struct{}

func (byBytes) Name() string          { return "bytes" }
func (byBytes) Count(text []byte) int { return len(text) }

func TestAVastResultIsCopiedOnceAtMost(t *testing.T) {
	list := func(element string, n int) string { return "[" + strings.Repeat(element+",", n-1) + element + "]" }
	records, long := list(`{"id":1,"a":"b\n"}`, 150_000), strings.Repeat("a", 3<<20)
	for name, tt := range map[string]struct {
		result                   string
		text, structured, copies int
	}{
		"records":     {testgen.Result(records), 0, len(records), 0},
		"with spaces": {testgen.Result(strings.ReplaceAll(records, ":", ": ")), 0, len(records), 1},
		"with NaN":    {testgen.Result("[NaN," + records[1:]), 0, len(records) + 4, 0},
		"one string":  {testgen.Result(`"` + long + `"`), 0, len(long) + 2, 0},
		"as a text":   {testgen.Result("null", records), len(records), 0, 1},
		"blocks":      {`{"content":` + list(`{"type":"text","text":"a"}`, 150_000) + "}", 150_000, 0, 0},
		"elsewhere":   {`{"_meta":` + list("1", 2<<20) + "}", 0, 0, 0},
	} {
		result, c := []byte(tt.result), Collector{Config: Config{Tokenizer: byBytes{}}}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		call, err := c.measure(Observation{Outcome: shape.Outcome{Input: result, Output: result}})
		runtime.ReadMemStats(&after)
		if taken := int(after.TotalAlloc - before.TotalAlloc); taken > tt.copies*len(result)+64<<10 {
			t.Errorf("%s: %d bytes took %d", name, len(result), taken)
		}
		if want := (Cost{Size{Bytes: tt.text, Tokens: tt.text}, Size{Bytes: tt.structured, Tokens: tt.structured}}); err != nil || call.Before != want || call.After != want {
			t.Errorf("%s: %+v, %v; want %+v", name, call, err, want)
		}
	}
}

func TestSkimmingChangesNoMeasurement(t *testing.T) {
	m := Meter{o200k.Encoding()}
	image := `{"type":"image","data":"` + strings.Repeat("A", engine.VastBytes) + `"}`
	for _, result := range []string{
		`{"content":[` + image + `],"structuredContent":[{"a": 1},{"a": 2}]}`, // large, but not vast
		`{"content":[` + image + `,{"type":"text","text":"` + strings.Repeat("1,", 1<<20) + `"}],"isError":true}`,
	} {
		r, err := engine.Parse([]byte(result))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := m.measureJSON([]byte(result), ""); err != nil || !reflect.DeepEqual(got, m.Measure(r)) {
			t.Errorf("got %+v, %v; want %+v", got, err, m.Measure(r))
		}
	}
}
