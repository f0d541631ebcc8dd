//go:build !purego

package engine

import "github.com/tokpare/tokpare/internal/data/vector"

//nolint:unused // the assembly uses it
var accelerated = vector.Accelerated()

//go:noescape
func sumHits(short []shortEntry, text []byte, ends, missed []int) (n, misses int)
