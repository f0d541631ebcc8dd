package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The function runLines of package tooncodec; transcribe.go there says what it does.

// lineMachine holds the registers that last from one line to the next.
type lineMachine struct {
	run, keys reg.Register  // *lineRun and *keyStack
	in, out   reg.GPVirtual // the start of the line, and the end of the output
	top, key  reg.GPVirtual // *openObject, and the *knownKey of its guess
}

func (c scalarConstants) lines() {
	TEXT("runLines", NOSPLIT, "func(run, keys *byte) (unknownKey bool)")
	m := &lineMachine{run: pointer("run").Base, keys: pointer("keys").Base, in: GP64(), out: GP64(), top: GP64(), key: GP64()}
	MOVQ(field(m.run, "lineRun_in"), m.in)
	MOVQ(field(m.run, "lineRun_out"), m.out)
	MOVQ(m.objects().Offset(length), m.top)
	DECQ(m.top)
	with("IMULQ", "openObject__size", m.top)
	ADDQ(m.objects(), m.top)

	Label("line")
	CMPQ(m.in, field(m.run, "lineRun_last"))
	jump(JCC, "unusual")
	from, to, text := GP64(), GP64(), YMM()
	VMOVDQU(Mem{Base: m.in}, text)
	VPCMPEQB(c.space, text, text)
	VPMOVMSKB(text, from.As32())
	NOTL(from.As32())
	TZCNTL(from.As32(), from.As32())
	jump(JCS, "unusual")
	CMPQ(from, field(m.run, "lineRun_indent"))
	jump(JNE, "otherIndent")
	m.copyKey(from, to)
	m.value(c, from, to)
	m.dedent(from)
	m.recentKey(c, from)

	result := GP8()
	Label("unknownKey")
	MOVB(U8(1), result)
	jump(JMP, "stop")
	Label("unusual")
	MOVB(U8(0), result)
	Label("stop")
	MOVQ(m.in, field(m.run, "lineRun_in"))
	MOVQ(m.out, field(m.run, "lineRun_out"))
	finish(result)
}

func (m *lineMachine) objects() Mem { return field(m.keys, "keyStack_objects") }
func (m *lineMachine) shadows() Mem { return field(m.keys, "keyStack_shadows") }

// known turns a key's ID into the address of its knownKey.
func (m *lineMachine) known(id reg.GPVirtual) {
	with("IMULQ", "knownKey__size", id)
	ADDQ(field(m.keys, "keyStack_known"), id)
}

// copyKey compares the guess with a line that is indented by from. It leaves
// from at the line's colon, and to after the key in the output.
func (m *lineMachine) copyKey(from, to reg.GPVirtual) {
	Label("key")
	quoted, bare, same, text := GP64(), GP64(), GP32(), YMM()
	ADDQ(m.in, from)
	MOVL(field(m.top, "openObject_guess"), m.key.As32())
	m.known(m.key)
	MOVBLZX(field(m.key, "knownKey_size"), to.As32())
	TESTL(to.As32(), to.As32())
	jump(JEQ, "otherKey")
	MOVQ(field(m.key, "knownKey_quoted"), quoted)
	MOVBLZX(field(m.key, "knownKey_bare"), bare.As32())
	VMOVDQU(Mem{Base: quoted, Index: bare, Scale: 1}, text)
	VPCMPEQB(Mem{Base: from}, text, text)
	VPMOVMSKB(text, same)
	NOTL(same)
	NEGQ(bare)
	LEAQ(Mem{Base: to, Index: bare, Scale: 2, Disp: -1}, bare) // the size as it is spelled
	BZHIL(bare.As32(), same, same)
	jump(JNE, "otherKey")
	ADDQ(bare, from)
	CMPB(Mem{Base: from}, U8(':'))
	jump(JEQ, "colon")
	CMPB(Mem{Base: from}, U8('['))
	jump(JEQ, "unusual")
	jump(JMP, "otherKey")

	Label("colon")
	MOVB(U8(','), Mem{Base: m.out})
	MOVBLZX(field(m.run, "lineRun_started"), bare.As32())
	ADDQ(m.out, bare)
	VMOVDQU(Mem{Base: quoted}, text)
	VMOVDQU(text, Mem{Base: bare})
	ADDQ(bare, to)
}

