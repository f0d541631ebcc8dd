package bpe

import "encoding/binary"

// A table is a Vocabulary as bytes: the ID of each byte, then the sections,
// each after its length and padded so that no slot straddles a cache line.
// It has no room for characters or results, which rank files do not need.

const sectionAlignment = 8

func (v *Vocabulary) sections() []*[]byte {
	return []*[]byte{&v.pairHash.buckets, &v.pairs, &v.wordHash.buckets, &v.words, &v.spellings, (*[]byte)(&v.bridges), (*[]byte)(&v.wide)}
}

func padding(size int) int { return -size & (sectionAlignment - 1) }

// Table returns the vocabulary in the form that Open reads.
func (v *Vocabulary) Table() []byte {
	if v.characters != nil || v.results != nil {
		panic("bpe: only a vocabulary of ranked bytes has a table")
	}
	var table []byte
	for _, id := range v.bytes {
		table = binary.LittleEndian.AppendUint32(table, id)
	}
	for _, section := range v.sections() {
		table = binary.LittleEndian.AppendUint64(table, uint64(len(*section)))
		table = append(table, *section...)
		table = append(table, make([]byte, padding(len(*section)))...)
	}
	return table
}

// Open returns the vocabulary in a table, which it trusts and uses in place.
func Open(table []byte) *Vocabulary {
	v := new(Vocabulary)
	for i := range v.bytes {
		v.bytes[i], table = binary.LittleEndian.Uint32(table), table[4:]
	}
	for _, section := range v.sections() {
		size := int(binary.LittleEndian.Uint64(table))
		*section, table = table[8:][:size], table[8+size+padding(size):]
	}
	v.pairHash.slots = uint64(len(v.pairs) / 8)
	v.wordHash.slots = uint64(len(v.words) / 8)
	return v
}
