package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// Printable returns text as one line that can only be read, not obeyed. Control
// characters, the marks that reorder text and invalid bytes become escapes such
// as \x1b and \u202e.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// printableLines is [Printable] for a [Code] block, whose tabs and line ends stay.
func printableLines(text string) []string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		parts := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		for j, part := range parts {
			parts[j] = Printable(part)
		}
		lines[i] = strings.Join(parts, "\t")
	}
	return lines
}

// width returns the number of terminal columns that printable text takes.
func width(text string) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(text)
		}
	}
	return len(text)
}

// characters splits text into what a reader sees as single characters.
func characters(text string) []string {
	var all []string
	for state := -1; text != ""; {
		var character string
		character, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		all = append(all, character)
	}
	return all
}

// fitting returns how many of the first characters fit in so many columns.
func fitting(characters []string, columns int) int {
	for i, character := range characters {
		if columns -= width(character); columns < 0 {
			return i
		}
	}
	return len(characters)
}

// shorten cuts the middle out of text that is too wide. Paths and tools' names
// tend to differ at their ends.
func shorten(text string, columns int) string {
	if width(text) <= columns {
		return text
	}
	all := characters(text)
	head := strings.Join(all[:fitting(all, (columns-1)/2)], "")
	backward := slices.Clone(all)
	slices.Reverse(backward)
	tail := all[len(all)-fitting(backward, columns-1-width(head)):]
	return head + "…" + strings.Join(tail, "")
}

// wrap breaks text into lines between words, and inside a word that is wider
// than a line. It returns at least one line.
func wrap(text string, columns int) []string {
	if width(text) <= columns {
		return []string{text}
	}
	var lines []string
	line := ""
	for word := range strings.SplitSeq(text, " ") {
		if line != "" {
			if width(line)+1+width(word) <= columns {
				line += " " + word
				continue
			}
			lines = append(lines, line)
		}
		rest := characters(word)
		for n := max(1, fitting(rest, columns)); n < len(rest); n = max(1, fitting(rest, columns)) {
			lines = append(lines, strings.Join(rest[:n], ""))
			rest = rest[n:]
		}
		line = strings.Join(rest, "")
	}
	return append(lines, line)
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
