package input

import (
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
)

func parseDense(text []byte, opts Options) (tape.Value, error) {
	return densecodec.Parse(text, densecodec.DecodeOptions{Limits: opts.Limits, Positions: opts.Positions})
}
