package engine

import (
	"bytes"
	"encoding/binary"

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

// A shortEntry is a text padded with zeros to 15 bytes, then four bits of
// length and four of count, so that a hit takes two comparisons.
type shortEntry struct{ lo, hi uint64 }

const lengthShift, countShift = 56, 60

type longEntry struct {
	text          [maxLong]byte
	length, count uint8
}

// prefixMask[n] keeps the first n of 16 bytes.
var prefixMask = [maxShort + 1]shortEntry{
	{0, 0}, {1<<8 - 1, 0}, {1<<16 - 1, 0}, {1<<24 - 1, 0},
	{1<<32 - 1, 0}, {1<<40 - 1, 0}, {1<<48 - 1, 0}, {1<<56 - 1, 0},
	{1<<64 - 1, 0}, {1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1},
	{1<<64 - 1, 1<<32 - 1}, {1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1},
}

// shortKey returns the entry for the first bytes of a window, with no count.
func shortKey(window *[16]byte, length uint) (lo, hi uint64) {
	mask := &prefixMask[length]
	return binary.LittleEndian.Uint64(window[:8]) & mask.lo, binary.LittleEndian.Uint64(window[8:])&mask.hi | uint64(length)<<lengthShift
}

// home returns the first slot for a key, in a table of the given size.
func home(lo, hi uint64, slots int) int {
	return int((lo*0x9e3779b97f4a7c15+hi*0xd6e8feb86659fd93)>>48) & (slots - 1)
}

func (e *shortEntry) holds(lo, hi uint64) bool { return (e.lo^lo)|(e.hi^hi)<<(64-countShift) == 0 }

// sum adds up the counts of the consecutive parts of text that have the given ends.
func (c *cache) sum(text []byte, ends []int) (n int) {
	for start := 0; len(ends) > 0; {
		hits, tokens := c.sumHits(text, start, ends)
		if n += tokens; hits == len(ends) {
			break
		} else if hits > 0 {
			start = ends[hits-1]
		}
		n += c.get(text[start:], ends[hits]-start)
		start, ends = ends[hits], ends[hits+1:]
	}
	return n
}

// sumHits is sum for as long as each part is short and in its first slot.
// With no call in it, the loop keeps its variables in registers.
//
//go:noinline
func (c *cache) sumHits(text []byte, start int, ends []int) (hits, n int) {
	short := c.short
	for i, end := range ends {
		length := uint(end - start)
		if length > maxShort || start > len(text)-16 {
			return i, n
		}
		lo, hi := shortKey((*[16]byte)(text[start:start+16]), length)
		entry := &short[home(lo, hi, len(short))]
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
	lo, hi := shortKey(&window, uint(length))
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
		if e := &c.short[first^i]; e.hi == 0 || e.holds(lo, hi) {
			return e
		}
	}
	return &c.short[first]
}

func (c *cache) grow() {
	old := c.short
	c.short = make([]shortEntry, 4*len(old))
	for _, e := range old {
		if e.hi != 0 {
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
