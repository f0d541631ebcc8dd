package bpe

import "encoding/binary"

// Two thirds of the merges in Chinese only put characters together. A character
// of three bytes can start as its token, with the same result, if no token takes
// a part of it to a neighbour and every merge that uses it ranks after those
// that make it: it is then whole before anything depends on it.
//
// wideTokens has a uint32 for each such character: its ID plus one, or zero if it
// is not one token or some merge uses it too early.
type wideTokens []byte

// wideIndex returns the offset in wideTokens of the character that starts text.
func wideIndex(text []byte) int {
	return 4 * (int(text[0]&0x0f)<<12 | int(text[1]&0x3f)<<6 | int(text[2]&0x3f))
}

func (v *Vocabulary) newWideTokens(def Definition) wideTokens {
	firstUse := map[ID]uint32{} // of the characters
	type character struct {
		index int
		id    ID
		rank  uint32 // the later of its two merges
	}
	var characters []character
	for _, token := range def.Spellings {
		if len(token) != wideSize || !startsWide(token[0]) || token[1]&0xc0 != 0x80 || token[2]&0xc0 != 0x80 {
			continue
		}
		a, b, c := v.bytes[token[0]], v.bytes[token[1]], v.bytes[token[2]]
		first, second := v.rank(a, b), None
		if other := v.rank(b, c); other < first {
			first, second = other, v.rank(a, v.result(other))
		} else if first != None {
			second = v.rank(v.result(first), c)
		}
		if second != None {
			characters = append(characters, character{wideIndex(token), v.result(second), max(first, second)})
			firstUse[v.result(second)] = None
		}
	}
	for rank, m := range def.Merges {
		for _, id := range [...]ID{m.Left, m.Right} {
			if firstUse[id] == None && m.Left != None {
				firstUse[id] = uint32(rank)
			}
		}
	}
	table := make(wideTokens, 4<<16)
	for _, c := range characters {
		if c.rank < firstUse[c.id] {
			binary.LittleEndian.PutUint32(table[c.index:], c.id+1)
		}
	}
	return table
}

// wideToken returns the token that the character at text[i] can start as, if any.
func (v *Vocabulary) wideToken(text []byte, i int) (id ID, ok bool) {
	end := i + wideSize
	if len(v.wide) == 0 || end > len(text) {
		return None, false
	}
	id = binary.LittleEndian.Uint32(v.wide[wideIndex(text[i:]):])
	return id - 1, id != 0 && (i == 0 || v.bridges.keepsWhole(text, i)) && (end == len(text) || v.bridges.keepsWhole(text, end))
}
