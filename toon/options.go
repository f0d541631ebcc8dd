package toon

import (
	"fmt"

	"github.com/tokpare/tokpare/internal/data/bind"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// An Option adjusts encoding or decoding. One that does not concern an
// operation is ignored, so one list can serve both directions.
type Option func(*config)

// Indent sets the spaces per level, for writing and reading. The default is 2.
func Indent(spaces int) Option {
	return func(c *config) { c.indent = c.positive("Indent", spaces) }
}

// Delimiter sets what separates the cells that are written: ',' (the default),
// '\t' or '|'. Reading needs no option, since each header declares its own.
func Delimiter(delimiter rune) Option {
	return func(c *config) {
		if c.delimiter = byte(delimiter); delimiter != ',' && delimiter != '\t' && delimiter != '|' {
			c.err = fmt.Errorf(`toon: the delimiter must be ',', '\t' or '|', not %q`, delimiter)
		}
	}
}

// Strict(false) applies the specification's five recoveries: wrong counts,
// uneven or tab indentation, blank lines and skipped levels are accepted, and a
// repeated key takes its last value, in JSON input too. A cut-off table is then
// no longer detected. The default is strict.
func Strict(strict bool) Option { return func(c *config) { c.lenient = !strict } }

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
	return func(c *config) { c.limits.MaxDepth = c.positive("MaxDepth", levels) }
}

// MaxBytes limits what is held in memory at once: a document, or one line or
// row of a stream. The default is 1 GiB and the ceiling 2 GiB.
func MaxBytes(size int) Option {
	return func(c *config) { c.limits.MaxBytes = c.positive("MaxBytes", size) }
}

// MaxExpansion limits how far nested field groups, which every row repeats,
// may grow a document, as a multiple of its size. The default is 100.
func MaxExpansion(factor int) Option {
	return func(c *config) { c.limits.MaxExpansion = c.positive("MaxExpansion", factor) }
}

type config struct {
	indent, jsonIndent int
	delimiter          byte
	lenient            bool
	limits             tape.Limits
	binding            bind.DecodeOptions
	err                error // of an option that makes no sense
}

func configure(opts []Option) config {
	if len(opts) == 0 {
		return config{} // without the allocation below
	}
	var c config
	for _, apply := range opts {
		apply(&c)
	}
	return c
}

func (c *config) positive(option string, n int) int {
	if n < 1 {
		c.err = fmt.Errorf("toon: %s must be at least 1, not %d", option, n)
	}
	return n
}

func (c *config) encoding() tooncodec.EncodeOptions {
	return tooncodec.EncodeOptions{Indent: c.indent, Delimiter: c.delimiter}
}

func (c *config) decoding() tooncodec.DecodeOptions {
	return tooncodec.DecodeOptions{Limits: c.limits, Indent: c.indent, Lenient: c.lenient}
}
