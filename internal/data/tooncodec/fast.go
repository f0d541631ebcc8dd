package tooncodec

import (
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// The shortcuts here take lines exactly as an encoder writes them by default.
// They decide nothing: whatever is unusual or wrong they leave unread, for the
// general code. Tests compare the two by feeding it one byte at a time, which
// never lets a shortcut see a following line.

func word(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i : i+8 : i+8]) }

// startsAt reports whether the next line is sure to have content at a depth.
func (d *decoder) startsAt(depth int) bool {
	indent := depth * DefaultIndent
	return d.ordinary && indent < len(d.lines) && d.lines[indent] > '#' && tape.Indentation(d.lines) == indent
}

// scalarFields reads the lines after the current one for as long as each is
// "key: value" at the given depth, with the key that was guessed. That halves
// the work for most lines of nested data.
func (d *decoder) scalarFields(depth int) {
	if !d.ordinary || d.marker != nil || d.compact != nil && accelerated {
		return
	}
	lines, indent := d.lines, depth*DefaultIndent
	for indent < len(lines) && lines[indent] > '#' && tape.Indentation(lines) == indent {
		id, spelled := d.keys.guess()
		start := indent + len(spelled) + len(": ")
		if len(spelled) == 0 || start >= len(lines) || string(lines[start-2:start]) != ": " || string(lines[indent:start-2]) != string(spelled) {
			break
		}
		kind, text, end := simpleScalar(lines, start, d.json != nil)
		if end == 0 || !d.keys.claim(id) {
			break
		}
		if name, quoted := d.keys.names.Key(id); d.json != nil {
			d.json.PlainMember(quoted, kind, text)
		} else {
			d.otherMember(&key{name, quoted, d.keys.known[id].built}, kind, text)
		}
		lines = lines[end+1:]
		d.number++
	}
	d.lines = lines
}

// simpleScalar reads a value that needs no trimming, unescaping or respelling
// and returns the offset of the newline after it, or 0. For JSON, the escapes
// that it shares with TOON can stay as they are.
func simpleScalar(lines []byte, start int, forJSON bool) (kind tape.Kind, text []byte, end int) {
	first := lines[start]
	end = tape.PlainEnd(lines, start+1)
	if first == '"' {
		for forJSON && end+1 < len(lines) && lines[end] == '\\' && strings.IndexByte(shortEscapes, lines[end+1]) >= 0 {
			end = tape.PlainEnd(lines, end+2)
		}
		if end+1 < len(lines) && string(lines[end:end+2]) == "\"\n" {
			return tape.String, lines[start+1 : end], end + 1
		}
		return 0, nil, 0
	}
	if first <= ' ' || first == '[' || first == '\\' || end >= len(lines) || lines[end] != '\n' || lines[end-1] == ' ' {
		return 0, nil, 0
	}
	text = lines[start:end]
	switch {
	case first > '9':
		return literalKind(text), text, end
	case tape.IsCanonical(text):
		return tape.Number, text, end
	case tape.IsNumber(text):
		return 0, nil, 0
	}
	return tape.String, text, end
}

// plainCells reads the leading cells of a row that has no quotes or
// escapes, and returns the steps and the text that are left.
func (o *output) plainCells(steps []step, row []byte, delimiter byte) (stepsLeft []step, rest []byte, more bool) {
	room, pattern, start, done := row[:cap(row)], tape.Ones*uint64(delimiter), 0, 0
	for ; done < len(steps) && steps[done].action == readCell && start < len(row); done++ {
		end := start
		for ; end < len(row); end += 8 {
			if end > len(room)-8 {
				return steps[done:], row[start:], true
			}
			w := word(room, end) ^ pattern
			if found := (w - tape.Ones) &^ w & tape.Highs; found != 0 {
				end += bits.TrailingZeros64(found) >> 3
				break
			}
		}
		text, kind := row[start:min(end, len(row))], tape.Number
		if len(text) == 0 || text[len(text)-1] == ' ' {
			break
		}
		if text[0] > '9' {
			kind = literalKind(text)
		} else if !tape.IsCanonical(text) {
			break
		}
		if k := &steps[done].key; o.json != nil {
			o.json.PlainMember(k.quoted, kind, text)
		} else {
			o.otherMember(k, kind, text)
		}
		start += len(text) + 1
	}
	return steps[done:], row[min(start, len(row)):], start <= len(row)
}
