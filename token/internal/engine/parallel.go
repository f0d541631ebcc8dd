package engine

import (
	"runtime"
	"sync"
	"unicode/utf8"
)

// leastShare is the least text that repays another core, whose cache may be empty.
const leastShare = 512 << 10

// countShared is countPrefix on all cores. It cuts the text at seams, and keeps
// the last share, which alone can be unsettled.
func (w *worker) countShared(text []byte, final bool) (n int, rest []byte) {
	e := w.engine
	others := make([]struct {
		count int
		fault any
	}, min(runtime.GOMAXPROCS(0), len(text)/leastShare)-1)
	var group sync.WaitGroup
	defer group.Wait()
	for i, size := 0, len(text)/(len(others)+1); i < len(others); i++ {
		end := e.seamFrom(text, size)
		if end == 0 {
			break
		}
		share := text[:end]
		text = text[end:]
		group.Go(func() {
			defer func() { others[i].fault = recover() }()
			helper := e.takeWorker()
			defer e.release(helper)
			others[i].count, _ = helper.countAlone(share, true)
		})
	}
	n, rest = w.countAlone(text, final)
	group.Wait()
	for _, other := range others {
		if n += other.count; other.fault != nil {
			panic(other.fault) // here the caller can recover, and measuring must not end a process
		}
	}
	return n, rest
}

// seamFrom returns the first seam at or soon after an offset, or zero.
func (e *Engine) seamFrom(text []byte, offset int) int {
	for i := offset; i < min(offset+leastShare/8, len(text)); i++ {
		if utf8.RuneStart(text[i]) && e.split.IsSeam(text, i) {
			return i
		}
	}
	return 0
}
