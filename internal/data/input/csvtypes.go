package input

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A column is numbers or booleans only if all of its cells are, so that one
// postcode with a leading zero keeps the others text too. Wherever a cell
// could be two different values it stays as it was written.

// reading is a set of ways to read a cell.
type reading uint16

const (
	boolean     reading = 1 << iota
	pointNumber         // 1,234.5
	commaNumber         // 1.234,5

	// What is seen in any one cell, where the above must hold for all.
	marked // has a point or a comma, so the decimal mark matters
	hasComma
	notJSON     // is a number, but not as JSON spells them
	provesPoint // has a fraction, which only a decimal point explains
	provesComma
	provesCommaAlone // 1.234,5 cannot be a list, as 1,5 can
	code             // 007, +4420…
	long             // as long as a phone number
)

const shortestPhoneNumber = 7

var nullText, trueText, falseText = []byte("null"), []byte("true"), []byte("false")

type column struct {
	name    string // empty if the column is left out
	filled  int    // cells with text
	numbers int    // cells that are numbers in some spelling
	values  int    // cells that are not placeholders
	lacks   reading
	seen    reading
	word    csvCell // the first cell that is no number
	marked  csvCell // the first number whose spelling matters

	kind    tape.Kind
	decimal byte
}

func (c *column) observe(cell csvCell) {
	if len(cell.text) == 0 {
		return
	}
	c.filled++
	r := classify(cell.text)
	if r == 0 && isPlaceholder(cell.text) {
		return
	}
	c.values++
	c.lacks, c.seen = c.lacks|^r, c.seen|r
	if r&(pointNumber|commaNumber) != 0 {
		c.numbers++
	} else if c.word.text == nil {
		c.word = cell
	}
	if r&marked != 0 && c.marked.text == nil {
		c.marked = cell
	}
}

func (c *column) all(r reading) bool { return c.values > 0 && c.lacks&r == 0 }
func (c *column) any(r reading) bool { return c.seen&r != 0 }

// isPlaceholder reports whether a cell stands in for a missing number. It
// stays text, and its column stays numbers.
func isPlaceholder(text []byte) bool {
	if len(text) > len("-infinity") {
		return false
	}
	for _, word := range [...]string{
		"-", "–", "—", "?", "na", "n/a", "nan", "null", "none", `\N`, "inf", "-inf", "infinity", "-infinity",
		"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!",
	} {
		if len(word) == len(text) && strings.EqualFold(word, string(text)) {
			return true
		}
	}
	return false
}

// classify returns the ways to read a cell that is not empty.
func classify(text []byte) reading {
	digits, _ := cutMinus(text)
	switch {
	case len(digits) == 0 || !isDigit(digits[0]) && digits[0] != '+':
		if bytes.EqualFold(text, trueText) || bytes.EqualFold(text, falseText) {
			return boolean
		}
		return 0
	case digits[0] == '+' || len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]):
		return code
	case !allDigits(digits) || len(text) > len(digits)+1:
		return classifyMarked(text)
	case len(digits) >= shortestPhoneNumber:
		return pointNumber | commaNumber | long
	}
	return pointNumber | commaNumber
}

func classifyMarked(text []byte) reading {
	var buffer [40]byte
	_, isPoint := appendNumber(buffer[:0], text, '.')
	_, isComma := appendNumber(buffer[:0], text, ',')
	point, comma := bytes.IndexByte(text, '.') >= 0, bytes.IndexByte(text, ',') >= 0
	var r reading
	switch {
	case isPoint && isComma:
		r = pointNumber | commaNumber
		if !point && !comma {
			return r | respelt(text)
		}
	case isPoint && point:
		r = pointNumber | provesPoint
	case isPoint:
		r = pointNumber
	case isComma && comma && (point || !tape.IsNumber(bytes.Replace(text, []byte(","), []byte("."), 1))):
		r = commaNumber | provesComma | provesCommaAlone
	case isComma && comma:
		r = commaNumber | provesComma
	case isComma:
		r = commaNumber
	default:
		return 0
	}
	if comma {
		r |= hasComma
	}
	return r | marked | respelt(text)
}

func respelt(text []byte) reading {
	if tape.IsNumber(text) {
		return 0
	}
	return notJSON
}

// appendNumber respells as JSON a number that has the given decimal mark, and
// perhaps marks between its thousands.
func appendNumber(dst, text []byte, decimal byte) ([]byte, bool) {
	start := len(dst)
	text, negative := cutMinus(text)
	if negative {
		dst = append(dst, '-')
	}
	n := leadingDigits(text)
	dst, text = append(dst, text[:n]...), text[n:]
	groups, mark := 0, groupMark(text, decimal)
	for mark != "" && n <= 3 && bytes.HasPrefix(text, []byte(mark)) && leadingDigits(text[len(mark):]) == 3 {
		dst, text = append(dst, text[len(mark):][:3]...), text[len(mark)+3:]
		groups++
	}
	switch {
	case len(text) == 0 && mark == "." && groups == 3: // 192.168.100.200
		return dst, false
	case len(text) == 0 && mark == " ": // 612 345 678
		return dst, false
	case len(text) == 0:
	case text[0] == decimal:
		dst = append(append(dst, '.'), text[1:]...)
	case len(text) > 1 && (text[0] == 'e' || text[0] == 'E') && !isDigit(text[1]): // 1e-7, but not the hash 12e4
		dst = append(dst, text...)
	default:
		return dst, false
	}
	return dst, tape.IsNumber(dst[start:])
}

