package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The function run of package tape; fastparse.go there says what it does. Offsets
// and constants come by name from go_asm.h, so that the Go types stay in charge.

// field returns a member of the struct that a register points to.
func field(base reg.Register, name string) Mem { return Mem{Base: base, Symbol: Symbol{Name: name}} }

// The parts of a slice, after its pointer.
const length, capacity = 8, 16

// with applies an instruction to a constant of go_asm.h and a register.
// Avo has no operand for one, but prints a label as it is.
func with(opcode string, constant string, r reg.Register) {
	i := &ir.Instruction{Opcode: opcode, Operands: []Op{LabelRef("$" + constant), r}, Outputs: []Op{r}}
	if !strings.HasPrefix(opcode, "MOV") {
		i.Inputs = i.Outputs
	}
	Instruction(i)
}

func jump(condition func(Op), label string) { condition(LabelRef(label)) }

// machine holds the registers that last from one step to the next.
type machine struct {
	f, keys    reg.Register  // *fastParser and *keyTable
	src, i     reg.GPVirtual // src+i is the next byte
	top        reg.GPVirtual // *frame
	nodes      reg.GPVirtual // how many there are
	node, meta reg.GPVirtual // the next node's address and first word

	load                                       func(Mem) chunk
	escapes, punctuation, digits, quote, colon reg.VecVirtual
}

func (m *machine) at(offset reg.Register) Mem { return Mem{Base: m.src, Index: offset, Scale: 1} }

func (t tables) parser() {
	TEXT("run", NOSPLIT, "func(f *byte, next int) int")
	m := &machine{f: pointer("f").Base, keys: GP64(), src: GP64(), i: GP64(), top: GP64(), nodes: GP64(), node: GP64(), meta: GP64(), load: t.loader()}
	set := func(name string) reg.VecVirtual {
		MOVQ(NewDataAddr(Symbol{Name: "·" + name}, 0), m.src)
		return broadcast(Mem{Base: m.src})
	}
	m.escapes, m.punctuation, m.digits = set("escapes"), set("punctuation"), set("digits")
	m.quote, m.colon = repeated('"'), repeated(':')
	MOVQ(field(m.f, "fastParser_keys"), m.keys)
	MOVQ(field(m.f, "fastParser_window"), m.src)
	SUBQ(field(m.f, "fastParser_base"), m.src)
	MOVQ(field(m.f, "fastParser_i"), m.i)
	MOVQ(field(m.f, "fastParser_nodes").Offset(length), m.nodes)
	MOVQ(field(m.f, "fastParser_depth"), m.top)
	with("IMULQ", "frame__size", m.top)
	ADDQ(field(m.f, "fastParser_frames"), m.top)

	next := Load(Param("next"), GP64())
	CMPQ(next, U8(1)) // the steps are in this order
	jump(JLT, "value")
	jump(JGT, "separator")
	m.key()
	m.value()
	m.separator()
	m.otherValue()

	result := GP64()
	for _, step := range []string{"atValue", "atKey", "atSeparator", "atFault"} {
		Label(step)
		with("MOVQ", "const_"+step, result)
		jump(JMP, "stop")
	}
	Label("stop")
	MOVQ(m.i, field(m.f, "fastParser_i"))
	MOVQ(m.nodes, field(m.f, "fastParser_nodes").Offset(length))
	finish(result)
}

// step starts the code for a step, which stops if it is past the limit.
func (m *machine) step(label, stop string) {
	Label(label)
	CMPQ(m.i, field(m.f, "fastParser_limit"))
	jump(JGT, stop)
}

// skipSpace passes over one byte of white space and the spaces after it, and
// takes a step again. If there is none, it goes elsewhere.
func (m *machine) skipSpace(again, otherwise string) {
	c, bits := GP64(), GP64()
	MOVBQZX(m.at(m.i), c)
	CMPQ(c, U8(' '))
	jump(JHI, otherwise)
	MOVQ(U64(1<<' '|1<<'\n'|1<<'\r'|1<<'\t'), bits)
	BTQ(c, bits)
	jump(JCC, otherwise)
	MOVQ(U64(0x2020202020202020), bits)
	XORQ(m.at(m.i).Offset(1), bits)
	TZCNTQ(bits, bits)
	SHRQ(U8(3), bits)
	LEAQ(Mem{Base: m.i, Index: bits, Scale: 1, Disp: 1}, m.i)
	jump(JMP, again)
}

