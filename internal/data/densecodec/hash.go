package densecodec

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// The seeds differ between runs, but the output depends only on which hashes are equal.
var (
	hashSeed   = maphash.MakeSeed()
	shortSeeds = [2]uint64{maphash.String(hashSeed, "low"), maphash.String(hashSeed, "high")}
)

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd6e8feb86659fd93)
	return high ^ low
}

const shortText = 16

// hashShort is hashText for a short text that has a margin, and can be inlined.
func hashShort(text vector.Unchecked, length int) uint64 {
	lo, hi := vector.Complement(text.Window(), uint(length))
	hi, lo = bits.Mul64(lo^shortSeeds[0], hi^shortSeeds[1])
	return hi ^ lo
}

func hashText(text []byte) uint64 {
	var window [shortText]byte
	if len(text) > len(window) {
		return maphash.Bytes(hashSeed, text)
	}
	return hashShort(vector.Uncheck(window[:]), copy(window[:], text))
}

// startsWith is bytes.HasPrefix, without a call for a short prefix.
func startsWith(text, prefix []byte) bool {
	if len(prefix) > shortText || min(cap(text), cap(prefix)) < shortText {
		return bytes.HasPrefix(text, prefix)
	}
	return len(text) >= len(prefix) && vector.SameStart(vector.Uncheck(text), vector.Uncheck(prefix), len(prefix))
}

// A hashIndex maps hashes to numbers above zero. Its keys need no more hashing,
// which makes it a few times as quick as a map.
type hashIndex struct {
	slots, spare []hashSlot // a power of two, at most half full
	filled       int
}

type hashSlot struct {
	hash   uint64
	number int32
}

// reset empties x, and makes room for the number of hashes that is expected.
func (x *hashIndex) reset(expected int) {
	const mostAtFirst = 1 << 12
	x.slots, x.filled = zeroed(x.slots, 2<<bits.Len(uint(min(expected, mostAtFirst)))), 0
}

// findOrAdd returns the number of a hash, which is next if it had none.
func (x *hashIndex) findOrAdd(hash uint64, next int) int32 {
	slot := x.slot(hash)
	if slot.number != 0 {
		return slot.number
	}
	*slot = hashSlot{hash, int32(next)}
	if x.filled++; 2*x.filled > len(x.slots) {
		x.slots, x.spare = zeroed(x.spare, 4*len(x.slots)), x.slots
		for _, old := range x.spare {
			if old.number != 0 {
				*x.slot(old.hash) = old
			}
		}
	}
	return int32(next)
}

func (x *hashIndex) slot(hash uint64) *hashSlot {
	for i := hash; ; i++ {
		if slot := &x.slots[i&uint64(len(x.slots)-1)]; slot.number == 0 || slot.hash == hash {
			return slot
		}
	}
}
