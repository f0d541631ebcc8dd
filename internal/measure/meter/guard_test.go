package meter

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestVastResultsAreCountedInLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
	for _, text := range [][]byte{bytes.Repeat([]byte("A"), 20<<20), []byte("[" + strings.Repeat("1,", 2<<20) + "1]")} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		call := Meter{o200k.Encoding()}.Measure(engine.FromText(text, false))
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > uint64(len(text)) || call.Before.Text.Tokens != o200k.Encoding().Count(text) {
			t.Errorf("%.9s… took %d bytes, and counts %+v", text, taken, call.Before)
		}
	}
}

type brokenRecorder struct{ calls int }

func (r *brokenRecorder) RecordDefinition(Definition) {}

func (r *brokenRecorder) RecordCall(Call) {
	r.calls++
	panic("a bug")
}

func TestAPanicLosesOneMeasurementOnly(t *testing.T) {
	var recorder brokenRecorder
	var warnings []string
	c := NewCollector(Config{Tokenizer: o200k.Encoding(), Recorders: []Recorder{&recorder}, Warn: func(m string) { warnings = append(warnings, m) }})
	for range 2 {
		c.AddCall(Observation{Outcome: shape.Outcome{Input: []byte("text"), Output: []byte("text")}, IsText: true})
	}
	if c.Close(); recorder.calls != 2 || len(warnings) != 2 || !strings.Contains(warnings[0], "a bug") {
		t.Errorf("%d calls reached the recorder, with the warnings %q", recorder.calls, warnings)
	}
}
