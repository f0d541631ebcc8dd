package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The JSON parser and the TOON decoder recover from a wrong guess at a key alike.

// quickHash makes recentBits bits of a key's first eight bytes, its last, and its
// size, which is at most 32. It overwrites both start and size.
func quickHash(hash, start, size reg.GPVirtual) {
	MOVQ(Mem{Base: start}, hash)
	MOVBLZX(Mem{Base: start, Index: size, Scale: 1, Disp: -1}, start.As32())
	SHLL(U8(3), size.As32())
	BZHIQ(size, hash, hash)
	SHLL(U8(8), start.As32())
	ADDQ(start, size)
	ADDQ(size, hash)
	MOVQ(U64(0x9e3779b97f4a7c15), start)
	IMULQ(start, hash)
	with("SHRQ", "(64-const_recentBits)", hash)
}

// learn is keyTable.learn for entries of a type, given the code that turns an ID
// into an entry's address. It overwrites under and previous, and jumps on.
func learn(entry string, address func(id reg.GPVirtual), under, previous, actual reg.GPVirtual, then string) {
	TESTL(previous.As32(), previous.As32())
	jump(JNE, "learnLater")
	address(under)
	MOVL(actual.As32(), field(under, entry+"_first"))
	jump(JMP, then)

	Label("learnLater")
	address(previous)
	other := GP32()
	MOVL(field(previous, entry+"_next"), other)
	CMPL(under.As32(), field(previous, entry+"_under"))
	CMOVLEQ(field(previous, entry+"_otherwise"), other)
	MOVL(other, field(previous, entry+"_otherwise"))
	MOVL(under.As32(), field(previous, entry+"_under"))
	MOVL(actual.As32(), field(previous, entry+"_next"))
	jump(JMP, then)
}
