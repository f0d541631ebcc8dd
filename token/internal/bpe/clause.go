package bpe

import (
	"encoding/binary"
	"math/bits"
)

// CountWide counts the leading fragments of a text for as long as all their
// characters are wide tokens, and returns their size, which may be zero. The
// text starts a piece or a fragment; see [bridges].
//
// Merging waits for memory at nearly every step, and takes a branch on what it
// gets. Here the first and most numerous look-ups of a whole clause are made
// without branches, so that they all wait at once.
func (m *Merger) CountWide(text []byte) (n, size int) {
	const most = 63
	v := m.vocabulary
	var ids [most + 1]ID
	var bridged uint64          // bit i: some token spans characters i and i+1
	known, left := 0, uint64(0) // n is how many of the known ones a fragment ends after
	for rest := text; len(v.wide) > 0; rest, known = rest[wideSize:], known+1 {
		if len(rest) == 0 {
			n = known
			break
		} else if len(rest) < wideSize || !startsWide(rest[0]) {
			break
		}
		right := wide(rest)
		if known > 0 {
			if v.bridges.hasPart(left, right) != 0 {
				break
			}
			bridge := v.bridges.has(wholeBridge(left, right))
			if bridged |= uint64(bridge) << ((known - 1) & most); bridge == 0 {
				n = known
			}
		}
		id := binary.LittleEndian.Uint32(v.wide[wideIndex(rest):])
		if id == 0 || known == most {
			break
		}
		ids[known&most], left = id-1, right
	}
	if n == 0 {
		return 0, 0
	}
	size, bridged = n*wideSize, bridged&(1<<(n-1)-1)

	var ranks [most + 1]uint32
	var merging uint64
	for rest := bridged; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest) & most
		key := pairKey(ids[i], ids[(i+1)&most])
		ranks[i] = v.rankIn(v.pairHash.slot(mix(key)), key)
		merging |= uint64(ranks[i]-None) >> 31 << i
	}
	pairs := bridged &^ (bridged << 1) &^ (bridged >> 1) // fragments of two characters
	n -= bits.OnesCount64(pairs & merging)
	for rest := bridged &^ pairs; rest != 0; rest &= rest + rest&-rest {
		start := bits.TrailingZeros64(rest)
		end := start + bits.TrailingZeros64(^(rest >> start)) + 1
		n -= end - start - m.reduce(ids[start:end], ranks[start:end])
	}
	return n, size
}
