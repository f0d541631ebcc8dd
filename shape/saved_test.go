package shape_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/shape"
)

func TestWhatTheClientWouldSaveAnywayStaysAsItCame(t *testing.T) {
	const dense, words, digits = "default: {format: dense}", "some plain words that differ", "1 2 3 4 5 6 7 8 9 0"
	for _, tt := range []struct {
		client, rules, note string
		records             int
		changed             bool
	}{
		{"claude-code", dense, words, 4000, false},
		{"claude-code", `tools: {"li*": {format: dense}}`, words, 4000, false},
		{"claude-code", dense, digits, 1500, false}, // over in tokens alone
		{"Visual Studio Code", dense, words, 500, false},
		{"claude-code", dense, words, 1200, true}, // shaping brings it under
		{"codex", dense, words, 4000, true},       // which cuts, and saves nothing
		{"claude-code", "tools: {list: {format: dense}}", words, 4000, true},
		{"claude-code", "default: {format: dense, omit: [id]}", words, 4000, true},
		{"claude-code", "default: {format: dense, max_tokens: 2000}", words, 4000, true},
		{"Visual Studio Code", "default: {format: dense, max_tokens: 9000}", words, 4000, true}, // a cap holds, whatever the client does next
	} {
		rows, note, random := make([]string, tt.records), strings.Fields(tt.note), rand.New(rand.NewPCG(1, 2))
		for i := range rows {
			random.Shuffle(len(note), func(a, b int) { note[a], note[b] = note[b], note[a] })
			rows[i] = fmt.Sprintf(`{"id": %d, "note": %q}`, i, strings.Join(note, " "))
		}
		result := engine.TextResult([]byte("["+strings.Join(rows, ",")+"]"), false)
		o := shaperOf(t, tt.rules, shape.Options{}).Result(t.Context(), shape.Call{Tool: "list", Client: tt.client}, result)
		if o.Changed() != tt.changed || o.Err != nil {
			t.Errorf("%+v: %d bytes became %d, %v", tt, len(result), len(o.Output), o.Err)
		}
	}
}
