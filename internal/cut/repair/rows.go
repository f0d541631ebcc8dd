package repair

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file decides which lines are a table's rows. The evidence is the
// declared count, and how a line compares with the rows above it.

// A body is the rows of a table so far.
type body struct {
	*table
	rows     []line
	found    int  // rows of data, which a heading or a rule is not
	indented bool // some row is deeper than the header
	spaced   bool // some row has a space after a delimiter, as prose has
	wordy    bool // some row has a word in lower case after a space
	stops    bool // some row ends as a sentence does
}

func (b *body) due() bool { return b.found < b.count }

func (b *body) isFull() bool { return b.count > 0 && b.found >= b.count }

func (b *body) add(l line) {
	b.rows = append(b.rows, l)
	if isRule(l.piece) || len(b.rows) == 1 && b.namesIn(l.piece) == len(b.leaves) {
		return
	}
	b.found++
	b.wordy = b.wordy || laterWord().MatchString(l.text)
	b.indented = b.indented || l.indent > b.indent
	b.spaced, b.stops = b.spaced || b.isSpaced(l.piece), b.stops || endsSentence(l.text)
}

var (
	laterWord  = pattern(` \p{Ll}`)
	laterWords = pattern(`\pL \p{Ll}+ \p{Ll}`)
)

// repeatsOneWord knows a row such as string,string.
func (tb *table) repeatsOneWord(row piece) bool {
	cells := split(row, tb.delimiter)
	return len(cells) > 1 && tb.isAllText(row) && every(cells, func(cell piece) bool { return cell.text == cells[0].text && isName(cell.text) })
}

// isSpaced reports whether a line has a space after each of its delimiters.
func (tb *table) isSpaced(p piece) bool {
	d := string(tb.delimiter)
	return strings.Contains(p.text, d) && strings.Count(p.text, d) == strings.Count(p.text, d+" ")
}

// readsAsProse reports whether a line has marks of a sentence that the rows above it lack.
func (b *body) readsAsProse(l line) bool {
	if len(b.leaves) == 1 {
		return isPleasantry(l.text) || !b.stops && isSentence(l.text) && wordCount(l.text) > 2
	}
	return b.isSpaced(l.piece) && !strings.Contains(l.text, `"`) &&
		(!b.spaced && b.found > 0 || isPleasantry(l.text) || !b.stops && endsSentence(l.text))
}

func (t *reader) gatherRows(tb *table, s *scope) (rows []piece, err error) {
	b := body{table: tb}
	if tb.inline.text != "" {
		b.add(line{piece: tb.inline, indent: tb.indent})
	}
	for len(t.rest) > 0 {
		l := t.rest[0]
		if isRow, err := t.isRowOf(&b, l, s); err != nil {
			return nil, err
		} else if !isRow {
			break
		}
		if !isBarred(l.piece) {
			t.checkStep(l, tb.indent)
		}
		if l.afterBlank && b.rows != nil {
			t.fix(l.at, fixIndentation, "ignored a blank line")
		}
		b.add(t.take())
	}
	for _, l := range b.rows {
		if l.text[0] == '#' {
			if b.count > 0 && b.found > b.count || b.count <= 0 && strings.HasPrefix(l.text, "# ") {
				return nil, t.refuse(l.at, Ambiguous, "the line may be a row or a comment; quote a cell that starts with #, and correct the count")
			}
			t.fix(l.at, fixPunctuation, "read a line that starts with # as a row")
		}
		rows = append(rows, l.piece)
	}
	return rows, nil
}

// isRowOf decides whether a line is a table's next row.
func (t *reader) isRowOf(b *body, l line, s *scope) (bool, error) {
	switch {
	case isItem(l.text) && (l.indent <= s.hyphen || l.indent < b.indent):
		return false, nil
	case l.text[0] == '[' && omission().MatchString(l.text):
		return false, t.leftOut(l.piece)
	case isBarred(l.piece):
		return true, nil
	case isField(l.text):
		return t.isKeyedRow(b, l, s)
	case l.indent <= b.indent:
		return t.isLevelRow(b, l)
	}
	return true, t.checkRow(b, l)
}

// isKeyedRow decides for a line that could also be a field.
func (t *reader) isKeyedRow(b *body, l line, s *scope) (bool, error) {
	if l.indent <= b.indent || !b.fits(l.piece) || s.awaits(keyOf(l.text)) || len(b.leaves) == 1 && !b.due() {
		return false, nil
	}
	if !b.due() && strings.Contains(l.text, ": ") && unlabelled(split(l.piece, b.delimiter), b.fields) == nil {
		return false, t.refuse(l.at, Ambiguous, "the line may be a row or a field; quote a cell that holds a colon, and correct the count")
	}
	return true, nil
}

// isLevelRow decides for a line that is no deeper than the header, and so could also be talk.
func (t *reader) isLevelRow(b *body, l line) (bool, error) {
	fits, talk := b.fits(l.piece), t.atClosingTalk()
	switch {
	case talk && !fits:
		return false, nil
	case talk && b.readsAsProse(l) && hasPlainWords(l.text) && (b.indented || l.afterBlank || b.isFull()):
		return false, nil
	case talk && (b.indented || !b.due()), fits && b.readsAsProse(l) && (b.indented || !b.due() || isPleasantry(l.text)):
		return false, t.unclearRow(l)
	case fits && b.indented && b.isFull() && b.isAllText(l.piece) && len(b.leaves) > 1:
		return false, t.unclearRow(l)
	case b.indented && (!fits || len(b.leaves) == 1 && !b.due()), !fits && !b.due() && !isRow(l.text):
		return false, nil
	}
	return true, t.checkRow(b, l)
}

