package main

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// splat returns a constant that has one byte 32 times.
func splat(name string, c byte) Mem {
	m := GLOBL(name, RODATA|NOPTR)
	for offset := 0; offset < 32; offset += 8 {
		DATA(offset, U64(uint64(c)*0x0101010101010101))
	}
	return m
}

// atMost marks the bytes of y that are no greater than a limit, after an exclusive or.
func atMost(y reg.VecVirtual, flip, limit Mem) reg.VecVirtual {
	flipped, least := YMM(), YMM()
	VPXOR(flip, y, flipped)
	VPMINUB(limit, flipped, least)
	VPCMPEQB(flipped, least, least)
	return least
}

func fourBytes(text string) U32 { return U32(binary.LittleEndian.Uint32([]byte(text))) }

// scalarConstants are operands in memory, since most values are one chunk long.
type scalarConstants struct{ two, space, backslash, zero, nine, quote, colon Mem }

func newScalarConstants() scalarConstants {
	return scalarConstants{
		splat("two", 2), splat("space", ' '), splat("backslash", '\\'), splat("zero", '0'), splat("nine", 9),
		splat("quote", '"'), splat("colon", ':'),
	}
}

// transcribeScalar writes that function of package tooncodec. It takes the usual
// values, and jumps to transcribePortably for the rest.
func (c scalarConstants) transcribeScalar() {
	TEXT("transcribeScalar", NOSPLIT, "func(out, in struct{ at *byte }, limit int, delimiter byte) (written, read int)")
	CMPB(NewDataAddr(Symbol{Name: "·accelerated"}, 0), U8(0))
	jump(JEQ, "portable")
	out, in := Mem{Base: Load(Param("out").Field("at"), GP64())}, Mem{Base: Load(Param("in").Field("at"), GP64())}
	delimiters := YMM()
	VPBROADCASTB(NewParamAddr("delimiter", 24), delimiters)
	c.scalar(out, in, Load(Param("limit"), GP64()), delimiters, func(written, read reg.Register) {
		Store(written, Return("written"))
		Store(read, Return("read"))
		VZEROUPPER()
		RET()
	})
	Label("unusual")
	VZEROUPPER()
	Label("portable")
	tailCall("transcribePortably")
}

// scalar copies a value as JSON, and ends with the code of done or else jumps to "unusual".
func (c scalarConstants) scalar(out, in Mem, limit reg.Register, delimiters reg.VecVirtual, done func(written, read reg.Register)) {
	end, first, chunk := GP64(), GP32(), YMM()
	// copyUntil copies chunks until it has moved end to a byte that needs an escape, or to a delimiter.
	copyUntil := func(label string, to Mem, delimiters reg.VecVirtual) {
		Label(label)
		CMPQ(end, limit)
		jump(JGE, "unusual")
		VMOVDQU(in.Idx(end, 1), chunk)
		VMOVDQU(chunk, to.Idx(end, 1))
		stops, other, mask := atMost(chunk, c.two, c.space), YMM(), GP64() // as in tape.EscapesIn
		VPCMPEQB(c.backslash, chunk, other)
		VPOR(other, stops, stops)
		if delimiters != nil {
			VPCMPEQB(delimiters, chunk, other)
			VPOR(other, stops, stops)
		}
		VPMOVMSKB(stops, mask.As32())
		TZCNTL(mask.As32(), mask.As32())
		LEAQ(Mem{Base: end, Index: mask, Scale: 1}, end)
		jump(JCS, label)
	}
	MOVB(U8('"'), out)
	MOVBLZX(in, first)
	CMPL(first, U8('"'))
	jump(JHI, "bare")
	jump(JNE, "unusual")

	MOVL(U32(1), end.As32())
	copyUntil("quoted", out, nil)
	INCQ(end)
	CMPB(in.Idx(end, 1).Offset(-1), U8('"'))
	jump(JNE, "escape")
	done(end, end)

	Label("escape")
	pair := GP32()
	MOVWLZX(in.Idx(end, 1).Offset(-1), pair)
	MOVW(pair.As16(), out.Idx(end, 1).Offset(-1))
	INCQ(end)
	for _, escaped := range `n"\rt` {
		CMPL(pair, U32('\\'|escaped<<8))
		jump(JEQ, "quoted")
	}
	jump(JMP, "unusual")

	Label("bare")
	XORL(end.As32(), end.As32())
	copyUntil("chunk", out.Offset(1), delimiters)
	TESTQ(end, end)
	jump(JEQ, "unusual")
	last := in.Idx(end, 1).Offset(-1)
	CMPB(last, U8(' '))
	jump(JEQ, "unusual")
	CMPL(first, U8('9'))
	jump(JLS, "numeric")
	for _, literal := range []string{"true", "null", "false"} {
		CMPL(in, fourBytes(literal))
		jump(JNE, "not_"+literal)
		CMPQ(end, U8(len(literal)))
		jump(JNE, "string")
		CMPB(last, U8(literal[len(literal)-1]))
		jump(JEQ, "verbatim")
		Label("not_" + literal)
	}
	Label("string")
	written := GP64()
	MOVB(U8('"'), out.Idx(end, 1).Offset(1))
	LEAQ(Mem{Base: end, Disp: 2}, written)
	done(written, end)

	// A canonical number, as in tape.IsCanonical.
	Label("numeric")
	others, start, point := GP64(), GP64(), GP64()
	VMOVDQU(in, chunk)
	VPMOVMSKB(atMost(chunk, c.zero, c.nine), others.As32())
	NOTL(others.As32())
	MOVL(U32(32), start.As32()) // BZHI would take a length of 256 for 0
	CMPQ(end, start)
	CMOVQLT(end, start)
	BZHIL(start.As32(), others.As32(), others.As32())
	XORL(start.As32(), start.As32())
	CMPL(first, U8('-'))
	SETEQ(start.As8())
	XORL(start.As32(), others.As32())
	TZCNTL(others.As32(), point.As32())
	jump(JCC, "fraction")
	CMPQ(end, U8(32))
	jump(JHI, "unusual")
	CMPQ(start, end)
	jump(JEQ, "unusual")
	CMPB(in.Idx(start, 1), U8('0'))
	jump(JNE, "verbatim")
	CMPQ(end, U8(1))
	jump(JEQ, "verbatim")
	jump(JMP, "unusual")

	Label("fraction")
	POPCNTL(others.As32(), others.As32())
	CMPL(others.As32(), U8(3))
	jump(JHI, "string") // a number has no more than a point, an e and its sign
	MOVBLZX(in.Idx(point, 1), first)
	CMPL(first, U8('.'))
	jump(JEQ, "point")
	ORL(U8(0x20), first)
	CMPL(first, U8('e'))
	jump(JNE, "string")
	jump(JMP, "unusual")

	Label("point")
	CMPL(others.As32(), U8(1))
	jump(JNE, "unusual")
	CMPQ(end, U8(32))
	jump(JHI, "unusual")
	CMPB(last, U8('1'))
	jump(JCS, "unusual") // it ends in its point or a zero
	CMPQ(point, start)
	jump(JEQ, "unusual")
	CMPB(in.Idx(start, 1), U8('0'))
	jump(JNE, "verbatim")
	CMPB(in.Idx(start, 1).Offset(1), U8('.'))
	jump(JNE, "unusual")
	CMPL(in.Idx(point, 1), fourBytes(".000"))
	jump(JEQ, "unusual")

	Label("verbatim")
	VMOVDQU(chunk, out)
	done(end, end)
}
