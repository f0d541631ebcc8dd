package repair

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// This file tells talk from data by a line's form. When in doubt a line is data,
// which is then refused if it cannot be read, whereas talk would be dropped.

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	headerLine      = pattern(`^("[^"]*"|[\pL\d_.-]*) ?\[[^\]]{0,12}\] ?(\{.*\} ?:?|:( \S+| .*[,|\t].*)?)$`)
	fieldLine       = pattern(`^[a-z_][\w.]*:( \S+( \S+)?)?$`)
	keyedLine       = pattern(`^[a-z_][\w.-]*:( |$)`)
	rowLine         = pattern(`^(- )?[^ ]*( [^ ]+)?[^ ][,|\t][^ ]`)
	jsonLine        = pattern(`^(\{\s*("|$)|\[\s*(\{|"|$))`)
	headerAfterTalk = pattern(`^[*_]*\p{Lu}[^"\[{]*[.!:][*_]* +([\w.]*\[(\d+|N)[|\t]?\](\{[^:]*\})?:( [^ ].*)?)$`)
	plausibleKey    = pattern(`^[\pL\pN_$@/.:+-][\pL\pM\pN_$@/.:+#%&()°-]*(( |'s )[\pL\pM\pN_$@/+#%&()°-]+){0,3}$`)
	numberedItem    = pattern(`^\d+[.)] `)
	footnote        = pattern(`^\[(\^\w+\]|\d+\](:? +<?https?://| +["*]?\pL|: +\S+ \S+ [^,|]*$)|[^\[\]]+\]\(http)`)
	decoration      = pattern(`^(<\w+>.*</\w+>|"""|'''|===+ .* =+)$`)
)

func isEllipsis(text string) bool { return text == "..." || text == "…" }

// isData reports whether a line is plainly part of an answer.
func isData(text string) bool {
	return strings.Contains(text, "]") && headerLine().MatchString(text) || fieldLine().MatchString(text) || jsonLine().MatchString(text) || isRow(text)
}

// isKeyedLine reports whether a line starts with a key as programs spell them.
func isKeyedLine(text string) bool { return keyedLine().MatchString(text) }

// isPlausibleKey reports whether text with no quotes could be meant as a key.
func isPlausibleKey(text string) bool {
	return isName(text) || plausibleKey().MatchString(text) && !numberedItem().MatchString(text) && !strings.Contains(text, ". ")
}

// isFootnote knows "[1] the manual". Written "[1]: text", it is also TOON, if it comes first.
func (r *reply) isFootnote(text string) bool {
	return text[0] == '[' && footnote().MatchString(text) && (!strings.Contains(text, "]:") || !strings.HasPrefix(strings.TrimSpace(r.text), text))
}

// isRow looks for a delimiter with no space after it, early in the line.
func isRow(text string) bool {
	return strings.ContainsAny(text, ",|\t") && rowLine().MatchString(text) && (!endsSentence(text) || strings.Count(text, " ") < 3) &&
		!strings.ContainsAny(text, "`*") && !strings.HasPrefix(text, "|")
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "*_)\ufe0f"))
	return strings.ContainsRune(".!?:。！？：", last) || unicode.Is(unicode.So, last) && last != utf8.RuneError
}

func startsSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "*_(> "))
	return unicode.IsUpper(first) || unicode.In(first, unicode.Lo, unicode.So) && first != utf8.RuneError
}

var title = pattern(`^\p{Lu}(\p{Ll}{2,}|\pL*( \pL+)+)$`)

// isTitle reports whether a key is spelled as in a heading, and not as in a program.
func isTitle(key string) bool { return title().MatchString(key) }

func wordCount(text string) int { return strings.Count(text, " ") + 1 }

// isSentence reports whether text reads as something said to a person.
func isSentence(text string) bool {
	if isData(text) || strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "- ") {
		return false
	}
	if strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") || !strings.Contains(text, ": ") && isPleasantry(text) {
		return true
	}
	if startsSentence(text) {
		return endsSentence(text) || wordCount(text) >= 4
	}
	return endsSentence(text) && wordCount(text) >= 3
}

// isTalk reports whether a line before or after an answer is no part of it.
// A line with a colon could be a field, so it takes more to tell.
func (r *reply) isTalk(text string, setApart bool) bool {
	key, value, hasColon := strings.Cut(text, ":")
	firstWord, _, _ := strings.Cut(key, " ")
	switch {
	case r.want.declares(key) || !hasColon && r.want.declares(firstWord) && !endsSentence(text):
		return false
	case !hasColon && (text == "toon" || text == "TOON" || text == "json" || text == "yaml" || text == "assistant"):
		return true // a fence's label or a role, without its marks
	case r.isFootnote(text), !hasColon && setApart && isRemark(text), decoration().MatchString(text):
		return true
	case hasColon && startsSentence(key) && (isRemark(key) || r.isLabel(key) && strings.Trim(value, "*_") == ""):
		return r.want.isRecord() || r.isLabel(key) || setApart && (wordCount(text) > 3 || strings.Trim(value, "*_") == "") || strings.HasPrefix(key, "*")
	case !isSentence(text):
		return false
	case !hasColon || strings.ContainsAny(key, ",!?'’*") || strings.Contains(key, ". "):
		return true
	case value == "":
		return r.want.isRecord() || wordCount(key) > 3 || isPleasantry(key) || wordCount(key) == 3 && strings.ToLower(key[1:]) == key[1:]
	}
	remark := r.want.isRecord() || r.want == nil && wordCount(key) > 3 && endsSentence(text)
	return remark && setApart && wordCount(text) > 3
}
