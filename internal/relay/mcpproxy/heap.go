package mcpproxy

import (
	"runtime"
	"sync"

	"github.com/tokpare/tokpare/internal/cut/engine"
)

// prepareHeap readies the garbage collector for a result that has just been read.
func prepareHeap(size int) {
	if size > largeResult {
		ballast()
	}
	// The parts in which it was gathered are garbage now. Left to itself, the
	// collector would count them as live, and let the heap grow to twice that.
	if size > engine.VastBytes {
		runtime.GC()
	}
}

const largeResult = 256 << 10

// ballast makes the collector wait for that much more garbage. A proxy's live heap
// is so small that a 1 MB result would otherwise set off several collections, and
// fault its pages in again after each, which is a quarter of its time.
// Raising GOGC would do as much, but would multiply the cost of a 100 MB result.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })
