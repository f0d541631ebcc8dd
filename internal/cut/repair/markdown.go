package repair

import (
	"slices"
	"strconv"
	"strings"
)

// This file reads the tables and lists of Markdown.

var bullet = pattern(`^[-*•] +`)

func isBarred(p piece) bool {
	return len(p.text) > 2 && p.text[0] == '|' && strings.HasSuffix(p.text, "|")
}

func (t *reader) atMarkdownTable() bool {
	return len(t.rest) > 1 && isBarred(t.rest[0].piece) && isBarred(t.rest[1].piece) && isRule(t.rest[1].piece)
}

// markdownTable reads a table whose first row, and not its header, names the fields.
func (t *reader) markdownTable(h header, want expectation, s *scope) error {
	names := t.take()
	h.brackets, h.delimiter = true, '|'
	for _, cell := range split(names.inside(), '|') {
		h.fields = append(h.fields, column{name: strings.Trim(cell.text, "*`\"")})
	}
	t.fix(names.at, fixHeader, "took the field names from a Markdown table")
	return t.table(h, want, s)
}

// withoutBars makes plain rows of those of a Markdown table. A rule among them
// leaves no doubt that they are; without one, their width must show it.
func (t *reader) withoutBars(tb *table, rows []piece) ([]piece, error) {
	isWide := func(row piece) bool { return len(split(row, '|')) == len(tb.leaves)+2 }
	if !every(rows, isBarred) || !slices.ContainsFunc(rows, isRule) && !every(rows, isWide) {
		return rows, nil
	}
	if i := slices.IndexFunc(rows[min(2, len(rows)):], isRule); i >= 0 {
		return nil, t.secondAnswer(rows[i+1].at)
	}
	t.fix(rows[0].at, fixDelimiter, "read the rows of a Markdown table")
	if tb.delimiter = '|'; len(rows) > 1 && isRule(rows[1]) && (tb.namesIn(rows[0]) > 0 || len(rows) != tb.count+1) {
		rows = rows[1:] // What is above the rule is a heading.
	}
	rows = slices.DeleteFunc(rows, isRule)
	for i, row := range rows {
		rows[i] = row.inside()
	}
	return rows, nil
}

// withoutMarkers removes the bullets, or the numbers from 1 up, that all of a list's lines start with.
func withoutMarkers(items []piece) []piece {
	bare := make([]piece, len(items))
	for i, item := range items {
		marker := bullet().FindString(item.text)
		if n := strconv.Itoa(i + 1); strings.HasPrefix(item.text, n+". ") || strings.HasPrefix(item.text, n+") ") {
			marker = item.text[:len(n)+2]
		}
		if marker == "" {
			return items
		}
		bare[i] = item.from(len(marker)).trim()
	}
	return bare
}
