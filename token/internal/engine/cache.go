package engine

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/tokpare/tokpare/internal/data/vector"
	"github.com/tokpare/tokpare/token/internal/bpe"
)

//go:generate go run -C ../../../internal/data/vector/generate . -out ../../../../token/internal/engine/avx2_amd64.s engine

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
	missed []int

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

const (
	countShift = 56
	spread     = 0x9e3779b97f4a7c15
)

type longEntry struct {
	text          [maxLong]byte
	length, count uint8
}

// home returns the first slot for a key, in a table of the given size.
func home(lo, hi uint64, slots int) int {
	return int((lo^bits.RotateLeft64(hi, 29))*spread>>48) & (slots - 1)
}

func (e *shortEntry) holds(lo, hi uint64) bool { return (e.lo^lo)|(e.hi^hi)<<(64-countShift) == 0 }

// sum adds up the counts of the consecutive parts of text that have the given ends.
func (c *cache) sum(text []byte, ends []int) (n int) {
	roomy := len(ends)
	for roomy > 0 && ends[roomy-1] > len(text)-16 {
		roomy--
	}
	c.missed = slices.Grow(c.missed[:0], len(ends))[:len(ends)]
	n, misses := sumHits(c.short, text, ends[:roomy], c.missed)
	for i := roomy; i < len(ends); i, misses = i+1, misses+1 {
		c.missed[misses] = i
	}
	for _, i := range c.missed[:misses] {
		start := 0
		if i > 0 {
			start = ends[i-1]
		}
		n += c.get(text[start:], ends[i]-start)
	}
	return n
}

// sumHitsPortably defines sumHits. It is sum for the parts that are short and in their
// first slot, and lists the others by index. There must be 16 bytes of text from the start of each.
// This loop is half of all counting, and with no call in it keeps its variables in registers.
func sumHitsPortably(short []shortEntry, text []byte, ends, missed []int) (n, misses int) {
	base, start := vector.Uncheck(text), 0
	for i, end := range ends {
		window, length := base.From(start).Window(), uint(end-start)
		if start = end; length <= maxShort {
			lo, hi := vector.Complement(window, length)
			if entry := &short[home(lo, hi, len(short))]; entry.holds(lo, hi) {
				n += int(entry.hi >> countShift)
				continue
			}
		}
		missed[misses] = i
		misses++
	}
	return n, misses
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
		first := &c.short[home(lo, hi, len(c.short))] // where sumHits looks, and it will probably come again soon
		*first, *entry = *entry, *first
		return int(first.hi >> countShift)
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
