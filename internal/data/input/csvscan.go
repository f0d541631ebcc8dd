package input

import (
	"bytes"
	"errors"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// csvScanner splits text into rows. It does what encoding/csv cannot: it takes
// CR as a line end and spaces around quotes, and tells which cells had quotes.
type csvScanner struct {
	text      []byte
	separator byte
	offset    int
}

type csvCell struct {
	text   []byte
	offset int
	quoted bool
}

// csvRow is a row that is not empty.
type csvRow struct {
	cells    []csvCell
	afterGap bool // an empty row comes before it
}

func newCSVScanner(text []byte, offset int, separator byte) csvScanner {
	return csvScanner{text, separator, offset}
}

func (r csvRow) offset() int { return r.cells[0].offset }

// extent returns the number of cells up to the last that has text.
func (r csvRow) extent() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1].text) == 0 {
		n--
	}
	return n
}

// filled returns the number of cells that have text.
func (r csvRow) filled() int {
	n := 0
	for _, cell := range r.cells {
		n += min(len(cell.text), 1)
	}
	return n
}

// next reads the next row that is not empty into row, reusing its memory.
func (s *csvScanner) next(row *csvRow) (bool, error) {
	for row.afterGap = false; s.offset < len(s.text); row.afterGap = true {
		if err := s.line(row); err != nil {
			return false, err
		}
		if s.separator == '|' && isRule(s.text[row.offset():min(s.offset, len(s.text))]) {
			continue
		}
		// A lone "" is how a table of one column holds an empty value.
		if row.extent() > 0 || len(row.cells) == 1 && row.cells[0].quoted {
			return true, nil
		}
	}
	return false, nil
}

// isRule knows the line below the header of a Markdown or psql table.
func isRule(line []byte) bool {
	return len(bytes.Trim(line, "-|:+ \r\n")) == 0 && bytes.Contains(line, []byte("---"))
}

func (s *csvScanner) line(row *csvRow) error {
	row.cells = row.cells[:0]
	for {
		cell, end, err := s.cell()
		if err != nil {
			return err
		}
		row.cells = append(row.cells, cell)
		s.offset = end + 1
		if end == len(s.text) || s.text[end] != s.separator {
			if bytes.HasPrefix(s.text[end:], []byte("\r\n")) {
				s.offset++
			}
			return nil
		}
	}
}

// cell reads a cell, and returns the offset of what ends it.
func (s *csvScanner) cell() (cell csvCell, end int, err error) {
	start := s.skipPadding(s.offset)
	if start < len(s.text) && s.text[start] == '"' {
		cell, end, err = s.quotedCell(start)
		// Most programs that write tabs quote nothing, so there a stray quote is text.
		if err == nil {
			return cell, end, nil
		} else if s.separator != '\t' {
			return cell, end, tape.ErrorAt(s.text, end, err)
		}
	}
	for end = start; !s.endsCell(end); {
		end++
	}
	last := end
	for last > start && s.isPadding(s.text[last-1]) {
		last--
	}
	return csvCell{text: s.text[start:last], offset: start}, end, nil
}

var (
	errUnclosedQuote = errors.New(`this quote is never closed; inside a quoted cell, write a quote as ""`)
	errAfterQuote    = errors.New(`text follows a cell's closing quote; inside a quoted cell, write a quote as ""`)
)

// quotedCell reads the cell whose quote is at start. With an error, the offset
// is the fault's.
func (s *csvScanner) quotedCell(start int) (csvCell, int, error) {
	end, doubled := start+1, false
	for {
		n := bytes.IndexByte(s.text[end:], '"')
		if n < 0 {
			return csvCell{}, start, errUnclosedQuote
		}
		if end += n + 1; end == len(s.text) || s.text[end] != '"' {
			break
		}
		end, doubled = end+1, true
	}
	text := s.text[start+1 : end-1]
	if end = s.skipPadding(end); !s.endsCell(end) {
		return csvCell{}, end, errAfterQuote
	}
	if doubled {
		text = bytes.ReplaceAll(text, []byte(`""`), []byte(`"`))
	}
	return csvCell{text, start, true}, end, nil
}

func (s *csvScanner) endsCell(i int) bool {
	return i == len(s.text) || s.text[i] == s.separator || s.text[i] == '\n' || s.text[i] == '\r'
}

func (s *csvScanner) isPadding(c byte) bool { return (c == ' ' || c == '\t') && c != s.separator }

func (s *csvScanner) skipPadding(i int) int {
	for i < len(s.text) && s.isPadding(s.text[i]) {
		i++
	}
	return i
}

// sample returns the first rows, up to any fault, and leaves s where it was.
func (s csvScanner) sample() []csvRow {
	const enoughRows, enoughBytes = 64, 1 << 20
	var rows []csvRow
	for limit := s.offset + enoughBytes; len(rows) < enoughRows && (s.offset < limit || len(rows) < 3); {
		var row csvRow
		if ok, _ := s.next(&row); !ok { // the reading proper reports the fault
			break
		}
		rows = append(rows, row)
	}
	return rows
}