// cutMinus takes the hyphen, and the sign that Nordic spreadsheets write.
func cutMinus(text []byte) (rest []byte, found bool) {
	if text[0] == '-' {
		return text[1:], true
	}
	return bytes.CutPrefix(text, []byte("\u2212"))
}

// groupMark returns the mark between thousands that text starts with, if any.
func groupMark(text []byte, decimal byte) string {
	for _, mark := range [...]string{",", ".", " ", "\u00a0", "\u202f", "'", "’"} {
		if mark[0] != decimal && bytes.HasPrefix(text, []byte(mark)) {
			return mark
		}
	}
	return ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingDigits[T string | []byte](text T) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func allDigits[T string | []byte](text T) bool {
	return len(text) > 0 && leadingDigits(text) == len(text)
}

// typeColumns decides each column's type, and warns where numbers stay text.
func (t *csvTable) typeColumns() {
	usual := t.usualDecimal()
	t.groupsWithCommas = slices.ContainsFunc(t.columns, func(c column) bool {
		return t.provenDecimal(&c) == '.' && c.any(hasComma)
	})
	for i := range t.columns {
		c := &t.columns[i]
		c.kind = tape.String
		switch {
		case t.opts.CSV.AllText || c.any(code) || c.any(long) && namesPhones(c.name) || c.any(marked) && namesVersions(c.name):
		case c.filled == 0:
			c.kind = tape.Null
		case c.all(boolean):
			c.kind = tape.Bool
		case c.values > 0 && c.numbers == c.values:
			if c.decimal = t.decimalOf(c, usual); c.decimal != 0 {
				c.kind = tape.Number
			} else {
				t.warn(c.marked.offset, "kept column %s as text, since %s can be read in more than one way; to read numbers, use %s point or %[3]s comma",
					tape.Excerpt([]byte(c.name)), tape.Excerpt(c.marked.text), remedy.CSVDecimal)
			}
		case 2*c.numbers > c.values:
			t.warn(c.word.offset, "kept column %s as text, since %s is not a number", tape.Excerpt([]byte(c.name)), tape.Excerpt(c.word.text))
		}
	}
}

// lastWord returns the word of a column's name that says what it holds.
func lastWord(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' })
	words = slices.DeleteFunc(words, func(word string) bool { return word == "number" || word == "no" })
	if len(words) == 0 {
		return ""
	}
	return strings.TrimSuffix(words[len(words)-1], "number")
}

// namesVersions matters since version 1.10 is not version 1.1.
func namesVersions(name string) bool {
	last := lastWord(name)
	return strings.HasSuffix(last, "version") && !strings.HasSuffix(last, "conversion")
}

func namesPhones(name string) bool {
	last := lastWord(name)
	return strings.HasSuffix(last, "phone") || last == "tel" || last == "mobile" || last == "fax"
}

// provenDecimal returns the decimal mark that a column's own cells prove, or 0.
// Only semicolons announce decimal commas: elsewhere 1,5 is as likely a list.
func (t *csvTable) provenDecimal(c *column) byte {
	switch {
	case c.all(pointNumber) && c.any(provesPoint):
		return '.'
	case c.all(commaNumber) && (c.any(provesCommaAlone) || c.any(provesComma) && t.rows.separator == ';'):
		return ','
	}
	return 0
}

// usualDecimal returns the decimal mark on which the columns agree, or 0.
func (t *csvTable) usualDecimal() byte {
	var usual byte
	for i := range t.columns {
		if proven := t.provenDecimal(&t.columns[i]); usual == 0 {
			usual = proven
		} else if proven != 0 && proven != usual {
			return 0
		}
	}
	return usual
}

// decimalOf returns the decimal mark of a column of numbers, or 0 if in doubt.
func (t *csvTable) decimalOf(c *column, usual byte) byte {
	decimal := t.opts.CSV.Decimal
	switch proven := t.provenDecimal(c); {
	case decimal != 0:
	case !c.any(marked):
		decimal = '.'
	case proven != 0:
		decimal = proven
	case t.rows.separator == ';' || usual == ',':
		decimal = usual
	case !c.any(hasComma), usual == '.' && t.groupsWithCommas:
		decimal = '.'
	}
	if decimal == '.' && c.all(pointNumber) || decimal == ',' && c.all(commaNumber) {
		return decimal
	}
	return 0
}

// read returns the value of one of the column's cells.
func (c *column) read(text []byte, scratch *[]byte) (tape.Kind, []byte) {
	switch {
	case c.kind == tape.String:
	case len(text) == 0:
		return tape.Null, nullText
	case c.kind == tape.Number && !c.any(notJSON) && c.decimal == '.' && c.filled == c.values:
		return tape.Number, text
	case c.kind == tape.Number:
		var ok bool
		if *scratch, ok = appendNumber((*scratch)[:0], text, c.decimal); ok {
			return tape.Number, *scratch
		}
	case bytes.EqualFold(text, trueText):
		return tape.Bool, trueText
	case bytes.EqualFold(text, falseText):
		return tape.Bool, falseText
	}
	return tape.String, text
}
