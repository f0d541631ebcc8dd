package input

import (
	"bytes"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file works out where a table is: its separator and its header row.

const separators = "\t;,|"

// separatorLine reads the line "sep=;" by which a file tells Excel its
// separator, and returns the offset after it.
func separatorLine(text []byte) (separator byte, end int) {
	start := len(text) - len(bytes.TrimLeft(text, "\r\n"))
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	declared := bytes.Trim(line, "\"\r")
	if len(declared) != len("sep=;") || !bytes.EqualFold(declared[:len("sep=")], []byte("sep=")) {
		return 0, 0
	}
	return declared[len("sep=")], start + len(line)
}

// guessSeparator returns the separator that gives the most rows the width of
// their header. It is the usual one unless another does better.
func guessSeparator(text []byte, start int, usual byte) (byte, error) {
	best, bestScore, rival := usual, separatorScore(text[start:], usual), byte(0)
	for _, candidate := range []byte(separators) {
		if candidate == usual {
			continue
		}
		if score := separatorScore(text[start:], candidate); score > bestScore {
			best, bestScore, rival = candidate, score, 0
		} else if score == bestScore && score > 0 {
			rival = candidate
		}
	}
	switch {
	case best == '\t' || rival == '\t': // cells seldom hold tabs
		return '\t', nil
	case rival != 0:
		return 0, tape.ErrorAt(text, start, remedy.Errorf("both %q and %q could separate the cells; choose one with %s", best, rival, remedy.CSVSeparator))
	}
	return best, nil
}

// separatorScore counts the first rows that are as wide as their header. It is
// zero if the separator makes no table.
func separatorScore(text []byte, separator byte) int {
	rows := newCSVScanner(text, 0, separator).sample()
	if len(rows) == 0 {
		return 0
	}
	header := findHeader(rows)
	width, score := len(rows[header].cells), 0
	for _, row := range rows[header:] {
		if width > 1 && len(row.cells) >= rows[header].extent() && row.extent() <= width {
			score++
		}
	}
	if header > 0 && (2*score <= len(rows[header:]) || score == 1 && !rows[header].afterGap) {
		return 0 // one column, in which some cells happen to hold the separator
	}
	return score
}

// findHeader returns the index of the row that names the columns. Above it
// may stand titles, comments, and narrower rows that an empty row sets apart.
func findHeader(rows []csvRow) int {
	header, widest, onlyTitles := 0, 0, true
	for i, row := range rows {
		if i == 0 && opensWithLoneTitle(rows) {
			continue
		}
		if isComment(row) && i+1 < len(rows) && len(row.cells) != len(rows[i+1].cells) {
			continue
		}
		setApart := row.afterGap && i+1 < len(rows) && rows[i+1].extent() > widest
		if row.filled() > 1 && row.extent() > widest && namesColumns(row) && (onlyTitles || setApart) {
			header = i
		}
		if row.filled() > 1 || !namesColumns(row) {
			widest, onlyTitles = max(widest, row.extent()), false
		} else if i == 0 && len(row.cells) == 2 && row.extent() == 2 {
			widest, onlyTitles = 2, false // an unnamed index and one named column
		}
	}
	return header
}

// opensWithLoneTitle knows a title that has separators in it by what follows:
// an empty row, and then words directly above numbers. A header can be followed
// so too, but it is as wide as the table and does not read as prose.
func opensWithLoneTitle(rows []csvRow) bool {
	return len(rows) > 2 && rows[1].afterGap && !rows[2].afterGap &&
		rows[1].filled() >= rows[2].extent() && !hasNumber(rows[1:2]) && hasNumber(rows[2:3]) &&
		(rows[0].extent() != rows[1].extent() || readsAsProse(rows[0]))
}

// readsAsProse reports whether a space follows the first separator, as in "Pell, Ann".
func readsAsProse(row csvRow) bool {
	first := row.cells[0]
	return len(row.cells) > 1 && !first.quoted && row.cells[1].offset > first.offset+len(first.text)+len(",")
}

func isComment(row csvRow) bool {
	return !row.cells[0].quoted && bytes.HasPrefix(row.cells[0].text, []byte("# "))
}

// namesColumns reports whether a row could be a header. Years may head later
// columns, but a number hardly ever heads the first.
func namesColumns(row csvRow) bool { return !tape.IsNumber(row.cells[0].text) }

func hasNumber(rows []csvRow) bool {
	for _, row := range rows {
		for _, cell := range row.cells {
			if len(cell.text) > 0 && classify(cell.text)&(pointNumber|commaNumber) != 0 {
				return true
			}
		}
	}
	return false
}

// locate leaves the scanner before the header, or before the first row if
// there is none.
func (t *csvTable) locate(usual byte) (err error) {
	text, options := t.text, t.opts.CSV
	separator, start := separatorLine(text)
	if options.HeaderLine > 0 {
		if start = lineOffset(text, options.HeaderLine); start == len(text) {
			return remedy.Errorf("%s names line %d, but the file ends before it", remedy.CSVHeader, options.HeaderLine)
		}
	}
	guessed := options.Separator == 0 && separator == 0
	if options.Separator != 0 {
		separator = options.Separator
	} else if guessed {
		if separator, err = guessSeparator(text, start, usual); err != nil {
			return err
		}
	}
	t.rows = newCSVScanner(text, start, separator)
	rows := t.rows.sample()
	if options.HeaderLine != 0 || len(rows) == 0 {
		return nil
	}
	header := findHeader(rows)
	if header == 0 {
		return nil
	}
	at := rows[header].offset()
	if guessed && (separator != usual || readsAsProse(rows[1])) && header == 1 && len(rows[0].cells) == 1 &&
		!rows[1].afterGap && len(rows[1].cells) == 2 && !hasNumber(rows[2:]) {
		return tape.ErrorAt(text, at, remedy.Errorf("this could be a header below a title, or a value in a table of one column; name the separator with %s", remedy.CSVSeparator))
	}
	t.rows.offset = bytes.LastIndexAny(text[:at], "\r\n") + 1
	t.warn(at, "took this line as the header, and left out the title or notes above it; %s names another line", remedy.CSVHeader)
	return nil
}

// lineOffset returns where a line starts, counting from 1.
func lineOffset(text []byte, number int) int {
	offset := 0
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			break
		}
		offset += len(line)
	}
	return offset
}
