package bpe

// A piece of Chinese or Japanese is a whole clause. It never comes again, so
// no cache holds it, and it is slow to merge. But between two characters that
// no token spans, it can be cut with the same result, and the fragments are
// words that do come again.
//
// bridges is a Bloom filter of the places between two characters of three bytes
// that some token spans. Each side is the character, or only its nearest byte
// where the token holds no more than a part of it. Those are few and are asked
// for most often, so they have a sparse filter to themselves: a false yes has
// both characters merged from their bytes.
type bridges []byte

const (
	wholeBits, partBits = 20, 18

	wideSize = 3 // bytes in a character that bridges know of
)

func startsWide(c byte) bool { return c&0xf0 == 0xe0 }

func wide(text []byte) uint64 { return uint64(text[0])<<16 | uint64(text[1])<<8 | uint64(text[2]) }

func wholeBridge(left, right uint64) uint64 { return (left<<24 | right) * spreadA >> (64 - wholeBits) }

func partBridge(left, right uint64) uint64 {
	return 1<<wholeBits + (left<<24|right)*spreadA>>(64-partBits)
}

func newBridges(spellings [][]byte) bridges {
	b := make(bridges, (1<<wholeBits+1<<partBits)/8)
	for _, token := range spellings {
		for i := 1; i < len(token); i++ {
			if !startsWide(token[i]) {
				continue
			}
			left, right, bridge := uint64(token[i-1]), uint64(token[i]), partBridge
			if i >= wideSize {
				left = wide(token[i-wideSize:])
			}
			if i+wideSize <= len(token) {
				right = wide(token[i:])
			}
			if i >= wideSize && i+wideSize <= len(token) {
				bridge = wholeBridge
			}
			bit := bridge(left, right)
			b[bit/8] |= 1 << (bit % 8)
		}
	}
	return b
}

func (b bridges) has(bit uint64) byte { return b[bit/8] >> (bit % 8) & 1 }

func (b bridges) hasPart(left, right uint64) byte {
	last, first := left&0xff, right>>16
	return b.has(partBridge(left, first)) | b.has(partBridge(last, right)) | b.has(partBridge(last, first))
}

// keepsWhole reports whether offset i is between two wide characters, and no
// token that spans it holds only a part of either.
func (b bridges) keepsWhole(text []byte, i int) bool {
	return i >= wideSize && i+wideSize <= len(text) && startsWide(text[i-wideSize]) && startsWide(text[i]) &&
		b.hasPart(wide(text[i-wideSize:]), wide(text[i:])) == 0
}

// FragmentEnd returns the length of a prefix of text that merges as it would
// alone, and leaves the rest to do so too. It is often all of the text.
func (v *Vocabulary) FragmentEnd(text []byte) int {
	b := v.bridges
	for i := 0; len(b) > 0 && i+2*wideSize <= len(text); {
		if !startsWide(text[i]) {
			i++
			continue
		}
		if i += wideSize; !startsWide(text[i]) {
			continue
		}
		if left, right := wide(text[i-wideSize:]), wide(text[i:]); b.has(wholeBridge(left, right))|b.hasPart(left, right) == 0 {
			return i
		}
	}
	return len(text)
}