// recentKey replaces a wrong guess by the key in keyStack.recent, learns it, and
// tries the line again. It stops if that is the same one, or cannot be guessed.
func (m *lineMachine) recentKey(c scalarConstants, indent reg.GPVirtual) {
	Label("otherKey")
	start, size, quotes, hash, text, found := GP64(), GP64(), GP32(), GP64(), YMM(), YMM()
	MOVQ(field(m.run, "lineRun_indent"), indent)
	LEAQ(Mem{Base: m.in, Index: indent, Scale: 1}, start)
	VMOVDQU(Mem{Base: start, Disp: 1}, text)
	VPCMPEQB(c.colon, text, found)
	VPMOVMSKB(found, size.As32())
	VPCMPEQB(c.quote, text, found)
	VPMOVMSKB(found, quotes)
	CMPB(Mem{Base: start}, U8('"'))
	CMOVLEQ(quotes, size.As32())
	LEAL(Mem{Base: size, Index: size, Scale: 1}, size.As32())
	TZCNTL(size.As32(), size.As32())
	quickHash(hash, start, size)
	MOVQ(hash, field(m.run, "lineRun_missed"))

	id, under, previous := start, size, hash
	MOVQ(field(m.keys, "keyStack_recent"), id)
	MOVL(Mem{Base: id, Index: hash, Scale: 4}, id.As32())
	CMPL(id.As32(), field(m.top, "openObject_guess"))
	jump(JEQ, "unknownKey")
	CMPQ(id, field(m.keys, "keyStack_known").Offset(length))
	jump(JCC, "unknownKey")
	MOVQ(id, m.key)
	m.known(m.key)
	CMPB(field(m.key, "knownKey_size"), U8(0))
	jump(JEQ, "unknownKey")
	MOVL(id.As32(), field(m.top, "openObject_guess"))
	MOVL(field(m.top, "openObject_under"), under.As32())
	MOVL(field(m.top, "openObject_previous"), previous.As32())
	learn("knownKey", m.known, under, previous, id, "key")
}

// value reads what follows the colon, and only then takes the line.
func (m *lineMachine) value(c scalarConstants, from, to reg.GPVirtual) {
	CMPB(Mem{Base: from, Disp: 1}, U8(' '))
	jump(JNE, "opener")
	ADDQ(U8(2), from)
	CMPB(Mem{Base: from}, U8('['))
	jump(JEQ, "emptyArray")
	limit := GP64()
	MOVQ(field(m.run, "lineRun_last"), limit)
	SUBQ(from, limit)
	c.scalar(Mem{Base: to}, Mem{Base: from}, limit, nil, func(written, read reg.Register) {
		ADDQ(written, to)
		ADDQ(read, from)
		jump(JMP, "endOfLine")
	})

	Label("emptyArray")
	CMPB(Mem{Base: from, Disp: 1}, U8(']'))
	jump(JNE, "unusual")
	CMPQ(field(m.run, "lineRun_depthLeft"), U8(0))
	jump(JEQ, "unusual")
	MOVW(U16('['|']'<<8), Mem{Base: to})
	ADDQ(U8(2), to)
	ADDQ(U8(2), from)

	Label("endOfLine")
	m.takeLine(from, to)
	MOVB(U8(1), field(m.run, "lineRun_started"))
	jump(JMP, "line")

	Label("opener")
	a := GP64()
	MOVQ(m.objects().Offset(length), a)
	CMPQ(a, m.objects().Offset(capacity))
	jump(JEQ, "unusual")
	CMPQ(field(m.run, "lineRun_depthLeft"), U8(0))
	jump(JEQ, "unusual")
	MOVB(U8('{'), Mem{Base: to})
	INCQ(to)
	INCQ(from)
	m.takeLine(from, to)
	MOVB(U8(0), field(m.run, "lineRun_started"))
	m.nest(1)
	MOVL(field(m.top, "openObject_previous"), a.As32()) // as in keyStack.open
	with("ADDQ", "openObject__size", m.top)
	MOVL(a.As32(), field(m.top, "openObject_under"))
	MOVL(U32(0), field(m.top, "openObject_previous"))
	MOVL(field(m.key, "knownKey_first"), a.As32())
	MOVL(a.As32(), field(m.top, "openObject_guess"))
	MOVQ(m.shadows().Offset(length), a)
	MOVL(a.As32(), field(m.top, "openObject_claims"))
	jump(JMP, "line")
}

