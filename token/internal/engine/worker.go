package engine

import (
	"bytes"
	"encoding/binary"
	"iter"
	"unicode/utf8"

	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/split"
)

const (
	// Text is split a window at a time, so that the list of pieces stays in the first-level cache.
	window = 4096

	shortBits, maxShort = 14, 15
	longBits, maxLong   = 10, 62
	maxHugeBytes        = 2 << 20 // of all the pieces in that cache
)

// A worker is what one goroutine needs to count. Its caches hold whole
// keys, so a clash costs time, never exactness.
type worker struct {
	split  split.Splitter
	merger bpe.Merger
	ends   []int
	short  [1 << shortBits]shortEntry
	long   [1 << longBits]longEntry

	huge      map[string]int // longer pieces still, such as deep indentation
	hugeBytes int
}

// A shortEntry is a piece padded with zeros to 15 bytes, then four bits of
// length and four of count, so that a hit takes two comparisons.
type shortEntry struct{ lo, hi uint64 }

const lengthShift, countShift = 56, 60

type longEntry struct {
	piece         [maxLong]byte
	length, count uint8
}

// prefixMask[n] keeps the first n of 16 bytes.
var prefixMask = [maxShort + 1]shortEntry{
	{0, 0}, {1<<8 - 1, 0}, {1<<16 - 1, 0}, {1<<24 - 1, 0},
	{1<<32 - 1, 0}, {1<<40 - 1, 0}, {1<<48 - 1, 0}, {1<<56 - 1, 0},
	{1<<64 - 1, 0}, {1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1},
	{1<<64 - 1, 1<<32 - 1}, {1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1},
}

// nextPieces returns the ends of the first pieces of text. Unless final says
// that nothing follows the text, it leaves out the unsettled ones, and may
// then return none.
func (w *worker) nextPieces(text []byte, final bool) []int {
	for size := window; ; size *= 2 {
		for size < len(text) && !utf8.RuneStart(text[size]) {
			size++
		}
		w.ends = w.split(w.ends[:0], text[:min(size, len(text))], 0)
		if size >= len(text) && final {
			return w.ends
		}
		if settled := max(len(w.ends)-split.Unsettled, 0); settled > 0 || size >= len(text) {
			return w.ends[:settled]
		}
	}
}

func (w *worker) tokens(text []byte, yield func([]byte) bool) bool {
	for len(text) > 0 {
		start := 0
		for _, end := range w.nextPieces(text, true) {
			for token := range w.merger.Tokens(text[start:end]) {
				if !yield(token) {
					return false
				}
			}
			start = end
		}
		text = text[start:]
	}
	return true
}

func (w *worker) countSegments(segments iter.Seq2[[]byte, Kind]) (n int) {
	for segment, kind := range segments {
		if kind == AddedToken {
			n++
		} else {
			n += w.count(segment)
		}
	}
	return n
}

func (w *worker) count(text []byte) int {
	n, _ := w.countPrefix(text, true)
	return n
}

// countPrefix counts as much of text as is settled, and returns the rest.
func (w *worker) countPrefix(text []byte, final bool) (n int, rest []byte) {
	for len(text) > 0 {
		ends := w.nextPieces(text, final)
		if len(ends) == 0 {
			break
		}
		n += w.countPieces(text, ends)
		text = text[ends[len(ends)-1]:]
	}
	return n, text
}

func (w *worker) countPieces(text []byte, ends []int) (n int) {
	start := 0
	for _, end := range ends {
		length, rest := uint(end-start), text[start:]
		start = end
		if length > maxShort {
			n += w.countLong(rest[:length])
			continue
		}
		if len(rest) <= maxShort {
			var padded [maxShort + 1]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		lo := binary.LittleEndian.Uint64(rest) & prefixMask[length].lo
		hi := binary.LittleEndian.Uint64(rest[8:])&prefixMask[length].hi | uint64(length)<<lengthShift
		entry := &w.short[(lo*0x9e3779b97f4a7c15+hi*0xd6e8feb86659fd93)>>(64-shortBits)]
		if entry.lo != lo || entry.hi&(1<<countShift-1) != hi {
			*entry = shortEntry{lo, hi | uint64(w.merger.Count(rest[:length]))<<countShift}
		}
		n += int(entry.hi >> countShift)
	}
	return n
}

func (w *worker) countLong(piece []byte) int {
	if len(piece) > maxLong {
		return w.countHuge(piece)
	}
	entry := &w.long[bpe.Hash(piece)>>(64-longBits)]
	if !bytes.Equal(entry.piece[:entry.length], piece) {
		entry.length, entry.count = uint8(copy(entry.piece[:], piece)), uint8(w.merger.Count(piece))
	}
	return int(entry.count)
}

func (w *worker) countHuge(piece []byte) int {
	n, ok := w.huge[string(piece)]
	if ok {
		return n
	}
	n = w.merger.Count(piece)
	if len(piece) <= maxHugeBytes/16 {
		if w.hugeBytes += len(piece); w.huge == nil || w.hugeBytes > maxHugeBytes {
			w.huge, w.hugeBytes = make(map[string]int), len(piece)
		}
		w.huge[string(piece)] = n
	}
	return n
}
