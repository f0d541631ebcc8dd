package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// unescape writes the function unescapeShort of package tape. It finds the
// escapes of a block at once. Before each it copies 64 bytes, whatever they are,
// and advances only as far as the escape.
func (t tables) unescape() {
	TEXT("unescapeShort", NOSPLIT, "func(dst, src []byte) (written, read int)")
	load, table := t.loader(), GP64()
	MOVQ(NewDataAddr(Symbol{Name: "·escapes"}, 0), table)
	escapes := broadcast(Mem{Base: table})
	LEAQ(NewDataAddr(Symbol{Name: "·shortEscapes"}, 0), table)

	written, read := GP64(), GP64()
	XORL(written.As32(), written.As32())
	XORL(read.As32(), read.As32())
	to := Mem{Base: Load(Param("dst").Base(), GP64()), Index: written, Scale: 1}
	from := Mem{Base: Load(Param("src").Base(), GP64()), Index: read, Scale: 1}
	last := Load(Param("src").Len(), GP64()) // dst is as long, and written never passes read
	SUBQ(U8(2*64), last)
	block, n := GP64(), GP64()

	Label("block")
	CMPQ(read, last)
	jump(JGT, "done")
	MOVQ(read, block)
	mask := join(load(from).in(escapes), load(from.Offset(32)).in(escapes))

	Label("next")
	for _, offset := range []int{0, 32} {
		y := YMM()
		VMOVDQU(from.Offset(offset), y)
		VMOVDQU(y, to.Offset(offset))
	}
	SUBQ(read, written)
	TZCNTQ(mask, n)
	LEAQ(Mem{Base: block, Index: n, Scale: 1}, read)
	LEAQ(Mem{Base: written, Index: read, Scale: 1}, written)
	jump(JCS, "block")
	CMPB(from, U8('\\'))
	jump(JNE, "done")
	c := GP64()
	MOVBQZX(from.Offset(1), c)
	MOVBLZX(Mem{Base: table, Index: c, Scale: 1}, c.As32())
	TESTL(c.As32(), c.As32())
	jump(JEQ, "done")
	MOVB(c.As8(), to)
	INCQ(written)
	ADDQ(U8(2), read)
	MOVQ(I32(^3), c) // the mask loses both bytes of the escape
	SHLXQ(n, c, c)
	ANDQ(c, mask)
	jump(JNE, "next")
	jump(JMP, "block")

	Label("done")
	Store(written, Return("written"))
	Store(read, Return("read"))
	VZEROUPPER()
	RET()
}