// nest goes a level in or out.
func (m *lineMachine) nest(levels int8) {
	ADDQ(I8(levels), m.objects().Offset(length))
	ADDQ(I8(-levels), field(m.run, "lineRun_depthLeft"))
	ADDQ(I8(2*levels), field(m.run, "lineRun_indent"))
}

// takeLine is keyStack.claim, if the line ends at from, and then moves on.
func (m *lineMachine) takeLine(from, to reg.GPVirtual) {
	CMPB(Mem{Base: from}, U8('\n'))
	jump(JNE, "unusual")
	shadow, depth, a := GP64(), GP64(), GP32()
	MOVQ(m.shadows().Offset(length), shadow)
	CMPQ(shadow, m.shadows().Offset(capacity))
	jump(JEQ, "unusual")
	MOVQ(m.objects().Offset(length), depth)
	DECL(depth.As32())
	MOVL(field(m.key, "knownKey_owner"), a)
	CMPL(a, depth.As32())
	jump(JEQ, "unusual")
	MOVL(depth.As32(), field(m.key, "knownKey_owner"))
	INCQ(m.shadows().Offset(length))
	with("IMULQ", "shadow__size", shadow)
	ADDQ(m.shadows(), shadow)
	MOVL(a, field(shadow, "shadow_owner"))
	MOVL(field(m.top, "openObject_guess"), a)
	MOVL(a, field(shadow, "shadow_id"))
	MOVL(a, field(m.top, "openObject_previous"))

	MOVL(field(m.top, "openObject_under"), a)
	CMPL(a, field(m.key, "knownKey_under"))
	MOVL(field(m.key, "knownKey_next"), a)
	CMOVLNE(field(m.key, "knownKey_otherwise"), a)
	MOVL(a, field(m.top, "openObject_guess"))

	LEAQ(Mem{Base: from, Disp: 1}, m.in)
	MOVQ(to, m.out)
	INCQ(field(m.run, "lineRun_taken"))
}

// dedent closes objects for a line that has content after fewer spaces.
func (m *lineMachine) dedent(spaces reg.GPVirtual) {
	Label("otherIndent")
	jump(JGT, "unusual")
	CMPQ(spaces, field(m.run, "lineRun_leastIndent"))
	jump(JLT, "unusual")
	TESTB(U8(1), spaces.As8())
	jump(JNE, "unusual")
	first := Mem{Base: m.in, Index: spaces, Scale: 1}
	CMPB(first, U8(' '))
	jump(JLS, "unusual")
	CMPB(first, U8('#'))
	jump(JEQ, "unusual")
	MOVB(U8(1), field(m.run, "lineRun_started"))

	Label("close") // as in keyStack.close
	shadow, left, owner := GP64(), GP64(), GP32()
	MOVL(field(m.top, "openObject_claims"), shadow.As32())
	MOVQ(m.shadows().Offset(length), left)
	MOVQ(shadow, m.shadows().Offset(length))
	SUBQ(shadow, left)
	jump(JEQ, "released")
	with("IMULQ", "shadow__size", shadow)
	ADDQ(m.shadows(), shadow)
	Label("release")
	MOVL(field(shadow, "shadow_id"), m.key.As32())
	m.known(m.key)
	MOVL(field(shadow, "shadow_owner"), owner)
	MOVL(owner, field(m.key, "knownKey_owner"))
	with("ADDQ", "shadow__size", shadow)
	DECQ(left)
	jump(JNE, "release")

	Label("released")
	with("SUBQ", "openObject__size", m.top)
	MOVB(U8('}'), Mem{Base: m.out})
	INCQ(m.out)
	m.nest(-1)
	CMPQ(spaces, field(m.run, "lineRun_indent"))
	jump(JNE, "close")
	jump(JMP, "key")
}
