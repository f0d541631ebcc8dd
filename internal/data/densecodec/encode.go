package densecodec

import (
	"errors"
	"math"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// EncodeOptions adjusts [Encode]. The zero value uses all of the notation.
type EncodeOptions struct {
	NoReferences bool // write a repeated value out each time
	NoTemplates  bool // write every string whole
}

// Encode adds v to out as dense, with no final newline. Where the notation
// would not clearly repay its legend, that is plain compact JSON.
func Encode(out *tape.Output, v tape.Value, opts EncodeOptions) {
	start := len(out.Buf)
	var ok bool
	if out.Buf, ok = appendDense(out.Buf, v, opts); !ok {
		out.Buf = tape.AppendJSON(out.Buf[:start], v)
	}
	out.Spill()
}

// appendDense appends v in the notation, and reports whether to keep that.
func appendDense(dst []byte, v tape.Value, opts EncodeOptions) (text []byte, ok bool) {
	if v.IsScalar() {
		return dst, false
	}
	s := newSurvey(v, !opts.NoReferences)
	defer s.release()
	families := findFamilies(s)
	for _, share := range [...]bool{true, false} {
		if !share {
			s.forgetRepeats()
		}
		planShapes(s, families, planOptions{share: share, templates: share && !opts.NoTemplates})
		text = write(dst, s)
		if written := text[len(dst):]; !overexpands(written, s.size(v)) {
			return text, s.beatsJSON(written)
		}
	}
	return dst, false
}

// overexpands reports whether a decoder with the default limits would take
// text for a bomb, as it would a great many records with one long value.
func overexpands(text []byte, jsonSize int) bool {
	const doubt = 10 // far more than the decoder's measure can exceed the size as JSON
	if !(tape.Limits{}).Overexpanded(len(text), min(jsonSize, math.MaxInt/doubt)*doubt) {
		return false
	}
	_, err := new(parser).document(new(tape.Builder), text, DecodeOptions{Limits: tape.Limits{MaxDepth: math.MaxInt}})
	return errors.Is(err, tape.ErrExpansion)
}
