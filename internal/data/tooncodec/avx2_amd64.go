//go:build !purego

package tooncodec

import "github.com/tokpare/tokpare/internal/data/vector"

var accelerated = vector.Accelerated()

//go:noescape
func transcribeScalar(out, in vector.Unchecked, limit int, delimiter byte) (written, read int)

// runLines reports whether it stopped at a key that it did not expect; see [lineRun].
//
//go:noescape
func runLines(run *lineRun, keys *keyStack) (unknownKey bool)
