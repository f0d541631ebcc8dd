package finder

import (
	"bytes"
	"strings"
)

// longestLeadIn bounds the search for a line's start, and so keeps Find linear.
const longestLeadIn = 300

// mayPrecede is a quick test of the character before a bracket.
func mayPrecede(before []byte) bool {
	c := before[len(before)-1]
	return c == '\n' || c == ' ' || c == '\t' || c == ':' || c == '>' || c >= 0x80 && bytes.HasSuffix(before, []byte("："))
}

// mayStartAt reports whether data could be printed after some text: at the start
// of a line that continues no statement, or after a few words that introduce it.
func mayStartAt(before []byte, fenced bool) bool {
	near := before[max(0, len(before)-longestLeadIn):]
	lineStart := bytes.LastIndexByte(near, '\n') + 1
	if lineStart == 0 && len(near) < len(before) {
		return false
	}
	if lead := near[lineStart:]; len(bytes.TrimLeft(lead, space)) > 0 {
		return isLeadIn(lead)
	}
	previous := bytes.TrimRight(near, space)
	if len(previous) == 0 {
		return fenced || lineStart == len(near)
	}
	isOpen := strings.IndexByte(`([{,=\`, previous[len(previous)-1]) >= 0 || bytes.HasSuffix(previous, []byte("=>"))
	return lineStart == len(near) && (!isOpen || bytes.HasSuffix(previous, []byte("==="))) // which ends a heading
}

func isLeadIn(line []byte) bool {
	text := bytes.TrimRight(line, space)
	for _, flourish := range []string{"**", " -", "!"} {
		if words, found := bytes.CutSuffix(text, []byte(flourish)); found && len(words) > 0 {
			text = words
		}
	}
	last := text[len(text)-1]
	switch {
	case line[0] == ' ' || line[0] == '\t' || line[0] == '"' || line[0] == '\'':
		return false
	case last == '>':
		return len(text) == len(line) && line[0] == '<' // a tag, not an arrow
	case last != ':' && last != '.' && last != ']' && last != ')' && !isWordByte(last):
		return false
	case bytes.ContainsAny(text, "{;") || bytes.Count(text, []byte("`"))%2 == 1:
		return false
	case bytes.Contains(text, []byte(" = ")) || bytes.Count(text, []byte("(")) != bytes.Count(text, []byte(")")):
		return false
	}
	first, _, _ := bytes.Cut(text, []byte(" "))
	return !isKeyword(string(bytes.TrimSuffix(first, []byte(":")))) && !isSearchHit(first)
}

// followsKey reports whether a line so far is one name in lower case and a colon.
func followsKey(before []byte) bool {
	near := before[max(0, len(before)-longestLeadIn):]
	key, found := bytes.CutSuffix(bytes.TrimRight(near[bytes.LastIndexByte(near, '\n')+1:], " "), []byte(":"))
	return found && len(key) > 0 && 'a' <= key[0] && key[0] <= 'z' && bytes.IndexByte(key, ' ') < 0
}

func isKeyword(word string) bool {
	switch word {
	case "return", "yield", "export", "default", "const", "let", "var", "def", "lambda", "assert", "print", "echo",
		"if", "else", "elif", "for", "while", "case", "in", "import", "from", "func", "type":
		return true
	}
	return false
}

// isSearchHit reports whether a line opens as in main.go:12:, so that the rest is a file's text.
func isSearchHit(word []byte) bool {
	name, rest, _ := bytes.Cut(word, []byte(":"))
	number, _, found := bytes.Cut(rest, []byte(":"))
	return isNumber(name) && bytes.IndexByte(rest, ':') < 0 && len(name) < len(word) ||
		found && isNumber(number) && bytes.ContainsAny(name, "./") && !isDigit(name[0])
}

// mayEndAt reports whether what follows data is prose or nothing, rather than
// the rest of an expression.
func mayEndAt(after []byte) bool {
	if !endsLine(after) {
		rest := bytes.TrimPrefix(after, []byte("."))
		return endsLine(rest) || bytes.HasPrefix(rest, []byte("</")) || bytes.HasPrefix(rest, []byte("```")) ||
			len(rest) > 1 && rest[0] == ' ' && (isWordByte(rest[1]) || rest[1] == '(')
	}
	next := bytes.TrimLeft(after, space)
	return len(next) == 0 || strings.IndexByte(")]},;", next[0]) < 0
}

func endsLine(after []byte) bool {
	rest := bytes.TrimLeft(after, " \t\r")
	return len(rest) == 0 || rest[0] == '\n'
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNumber(text []byte) bool { return len(text) > 0 && len(bytes.TrimLeft(text, "0123456789")) == 0 }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c >= 0x80
}

// A fence is a block of Markdown between lines of backticks.
type fence struct {
	open, close    int  // the bounds of the block, with those lines
	start, end     int  // and without them
	holdsOutput    bool // it is labelled as JSON or as plain text, or not at all
	mayHoldLiteral bool // it is labelled as a language that data is printed in
}

func nextFence(text []byte, from int) (f fence, found bool) {
	open, marks, label := fenceLine(text, from, "```")
	if open < 0 {
		return f, false
	}
	f = fence{open: open, start: lineEnd(text, open), end: len(text), close: len(text)}
	for i := f.start; i < len(text); {
		at, _, rest := fenceLine(text, i, marks)
		if at < 0 {
			break
		} else if i = lineEnd(text, at); rest == "" {
			f.end, f.close = at, i
			break
		}
	}
	switch language, _, _ := strings.Cut(strings.ToLower(label), " "); language {
	case "", "json", "jsonl", "ndjson", "jsonc", "json5", "geojson", "text", "txt", "plaintext", "output", "console", "log":
		f.holdsOutput = true
	case "python", "py", "javascript", "js":
		f.mayHoldLiteral = true
	}
	return f, true
}

// fenceLine finds the next line that opens with some backticks, and returns its
// offset, all of its backticks and the rest of it. The offset is -1 if there is none.
func fenceLine(text []byte, from int, least string) (at int, marks, rest string) {
	for i := from; ; {
		n := bytes.Index(text[i:], []byte(least))
		if n < 0 {
			return -1, "", ""
		}
		before := bytes.TrimRight(text[from:i+n], " ")
		line := text[i+n : lineEnd(text, i+n)]
		label := bytes.TrimLeft(line, "`")
		if (len(before) == 0 || before[len(before)-1] == '\n') && bytes.IndexByte(label, '`') < 0 {
			return from + len(before), string(line[:len(line)-len(label)]), string(bytes.TrimSpace(label))
		}
		i += n + len(line)
	}
}

func lineEnd(text []byte, i int) int {
	if n := bytes.IndexByte(text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(text)
}