// hasPlainWords tells "Hope this helps, friend" from "Mary Jane Smith, New York".
func hasPlainWords(text string) bool {
	lower := slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !unicode.IsLower(rune(word[0])) })
	return len(lower) > 1 || isPleasantry(text) || endsSentence(text)
}

var summaryRow = pattern(`(?i)^\W*((grand |sub)?totals?|sum|average)\W*[,|\t]`)

// checkRow lets a line add to a count that is met, or missing, only if it is like the rows above.
func (t *reader) checkRow(b *body, l line) error {
	switch {
	case b.due() || isRule(l.piece) || ellipsis().MatchString(l.text) || omission().MatchString(l.text):
	case b.fits(l.piece) && b.readsAsProse(l), b.isFull() && (summaryRow().MatchString(l.text) || isPleasantry(l.text)), b.isFull() && !b.indented && b.isSpaced(l.piece):
		return t.unclearRow(l)
	case b.isFull() && b.fits(l.piece) && b.isAllText(l.piece) && (b.found > 1 && !b.wordy && laterWords().MatchString(l.text) || b.repeatsOneWord(l.piece)):
		return t.unclearRow(l)
	}
	return nil
}

func (t *reader) unclearRow(l line) error {
	return t.refuse(l.at, Ambiguous, "the line may be a row or a remark; indent the rows, count them, and send nothing else")
}

var ruleRow = pattern(`^[-=_─:|,+; \t]*(---|===|___|──|--[,|\t]--)[-=_─:|,+; \t]*$`)

func isRule(p piece) bool {
	return strings.IndexAny(p.text, "-=_─:|+") == 0 && ruleRow().MatchString(p.text)
}

// namesIn counts the cells of a row that spell their own column's name, in any style.
func (tb *table) namesIn(row piece) (names int) {
	if isBarred(row) {
		row = row.inside()
	}
	letters := func(text string) string {
		return strings.Map(func(c rune) rune {
			if strings.ContainsRune("*_`\"' -", c) {
				return -1
			}
			return unicode.ToLower(c)
		}, text)
	}
	for _, d := range []byte(delimiters) {
		if cells := split(row, d); len(cells) == len(tb.leaves) && names == 0 {
			for i, cell := range cells {
				if letters(cell.text) == letters(tb.leaves[i].name) {
					names++
				}
			}
		}
	}
	return names
}

// withoutHeading removes rules, and a first row that names the columns. A count
// that the rows meet as they stand says that the first is data.
func (t *reader) withoutHeading(tb *table, rows []piece) ([]piece, error) {
	underlined := len(rows) > 1 && isRule(rows[1])
	if i := slices.IndexFunc(rows, isRule); i >= 0 && (len(tb.leaves) > 1 || len(rows) != tb.count) {
		t.fix(rows[i].at, fixHeader, "ignored a rule among the rows")
		t.misread = t.misread || rows[i].text[0] == '-' // An encoder would quote it.
		rows = slices.DeleteFunc(rows, isRule)
	}
	if len(rows) == 0 || len(rows) == tb.count && (!underlined || tb.namesIn(rows[0]) == 0) {
		return rows, nil
	}
	names := tb.namesIn(rows[0])
	switch {
	case names == len(tb.leaves), underlined && len(rows) == tb.count+1:
		t.fix(rows[0].at, fixHeader, "ignored a row that repeats the field names")
		return rows[1:], nil
	case underlined, tb.count > 0 && len(rows) > tb.count && tb.mayBeHeading(rows[0], rows[1:]):
		return nil, t.refuse(rows[0].at, Ambiguous, "the line may be a row or a heading; leave out any heading, and correct the count")
	}
	return rows, nil
}

// mayBeHeading reports whether a first row has a mark of a heading that no other row has.
func (tb *table) mayBeHeading(first piece, others []piece) bool {
	if !tb.isAllText(first) || strings.Contains(first.text, `"`) {
		return false
	}
	marks := []func(piece) bool{
		tb.isAllText, tb.isSpaced, tb.repeatsOneWord, tb.echoesAName,
		func(row piece) bool { return tb.namesIn(row) > 0 },
		func(row piece) bool {
			return strings.ToUpper(row.text) == row.text && !strings.ContainsFunc(row.text, isCaseless)
		},
		func(row piece) bool { return strings.HasPrefix(row.text, "**") || strings.HasSuffix(row.text, ":") },
		func(row piece) bool {
			return every(split(row, tb.delimiter), func(cell piece) bool { return heading().MatchString(cell.text) })
		},
	}
	return slices.ContainsFunc(marks, func(has func(piece) bool) bool { return has(first) && !slices.ContainsFunc(others, has) })
}

// echoesAName reports whether a cell holds its own column's name, as Username does under name.
func (tb *table) echoesAName(row piece) bool {
	for i, cell := range split(row, tb.delimiter) {
		if i < len(tb.leaves) && len(tb.leaves[i].name) > 2 && strings.Contains(strings.ToLower(cell.text), strings.ToLower(tb.leaves[i].name)) {
			return true
		}
	}
	return false
}

func isCaseless(c rune) bool { return unicode.Is(unicode.Lo, c) }

func (tb *table) isAllText(row piece) bool {
	return !slices.ContainsFunc(split(row, tb.delimiter), func(cell piece) bool {
		return kindOf(cell.text) != tape.String || strings.IndexAny(cell.text, "0123456789") == 0
	})
}
