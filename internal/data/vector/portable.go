package vector

func indexPortable(s *Set, text []byte) int {
	has, i := &s.has, 0
	for ; i+8 <= len(text); i += 8 {
		if b := text[i : i+8]; has[b[0]]|has[b[1]]|has[b[2]]|has[b[3]]|has[b[4]]|has[b[5]]|has[b[6]]|has[b[7]] != 0 {
			break
		}
	}
	for i < len(text) && has[text[i]] == 0 {
		i++
	}
	return i
}

func (c *Classifier) classify(masks *Masks, block *[BlockSize]byte) {
	// Byte k of word i gets the bits of set k for the i-th eight bytes.
	for i := range masks {
		b, s := block[8*i:][:8], &c.spread
		masks[i] = s[b[0]] | s[b[1]]<<1 | s[b[2]]<<2 | s[b[3]]<<3 | s[b[4]]<<4 | s[b[5]]<<5 | s[b[6]]<<6 | s[b[7]]<<7
	}
	// Transposing the 8×8 bytes gives each set a word.
	for _, i := range [...]int{0, 1, 2, 3} {
		exchange(&masks[i], &masks[i+4], 32, 0x00000000ffffffff)
	}
	for _, i := range [...]int{0, 1, 4, 5} {
		exchange(&masks[i], &masks[i+2], 16, 0x0000ffff0000ffff)
	}
	for _, i := range [...]int{0, 2, 4, 6} {
		exchange(&masks[i], &masks[i+1], 8, 0x00ff00ff00ff00ff)
	}
}

// exchange swaps the bits of b under a mask with those of a that are shift higher.
func exchange(a, b *uint64, shift uint, mask uint64) {
	differ := (*a>>shift ^ *b) & mask
	*a ^= differ << shift
	*b ^= differ
}
