package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// prefixMasks returns the address of two tables of 16 words. Together the nth of each keep the first n of 16 bytes.
func prefixMasks() reg.GPVirtual {
	m := GLOBL("prefixMasks", RODATA|NOPTR)
	for n := range 16 {
		DATA(8*n, U64(uint64(1)<<(8*n)-1))
	}
	for n := range 16 {
		DATA(8*(16+n), U64(uint64(1)<<(8*max(n-8, 0))-1))
	}
	address := GP64()
	LEAQ(m, address)
	return address
}

// sumHits writes that function of the counter's cache. It is sumHitsPortably in
// two thirds of the instructions, thanks to BMI and to keeping all in registers.
func sumHits() {
	TEXT("sumHits", NOSPLIT, "func(short []struct{ lo, hi uint64 }, text []byte, ends, missed []int) (n, misses int)")
	orPortable("accelerated", "sumHitsPortably")
	base := func(name string) reg.Register { return Load(Param(name).Base(), GP64()) }
	short, text, ends, missed, masks := base("short"), base("text"), base("ends"), base("missed"), prefixMasks()
	offsets, i := Load(Param("short").Len(), GP64()), Load(Param("ends").Len(), GP64())
	DECQ(offsets)
	SHLQ(U8(4), offsets)
	LEAQ(Mem{Base: ends, Index: i, Scale: 8}, ends) // i counts up to zero
	n, start, spread := GP64(), GP64(), GP64()
	with("MOVQ", "const_spread", spread)
	XORL(n.As32(), n.As32())
	XORL(start.As32(), start.As32())
	NEGQ(i)
	jump(JEQ, "done")

	Label("piece")
	lo, hi, a := GP64(), GP64(), GP64()
	MOVQ(Mem{Base: text, Index: start, Scale: 1}, lo)
	MOVQ(Mem{Base: text, Index: start, Scale: 1, Disp: 8}, hi)
	MOVQ(start, a)
	MOVQ(Mem{Base: ends, Index: i, Scale: 8}, start)
	NEGQ(a)
	ADDQ(start, a)
	CMPQ(a, U8(15))
	jump(JHI, "miss")
	ANDNQ(Mem{Base: masks, Index: a, Scale: 8}, lo, lo)
	ANDNQ(Mem{Base: masks, Index: a, Scale: 8, Disp: 8 * 16}, hi, hi)
	RORXQ(U8(64-29), hi, a) // as in home
	XORQ(lo, a)
	IMULQ(spread, a)
	SHRQ(U8(48-4), a)
	ANDQ(offsets, a)
	XORQ(Mem{Base: short, Index: a, Scale: 1}, lo)
	XORQ(Mem{Base: short, Index: a, Scale: 1, Disp: 8}, hi)
	RORXQ(U8(56), hi, a) // the count, if the rest has cancelled
	SHLQ(U8(8), hi)
	ORQ(lo, hi)
	jump(JNE, "miss")
	ADDQ(a, n)
	Label("next")
	INCQ(i)
	jump(JNE, "piece")

	Label("done")
	SUBQ(base("missed"), missed)
	SHRQ(U8(3), missed)
	Store(n, Return("n"))
	Store(missed, Return("misses"))
	RET()

	Label("miss")
	Load(Param("ends").Len(), a)
	ADDQ(i, a)
	MOVQ(a, Mem{Base: missed})
	ADDQ(U8(8), missed)
	jump(JMP, "next")
}