// closeIfEmpty takes a closing bracket that comes before any child.
func (m *machine) closeIfEmpty(closer byte, otherwise string) {
	CMPB(m.at(m.i), U8(closer))
	jump(JNE, otherwise)
	CMPB(field(m.top, "frame_closer"), U8(closer))
	jump(JNE, "atFault")
	CMPL(field(m.top, "frame_count"), U8(0))
	jump(JEQ, "close")
	jump(JMP, "atFault")
}

// entry turns a key's ID into the address of its entry.
func (m *machine) entry(id reg.GPVirtual) {
	with("IMULQ", "keyEntry__size", id)
	ADDQ(field(m.keys, "keyTable_entries"), id)
}

// key is keyTable.guess, a comparison with the source, and keyTable.claim.
func (m *machine) key() {
	m.step("key", "atKey")
	guess, entry, a, b := GP64(), GP64(), GP64(), GP64()
	MOVL(field(m.top, "frame_under"), a.As32())
	MOVL(field(m.top, "frame_key"), entry.As32())
	TESTL(entry.As32(), entry.As32())
	jump(JNE, "laterKey")
	m.entry(a)
	MOVL(field(a, "keyEntry_first"), guess.As32())
	jump(JMP, "compare")

	Label("otherKey")
	CMPB(m.at(m.i), U8('"'))
	jump(JNE, "noQuote")
	m.recentKey(guess)
	Label("noQuote")
	m.skipSpace("key", "noKey")
	Label("noKey")
	m.closeIfEmpty('}', "atKey")

	Label("laterKey")
	m.entry(entry)
	MOVL(field(entry, "keyEntry_next"), guess.As32())
	CMPL(a.As32(), field(entry, "keyEntry_under"))
	CMOVLNE(field(entry, "keyEntry_otherwise"), guess.As32())

	Label("compare")
	size, same := m.meta, YMM()
	MOVQ(guess, entry)
	m.entry(entry)
	MOVL(field(entry, "keyEntry_quoted+span_start"), a.As32())
	MOVL(field(entry, "keyEntry_quoted+span_end"), size.As32())
	SUBL(a.As32(), size.As32())
	jump(JEQ, "otherKey")
	ADDQ(field(m.keys, "keyTable_text"), a)
	VMOVDQU(Mem{Base: a}, same)
	VPCMPEQB(m.at(m.i), same, same)
	VPMOVMSKB(same, a.As32())
	NOTL(a.As32())
	TZCNTL(a.As32(), a.As32())
	CMPL(a.As32(), size.As32())
	jump(JLT, "otherKey")

	// The key's last owner has usually closed, and so needs no shadow to get it back.
	MOVL(field(entry, "keyEntry_owner"), b.As32())
	MOVL(b.As32(), a.As32())
	SUBL(U8(1), a.As32())
	jump(JCS, "claim")
	m.nodeAt(a)
	CMPL(field(a, "Node_b"), U8(0))
	jump(JNE, "claim")
	CMPL(b.As32(), field(m.top, "frame_owner"))
	jump(JEQ, "atKey")
	shadows := field(m.keys, "keyTable_shadows")
	MOVQ(shadows.Offset(length), a)
	CMPQ(a, shadows.Offset(capacity))
	jump(JEQ, "atKey")
	INCQ(shadows.Offset(length))
	with("IMULQ", "shadow__size", a)
	ADDQ(shadows, a)
	MOVL(guess.As32(), field(a, "shadow_id"))
	MOVL(b.As32(), field(a, "shadow_owner"))

	Label("claim")
	MOVL(field(m.top, "frame_owner"), b.As32())
	MOVL(b.As32(), field(entry, "keyEntry_owner"))
	MOVL(guess.As32(), field(m.top, "frame_key"))
	ADDQ(size, m.i)
}

