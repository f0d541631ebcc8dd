// Package bpe is byte-pair encoding: a vocabulary laid out for lookups in
// place, and the merging that turns one piece of text into its tokens.
package bpe

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// An ID names a token within its vocabulary.
type ID = uint32

const (
	idBits = 21

	// None is the ID of no token, and the rank of a pair that does not merge.
	// Real IDs and ranks are smaller.
	None ID = 1<<idBits - 1

	maxSpellings = 1 << 24 // a word's slot has three bytes for its offset
)

// A Merge joins two neighbouring tokens into a third.
type Merge struct{ Left, Right, Result ID }

// A Definition is a vocabulary as its publisher states it.
type Definition struct {
	// Bytes has the token that each byte starts as. A byte with None is left out.
	Bytes [256]ID
	// Characters has the non-ASCII characters that start as one token instead.
	Characters map[rune]ID
	// Merges are in order of rank, earliest first. A repeated pair has its later rank.
	// One whose Left is None only holds a rank open.
	Merges []Merge
	// Words are the distinct pieces that are one token whatever merging would do.
	Words [][]byte
	// Spellings has the text of every token, if that is known. It only saves time.
	Spellings [][]byte
}

// A Vocabulary is a Definition compiled for lookups. It is never modified.
type Vocabulary struct {
	bytes      [256]ID
	characters map[rune]ID

	pairHash perfectHash
	pairs    []byte // a uint64 a slot: left, right and rank, idBits each
	results  []ID   // by rank; nil where each merge's rank is its result

	wordHash  perfectHash
	words     []byte // a uint64 a slot: a short word itself, or offset in spellings and 32 bits of the hash
	spellings []byte // each longer word after its length as a uvarint

	bridges bridges
	wide    wideTokens
}

func pairKey(left, right ID) uint64 { return uint64(left)<<idBits | uint64(right) }

// InUTF8 reports whether a byte can occur in valid UTF-8.
func InUTF8(b byte) bool { return b != 0xc0 && b != 0xc1 && b < 0xf5 }

// dropsBytes reports whether a text can hold a byte that has no token.
func (v *Vocabulary) dropsBytes() bool {
	for b, id := range v.bytes {
		if id == None && InUTF8(byte(b)) {
			return true
		}
	}
	return false
}

// rank returns the rank of the merge that joins two tokens, or None.
func (v *Vocabulary) rank(left, right ID) uint32 {
	key := pairKey(left, right)
	slot, maybe := v.pairHash.find(mix(key))
	if !maybe {
		return None
	}
	return v.rankIn(slot, key)
}

func (v *Vocabulary) rankIn(slot, key uint64) uint32 {
	entry := binary.LittleEndian.Uint64(v.pairs[8*slot:])
	rank := uint32(entry) & None
	if entry>>idBits != key {
		rank = None
	}
	return rank
}

// result returns the token that the merge of the given rank makes.
func (v *Vocabulary) result(rank uint32) ID {
	if v.results == nil {
		return rank
	}
	return v.results[rank]
}

// A word this short lies in its slot, under its length, which saves a wait for memory.
const shortWord = 7

func packWord(word []byte) uint64 {
	packed := uint64(len(word)) << 56
	for i, b := range word {
		packed |= uint64(b) << (8 * i & 63)
	}
	return packed
}

// IsWord reports whether piece is one token without merging.
func (v *Vocabulary) IsWord(piece []byte) bool {
	hash := Hash(piece)
	slot, maybe := v.wordHash.find(hash)
	if !maybe {
		return false
	}
	entry := binary.LittleEndian.Uint64(v.words[8*slot:])
	if len(piece) <= shortWord {
		return entry == packWord(piece)
	}
	if entry>>32 >= maxSpellings || uint32(entry) != uint32(hash) {
		return false
	}
	spelling := v.spellings[entry>>32:]
	size, n := binary.Uvarint(spelling)
	return bytes.Equal(spelling[n:][:size], piece)
}

// Compile builds the lookup tables. Equal definitions give equal tables.
func Compile(def Definition) (*Vocabulary, error) {
	v := &Vocabulary{bytes: def.Bytes, characters: def.Characters}
	if err := v.compileMerges(def.Merges); err != nil {
		return nil, err
	}
	if err := v.compileWords(def.Words); err != nil {
		return nil, err
	}
	if def.Spellings != nil && !v.dropsBytes() {
		v.bridges, v.wide = newBridges(def.Spellings), v.newWideTokens(def)
	}
	return v, nil
}

func (v *Vocabulary) compileMerges(merges []Merge) (err error) {
	if len(merges) >= int(None) {
		return fmt.Errorf("%d merges are more than the limit of %d", len(merges), None-1)
	}
	hashes, results := make([]uint64, 0, len(merges)), make([]ID, len(merges))
	for rank, m := range merges {
		if m.Left == None {
			continue
		}
		hashes = append(hashes, mix(pairKey(m.Left, m.Right)))
		results[rank] = m.Result
		if m.Result != ID(rank) {
			v.results = results
		}
	}
	if v.pairHash, err = newPerfectHash(hashes); err != nil {
		return err
	}
	v.pairs = bytes.Repeat([]byte{0xff}, int(8*v.pairHash.slots))
	for rank, m := range merges {
		if m.Left == None {
			continue
		}
		key := pairKey(m.Left, m.Right)
		slot := v.pairs[8*v.pairHash.slot(mix(key)):]
		if old := binary.LittleEndian.Uint64(slot); old != math.MaxUint64 && old>>idBits != key {
			return errClash
		}
		binary.LittleEndian.PutUint64(slot, key<<idBits|uint64(rank))
	}
	return nil
}

func (v *Vocabulary) compileWords(words [][]byte) (err error) {
	hashes := make([]uint64, len(words))
	for i, word := range words {
		hashes[i] = Hash(word)
	}
	if v.wordHash, err = newPerfectHash(hashes); err != nil {
		return err
	}
	v.words = make([]byte, 8*v.wordHash.slots)
	v.spellings = []byte{0} // free slots point at the empty word
	for i, word := range words {
		if len(v.spellings) >= maxSpellings {
			return fmt.Errorf("the tokens' text is over the limit of %d MiB", maxSpellings>>20)
		}
		slot := v.words[8*v.wordHash.slot(hashes[i]):]
		if binary.LittleEndian.Uint64(slot) != 0 {
			return errClash
		}
		if len(word) <= shortWord {
			binary.LittleEndian.PutUint64(slot, packWord(word))
			continue
		}
		binary.LittleEndian.PutUint64(slot, uint64(len(v.spellings))<<32|uint64(uint32(hashes[i])))
		v.spellings = append(binary.AppendUvarint(v.spellings, uint64(len(word))), word...)
	}
	return nil
}
