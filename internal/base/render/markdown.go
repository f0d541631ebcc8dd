package render

import (
	"io"
	"slices"
	"strings"
)

// Markdown writes a page as GitHub-flavoured Markdown, with its tables lined up
// so that the source reads well too.
func Markdown(w io.Writer, page *Page) error {
	var m markdownWriter
	if page.Title != "" {
		m.block("# " + escapeMarkdown(page.Title))
	}
	m.block(markdownParagraph(page.Subtitle))
	for _, block := range page.Blocks {
		block.markdown(&m)
	}
	_, err := io.WriteString(w, m.out.String())
	return err
}

type markdownWriter struct{ out strings.Builder }

func (m *markdownWriter) block(lines ...string) {
	text := strings.Join(lines, "\n")
	if text == "" {
		return
	}
	if m.out.Len() > 0 {
		m.out.WriteByte('\n')
	}
	m.out.WriteString(text + "\n")
}

// escapeMarkdown escapes what could start markup inside a line, and no more.
func escapeMarkdown(text string) string {
	text = strings.TrimSpace(Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	maths := strings.Count(text, "$") > 1
	var b strings.Builder
	for i := range len(text) {
		switch c := text[i]; {
		case strings.IndexByte("\\`*[]<>|&~#", c) >= 0,
			c == '_' && (!inWord(i-1) || !inWord(i+1)),
			c == '$' && maths,
			c == ':' && strings.HasPrefix(text[i:], "://"), // a bare address would become a link
			c == '.' && strings.HasSuffix(text[:i], "www"):
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// markdownParagraph also escapes what would start a list or a rule.
func markdownParagraph(text string) string {
	text = escapeMarkdown(text)
	if strings.IndexAny(text, "-+=") == 0 {
		return `\` + text
	}
	rest := strings.TrimLeft(text, "0123456789")
	if marker, _, _ := strings.Cut(rest, " "); rest != text && (marker == "." || marker == ")") {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}

func markdownBold(escaped string) string {
	if escaped == "" {
		return ""
	}
	return "**" + escaped + "**"
}

func (h Heading) markdown(m *markdownWriter) {
	m.block("## " + escapeMarkdown(h.Text))
	m.block(markdownParagraph(h.Detail))
}

func (n Note) markdown(m *markdownWriter) {
	switch {
	case n.Label != "":
		m.block("> " + markdownBold(escapeMarkdown(n.Label)+":") + " " + escapeMarkdown(n.Text))
	case n.isVerdict():
		m.block("> " + markdownParagraph(n.Text))
	default:
		m.block(markdownParagraph(n.Text))
	}
}

func (facts Facts) markdown(m *markdownWriter) {
	lines := make([]string, len(facts))
	for i, fact := range facts {
		lines[i] = "- " + markdownParagraph(fact.Label) + ": " + markdownBold(escapeMarkdown(fact.Value))
	}
	m.block(lines...)
}

func (c Code) markdown(m *markdownWriter) {
	fence := "```"
	for strings.Contains(c.Text, fence) {
		fence += fence
	}
	m.block(slices.Concat([]string{fence + "text"}, printableLines(c.Text), []string{fence})...)
}

// markdown leaves out bars, which do not line up in a proportional font. A
// remark stands in a last column of its own.
func (t Table) markdown(m *markdownWriter) {
	if len(t.Rows) == 0 {
		return
	}
	var columns [][]string
	for i, column := range t.Columns {
		if column.Kind == Bar {
			continue
		}
		header := column.Header
		if column.Group != "" {
			header = strings.TrimSuffix(column.Group+": "+header, ": ")
		}
		columns = append(columns, t.markdownColumn(header, column.Kind, func(row Row) string { return row.cell(i).Text }))
	}
	if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Remark != "" }) {
		note := func(row Row) string { return row.Remark }
		if last := len(t.Columns) - 1; t.Columns[last].Kind == Prose && t.Columns[last].Header == "" {
			columns = columns[:len(columns)-1] // it holds notes already
			note = func(row Row) string { return strings.TrimSpace(row.cell(last).Text + " " + row.Remark) }
		}
		columns = append(columns, t.markdownColumn("Note", Prose, note))
	}
	lines := make([]string, len(t.Rows)+2)
	for y := range lines {
		for _, column := range columns {
			lines[y] += "| " + column[y] + " "
		}
		lines[y] += "|"
	}
	m.block(markdownBold(escapeMarkdown(t.Title)))
	m.block(lines...)
}

// markdownColumn returns a column's header, rule and cells, padded alike.
func (t Table) markdownColumn(header string, kind ColumnKind, textOf func(Row) string) []string {
	const maxPadding = 40 // one long cell should not stretch every line
	cells := []string{escapeMarkdown(header), "---"}
	for _, row := range t.Rows {
		text := escapeMarkdown(textOf(row))
		if (row.Strong || row.Total) && kind != Prose {
			text = markdownBold(text)
		}
		cells = append(cells, text)
	}
	columns := 0
	for _, cell := range cells {
		if w := width(cell); w <= maxPadding {
			columns = max(columns, w)
		}
	}
	for i, cell := range cells {
		if pad := spaces(columns - width(cell)); kind == Number {
			cells[i] = pad + cell
		} else {
			cells[i] = cell + pad
		}
	}
	if cells[1] = strings.Repeat("-", columns); kind == Number {
		cells[1] = cells[1][1:] + ":"
	}
	return cells
}

func (BarChart) markdown(*markdownWriter)  {}
func (LineChart) markdown(*markdownWriter) {}
