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
	out.Buf = appendText(out.Buf, v, opts, (*survey).cheaperJSON)
	out.Spill()
}

// appendText appends v in the notation, unless instead finds JSON to put in its place.
func appendText(dst []byte, v tape.Value, opts EncodeOptions, instead func(s *survey, text []byte) []byte) []byte {
	if v.IsScalar() {
		return tape.AppendJSON(dst, v)
	}
	s := newSurvey(v, !opts.NoReferences)
	defer s.release()
	planShapes(s, findFamilies(s), !opts.NoTemplates)
	start := len(dst)
	dst = write(dst, s)
	if json := instead(s, dst[start:]); json != nil {
		return append(dst[:start], json...)
	}
	missing, ok := shortfall(dst[start:], s.size(root))
	if !ok {
		return tape.AppendJSON(dst[:start], v)
	}
	return padLegend(dst, start, missing)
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
