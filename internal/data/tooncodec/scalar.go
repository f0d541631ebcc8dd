package tooncodec

import (
	"math/bits"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

//go:generate go run -C ../vector/generate . -out ../../tooncodec/avx2_amd64.s tooncodec

// transcribePortably defines transcribeScalar. It writes a value as JSON, if it
// needs no trimming or respelling and ends within about the limit. If not, it
// returns zeros. The caller checks that what follows may end a value.
func transcribePortably(out, in vector.Unchecked, limit int, delimiter byte) (written, read int) {
	first := in.Byte(0)
	out.SetByte(0, '"')
	if first == '"' {
		for i := 1; i < limit; {
			w := in.Word(i)
			out.SetWord(i, w)
			stops := tape.EscapesIn(w)
			if stops == 0 {
				i += 8
				continue
			}
			if i += bits.TrailingZeros64(stops) >> 3; in.Byte(i) == '"' {
				return i + 1, i + 1
			}
			c := in.Byte(i + 1)
			if in.Byte(i) != '\\' || c != '"' && c != 'n' && c != '\\' && c != 'r' && c != 't' {
				break
			}
			out.SetByte(i+1, c)
			i += 2
		}
		return 0, 0
	}
	end := 0
	for delimiters := tape.Ones * uint64(delimiter); ; end += 8 {
		if end >= limit {
			return 0, 0
		}
		w := in.Word(end)
		out.SetWord(end+1, w)
		if stops := tape.EscapesIn(w) | ((w^delimiters)-tape.Ones)&^w&tape.Highs; stops != 0 {
			end += bits.TrailingZeros64(stops) >> 3
			break
		}
	}
	switch text := in.Slice(end); {
	case first <= ' ' || end == 0 || text[end-1] == ' ':
		return 0, 0
	case first > '9' && literalKind(text) != tape.String, first <= '9' && end <= 32 && tape.IsCanonical(text):
		out.Set32(0, in)
		return end, end
	case first <= '9' && tape.IsNumber(text):
		return 0, 0
	}
	out.SetByte(end+1, '"')
	return end + 2, end
}
