package densecodec

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// DecodeOptions adjusts [Parse].
type DecodeOptions struct {
	tape.Limits
	Positions bool // record where each value stands, for [tape.Value.Position]
}

// Parse decodes a dense text. A fault in it is a [*tape.SyntaxError].
func Parse(src []byte, opts DecodeOptions) (tape.Value, error) {
	return ParseInto(new(tape.Builder), src, opts)
}

// ParseInto is like [Parse] but reuses b's memory, which invalidates the values that were in b.
func ParseInto(b *tape.Builder, src []byte, opts DecodeOptions) (tape.Value, error) {
	p := parsers.Get().(*parser)
	defer p.release()
	root, err := p.document(b, src, opts)
	if err != nil {
		return tape.Value{}, err
	}
	return p.expand(root)
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// release keeps p's memory for the next text, and lets go of this one.
func (p *parser) release() {
	clear(p.slots)
	*p = parser{nodes: p.nodes[:0], unescaped: p.unescaped[:0], keyOwners: p.keyOwners[:0], slots: p.slots[:0], cells: p.cells[:0]}
	parsers.Put(p)
}

// A node is a value as it is written, with its children after it.
type node struct {
	form  form
	label uint32 // in an object, the key's ID; in a record, the index of the slot filled
	at    uint32 // offset in the source
	a, b  uint32 // as the form says
}

// A form is a [tape.Kind] or one of the further ways to write a value.
// A scalar's text is src[a:b], and a container's children end at node b.
type form uint8

const (
	formArray     = form(tape.Array)
	formObject    = form(tape.Object)
	formRecord    = formObject + 1 // a container of cells, for the pattern at slot a
	formEscaped   = formObject + 2 // a string whose text is unescaped[a:b]
	formReference = formObject + 3 // stands for node a
	formAbsent    = formObject + 4
)

// A definition is a named value.
type definition struct {
	node uint32
	size int64
}

// parser is a recursive descent over src that makes nodes.
type parser struct {
	src   []byte
	pos   int
	opts  DecodeOptions
	depth int

	nodes     []node
	unescaped []byte
	out       *tape.Builder // interns keys, and later receives the document
	keyOwners []uint32      // by key: 1 + the last object node seen to have it

	definitions map[string]definition
	types       map[string]*recordType
	slots       []slot
	slotIndex   map[slotKey]uint32
	cells       []uint32 // for each open record and slot: the node that fills it, or 0

	// size is what expanding the value being read will cost: roughly its bytes as
	// JSON, and one for each slot visited. work is the memory cleared for cells,
	// which counts even in a definition that is never used.
	size, work, sizeLimit int64
	peak                  int64 // the most of either that has been held to the limit
}

func (p *parser) start(out *tape.Builder, src []byte, opts DecodeOptions) {
	out.Reset()
	p.out, p.src, p.opts, p.sizeLimit = out, src, opts, int64(opts.Expanded(len(src)))
	p.definitions, p.types, p.slotIndex = map[string]definition{}, map[string]*recordType{}, map[slotKey]uint32{}
	p.nodes = slices.Grow(p.nodes, min(bytes.Count(src, []byte(","))*3/2, len(src)/2))
	p.nodes = append(p.nodes, node{}) // so that no value has the index 0
}

// document reads the whole text and returns its root node.
func (p *parser) document(out *tape.Builder, src []byte, opts DecodeOptions) (root uint32, err error) {
	if len(src) > opts.Bytes() {
		return 0, opts.SizeError()
	}
	src = bytes.TrimPrefix(src, []byte("\ufeff"))
	if offset, cause := tape.CheckUTF8(src); cause != nil {
		return 0, tape.ErrorAt(src, offset, cause)
	}
	p.start(out, src, opts)
	if err := p.preamble(); err != nil {
		return 0, err
	}
	root, start := uint32(len(p.nodes)), p.pos
	if err := p.value(0); err != nil {
		return 0, err
	}
	// Nothing would show that such a string had been cut short.
	if p.nodes[root].form == form(tape.String) && src[start] != '"' {
		return 0, p.unexpectedAt(start, "an object, an array or a JSON value")
	}
	if p.skipSpace(); p.pos < len(src) {
		return 0, p.unexpected("the end of the document")
	}
	return root, nil
}

// preamble reads the legend and the definitions.
func (p *parser) preamble() error {
	if p.skipSpace() == '#' {
		line, _, _ := bytes.Cut(p.src[p.pos:], []byte("\n"))
		if err := checkLegend(line); err != nil {
			return p.fail(p.pos, err)
		}
		p.pos += len(line)
	}
	for {
		var err error
		switch {
		case p.skipSpace() == referenceMark:
			err = p.valueDefinition()
		case p.accept(typeKeyword):
			err = p.typeDefinition()
		default:
			return nil
		}
		if err != nil {
			return err
		}
		if c := p.skipBlanks(); c != '\n' {
			return p.unexpected("the end of the line")
		}
	}
}

func (p *parser) valueDefinition() error {
	start := p.pos
	p.pos++
	name := p.name()
	if len(name) == 0 {
		return p.unexpected("a name after *")
	}
	if p.skipBlanks() != '=' {
		return p.unexpected("'=' and the value")
	}
	if _, taken := p.definitions[string(name)]; taken {
		return p.failf(start, "the reference %s is defined twice", tape.Excerpt(p.src[start:start+1+len(name)]))
	}
	p.pos++
	defined, err := p.detachedValue()
	p.definitions[string(name)] = defined
	return err
}

// detachedValue reads a value that counts towards the document's size only where it is used.
func (p *parser) detachedValue() (definition, error) {
	index := uint32(len(p.nodes))
	if err := p.value(0); err != nil {
		if syntax, ok := errors.AsType[*tape.SyntaxError](err); ok {
			syntax.Path = "" // the value has no one place in the document
		}
		return definition{}, err
	}
	if n := p.nodes[index]; n.form == formReference {
		index = n.a
	}
	defined := definition{index, p.size}
	p.size = 0
	return defined, nil
}

func (p *parser) value(label uint32) error {
	switch p.skipSpace() {
	case '"':
		return p.quotedString(label)
	case '[':
		return p.container(label, formArray, ']')
	case '{':
		return p.container(label, formObject, '}')
	case referenceMark:
		return p.reference(label)
	case absentMark:
		return p.fail(p.pos, errors.New(`~ can only stand for a cell of a record; write a string that starts with it in quotes`))
	case templateMark:
		return p.fail(p.pos, errors.New("a template can only be the value of a key in a type"))
	}
	start := p.pos
	end := bareEnd(p.src, start)
	if end > start && end < len(p.src) && p.src[end] == '(' && nameEnd(p.src, start) == end {
		return p.record(label)
	}
	for end > start && p.src[end-1] == ' ' {
		end--
	}
	if end == start {
		return p.unexpected("a value")
	}
	p.pos = end
	p.addScalar(form(bareKind(p.src[start:end])), label, start, start, end)
	return nil
}

func (p *parser) addScalar(f form, label uint32, at, start, end int) {
	p.nodes = append(p.nodes, node{f, label, uint32(at), uint32(start), uint32(end)})
	p.size += int64(end - start + 1)
}

func (p *parser) quotedString(label uint32) error {
	at := p.pos
	if end := tape.PlainEnd(p.src, at+1); end < len(p.src) && p.src[end] == '"' {
		p.pos = end + 1
		p.addScalar(form(tape.String), label, at, at+1, end)
		return nil
	}
	text, end, err := tape.AppendUnquoted(p.unescaped, p.src, at)
	if err != nil {
		return p.fail(end, err)
	}
	p.addScalar(formEscaped, label, at, len(p.unescaped), len(text))
	p.unescaped, p.pos = text, end
	return nil
}

func (p *parser) reference(label uint32) error {
	start := p.pos
	p.pos++
	defined, found := p.definitions[string(p.name())]
	if !found {
		return p.failf(start, "unknown reference %s; define it on an earlier line, or quote it if it is a string",
			tape.Excerpt(p.src[start:p.pos]))
	}
	p.nodes = append(p.nodes, node{form: formReference, label: label, at: uint32(start), a: defined.node})
	p.size += defined.size
	return p.checkSize(start)
}

func (p *parser) checkSize(at int) error {
	if p.peak = max(p.peak, p.size, p.work); p.peak > p.sizeLimit {
		return p.fail(at, p.opts.ExpansionError())
	}
	return nil
}

// open starts a node that has children, and returns its index.
func (p *parser) open(f form, label uint32, at int) (uint32, error) {
	if p.depth++; p.depth > p.opts.Depth() {
		return 0, p.fail(at, p.opts.DepthError())
	}
	p.nodes = append(p.nodes, node{form: f, label: label, at: uint32(at)})
	p.size++
	return uint32(len(p.nodes) - 1), nil
}

func (p *parser) close(index uint32) {
	p.nodes[index].b = uint32(len(p.nodes))
	p.depth--
}

// container reads an array or an object, as a list or as a table.
func (p *parser) container(label uint32, f form, closer byte) error {
	index, err := p.open(f, label, p.pos)
	if err != nil {
		return err
	}
	isTable := p.atTable()
	p.pos++
	if isTable {
		err = p.table(f, closer)
	} else {
		count := 0
		err = p.list(closer, func() error {
			count++
			return p.child(f, count-1, p.value)
		})
	}
	if err != nil {
		return err
	}
	p.close(index)
	if f == formObject {
		return p.checkKeys(index)
	}
	return nil
}

// list reads items with commas between them, and the closing bracket.
func (p *parser) list(closer byte, item func() error) error {
	for more := p.skipSpace() != closer; more; {
		if err := item(); err != nil {
			return err
		}
		switch p.skipSpace() {
		case ',':
			p.pos++
		case closer:
			more = false
		default:
			return p.unexpected(fmt.Sprintf("',' or '%c'", closer))
		}
	}
	p.pos++
	return nil
}

// child reads the key, if it has one, of a container's n-th child, and has read do the rest.
func (p *parser) child(parent form, n int, read func(label uint32) error) error {
	label, err := p.childLabel(parent)
	if err != nil {
		return err
	}
	switch err := read(label); {
	case err == nil:
		return nil
	case parent == formArray:
		return tape.Within(tape.IndexStep(n), err)
	default:
		return tape.Within(tape.KeyStep(p.keyName(tape.KeyID(label))), err)
	}
}

// childLabel reads the key and the colon that a child of an object has.
func (p *parser) childLabel(parent form) (uint32, error) {
	if parent == formArray {
		return 0, nil
	}
	p.skipSpace()
	key, size, err := p.key()
	if err != nil {
		return 0, err
	}
	if p.skipSpace() != ':' {
		return 0, p.unexpected("':' after the key")
	}
	p.pos++
	p.size += size
	return uint32(key), nil
}

func (p *parser) key() (id tape.KeyID, size int64, err error) {
	if name := p.name(); len(name) > 0 {
		return p.out.Intern(name), int64(len(name)), nil
	}
	if p.peek() != '"' {
		return 0, 0, p.unexpected("a key")
	}
	kept := len(p.unescaped)
	text, end, err := tape.AppendUnquoted(p.unescaped, p.src, p.pos)
	if err != nil {
		return 0, 0, p.fail(end, err)
	}
	p.unescaped, p.pos = text[:kept], end
	return p.out.Intern(text[kept:]), int64(len(text) - kept), nil
}

// checkKeys refuses an object that has a key twice.
func (p *parser) checkKeys(object uint32) error {
	for i := object + 1; i < p.nodes[object].b; i = p.next(i) {
		key := p.nodes[i].label
		for int(key) >= len(p.keyOwners) {
			p.keyOwners = append(p.keyOwners, 0)
		}
		if p.keyOwners[key] == object {
			return p.fail(int(p.nodes[i].at), tape.DuplicateKeyError(p.keyName(tape.KeyID(key))))
		}
		p.keyOwners[key] = object
	}
	return nil
}

func (p *parser) keyName(id tape.KeyID) []byte { return p.out.Value().Doc().KeyName(id) }

// next returns the node after node i and its children.
func (p *parser) next(i uint32) uint32 {
	if n := &p.nodes[i]; n.form >= formArray && n.form <= formRecord {
		return n.b
	}
	return i + 1
}