// recentKey replaces a wrong guess by the key in fastParser.recent, learns it,
// and compares again. It stops if that is the same one.
func (m *machine) recentKey(guess reg.GPVirtual) {
	size, hash, a := GP64(), GP64(), GP64()
	with("MOVQ", "(1<<const_recentBits)", a) // with more keys than that, it is seldom right
	CMPQ(a, field(m.keys, "keyTable_entries").Offset(length))
	jump(JCS, "atKey")
	TZCNTL(m.load(m.at(m.i).Offset(1)).in(m.escapes).As32(), size.As32())
	LEAQ(m.at(m.i).Offset(1), a)
	quickHash(hash, a, size)
	MOVQ(hash, field(m.f, "fastParser_missed"))
	MOVQ(field(m.f, "fastParser_recent"), a)
	MOVL(Mem{Base: a, Index: hash, Scale: 4}, a.As32())
	CMPQ(a, guess)
	jump(JEQ, "atKey")
	CMPQ(a, field(m.keys, "keyTable_entries").Offset(length))
	jump(JCC, "atKey")
	MOVQ(a, guess)

	under, previous := size, hash
	MOVL(field(m.top, "frame_under"), under.As32())
	MOVL(field(m.top, "frame_key"), previous.As32())
	learn("keyEntry", m.entry, under, previous, guess, "compare")
}

// nodeAt turns a node's index into its address.
func (m *machine) nodeAt(index reg.GPVirtual) {
	with("IMULQ", "Node__size", index)
	ADDQ(field(m.f, "fastParser_nodes"), index)
}

// scalar adds a node of a kind whose text runs from m.i to end, and moves to end.
// The mark is topBit if it is verbatim, and otherwise zero.
func (m *machine) scalar(kind string, end, mark reg.GPVirtual) {
	with("ORQ", "const_"+kind, m.meta)
	MOVL(m.meta.As32(), field(m.node, "Node_meta"))
	LEAL(Mem{Base: m.i, Index: mark, Scale: 1}, m.meta.As32())
	MOVL(m.meta.As32(), field(m.node, "Node_a"))
	SUBL(m.i.As32(), mark.As32())
	ADDL(end.As32(), mark.As32())
	MOVL(mark.As32(), field(m.node, "Node_b"))
	INCQ(m.nodes)
	MOVQ(end, m.i)
}

// value reads a string itself, and leaves the rest to otherValue.
func (m *machine) value() {
	m.step("value", "atValue")
	CMPQ(m.nodes, field(m.f, "fastParser_nodes").Offset(capacity))
	jump(JEQ, "atValue")
	MOVQ(m.nodes, m.node)
	m.nodeAt(m.node)
	MOVL(field(m.top, "frame_key"), m.meta.As32())
	with("SHLQ", "const_keyShift", m.meta)
	CMPB(m.at(m.i), U8('"'))
	jump(JNE, "otherValue")

	m.string()
}

// string reads one that has no escapes, and marks its node. Only the search for
// the quote holds up the next value, so all else is kept out of that.
func (m *machine) string() {
	end, punctuated, hasColons := GP64(), GP32(), GP32()
	LEAQ(Mem{Base: m.i, Disp: 1}, end)
	XORL(punctuated, punctuated)
	XORL(hasColons, hasColons)
	Label("scan")
	text, before := m.load(m.at(end)), GP32()
	quotes := text.equal(m.quote)
	LEAL(Mem{Base: quotes, Disp: -1}, before)
	ANDNL(before, quotes.As32(), before)
	TESTL(before, text.in(m.escapes).As32())
	jump(JNE, "atValue")
	note := func(found reg.GPVirtual, all reg.Register) {
		ANDL(before, found.As32())
		ORL(found.As32(), all)
	}
	note(text.in(m.punctuation), punctuated)
	note(text.equal(m.colon), hasColons)
	TZCNTL(quotes.As32(), quotes.As32())
	LEAQ(Mem{Base: end, Index: quotes, Scale: 1}, end)
	jump(JCC, "closed")
	CMPQ(end, field(m.f, "fastParser_limit"))
	jump(JLE, "scan")
	jump(JMP, "atValue")

	Label("closed")
	with("ORQ", "const_String", m.meta)
	MOVL(m.meta.As32(), field(m.node, "Node_meta"))
	INCQ(m.nodes)
	a, b := before, m.meta.As32()
	// setIf sets a register to topBit if another is zero, and otherwise to zero.
	setIf := func(zero, r reg.Register) {
		CMPL(zero, U8(1))
		SBBL(r, r)
		with("ANDL", "const_topBit", r)
	}
	setIf(punctuated, b)
	setIf(hasColons, a)
	ANDL(b, a)
	doubts := m.doubts(end, punctuated)
	ANDL(a, doubts)
	XORL(doubts, b)
	LEAL(Mem{Base: m.i, Disp: 1}, doubts)
	ORL(doubts, a)
	MOVL(a, field(m.node, "Node_a"))
	LEAQ(Mem{Base: end, Disp: 1}, m.i)
	SUBL(doubts, end.As32())
	ORL(end.As32(), b)
	MOVL(b, field(m.node, "Node_b"))
}

