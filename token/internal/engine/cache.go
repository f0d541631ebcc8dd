package engine

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/tokpare/tokpare/internal/data/vector"
	"github.com/tokpare/tokpare/token/internal/bpe"
)

const (
	maxShort, maxLong = 15, 62

	fewestShortSlots, mostShortSlots = 1 << 12, 1 << 16
	longSlots                        = 1 << 11
	maxHugeBytes                     = 2 << 20 // of all the texts in that part of a cache

	// How many slots a short text may be in. Without the choice, two common
	// pieces that clash would be merged again at every turn.
	probes = 4
)

// A cache remembers the counts of texts. It holds whole keys, so a clash costs
// time, never exactness.
type cache struct {
	short  []shortEntry // a power of two; it grows, so that few texts lie close together
	filled int
	long   []longEntry

	huge      map[string]int // longer texts still, such as deep indentation
	hugeBytes int

	count func(text []byte) int // what is remembered
}

func newCache(count func(text []byte) int) *cache {
	return &cache{short: make([]shortEntry, fewestShortSlots), long: make([]longEntry, longSlots), count: count}
}

// A shortEntry is the complement of a text, padded with zeros to 15 bytes, and
// then its count. UTF-8 has no byte 0xFF, so the padding gives the length.
type shortEntry struct{ lo, hi uint64 }

const countShift = 56

type longEntry struct {
	text          [maxLong]byte
	length, count uint8
}

// home returns the first slot for a key, in a table of the given size.
func home(lo, hi uint64, slots int) int {
	return int((lo^bits.RotateLeft64(hi, 29))*0x9e3779b97f4a7c15>>48) & (slots - 1)
}

func (e *shortEntry) holds(lo, hi uint64) bool { return (e.lo^lo)|(e.hi^hi)<<(64-countShift) == 0 }

// sum adds up the counts of the consecutive parts of text that have the given ends.
func (c *cache) sum(text []byte, ends []int) (n int) {
	roomy := len(ends)
	for roomy > 0 && ends[roomy-1] > len(text)-16 {
		roomy--
	}
	for i, start := 0, 0; i < len(ends); i++ {
		if i < roomy {
			hits, tokens := c.sumHits(text, start, ends[i:roomy])
			if i, n = i+hits, n+tokens; i == len(ends) {
				break
			} else if hits > 0 {
				start = ends[i-1]
			}
		}
		n, start = n+c.get(text[start:], ends[i]-start), ends[i]
	}
	return n
}

// sumHits is sum for as long as each part is short and in its first slot. There
// must be 16 bytes of text from the start of each.
//
// This loop is half of all counting. With no call in it, it keeps its variables
// in registers, and bounds checks would add a third to its instructions.
//
//go:noinline
func (c *cache) sumHits(text []byte, start int, ends []int) (hits, n int) {
	base, short, slots := unsafe.Pointer(unsafe.SliceData(text)), unsafe.Pointer(&c.short[0]), len(c.short)
	for i, end := range ends {
		length := uint(end - start)
		if length > maxShort {
			return i, n
		}
		lo, hi := vector.Complement((*[16]byte)(unsafe.Add(base, start)), length)
		entry := (*shortEntry)(unsafe.Add(short, home(lo, hi, slots)*int(unsafe.Sizeof(shortEntry{}))))
		if !entry.holds(lo, hi) {
			return i, n
		}
		n, start = n+int(entry.hi>>countShift), end
	}
	return len(ends), n
}

// get returns the count of text[:length].
func (c *cache) get(text []byte, length int) int {
	if length > maxShort {
		return c.getLong(text[:length])
	}
	var window [16]byte
	if len(text) >= len(window) {
		window = [16]byte(text)
	} else {
		copy(window[:], text)
	}
	lo, hi := vector.Complement(&window, uint(length))
	entry := c.slot(lo, hi)
	if entry.holds(lo, hi) {
		return int(entry.hi >> countShift)
	}
	n := c.count(text[:length])
	*entry = shortEntry{lo, hi | uint64(n)<<countShift}
	if len(c.short) < mostShortSlots {
		if c.filled++; c.filled > len(c.short)/2 {
			c.grow()
		}
	}
	return n
}

// slot returns the entry that holds a key, or else the one to put it in.
func (c *cache) slot(lo, hi uint64) *shortEntry {
	first := home(lo, hi, len(c.short))
	for i := range probes {
		if e := &c.short[first^i]; e.lo == 0 || e.holds(lo, hi) {
			return e
		}
	}
	return &c.short[first]
}

func (c *cache) grow() {
	old := c.short
	c.short = make([]shortEntry, 4*len(old))
	for _, e := range old {
		if e.lo != 0 {
			*c.slot(e.lo, e.hi&(1<<countShift-1)) = e
		}
	}
}

func (c *cache) getLong(text []byte) int {
	if len(text) > maxLong {
		return c.getHuge(text)
	}
	slot := bpe.Hash(text) % longSlots
	entry, other := &c.long[slot], &c.long[slot^1]
	switch {
	case bytes.Equal(entry.text[:entry.length], text):
	case bytes.Equal(other.text[:other.length], text):
		entry = other
	default:
		n := c.count(text)
		if entry.length > 0 {
			*other = *entry
		}
		entry.length, entry.count = uint8(copy(entry.text[:], text)), uint8(n)
	}
	return int(entry.count)
}

func (c *cache) getHuge(text []byte) int {
	if len(text) > maxHugeBytes/16 {
		return c.count(text)
	}
	n, ok := c.huge[string(text)]
	if !ok {
		n = c.count(text)
		if c.hugeBytes += len(text); c.huge == nil || c.hugeBytes > maxHugeBytes {
			c.huge, c.hugeBytes = make(map[string]int), len(text)
		}
		c.huge[string(text)] = n
	}
	return n
}
