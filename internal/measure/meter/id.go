package meter

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

// NewID returns an ID that nothing else has. It starts with the time, so that a
// store adds to the end of its index and not all over it.
func NewID() string {
	const randomLength = 16 // 80 bits
	return fmt.Sprintf("%011x%s", time.Now().UnixMilli(), rand.Text()[:randomLength])
}

// IDOf returns the same ID whenever it is given the same parts, and reveals none of them.
func IDOf(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // a Hash never fails
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
