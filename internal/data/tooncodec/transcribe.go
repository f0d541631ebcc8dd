package tooncodec

import (
	"bytes"
	"math/bits"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// Most of TOON is compact JSON already, but for the bytes between keys and
// values. So when that is the output, these shortcuts copy text while they look
// for its end. Like those in fast.go, they leave all else to the general code.

// margin is what a step may read or write past the text that it takes.
const margin = 64

// transcribeFields reads the fields that are left in an open object. It opens
// nested objects without recursion, so that one run of lines can cross them.
func (d *decoder) transcribeFields(base int) (err error) {
	depth, level := base, d.keys.Depth()
	for declined := false; err == nil; {
		switch {
		case d.depth == depth && !declined:
			depth, err = d.transcribeLines(base, depth)
			declined = true
		case d.depth == depth:
			err, declined = d.field(d.text, depth), false
		case depth == base:
			return nil
		case d.depth < depth:
			d.keys.Close()
			d.compact.Resume(append(d.compact.Buf, '}'), true)
			d.depthLeft, depth = d.depthLeft+1, depth-1
		case d.compact.Started():
			err = d.strayLine()
		default:
			_, err = d.contentDepth(depth - 1)
		}
	}
	for ; depth > base; depth-- {
		err = tape.Within(tape.KeyStep(d.keys.Latest(level+depth-base-1)), err)
	}
	return err
}

// transcribeLines takes lines from the current one on, for as long as each has
// the key that was guessed and then a simple value or none. It returns the depth
// of the fields of the innermost open object, which is never less than base.
func (d *decoder) transcribeLines(base, depth int) (int, error) {
	if !d.ordinary || len(d.lines) == 0 {
		return depth, nil
	}
	lines, room := d.raw[:cap(d.raw)-cap(d.lines)+len(d.lines)], d.compact.Room()
	in, out := vector.Uncheck(lines), vector.Uncheck(room)
	i, n, started, first := 0, len(d.compact.Buf), d.compact.Started(), d.number
	for learned := -1; ; {
		indent := depth * DefaultIndent
		left := min(len(lines)-i, len(room)-n) - indent - margin
		if left <= 0 {
			break
		}
		if spaces := indentation(in.From(i), indent); spaces != indent {
			if spaces > indent || spaces < base*DefaultIndent || spaces%DefaultIndent != 0 || in.Byte(i+spaces) <= ' ' || in.Byte(i+spaces) == '#' {
				break
			}
			for ; depth*DefaultIndent > spaces; depth-- {
				d.keys.Close()
				out.SetByte(n, '}')
				n, started = n+1, true
				d.depthLeft++
			}
			indent = spaces
		}
		out.SetByte(n, ',')
		value := n
		if started {
			value++
		}
		id, written, read := d.keys.CopyGuess(out.From(value), in.From(i+indent))
		end := i + indent + read
		if id == tape.NoKey || in.Byte(end) != ':' {
			if learned == i || id != tape.NoKey && in.Byte(end) == '[' || !d.learnKey(lines[i+indent:]) {
				break
			}
			learned = i
			continue
		}
		value, written = value+written, 0
		switch {
		case in.Byte(end+1) == ' ' && in.Byte(end+2) != '[':
			written, read = transcribeScalar(out.From(value), in.From(end+2), left-margin, '\n')
			end += len(": ") + read
		case d.depthLeft == 0:
		case in.Byte(end+1) == '\n':
			out.SetByte(value, '{')
			written, read, end = 1, 0, end+len(":")
		case string(in.From(end).Slice(4)) == ": []":
			out.SetWord(value, in.Word(end+2))
			written, read, end = 2, 2, end+len(": []")
		}
		if written == 0 || in.Byte(end) != '\n' || !d.keys.Claim(id) {
			break
		}
		if started = read > 0; !started {
			d.keys.Open()
			d.depthLeft, depth = d.depthLeft-1, depth+1
		}
		i, n = end+1, value+written
		d.number++
	}
	d.compact.Resume(room[:n], started)
	if d.number == first {
		return depth, nil
	}
	d.lines = lines[i:]
	d.number--
	return depth, d.advance()
}

// indentation counts leading spaces, or stops at some number past the most.
func indentation(line vector.Unchecked, most int) (spaces int) {
	for ; spaces <= most; spaces += 8 {
		if other := line.Word(spaces) ^ tape.Ones*' '; other != 0 {
			return spaces + bits.TrailingZeros64(other)>>3
		}
	}
	return spaces
}

var endsSimpleKey = vector.NewSet(func(c byte) bool { return endsKey.Has(c) || tape.NeedsEscape(c) })

// learnKey makes the key of a line the guess, if it is simple and a colon follows it.
func (d *decoder) learnKey(line []byte) bool {
	if line[0] == '"' {
		end := tape.PlainEnd(line, 1)
		if !bytes.HasPrefix(line[end:], []byte(`":`)) {
			return false
		}
		d.internName(line[1:end], tape.InQuotes)
		return true
	}
	end := endsSimpleKey.Index(line)
	if line[0] <= '#' || end == 0 || end == len(line) || line[end] != ':' || line[end-1] == ' ' {
		return false
	}
	d.internName(line[:end], tape.Bare)
	return true
}

// transcribeRow writes a row as a record, and reports false if it has written nothing.
func (d *decoder) transcribeRow(cells []byte, delimiter byte) bool {
	room := d.compact.Room()
	in, out := vector.Uncheck(cells), vector.Uncheck(room)
	i, n, separator := leadingSpaces(cells), len(d.compact.Buf), byte('{')
	if d.compact.Started() {
		out.SetByte(n, ',')
		n++
	}
	for k := range d.table.steps {
		s := &d.table.steps[k]
		left := min(cap(cells)-i, len(room)-n-len(s.key.quoted)) - margin
		if left <= 0 {
			return false
		}
		if s.action == closeGroup {
			out.SetByte(n, '}')
			n++
			continue
		}
		out.SetByte(n, separator)
		if out.Set32(n+1, vector.Uncheck(s.key.quoted)); len(s.key.quoted) > 32 {
			copy(room[n+1:], s.key.quoted)
		}
		if n, separator = n+1+len(s.key.quoted), '{'; s.action == openGroup {
			continue
		}
		written, read := transcribeScalar(out.From(n), in.From(i), left, delimiter)
		if i += read; written == 0 || i > len(cells) || i < len(cells) && cells[i] != delimiter {
			return false
		}
		i, n, separator = i+1, n+written, ','
	}
	if i != len(cells)+1 {
		return false
	}
	d.compact.Resume(append(room[:n], '}'), true)
	return true
}

// transcribeValues takes the leading values of an inline array. It returns their
// number, and the rest as [cutCell] does.
func (d *decoder) transcribeValues(values []byte, delimiter byte) (count int, rest []byte, more bool) {
	room := d.compact.Room()
	in, out := vector.Uncheck(values), vector.Uncheck(room)
	i, n := 0, len(d.compact.Buf)
	for ; i < len(values); count++ {
		left, start := min(cap(values)-i, len(room)-n)-margin, n+min(count, 1)
		if left <= 0 {
			break
		}
		out.SetByte(n, ',')
		written, read := transcribeScalar(out.From(start), in.From(i), left, delimiter)
		if end := i + read; written == 0 || end > len(values) || end < len(values) && values[end] != delimiter {
			break
		}
		i, n = i+read+1, start+written
	}
	d.compact.Resume(room[:n], count > 0)
	return count, values[min(i, len(values)):], i <= len(values)
}
