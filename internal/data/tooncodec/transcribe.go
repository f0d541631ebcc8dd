package tooncodec

import (
	"bytes"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// Most of TOON is compact JSON already, but for the bytes between keys and
// values. So when that is the output, these shortcuts copy text while they look
// for its end. Like those in fast.go, they leave all else to the general code.

// margin is what a step may read or write past the text that it takes.
const margin = 128

// transcribeFields reads the fields that are left in an open object. It opens
// nested objects without recursion, so that one run of lines can cross them.
func (d *decoder) transcribeFields(base int) (err error) {
	depth, level := base, d.keys.depth()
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
			d.keys.close()
			d.compact.Resume(append(d.compact.Buf, '}'), true)
			d.depthLeft, depth = d.depthLeft+1, depth-1
		case d.compact.Started():
			err = d.strayLine()
		default:
			_, err = d.contentDepth(depth - 1)
		}
	}
	for ; depth > base; depth-- {
		err = tape.Within(tape.KeyStep(d.keys.latest(level+depth-base-1)), err)
	}
	return err
}

// A lineRun is the state of runLines, in assembly. That takes lines for as long as
// each has the key that was guessed and then a simple value, "[]" or nothing. It
// opens and closes objects on the key stack, and stops at the start of a line.
type lineRun struct {
	in, last, out       vector.Unchecked // a line or a chunk of a value must start before last
	indent, leastIndent int
	depthLeft           int
	taken               int  // lines
	missed              int  // the hash of the unknown key
	started             bool // a comma must come next
}

// transcribeLines takes lines from the current one on. It returns the depth of
// the fields of the innermost open object, which is never less than base.
func (d *decoder) transcribeLines(base, depth int) (int, error) {
	if !d.ordinary || len(d.lines) <= margin {
		return depth, nil
	}
	const growth = 3 // as JSON, no line is so many times as long
	lines, room := d.raw[:cap(d.raw)-cap(d.lines)+len(d.lines)], d.compact.Room()
	in, out, written := vector.Uncheck(lines), vector.Uncheck(room), len(d.compact.Buf)
	run := lineRun{
		in: in, last: in.From(min(len(lines), (len(room)-written)/growth, vector.Stretch) - margin), out: out.From(written),
		indent: depth * DefaultIndent, leastIndent: base * DefaultIndent, depthLeft: d.depthLeft, started: d.compact.Started(),
	}
	for learned := -1; runLines(&run, &d.keys) && learned < run.taken; learned = run.taken {
		if !d.learnKey(lines[run.in.After(in)+run.indent:]) {
			break
		}
		d.keys.recent[run.missed] = d.keys.top().guess
	}
	d.compact.Resume(room[:run.out.After(out)], run.started)
	if d.depthLeft, depth = run.depthLeft, run.indent/DefaultIndent; run.taken == 0 {
		return depth, nil
	}
	d.lines, d.number = lines[run.in.After(in):], d.number+run.taken-1
	return depth, d.advance()
}

var endsSimpleKey = vector.NewSet(func(c byte) bool { return endsKey.Has(c) || tape.NeedsEscape(c) })

// learnKey makes the key of a line the guess, if it is simple and a colon follows it.
func (d *decoder) learnKey(line []byte) bool {
	if line[0] == '"' {
		end := tape.PlainEnd(line, 1)
		if !bytes.HasPrefix(line[end:], []byte(`":`)) {
			return false
		}
		d.internName(line[1:end], inQuotes)
		return true
	}
	end := endsSimpleKey.Index(line)
	if line[0] <= '#' || end == 0 || end == len(line) || line[end] != ':' || line[end-1] == ' ' {
		return false
	}
	d.internName(line[:end], bare)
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
