package dense

import (
	"fmt"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// An Option adjusts encoding or decoding. One that does not concern an
// operation is ignored, so one list can serve both directions.
type Option func(*config)

// References says whether a long value that repeats is written once and then
// named. It is on by default; a weaker model may read better without.
func References(on bool) Option { return func(c *config) { c.encoding.NoReferences = !on } }

// Templates says whether a string that follows from its record's other values,
// as a URL does from an ID, is written once as a pattern. It is on by default.
func Templates(on bool) Option { return func(c *config) { c.encoding.NoTemplates = !on } }

// DisallowUnknownFields makes a key that matches no field of its struct a [*TypeError].
func DisallowUnknownFields() Option {
	return func(c *config) { c.binding.DisallowUnknownFields = true }
}

// UseNumber decodes every number in an interface as a json.Number.
func UseNumber() Option { return func(c *config) { c.binding.UseNumber = true } }

// JSONIndent makes [ToJSON] indent by that many spaces per level.
func JSONIndent(spaces int) Option { return func(c *config) { c.jsonIndent = spaces } }

// MaxDepth limits nesting. The default is 1,000 levels and the ceiling 100,000.
func MaxDepth(levels int) Option {
	return func(c *config) { c.set(&c.limits.MaxDepth, "MaxDepth", levels) }
}

// MaxBytes limits the size of a document, before and after it is expanded. The
// default is 1 GiB and the ceiling 2 GiB.
func MaxBytes(size int) Option {
	return func(c *config) { c.set(&c.limits.MaxBytes, "MaxBytes", size) }
}

// MaxExpansion limits how far types and references may grow a document, as a
// multiple of its size. The default is 100, which the encoder stays within.
func MaxExpansion(factor int) Option {
	return func(c *config) { c.set(&c.limits.MaxExpansion, "MaxExpansion", factor) }
}

type config struct {
	encoding   densecodec.EncodeOptions
	binding    bind.DecodeOptions
	limits     tape.Limits
	jsonIndent int
	err        error // of an option that makes no sense
}

func configure(opts []Option) *config {
	c := new(config)
	for _, apply := range opts {
		apply(c)
	}
	return c
}

func (c *config) set(limit *int, option string, n int) {
	if *limit = n; n < 1 {
		c.err = fmt.Errorf("dense: %s must be at least 1, not %d", option, n)
	}
}
