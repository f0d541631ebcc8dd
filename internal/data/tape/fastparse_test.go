package tape_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

func optionsFor(seed uint64) tape.ParseOptions {
	return [...]tape.ParseOptions{{}, {}, {LastKeyWins: true}, {Relaxed: true}, {Limits: tape.Limits{MaxDepth: 3}}}[seed%5]
}

func TestFastParserAgrees(t *testing.T) {
	for seed := range uint64(testgen.Cases(3000)) {
		g := testgen.New(seed)
		document := g.Document()
		text := bytes.NewBufferString(fmt.Sprintf("[%s,%[1]s]", document)) // so that keys are guessed
		if compact := slices.Clone(text.Bytes()); seed%3 == 0 {
			text.Reset()
			if err := json.Indent(text, compact, "\t\r", "     "); err != nil {
				t.Fatal(err)
			}
		}
		tape.CheckFastParser(t, text.Bytes(), optionsFor(seed))
		inside := tape.AppendQuoted(nil, text.Bytes())[1:]
		tape.CheckUnescaping(t, inside, int(seed%512))
		tape.CheckUnescaping(t, g.Mutate(inside), 4096)
		for range 4 {
			tape.CheckFastParser(t, g.Mutate(text.Bytes()), optionsFor(seed))
		}
	}
	tape.CheckFastParser(t, testgen.Nested(testgen.Cases(8000)), tape.ParseOptions{})
}

func FuzzFastParser(f *testing.F) {
	for _, text := range []string{
		`[{"a":1,"b":[]},{"a":-0.5,"b":{}},{"a":1e3,"a":2}]`, `[1,]`, `{"a":]}`, `[{"a":1},{"a":}]`, `{,}`, `[01]`, `[1.]`, `[-]`, "1,2", "1\x00", `]`,
		`[true,false,null,fals]`, `[/**/[[1]],1 /**/]`, `[{"a":{"a":1},"a":2}]`, `"open`, `[` + strings.Repeat("7", 70) + `.5]`,
		`["` + strings.Repeat("x", 300) + `,"]`, strings.Repeat("[", 40) + strings.Repeat("]", 40), "[" + strings.Repeat(" ", 300) + "]",
	} {
		for seed := range uint64(5) {
			f.Add([]byte(text), seed)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64) {
		tape.CheckUnescaping(t, text, int(seed%512))
		tape.CheckFastParser(t, text, optionsFor(seed))
	})
}
