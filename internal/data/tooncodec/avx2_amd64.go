//go:build !purego

package tooncodec

import "github.com/tokpare/tokpare/internal/data/vector"

//nolint:unused // the assembly uses it
var accelerated = vector.Accelerated()

//go:noescape
func transcribeScalar(out, in vector.Unchecked, limit int, delimiter byte) (written, read int)
