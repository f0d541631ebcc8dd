package render

import (
	"cmp"
	_ "embed"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
)

// Stylesheet styles what [HTMLFragment] writes. Its rules reach only inside the
// class "report", and its colours are custom properties on :root, named --tp-*,
// that follow the reader's light or dark setting.
//
//go:embed report.css
var Stylesheet string

// HTML writes a page as one self-contained file, with no scripts and nothing to
// fetch.
func HTML(w io.Writer, page *Page) error {
	var h htmlWriter
	h.printf(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%sbody { margin: 0; background: var(--tp-page); }
main { max-width: 66rem; margin: 0 auto; padding: clamp(1rem, 4vw, 3rem); }
</style>
</head>
<body>
<main>
`, cmp.Or(page.Title, "tokpare"), markup(Stylesheet))
	h.page(page)
	h.printf("</main>\n</body>\n</html>\n")
	_, err := io.WriteString(w, h.out.String())
	return err
}

// HTMLFragment writes a page as one article element, for a document that loads
// [Stylesheet]. It has no IDs and no inline styles, so several can share a
// document under a strict content security policy.
func HTMLFragment(w io.Writer, page *Page) error {
	var h htmlWriter
	h.page(page)
	_, err := io.WriteString(w, h.out.String())
	return err
}

type htmlWriter struct{ out strings.Builder }

// markup is text of our own, which printf leaves as it is.
type markup string

// printf escapes every argument that is a string. It does the one job that we
// need of html/template, which would add to every command's start-up time.
func (h *htmlWriter) printf(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(Printable(text))
		}
	}
	fmt.Fprintf(&h.out, format, args...)
}

// optional prints text in a format, unless the text is empty.
func (h *htmlWriter) optional(format, text string) {
	if text != "" {
		h.printf(format, text)
	}
}

// class returns the attribute for the names that are not empty.
func class(names ...string) markup {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) == 0 {
		return ""
	}
	return markup(` class="` + strings.Join(names, " ") + `"`)
}

func classIf(condition bool, name string) string {
	if condition {
		return name
	}
	return ""
}

func (t Tone) class() string {
	return [...]string{Good: "good", Bad: "bad", Warning: "warning", Muted: "muted"}[t]
}

func (k ColumnKind) class() string {
	return [...]string{Name: "name", Number: "number", Prose: "prose", Bar: "bar"}[k]
}

func (h *htmlWriter) page(page *Page) {
	h.printf("<article class=\"report\">\n")
	h.optional("<h1>%s</h1>\n", page.Title)
	h.optional("<p class=\"subtitle\">%s</p>\n", page.Subtitle)
	for _, block := range page.Blocks {
		block.html(h)
	}
	h.printf("</article>\n")
}

func (heading Heading) html(h *htmlWriter) {
	h.printf("<h2><bdi>%s</bdi>", heading.Text)
	h.optional(" <small>%s</small>", heading.Detail)
	h.printf("</h2>\n")
}

func (n Note) html(h *htmlWriter) {
	h.printf("<p%s>", class(classIf(n.isVerdict(), "verdict"), n.Tone.class()))
	h.optional("<strong>%s:</strong> ", n.Label)
	h.printf("%s</p>\n", n.Text)
}

func (facts Facts) html(h *htmlWriter) {
	const longValue = 18 // beyond this it is a phrase, not a figure
	h.printf("<dl>\n")
	for _, fact := range facts {
		h.printf("<div><dt>%s</dt><dd%s>%s</dd>",
			fact.Label, class(fact.Tone.class(), classIf(width(fact.Value) > longValue, "long")), fact.Value)
		h.optional(`<dd class="detail">%s</dd>`, fact.Detail)
		h.printf("</div>\n")
	}
	h.printf("</dl>\n")
}

func (c Code) html(h *htmlWriter) {
	h.printf("<pre tabindex=\"0\"><code>%s</code></pre>\n", markup(html.EscapeString(strings.Join(printableLines(c.Text), "\n"))))
}

// figure wraps what draw writes in a card.
func (h *htmlWriter) figure(title string, draw func()) {
	h.printf("<figure>\n")
	h.optional("<figcaption>%s</figcaption>\n", title)
	draw()
	h.printf("</figure>\n")
}

func (t Table) html(h *htmlWriter) {
	if len(t.Rows) == 0 || t.Charted {
		return
	}
	scales := t.scales()
	h.figure(t.Title, func() {
		// The tab stop lets a keyboard scroll a table that is too wide.
		h.printf("<div class=\"scroll\" tabindex=\"0\"><table>\n")
		h.tableHead(t.Columns)
		h.printf("<tbody>\n")
		for _, row := range t.Rows {
			h.tableRow(t.Columns, row, scales)
		}
		h.printf("</tbody>\n</table></div>\n")
	})
}

func (h *htmlWriter) tableHead(columns []Column) {
	h.printf("<thead>\n")
	if slices.ContainsFunc(columns, func(c Column) bool { return c.Group != "" }) {
		h.printf("<tr>")
		for start, end := range groups(len(columns), func(i int) string { return columns[i].Group }) {
			if group := columns[start].Group; group == "" {
				h.printf("<td></td>")
			} else {
				h.printf(`<th scope="colgroup" colspan="%d"><span>%s</span></th>`, end-start, group)
			}
		}
		h.printf("</tr>\n")
	}
	h.printf("<tr>")
	for _, column := range columns {
		h.printf(`<th scope="col"%s>%s</th>`, class(column.Kind.class()), column.Header)
	}
	h.printf("</tr>\n</thead>\n")
}

func (h *htmlWriter) tableRow(columns []Column, row Row, scales []extent) {
	h.printf("<tr%s>", class(classIf(row.Strong, "strong"), classIf(row.Total, "total")))
	const longName = 24 // beyond this it may wrap
	filled := 0
	for ; filled < len(columns) && !row.remarkAt(filled); filled++ {
		cell, kind := row.cell(filled), columns[filled].Kind
		h.printf("<td%s>", class(kind.class(), cell.Tone.class(), classIf(kind == Name && width(cell.Text) > longName, "long")))
		if kind == Bar {
			h.cellBar(scales[filled], cell.Value)
		} else if cell.Link != "" {
			h.printf(`<a href="%s">%s</a>`, cell.Link, cell.Text)
		} else {
			h.printf("%s", cell.Text)
		}
		h.printf("</td>")
	}
	if row.Remark != "" {
		if filled == len(columns) {
			h.printf("</tr>\n<tr class=\"continued\">")
			filled = 0
		}
		h.printf(`<td class="prose muted" colspan="%d">%s</td>`, len(columns)-filled, row.Remark)
	}
	h.printf("</tr>\n")
}
