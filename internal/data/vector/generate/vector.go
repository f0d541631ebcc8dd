package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func processorQueries() {
	TEXT("cpuid", NOSPLIT, "func(leaf uint32) (eax, ebx, ecx uint32)")
	Load(Param("leaf"), reg.EAX)
	XORL(reg.ECX, reg.ECX)
	CPUID()
	Store(reg.EAX, Return("eax"))
	Store(reg.EBX, Return("ebx"))
	Store(reg.ECX, Return("ecx"))
	RET()

	TEXT("xgetbv", NOSPLIT, "func() uint32")
	XORL(reg.ECX, reg.ECX)
	XGETBV()
	Store(reg.EAX, ReturnIndex(0))
	RET()
}

// tables are the constants that testing for a set needs.
type tables struct{ lowNibble, bitOfNibble Mem }

func newTables() tables {
	return tables{
		lowNibble: constant("lowNibble", 0x0f0f0f0f0f0f0f0f, 0x0f0f0f0f0f0f0f0f),
		// A byte above ASCII looks up zero in a set, which never equals 0xff.
		bitOfNibble: constant("bitOfNibble", 0x8040201008040201, 0xffffffffffffffff),
	}
}

func constant(name string, low, high uint64) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	DATA(0, U64(low))
	DATA(8, U64(high))
	return m
}

// broadcast loads 16 bytes into both lanes.
func broadcast(m Mem) reg.VecVirtual {
	y := YMM()
	VBROADCASTI128(m, y)
	return y
}

func pointer(name string) Mem { return Mem{Base: Load(Param(name), GP64())} }

// A chunk is 32 bytes of text, and for each the bit that its high nibble selects.
type chunk struct{ bytes, bits reg.VecVirtual }

// loader returns the function that loads a chunk.
func (t tables) loader() func(Mem) chunk {
	lowNibble, bitOfNibble := broadcast(t.lowNibble), broadcast(t.bitOfNibble)
	return func(m Mem) chunk {
		c := chunk{YMM(), YMM()}
		VMOVDQU(m, c.bytes)
		VPSRLW(U8(4), c.bytes, c.bits)
		VPAND(lowNibble, c.bits, c.bits)
		VPSHUFB(c.bits, bitOfNibble, c.bits)
		return c
	}
}

// in returns the mask of the chunk's bytes that are in a set.
func (c chunk) in(set reg.VecVirtual) reg.GPVirtual {
	found, mask := YMM(), GP64()
	VPSHUFB(c.bytes, set, found)
	VPAND(c.bits, found, found)
	VPCMPEQB(c.bits, found, found)
	VPMOVMSKB(found, mask.As32())
	return mask
}

// equal returns the mask of the chunk's bytes that are as in another register.
func (c chunk) equal(other reg.VecVirtual) reg.GPVirtual {
	found, mask := YMM(), GP64()
	VPCMPEQB(other, c.bytes, found)
	VPMOVMSKB(found, mask.As32())
	return mask
}

// join returns the mask of a block, given those of its halves.
func join(low, high reg.GPVirtual) reg.GPVirtual {
	SHLQ(U8(32), high)
	ORQ(high, low)
	return low
}

func (t tables) classify() {
	TEXT("classifyAVX2", NOSPLIT, "func(masks *[8]uint64, block *[64]byte, sets *[8][16]byte)")
	masks, block, sets, load := pointer("masks"), pointer("block"), pointer("sets"), t.loader()
	low, high := load(block), load(block.Offset(32))
	for k := range 8 {
		set := broadcast(sets.Offset(16 * k))
		MOVQ(join(low.in(set), high.in(set)), masks.Offset(8*k))
	}
	VZEROUPPER()
	RET()
}

// orPortable jumps to the Go function of the same signature if there is no
// AVX2. A wrapper that chose between the two would be too large to inline.
func orPortable(flag, name string) {
	CMPB(NewDataAddr(Symbol{Name: "·" + flag}, 0), U8(0))
	JNE(LabelRef("vector"))
	tailCall(name)
	Label("vector")
}

func tailCall(name string) {
	Instruction(&ir.Instruction{Opcode: "JMP", Operands: []Op{NewDataAddr(Symbol{Name: "·" + name}, 0)}, IsTerminal: true})
}

func finish(result reg.Register) {
	Store(result, ReturnIndex(0))
	VZEROUPPER()
	RET()
}

// Like the standard library's searches, index may load bytes around a short
// text, but never from another page.
func (t tables) index() {
	TEXT("index", NOSPLIT, "func(s *[16]byte, text []byte) int")
	orPortable("hasAVX2", "indexPortable")
	set, load := broadcast(pointer("s")), t.loader()
	text, length := Mem{Base: Load(Param("text").Base(), GP64())}, Load(Param("text").Len(), GP64())
	find := func(m Mem) reg.GPVirtual { return load(m).in(set) }
	at, last := GP64(), GP64()
	LEAQ(Mem{Base: length, Disp: -32}, last)
	TESTQ(last, last)
	JS(LabelRef("short"))
	XORL(at.As32(), at.As32())

	Label("next")
	mask := find(text.Idx(at, 1))
	TZCNTL(mask.As32(), mask.As32())
	JCC(LabelRef("found"))
	CMPQ(at, last)
	JEQ(LabelRef("found")) // the mask now says 32
	ADDQ(U8(32), at)
	CMPQ(at, last)
	CMOVQGT(last, at) // the last chunk overlaps the one before
	JMP(LabelRef("next"))

	Label("found")
	ADDQ(at, mask)
	finish(mask)

	Label("short")
	TESTQ(length, length)
	JEQ(LabelRef("empty"))
	LEAQ(text.Offset(32), at)
	TESTL(U32(0xfe0), at.As32())
	JEQ(LabelRef("endOfPage"))
	upToLength := func(mask reg.GPVirtual) {
		BTSQ(length, mask)
		TZCNTQ(mask, mask)
		finish(mask)
	}
	upToLength(find(text))

	Label("endOfPage")
	mask = find(text.Idx(last, 1))
	NEGQ(last)
	SHRXQ(last, mask, mask)
	upToLength(mask)

	Label("empty")
	finish(length)
}