// doubts makes r negative unless the string from m.i to end has the edges that Node.IsVerbatim asks for.
func (m *machine) doubts(end reg.GPVirtual, r reg.Register) reg.Register {
	start, c := GP32(), GP32()
	beyond := func(low, high byte) {
		SUBB(U8(low), c.As8())
		CMPB(c.As8(), U8(high-low+1))
	}
	MOVL(m.at(m.i).Offset(1), start)
	MOVL(start, c)
	ORL(U8(0x20), c)
	beyond('a', 'z')
	SBBL(r, r)
	MOVBLZX(m.at(end).Offset(-1), c)
	beyond('!', '~')
	SBBL(c, c)
	ANDL(c, r)
	NOTL(r)
	MOVL(I32(-1), c)
	for _, literal := range []string{"true", "false", "null"} {
		CMPL(start, fourBytes(literal))
		CMOVLEQ(c, r)
	}
	return r
}

func (m *machine) separator() {
	m.step("separator", "atSeparator")
	CMPB(m.at(m.i), U8(','))
	jump(JNE, "noComma")
	INCQ(m.i)
	INCL(field(m.top, "frame_count"))
	CMPB(field(m.top, "frame_closer"), U8(']'))
	jump(JHI, "key")
	jump(JEQ, "value")
	jump(JMP, "atFault") // after the root

	Label("noCloser")
	m.skipSpace("separator", "atSeparator")

	Label("noComma")
	a, b, c, entry := GP64(), GP64(), GP64(), GP64()
	MOVB(m.at(m.i), a.As8())
	CMPB(a.As8(), field(m.top, "frame_closer"))
	jump(JNE, "noCloser")
	CMPQ(field(m.f, "fastParser_depth"), U8(0))
	jump(JEQ, "atSeparator")
	INCL(field(m.top, "frame_count"))

	Label("close")
	MOVL(field(m.top, "frame_owner"), a.As32())
	DECQ(a)
	m.nodeAt(a)
	MOVL(field(m.top, "frame_count"), b.As32())
	MOVL(b.As32(), field(a, "Node_a"))
	MOVL(m.nodes.As32(), field(a, "Node_b"))

	shadows := field(m.keys, "keyTable_shadows") // as in keyTable.release
	MOVL(field(m.top, "frame_claims"), a.As32())
	MOVQ(shadows.Offset(length), b)
	MOVQ(a, shadows.Offset(length))
	SUBQ(a, b)
	jump(JEQ, "released")
	with("IMULQ", "shadow__size", a)
	ADDQ(shadows, a)
	Label("release")
	MOVL(field(a, "shadow_id"), entry.As32())
	m.entry(entry)
	MOVL(field(a, "shadow_owner"), c.As32())
	MOVL(c.As32(), field(entry, "keyEntry_owner"))
	with("ADDQ", "shadow__size", a)
	DECQ(b)
	jump(JNE, "release")

	Label("released")
	with("SUBQ", "frame__size", m.top)
	DECQ(field(m.f, "fastParser_depth"))
	INCQ(m.i)
	jump(JMP, "separator")
}

