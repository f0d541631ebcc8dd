//go:build !amd64 || purego

package tooncodec

import "github.com/tokpare/tokpare/internal/data/vector"

const accelerated = false

func transcribeScalar(out, in vector.Unchecked, limit int, delimiter byte) (written, read int) {
	return transcribePortably(out, in, limit, delimiter)
}

func runLines(*lineRun, *keyStack) bool { return false }
