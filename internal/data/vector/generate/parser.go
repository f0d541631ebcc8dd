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

	load                                func(Mem) chunk
	escapes, punctuation, digits, colon reg.VecVirtual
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
	m.colon = repeated(':')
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
	jump(JMP, "compare")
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

// recentKey replaces a wrong guess by the key in fastParser.recent, and learns
// it as keyTable.learn does. It stops if that is the same one.
func (m *machine) recentKey(guess reg.GPVirtual) {
	size, hash, a := GP64(), GP64(), GP64()
	with("MOVQ", "(1<<const_recentBits)", a) // with more keys than that, it is seldom right
	CMPQ(a, field(m.keys, "keyTable_entries").Offset(length))
	jump(JCS, "atKey")
	TZCNTL(m.load(m.at(m.i).Offset(1)).in(m.escapes).As32(), size.As32())
	LEAQ(Mem{Base: m.i, Index: size, Scale: 1}, a)
	MOVBLZX(m.at(a), a.As32())
	SHLL(U8(3), size.As32())
	BZHIQ(size, m.at(m.i).Offset(1), hash) // the first eight bytes, the last, and the length
	SHLL(U8(8), a.As32())
	ADDQ(a, size)
	ADDQ(size, hash)
	MOVQ(U64(0x9e3779b97f4a7c15), a)
	IMULQ(a, hash)
	with("SHRQ", "(64-const_recentBits)", hash)
	MOVQ(hash, field(m.f, "fastParser_missed"))
	MOVQ(field(m.f, "fastParser_recent"), a)
	MOVL(Mem{Base: a, Index: hash, Scale: 4}, a.As32())
	CMPQ(a, guess)
	jump(JEQ, "atKey")
	CMPQ(a, field(m.keys, "keyTable_entries").Offset(length))
	jump(JCC, "atKey")
	MOVQ(a, guess)

	under, entry := size, hash
	MOVL(field(m.top, "frame_under"), under.As32())
	MOVL(field(m.top, "frame_key"), entry.As32())
	TESTL(entry.As32(), entry.As32())
	jump(JNE, "learnLater")
	m.entry(under)
	MOVL(guess.As32(), field(under, "keyEntry_first"))
	jump(JMP, "compare")
	Label("learnLater")
	m.entry(entry)
	MOVL(field(entry, "keyEntry_next"), a.As32())
	CMPL(under.As32(), field(entry, "keyEntry_under"))
	CMOVLEQ(field(entry, "keyEntry_otherwise"), a.As32())
	MOVL(a.As32(), field(entry, "keyEntry_otherwise"))
	MOVL(under.As32(), field(entry, "keyEntry_under"))
	MOVL(guess.As32(), field(entry, "keyEntry_next"))
}

// nodeAt turns a node's index into its address.
func (m *machine) nodeAt(index reg.GPVirtual) {
	with("IMULQ", "Node__size", index)
	ADDQ(field(m.f, "fastParser_nodes"), index)
}

// scalar adds a node of a kind whose text runs from m.i to end, and moves to end.
func (m *machine) scalar(kind string, end reg.GPVirtual) {
	with("ORQ", "const_"+kind, m.meta)
	MOVL(m.meta.As32(), field(m.node, "Node_meta"))
	MOVL(m.i.As32(), field(m.node, "Node_a"))
	NEGQ(m.i)
	ADDQ(end, m.i)
	MOVL(m.i.As32(), field(m.node, "Node_b"))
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

	end, before, marks, colons := GP64(), GP32(), YMM(), YMM()
	punctuated, hasColons := GP64(), GP64()
	LEAQ(Mem{Base: m.i, Disp: 1}, end)
	XORL(punctuated.As32(), punctuated.As32())
	XORL(hasColons.As32(), hasColons.As32())
	Label("scan")
	text := m.load(m.at(end))
	stops := text.in(m.escapes)
	BLSMSKL(stops.As32(), before)
	note := func(found reg.VecVirtual, all reg.GPVirtual) {
		mask := GP32()
		VPMOVMSKB(found, mask)
		ANDL(before, mask)
		ORL(mask, all.As32())
	}
	text.mark(m.punctuation, marks)
	VPCMPEQB(m.colon, text.bytes, colons)
	note(marks, punctuated)
	note(colons, hasColons)
	TZCNTL(stops.As32(), stops.As32())
	LEAQ(Mem{Base: end, Index: stops, Scale: 1}, end)
	jump(JCC, "stopped")
	CMPQ(end, field(m.f, "fastParser_limit"))
	jump(JLE, "scan")
	jump(JMP, "atValue")

	Label("stopped")
	CMPB(m.at(end), U8('"'))
	jump(JNE, "atValue")
	ORL(punctuated.As32(), hasColons.As32())
	INCQ(m.i)
	SUBQ(m.i, end)
	withFlag := func(found, value reg.GPVirtual, name string) {
		CMPL(found.As32(), U8(1)) // a carry if there were none
		SBBL(found.As32(), found.As32())
		with("ANDL", "const_topBit", found.As32())
		ORL(value.As32(), found.As32())
		MOVL(found.As32(), field(m.node, name))
	}
	withFlag(hasColons, m.i, "Node_a")
	withFlag(punctuated, end, "Node_b")
	with("ORQ", "const_String", m.meta)
	MOVL(m.meta.As32(), field(m.node, "Node_meta"))
	INCQ(m.nodes)
	LEAQ(Mem{Base: m.i, Index: end, Scale: 1, Disp: 1}, m.i)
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
		m.scalar(literal.kind, end)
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
	plain := GP32()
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
	m.scalar("Number", end)
	ORL(plain, field(m.node, "Node_a"))
	jump(JMP, "separator")
}
