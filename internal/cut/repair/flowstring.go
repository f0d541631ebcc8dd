package repair

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	doubleQuotes = `"“”„«»`
	apostrophes  = `'‘’`
)

func isQuote(c rune) bool { return strings.ContainsRune(doubleQuotes+apostrophes, c) }

var (
	afterString  = pattern(`^([ \t\x{a0}\x{200b}]*([,:\]})，：\r\n]|//|/\*|# |$)| +"[^"\n]*" ?:)`)
	holdsMembers = pattern(`["”'’] ?(:|, *["“'‘]|[\]}] ?,)`)
)

// str reads a string, in straight or curly quotes.
func (f *flow) str() (string, error) {
	p := f.ahead()
	opening, size := utf8.DecodeRuneInString(p.text)
	inside, end := p.from(size), -1
	if size == 1 {
		if end = quoteEnd(p.text); end < 0 {
			return "", f.unclosed(p)
		}
		inside = p.until(end - 1).from(1)
	}
	if end < 0 || end < len(p.text) && !strings.ContainsAny(p.text[end:end+1], ",:]}\n") && !afterString().MatchString(p.text[end:]) {
		if length, closing := pairedEnd(p.text[size:], opening); length >= 0 {
			inside, end = p.from(size).until(length), size+length+closing
			if size == 1 {
				f.fix(p.at, fixPunctuation, "read unescaped quotes as part of the text")
			}
		} else if end < 0 {
			return "", f.unclosed(p)
		}
	}
	switch {
	case size > 1:
		f.loose("read curly quotes as straight ones")
	case opening == '\'':
		f.loose("read single quotes")
	case strings.ContainsFunc(inside.text, func(c rune) bool { return c < ' ' }):
		f.loose("read a line break or tab inside a string")
	}
	f.quotes = f.quotes || strings.ContainsRune(doubleQuotes, opening)
	f.pos += end
	return f.unescape(inside)
}

// pairedEnd finds the quote that closes a string with further quotes in it, and
// that quote's size. Those inside must pair up as in prose, on one line, and
// must not look like the seam between two values. Otherwise the length is -1.
func pairedEnd(text string, opening rune) (length, size int) {
	quotes := doubleQuotes
	if !strings.ContainsRune(quotes, opening) {
		quotes = apostrophes
	}
	if opening < utf8.RuneSelf {
		quotes = string(opening)
	}
	open, seen, before := false, false, ' '
	for i, c := range text {
		after := text[i+utf8.RuneLen(c):]
		next, _ := utf8.DecodeRuneInString(after)
		switch {
		case c == '\n':
			return -1, 0
		case before == '\\':
			c = 'x' // It is escaped, and escapes nothing itself.
		case !strings.ContainsRune(quotes, c):
		case strings.ContainsRune(apostrophes, c) && unicode.IsLetter(before) && unicode.IsLetter(next):
		case open && before != ' ':
			open = false
		case !open && afterString().MatchString(after):
			if seen && holdsMembers().MatchString(text[:i]) {
				return -1, 0
			}
			return i, utf8.RuneLen(c)
		case !open && next != ' ' && !isQuote(next) && (strings.ContainsRune(" (=", before) || unicode.Is(unicode.Lo, before)):
			open, seen = true, true
		case open || !unicode.IsDigit(before) || !afterInches().MatchString(after):
			return -1, 0
		}
		before = c
	}
	return -1, 0
}

var afterInches = pattern(`^( \pL|")`)
