package main

import (
	"encoding/binary"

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
	if opcode != "MOVQ" {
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

	load                         func(Mem) chunk
	escapes, punctuation, digits reg.VecVirtual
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

	shadows := field(m.keys, "keyTable_shadows")
	MOVQ(shadows.Offset(length), a)
	CMPQ(a, shadows.Offset(capacity))
	jump(JEQ, "atKey")
	MOVL(field(entry, "keyEntry_owner"), b.As32())
	CMPL(b.As32(), field(m.top, "frame_owner"))
	jump(JEQ, "atKey")
	INCQ(shadows.Offset(length))
	with("IMULQ", "shadow__size", a)
	ADDQ(shadows, a)
	MOVL(guess.As32(), field(a, "shadow_id"))
	MOVL(b.As32(), field(a, "shadow_owner"))
	MOVL(field(m.top, "frame_owner"), b.As32())
	MOVL(b.As32(), field(entry, "keyEntry_owner"))
	MOVL(guess.As32(), field(m.top, "frame_key"))
	ADDQ(size, m.i)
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
	MOVL(end.As32(), field(m.node, "Node_b"))
	SUBL(m.i.As32(), field(m.node, "Node_b"))
	INCQ(m.nodes)
	MOVQ(end, m.i)
}

// value reads a string itself, and leaves the rest to otherValue.
func (m *machine) value() {
	m.step("value", "atValue")
	CMPQ(m.nodes, field(m.f, "fastParser_nodes").Offset(capacity))
	jump(JEQ, "atFault")
	MOVQ(m.nodes, m.node)
	m.nodeAt(m.node)
	MOVL(field(m.top, "frame_key"), m.meta.As32())
	with("SHLQ", "const_keyShift", m.meta)
	CMPB(m.at(m.i), U8('"'))
	jump(JNE, "otherValue")

	end, marks, before := GP64(), GP64(), GP32()
	LEAQ(Mem{Base: m.i, Disp: 1}, end)
	XORL(marks.As32(), marks.As32())
	Label("scan")
	text := m.load(m.at(end))
	stops, found := text.in(m.escapes), text.in(m.punctuation)
	BLSMSKL(stops.As32(), before)
	ANDL(before, found.As32())
	ORL(found.As32(), marks.As32())
	TZCNTL(stops.As32(), stops.As32())
	LEAQ(Mem{Base: end, Index: stops, Scale: 1}, end)
	jump(JCC, "stopped")
	CMPQ(end, field(m.f, "fastParser_limit"))
	jump(JLE, "scan")
	jump(JMP, "atValue")

	Label("stopped")
	CMPB(m.at(end), U8('"'))
	jump(JNE, "atValue")
	INCQ(m.i)
	m.scalar("String", end)
	INCQ(m.i)
	SUBQ(U8(1), marks) // negative only if there were none
	SHRQ(U8(32), marks)
	with("ANDL", "const_plainText", marks.As32())
	ORL(marks.As32(), field(m.node, "Node_a"))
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
		CMPL(m.at(m.i).Offset(last), U32(binary.LittleEndian.Uint32([]byte(literal.text[last:]))))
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
	CMPB(m.at(end), U8('0'))
	jump(JNE, "notZero")
	INCQ(end)
	jump(JMP, "fraction")
	Label("notZero")
	digits()
	Label("fraction")
	CMPB(m.at(end), U8('.'))
	jump(JNE, "exponent")
	INCQ(end)
	digits()
	Label("exponent")
	for _, e := range "eE" {
		CMPB(m.at(end), U8(e))
		jump(JEQ, "atValue")
	}
	m.scalar("Number", end)
	jump(JMP, "separator")
}
