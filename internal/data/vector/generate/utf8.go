package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A fault is a way in which two neighbouring bytes can be wrong. Each is a set of
// values for three nibbles, so three table lookups test for all eight at once. The
// method is from Keiser and Lemire, "Validating UTF-8 in less than one instruction per byte".
type fault struct{ high, low, nextHigh string }

const anyNibble, continuation = "0123456789ABCDEF", "89AB"

var faults = [8]fault{
	{"CDEF", anyNibble, "01234567CDEF"},   // a character ends too soon
	{"01234567", anyNibble, continuation}, // a continuation of ASCII
	{"C", "01", continuation},             // two bytes where one would do
	{"E", "0", "89"},                      // three where two would
	{"E", "D", "AB"},                      // a surrogate
	{"F", "056789ABCDEF", "8"},            // four where three would, or past U+10FFFF
	{"F", "456789ABCDEF", "9AB"},          // past U+10FFFF
	// This one is a fault unless the second is a character's third or fourth byte, and then its absence is.
	{continuation, anyNibble, continuation},
}

// faultTable has, for each value of a nibble, a bit for each fault that it may be part of.
func faultTable(name string, nibbles func(fault) string) reg.VecVirtual {
	var table [16]byte
	for bit, f := range faults {
		for _, digit := range nibbles(f) {
			table[digit&15+digit>>6*9] |= 1 << bit
		}
	}
	return broadcast(constant(name, binary.LittleEndian.Uint64(table[:]), binary.LittleEndian.Uint64(table[8:])))
}

// repeated fills a register with one byte.
func repeated(c byte) reg.VecVirtual {
	r, y := GP32(), YMM()
	MOVL(U32(c), r)
	VMOVD(r, y.AsX())
	VPBROADCASTB(y.AsX(), y)
	return y
}

func (t tables) utf8() {
	TEXT("fitsAVX2", NOSPLIT, "func(text *byte, blocks int) bool")
	text, blocks := pointer("text"), Load(Param("blocks"), GP64())
	high := faultTable("faultsByHigh", func(f fault) string { return f.high })
	low := faultTable("faultsByLow", func(f fault) string { return f.low })
	nextHigh := faultTable("faultsByNextHigh", func(f fault) string { return f.nextHigh })
	lowNibble, topBit := broadcast(t.lowNibble), repeated(0x80)
	belowThird, belowFourth := repeated(0xe0-0x80), repeated(0xf0-0x80)
	found, mask := YMM(), GP32()
	VPXOR(found, found, found)
	lookUp := func(table reg.VecVirtual, m Mem, shift uint8) reg.VecVirtual {
		y := YMM()
		if VMOVDQU(m, y); shift > 0 {
			VPSRLW(U8(shift), y, y)
		}
		VPAND(lowNibble, y, y)
		VPSHUFB(y, table, y)
		return y
	}

	Label("block")
	all := YMM()
	VMOVDQU(text.Offset(-3), all)
	VPOR(text, all, all)
	VPOR(text.Offset(32), all, all)
	VPMOVMSKB(all, mask)
	TESTL(mask, mask)
	jump(JEQ, "next")
	for _, half := range []Mem{text, text.Offset(32)} {
		pair, third, fourth := lookUp(high, half.Offset(-1), 4), YMM(), YMM()
		VPAND(lookUp(low, half.Offset(-1), 0), pair, pair)
		VPAND(lookUp(nextHigh, half, 4), pair, pair)
		VMOVDQU(half.Offset(-2), third)
		VMOVDQU(half.Offset(-3), fourth)
		VPSUBUSB(belowThird, third, third)
		VPSUBUSB(belowFourth, fourth, fourth)
		VPOR(fourth, third, third)
		VPAND(topBit, third, third)
		VPXOR(third, pair, pair)
		VPOR(pair, found, found)
	}
	Label("next")
	ADDQ(U8(64), text.Base)
	DECQ(blocks)
	jump(JNE, "block")

	fits := GP8()
	VPTEST(found, found)
	SETEQ(fits)
	finish(fits)
}
