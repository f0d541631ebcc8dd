package input

import (
	"github.com/tokpare/tokpare/internal/densecodec"
	"github.com/tokpare/tokpare/internal/tape"
)

func parseDense(text []byte, opts Options) (tape.Value, error) {
	return densecodec.Parse(text, densecodec.DecodeOptions{Limits: opts.Limits, Positions: opts.Positions})
}
