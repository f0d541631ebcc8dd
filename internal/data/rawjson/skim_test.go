package rawjson

import (
	"errors"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestSkimmerEndsAlikeInPiecesOfAnySize(t *testing.T) {
	for _, c := range []struct {
		value, rest string
		err         error
	}{
		{value: `{"a": [1, {"b": "]\"}\\"}], "": ""}`, rest: "\n{}"},
		{value: `"` + strings.Repeat(`\\\"a`, 9) + `"`, rest: `,"b"`},
		{value: "12", rest: "]"},
		{rest: "{\"a\":\"b\n{\"c\":1}", err: ErrTorn},
		{rest: "{\"a\":1\n{\"c\":1}", err: ErrTorn},
		{rest: "{\"a\"\n{\"c\":1}", err: ErrTorn},
		{rest: "[[[[1]]]]", err: tape.ErrDepth},
		{rest: "]", err: ErrNoValue},
	} {
		text := []byte(c.value + c.rest)
		for size := 1; size <= len(text); size++ {
			s := Skimmer{MaxDepth: 3}
			var end int
			var found bool
			var err error
			for n := 0; n < len(text) && !found && err == nil; {
				n = min(n+size, len(text))
				end, found, err = s.End(text[:n])
			}
			if end != len(c.value) || !errors.Is(err, c.err) {
				t.Errorf("%q in pieces of %d: got %d, %v", text, size, end, err)
			}
		}
	}
}
