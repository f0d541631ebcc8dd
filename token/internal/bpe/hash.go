package bpe

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// Odd constants with well-spread bits. The committed tables depend on them.
const (
	spreadA = 0x9e3779b97f4a7c15
	spreadB = 0xd6e8feb86659fd93
)

func mix(x uint64) uint64 {
	hi, lo := bits.Mul64(x^spreadB, spreadA)
	return hi ^ lo
}

// Hash hashes a piece, with the same result on every machine, as stored tables require.
func Hash(b []byte) uint64 {
	h := uint64(len(b)) * spreadB
	for ; len(b) > 8; b = b[8:] {
		h = mix(h ^ binary.LittleEndian.Uint64(b))
	}
	var tail uint64
	switch n := len(b); {
	case n >= 4:
		tail = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<32
	case n > 0:
		tail = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
	return mix(h ^ tail)
}

// A perfectHash gives each key of a fixed set a slot of its own, so a lookup
// reads one slot and never probes. Keys fall into small buckets, and each
// bucket has a pilot: a number chosen to steer all of its keys to free slots.
//
// Most lookups are for what is not there, and the slot is seldom in the
// processor's cache. So a bucket also has a Bloom filter of its keys.
type perfectHash struct {
	buckets []byte // two uint16 each: the pilot and the filter
	slots   uint64
}

const keysPerBucket = 4

// errClash takes a vocabulary that was made to cause it.
var errClash = errors.New("entries of the vocabulary have clashing hashes")

func (p *perfectHash) bucket(hash uint64) uint64 {
	return (hash >> 32) * uint64(len(p.buckets)/4) >> 32
}

func (p *perfectHash) steer(hash uint64, pilot uint16) uint64 {
	return ((hash ^ uint64(pilot)*spreadA) * spreadB >> 32) * p.slots >> 32
}

func (p *perfectHash) slot(hash uint64) uint64 {
	slot, _ := p.find(hash)
	return slot
}

// find returns a hash's slot, and false if the hash is surely not in the set.
func (p *perfectHash) find(hash uint64) (slot uint64, maybe bool) {
	bucket := binary.LittleEndian.Uint32(p.buckets[4*p.bucket(hash):])
	return p.steer(hash, uint16(bucket)), filterBits(hash)&^bucket == 0
}

func filterBits(hash uint64) uint32 { return 1<<16<<(hash>>8&15) | 1<<16<<(hash>>12&15) }

// newPerfectHash places the given hashes, leaving a tenth of the slots free.
// Equal hashes share a slot.
func newPerfectHash(hashes []uint64) (perfectHash, error) {
	p := perfectHash{
		buckets: make([]byte, 4*(len(hashes)/keysPerBucket+1)),
		slots:   uint64(len(hashes) + len(hashes)/9 + 16),
	}
	taken := make([]bool, p.slots)
	for _, bucket := range p.fullestFirst(hashes) {
		pilot := uint16(0)
		for !p.claim(taken, bucket, pilot) {
			if pilot++; pilot == math.MaxUint16 {
				return p, errClash
			}
		}
		entry := uint32(pilot)
		for _, h := range bucket {
			entry |= filterBits(h)
		}
		binary.LittleEndian.PutUint32(p.buckets[4*p.bucket(bucket[0]):], entry)
	}
	return p, nil
}

// fullestFirst groups hashes by bucket. Full buckets are the hardest to place,
// so they go while the table is still empty.
func (p *perfectHash) fullestFirst(hashes []uint64) [][]uint64 {
	sizes := make([]int, len(p.buckets)/4)
	for _, h := range hashes {
		sizes[p.bucket(h)]++
	}
	buckets, store := make([][]uint64, len(sizes)), make([]uint64, len(hashes))
	for i, size := range sizes {
		buckets[i], store = store[:0:size], store[size:]
	}
	for _, h := range hashes {
		b := p.bucket(h)
		if !slices.Contains(buckets[b], h) {
			buckets[b] = append(buckets[b], h)
		}
	}
	buckets = slices.DeleteFunc(buckets, func(b []uint64) bool { return len(b) == 0 })
	slices.SortFunc(buckets, func(a, b []uint64) int {
		return cmp.Or(len(b)-len(a), cmp.Compare(a[0], b[0]))
	})
	return buckets
}

// claim takes the slots to which pilot steers the bucket, if all are free.
func (p *perfectHash) claim(taken []bool, bucket []uint64, pilot uint16) bool {
	for i, h := range bucket {
		slot := p.steer(h, pilot)
		if taken[slot] {
			for _, h := range bucket[:i] {
				taken[p.steer(h, pilot)] = false
			}
			return false
		}
		taken[slot] = true
	}
	return true
}
