package repair

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// split cuts a line into trimmed cells. Unlike in strict TOON, only a quote at
// the start of a cell protects delimiters, so 5" nails is one cell.
func split(p piece, delimiter byte) (cells []piece) {
	for {
		p = p.trim()
		end := 0
		if strings.HasPrefix(p.text, `"`) {
			end = quotedCellEnd(p.text, delimiter)
		} else if strings.HasPrefix(p.text, "'") {
			end = singleQuotedCellEnd(p.text, delimiter)
		}
		length := strings.IndexByte(p.text[end:], delimiter)
		if length < 0 {
			return append(cells, p)
		}
		cells, p = append(cells, p.until(end+length).trim()), p.from(end+length+1)
	}
}

// quotedCellEnd returns the offset after the quote that closes a cell, taking
// any quotes inside it in pairs.
func quotedCellEnd(text string, delimiter byte) int {
	end := 0
	for {
		length := quoteEnd(text[end:])
		if length < 0 {
			return len(text)
		}
		end += length
		next := strings.IndexAny(text[end:], `"`+string(delimiter))
		if next < 0 || text[end+next] == delimiter {
			return end
		}
		end += next
	}
}

// singleQuotedCellEnd returns the offset after a cell such as 'Smith, John', or
// 0. Without the space, the quotes may as well be apostrophes in two cells.
func singleQuotedCellEnd(text string, delimiter byte) int {
	inner, after, closed := strings.Cut(text[1:], "'")
	if !closed || !strings.Contains(inner, ", ") || after != "" && after[0] != delimiter {
		return 0
	}
	return len(inner) + 2
}

// rowCells returns one cell for each of a table's leaves.
func (t *reader) rowCells(tb *table, row piece) ([]piece, error) {
	cells, width := split(row, tb.delimiter), len(tb.leaves)
	last := cells[len(cells)-1]
	switch {
	case len(cells) == width+1 && last.text == "":
		t.fix(last.at, fixDelimiter, "ignored a delimiter at the end of a line")
		return cells[:width], nil
	case strings.HasPrefix(last.text, `"`) && quoteEnd(last.text) < 0:
		return nil, t.unclosed(last)
	case t.isLast(row) && last.text == "":
		return nil, t.refuse(row.end(), CutOff, "the reply was cut off inside a row; send all of it")
	case len(cells) < width || row.text == "":
		return nil, t.refuse(row.at, MissingData, "the row has %d of the header's %d cells; write every cell, with null for one that has no value", len(cells), width)
	case len(cells) > width:
		if joined := t.rejoin(tb, cells); joined != nil {
			t.fix(row.at, fixPunctuation, "read an unquoted delimiter as part of the only cell that can hold it")
			return joined, nil
		}
		return nil, t.refuse(row.at, Ambiguous, "the row has %d cells but the header has %d; quote any value that holds %q", len(cells), width, tb.delimiter)
	}
	if values := unlabelled(cells, tb.fields); values != nil {
		t.fix(row.at, fixHeader, "removed field names from a row's cells")
		return values, nil
	}
	return cells, nil
}

// unlabelled returns the values of cells that each start with their own field's name, or nil.
func unlabelled(cells []piece, columns []column) (values []piece) {
	if len(cells) != len(columns) || len(cells) < 2 {
		return nil
	}
	for i, cell := range cells {
		name := columns[i].name
		if columns[i].group != nil || !strings.HasPrefix(cell.text, name+":") && !strings.HasPrefix(cell.text, name+"=") {
			return nil
		}
		values = append(values, cell.from(len(name)+1).trim())
	}
	return values
}

// rejoin finds the one column in which a row's surplus delimiters are text. It
// returns nil if the schema allows them in no column, or in more than one way.
func (t *reader) rejoin(tb *table, cells []piece) []piece {
	surplus := len(cells) - len(tb.leaves)
	// Columns before the holder keep their cells, and those after it take
	// cells from the end. So the holder is between the first column that does
	// not fit the one way, and the last that does not fit the other.
	low, high := 0, len(tb.leaves)-1
	for i, l := range tb.leaves {
		if !l.accepts(cells[i]) {
			high = min(high, i)
		}
		if !l.accepts(cells[i+surplus]) {
			low = i
		}
	}
	holder := -1
	for i, l := range tb.leaves {
		// With several surplus cells, two columns could also share them.
		if candidate := low <= i && i <= high; l.want.takesAnyText() && (candidate || surplus > 1) {
			if holder >= 0 || !candidate || l.want == nil {
				return nil
			}
			holder = i
		}
	}
	if holder < 0 {
		return nil
	}
	parts := cells[holder : holder+surplus+1]
	for i, part := range parts {
		// Without a space after it, a comma more likely sets off a surplus
		// cell, or is inside a number, as in 1,200.
		if part.text == "" || part.text[0] == '"' || strings.HasSuffix(part.text, `\`) || i > 0 && t.text[part.at-1] != ' ' {
			return nil
		}
	}
	text := piece{t.text[parts[0].at:parts[surplus].end()], parts[0].at}
	return slices.Concat(cells[:holder], []piece{text}, cells[holder+surplus+1:])
}

func (l leaf) accepts(cell piece) bool {
	kind, text := kindOf(cell.text), strings.Trim(cell.text, `"`)
	if l.want.fits(kind, text) {
		return true
	}
	_, _, converts := l.want.convert(kind, text)
	return converts
}

// kindOf returns the type of a value as TOON spells it (§4).
func kindOf(text string) tape.Kind {
	switch {
	case text == "null":
		return tape.Null
	case text == "true" || text == "false":
		return tape.Bool
	case tape.IsNumber([]byte(text)):
		return tape.Number
	}
	return tape.String
}
