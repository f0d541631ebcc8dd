package densecodec

import (
	"errors"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A recordType says how cells become an object.
type recordType struct {
	pattern uint32   // the slot for the whole object
	columns []uint32 // the slot that each cell fills
}

// A slot is one key of a pattern. The slots of a group follow it.
type slot struct {
	role  role
	key   tape.KeyID
	end   uint32 // the slot after this one and all inside it
	at    uint32 // offset in the source
	size  int64  // of the key
	value definition
	parts []part
}

// A role says where a key's value comes from when no cell gives it.
type role uint8

const (
	roleOpen     role = iota // nowhere: the key is absent
	roleShared               // the pattern
	roleTemplate             // text around other keys' values
	roleGroup                // the keys inside
)

type slotKey struct {
	group uint32
	key   tape.KeyID
}

// A part of a template is text, and then the value of a slot, except in the last part.
type part struct {
	text []byte
	slot uint32
	at   int // offset of the slot's path in the source
}

// typeDefinition reads what follows the keyword: name(columns)={pattern}, where
// either the columns or the pattern may be missing.
func (p *parser) typeDefinition() error {
	p.skipBlanks()
	start := p.pos
	name := string(p.name())
	if name == "" {
		return p.unexpected("the name of a type")
	}
	if p.types[name] != nil {
		return p.failf(start, "the type %s is defined twice", tape.Excerpt([]byte(name)))
	}
	// The columns are read twice, since they name keys of the pattern after them.
	t, columnsAt := &recordType{}, p.pos
	hasColumns := p.peek() == '('
	if hasColumns {
		if err := p.parenthesized(p.skipPath); err != nil {
			return err
		}
	}
	hasPattern := p.skipBlanks() == '='
	if !hasPattern && !hasColumns {
		return p.unexpected("'(' or '='")
	}
	t.pattern = p.newPattern()
	if hasPattern {
		p.pos++
		if err := p.pattern(t.pattern); err != nil {
			return err
		}
	}
	p.types[name] = t
	if !hasColumns {
		return nil
	}
	end := p.pos
	p.pos = columnsAt
	err := p.parenthesized(func() error { return p.column(t, !hasPattern) })
	p.pos = end
	return err
}

func (p *parser) parenthesized(item func() error) error {
	p.pos++
	return p.list(')', func() error {
		p.skipSpace()
		return item()
	})
}

// newPattern returns the slot of a pattern that has no keys yet.
func (p *parser) newPattern() uint32 {
	index := uint32(len(p.slots))
	p.slots = append(p.slots, slot{role: roleGroup, end: index + 1, at: uint32(p.pos)})
	return index
}

func (p *parser) addSlot(group uint32, key tape.KeyID, size int64, at int) uint32 {
	index := uint32(len(p.slots))
	p.slots = append(p.slots, slot{key: key, end: index + 1, at: uint32(at), size: size})
	p.slotIndex[slotKey{group, key}] = index
	return index
}

// pattern reads the braces of a type, and ties its templates to their keys.
func (p *parser) pattern(root uint32) error {
	if p.skipBlanks() != '{' {
		return p.unexpected("'{'")
	}
	if err := p.group(root); err != nil {
		return err
	}
	end := p.pos
	for _, s := range p.slots[root:p.slots[root].end] {
		for i := range len(s.parts) - 1 {
			if err := p.resolvePart(root, &s.parts[i]); err != nil {
				return err
			}
		}
	}
	p.pos = end
	return nil
}

// group reads a pattern's keys, or those of an object inside it.
func (p *parser) group(group uint32) error {
	if p.depth++; p.depth > p.opts.Depth() {
		return p.fail(p.pos, p.opts.DepthError())
	}
	p.pos++
	err := p.list('}', func() error { return p.patternKey(group) })
	p.slots[group].role, p.slots[group].end = roleGroup, uint32(len(p.slots))
	p.depth--
	return err
}

func (p *parser) patternKey(group uint32) error {
	p.skipSpace()
	start := p.pos
	key, size, err := p.key()
	if err != nil {
		return err
	}
	if _, taken := p.slotIndex[slotKey{group, key}]; taken {
		return p.fail(start, tape.DuplicateKeyError(p.keyName(key)))
	}
	index := p.addSlot(group, key, size, start)
	if p.skipSpace() != ':' {
		return nil
	}
	p.pos++
	switch c := p.skipSpace(); {
	case c == '{' && !p.atTable():
		return p.group(index)
	case c == templateMark:
		parts, err := p.template()
		p.slots[index].role, p.slots[index].parts = roleTemplate, parts
		return err
	}
	value, err := p.detachedValue()
	// The slots of any table in the value count as inside this one, so walks step over them.
	s := &p.slots[index]
	s.role, s.value, s.end = roleShared, value, uint32(len(p.slots))
	return err
}

func (p *parser) template() (parts []part, err error) {
	opening := p.pos
	p.pos++
	for start := p.pos; ; {
		switch end := p.pos; {
		case p.peek() < ' ':
			return nil, p.fail(opening, errors.New("the template is not closed on its line"))
		case p.peek() == templateMark:
			p.pos++
			return append(parts, part{text: p.src[start:end]}), nil
		case p.accept("${"):
			parts = append(parts, part{text: p.src[start:end], at: p.pos})
			if err := p.skipPath(); err != nil {
				return nil, err
			}
			if !p.accept("}") {
				return nil, p.unexpected("'}'")
			}
			start = p.pos
		default:
			p.pos++
		}
	}
}

func (p *parser) resolvePart(pattern uint32, part *part) (err error) {
	p.pos = part.at
	if part.slot, err = p.path(pattern); err != nil {
		return err
	}
	if p.slots[part.slot].role != roleOpen {
		return p.failf(part.at, "a template cannot use %s, since the type gives it a value", p.excerptFrom(part.at))
	}
	return nil
}

func (p *parser) skipPath() error {
	for {
		if _, _, err := p.key(); err != nil || !p.accept(".") {
			return err
		}
	}
}

// path reads keys with dots between them, and returns their slot in a pattern.
func (p *parser) path(pattern uint32) (uint32, error) {
	for start, index := p.pos, pattern; ; {
		key, _, err := p.key()
		if err != nil {
			return 0, err
		}
		var found bool
		if index, found = p.slotIndex[slotKey{index, key}]; !found {
			return 0, p.failf(start, "the type has no key %s", p.excerptFrom(start))
		}
		if !p.accept(".") {
			return index, nil
		}
	}
}

// column reads a path and adds it to t's columns. Where no pattern is written, the
// columns imply one.
func (p *parser) column(t *recordType, implied bool) (err error) {
	start := p.pos
	var index uint32
	if implied {
		index, err = p.declarePath(t.pattern)
	} else {
		index, err = p.path(t.pattern)
	}
	if err != nil {
		return err
	}
	// In rising order no column can repeat, and a reader finds each where the pattern has it.
	if n := len(t.columns); n > 0 && index < p.slots[t.columns[n-1]].end {
		return p.failf(start, "the column %s is repeated, or out of the type's order", p.excerptFrom(start))
	}
	t.columns = append(t.columns, index)
	return nil
}

// declarePath reads a path and adds its keys to the end of the newest pattern.
func (p *parser) declarePath(pattern uint32) (uint32, error) {
	start, groups := p.pos, []uint32{pattern}
	for {
		group, at := groups[len(groups)-1], p.pos
		key, size, err := p.key()
		if err != nil {
			return 0, err
		}
		index, taken := p.slotIndex[slotKey{group, key}]
		isGroup := p.peek() == '.'
		switch {
		case !taken:
			index = p.addSlot(group, key, size, at)
		case !isGroup || p.slots[index].role != roleGroup:
			return 0, p.fail(start, tape.DuplicateKeyError(p.src[start:p.pos]))
		case p.slots[index].end != p.slots[pattern].end:
			return 0, p.failf(start, "the columns inside %s must stand together", p.excerptFrom(start))
		}
		if !isGroup {
			for _, group := range groups {
				p.slots[group].end = index + 1
			}
			return index, nil
		}
		p.pos++
		p.slots[index].role, groups = roleGroup, append(groups, index)
	}
}

func (p *parser) excerptFrom(start int) string { return tape.Excerpt(p.src[start:p.pos]) }