func (m *machine) otherValue() {
	Label("otherValue")
	c, end := GP64(), GP64()
	MOVBLZX(m.at(m.i), c.As32())
	for _, first := range []struct {
		c     byte
		label string
	}{{'{', "object"}, {'[', "array"}} {
		CMPB(c.As8(), U8(first.c))
		jump(JEQ, first.label)
	}
	CMPB(c.As8(), U8('9'))
	jump(JLS, "number")
	for _, literal := range []struct{ text, kind string }{{"false", "Bool"}, {"null", "Null"}, {"true", "Bool"}} {
		CMPB(c.As8(), U8(literal.text[0]))
		jump(JNE, "not_"+literal.text)
		last := len(literal.text) - 4
		CMPL(m.at(m.i).Offset(last), fourBytes(literal.text[last:]))
		jump(JNE, "atFault")
		LEAQ(Mem{Base: m.i, Disp: len(literal.text)}, end)
		with("MOVL", "const_topBit", c.As32())
		m.scalar(literal.kind, end, c)
		jump(JMP, "separator")
		Label("not_" + literal.text)
	}
	m.closeIfEmpty(']', "atFault")

	m.open("object", "Object", '}', "key")
	m.open("array", "Array", ']', "value")
	m.number()
}

func (m *machine) open(label, kind string, closer byte, next string) {
	Label(label)
	a := GP64()
	MOVQ(field(m.f, "fastParser_depth"), a)
	INCQ(a)
	CMPQ(a, field(m.f, "fastParser_frames").Offset(length))
	jump(JGE, "atValue")
	MOVQ(a, field(m.f, "fastParser_depth"))
	with("ORQ", "const_"+kind, m.meta)
	MOVL(m.meta.As32(), field(m.node, "Node_meta"))
	MOVL(U32(0), field(m.node, "Node_b")) // until it closes
	INCQ(m.nodes)
	MOVL(field(m.top, "frame_key"), a.As32())
	TESTL(a.As32(), a.As32())
	CMOVLEQ(field(m.top, "frame_under"), a.As32())
	with("ADDQ", "frame__size", m.top)
	MOVL(a.As32(), field(m.top, "frame_under"))
	MOVL(m.nodes.As32(), field(m.top, "frame_owner"))
	MOVL(U32(0), field(m.top, "frame_count"))
	MOVL(U32(0), field(m.top, "frame_key"))
	MOVB(U8(closer), field(m.top, "frame_closer"))
	MOVQ(field(m.keys, "keyTable_shadows").Offset(length), a)
	MOVL(a.As32(), field(m.top, "frame_claims"))
	INCQ(m.i)
	jump(JMP, next)
}

// number reads one that has no exponent and fewer than 32 digits in a row.
func (m *machine) number() {
	Label("noNumber")
	m.skipSpace("value", "atValue")

	Label("number")
	end := GP64()
	CMPB(m.at(m.i), U8('-'))
	jump(JCS, "noNumber")
	MOVQ(m.i, end)
	jump(JNE, "whole")
	INCQ(end)
	digits := func() {
		run := m.load(m.at(end)).in(m.digits)
		NOTL(run.As32())
		TZCNTL(run.As32(), run.As32())
		jump(JLS, "atValue") // none, or all 32
		ADDQ(run, end)
	}
	Label("whole")
	mark := GP64()
	plain := mark.As32()
	with("MOVL", "const_topBit", plain)
	CMPB(m.at(end), U8('0'))
	jump(JNE, "notZero")
	INCQ(end)
	CMPL(m.at(end), fourBytes(".000"))
	jump(JEQ, "doubtful")
	CMPB(m.at(m.i), U8('-'))
	jump(JNE, "fraction")
	Label("doubtful")
	XORL(plain, plain)
	jump(JMP, "fraction")
	Label("notZero")
	digits()
	Label("fraction")
	CMPB(m.at(end), U8('.'))
	jump(JNE, "exponent")
	INCQ(end)
	digits()
	CMPB(m.at(end).Offset(-1), U8('0'))
	jump(JNE, "exponent")
	XORL(plain, plain)
	Label("exponent")
	for _, e := range "eE" {
		CMPB(m.at(end), U8(e))
		jump(JEQ, "atValue")
	}
	m.scalar("Number", end, mark)
	jump(JMP, "separator")
}
