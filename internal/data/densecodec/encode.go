package densecodec

import (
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
	planShapes(s, findFamilies(s), !opts.NoTemplates)
	text = write(dst, s)
	written := text[len(dst):]
	if !s.beatsJSON(written) {
		return text, false
	}
	missing, ok := shortfall(written, s.size(v))
	return padLegend(text, len(dst), missing), ok
}

// shortfall returns how much longer text must be for a decoder with the default
// limits not to take it for a bomb, as it would a great many records with one
// long value. It is not ok if no length would do.
func shortfall(text []byte, jsonSize int) (missing int, ok bool) {
	const doubt = 10 // far more than the decoder's measure can exceed the size as JSON
	var usual tape.Limits
	if min(jsonSize, math.MaxInt/doubt)*doubt <= usual.Expanded(len(text)) {
		return 0, true
	}
	var p parser
	unbounded := tape.Limits{MaxDepth: math.MaxInt, MaxExpansion: math.MaxInt}
	if _, err := p.document(new(tape.Builder), text, DecodeOptions{Limits: unbounded}); err != nil {
		return 0, false
	}
	if p.peak <= int64(usual.Expanded(len(text))) {
		return 0, true
	}
	return int(p.peak)/tape.DefaultMaxExpansion + 1 - len(text), true
}
