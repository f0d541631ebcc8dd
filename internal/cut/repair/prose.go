package repair

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// This file tells talk from data. When in doubt a line is data, which is then
// refused if it cannot be read, whereas talk would be dropped.

func pattern(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

var (
	headerLine = pattern(`^("[^"]*"|[\pL\d_.-]*) ?\[[^\]]{0,12}\] ?(\{.*\} ?:?|:( \S+| .*[,|\t].*)?)$`)
	fieldLine  = pattern(`^[a-z_][\w.]*:( \S+( \S+)?)?$`)
	rowLine    = pattern(`^(- )?[^ ]*( [^ ]+)?[^ ][,|\t][^ ]`)
	jsonLine   = pattern(`^(\{\s*("|$)|\[\s*(\{|"|$))`)

	ellipsis = pattern(`^[-#/(\[ ]*(\.\.\.|…|⋮)[.…,|\t )\]]*$|^[(\[]?(?i:etc\.?|and so on\.*)[)\]]?$`)
	omission = pattern(`(?i)^[-#/(\[ ]*(\.\.\.|…)|\b\d+ (more|other|further|additional)\b|\b(omitted|truncated|and so on)\b|` +
		`\b(more|remaining|rest of the) (rows|items|entries|records)\b[^?!]*$`)
	confession = pattern(`(?i)^[(\[ ]*(\.\.\.|…)|\b(omitted|truncated|for brevity)\b`)
	denial     = pattern(`(?i)\b(no|not|none|nothing)\b[\w ]* (omitted|truncated)\b`)
	offer      = pattern(`(?i)\b(if you|let me know|would you)\b`)
)

// admitsLoss reports whether talk after an answer says that data was left out of it.
func admitsLoss(text string) bool {
	if confession().MatchString(text) {
		return !denial().MatchString(text)
	}
	return omission().MatchString(text) && !offer().MatchString(text)
}

// checkTalk refuses a line outside the answer whose loss would go unseen: a
// field that the schema does not require, or word that the answer is not whole.
func (r *reply) checkTalk(l line, afterAnswer bool) error {
	if key, value, _ := strings.Cut(l.text, ":"); value != "" && r.want.mayOmit(key) {
		return r.refuse(l.at, Ambiguous, "the field %s is outside the answer; send one answer, in one block", excerpt(key))
	}
	if afterAnswer && admitsLoss(l.text) {
		return r.leftOut(l.piece)
	}
	return nil
}

func isEllipsis(text string) bool { return text == "..." || text == "…" }

// isData reports whether a line is plainly part of an answer.
func isData(text string) bool {
	return headerLine().MatchString(text) || fieldLine().MatchString(text) || jsonLine().MatchString(text) || isRow(text)
}

// isRow looks for a delimiter with no space after it, early in the line.
func isRow(text string) bool {
	return rowLine().MatchString(text) && (!endsSentence(text) || strings.Count(text, " ") < 3) &&
		!strings.ContainsAny(text, "`*") && !strings.HasPrefix(text, "|")
}

func endsSentence(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, "*_)\ufe0f"))
	return strings.ContainsRune(".!?:。！？：", last) || unicode.Is(unicode.So, last)
}

func startsSentence(text string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "*_(> "))
	return unicode.IsUpper(first) || unicode.In(first, unicode.Lo, unicode.So)
}

func wordCount(text string) int { return strings.Count(text, " ") + 1 }

// isSentence reports whether text reads as something said to a person.
func isSentence(text string) bool {
	if isData(text) || strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "- ") {
		return false
	}
	if strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") {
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
	case !hasColon && (text == "toon" || text == "TOON" || text == "json" || text == "yaml"):
		return true // a fence's label, without the fence
	case !isSentence(text):
		return false
	case !hasColon || strings.ContainsAny(key, ",!?'’*") || strings.Contains(key, ". "):
		return true
	case value == "":
		return r.want.isRecord() || wordCount(key) > 3 || wordCount(key) == 3 && strings.ToLower(key[1:]) == key[1:]
	}
	remark := r.want.isRecord() || r.want == nil && (key == "Note" || wordCount(key) > 3) && endsSentence(text)
	return remark && setApart && wordCount(text) > 3
}
