package definition

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// repeats reports whether a title is a name with other capitals and spacing.
func repeats(title, name string) bool {
	joined := strings.NewReplacer(" ", "", "_", "", "-", "")
	return strings.EqualFold(joined.Replace(title), joined.Replace(name))
}

// tidy removes the white space that a description has from the source code it
// was written in. Lines keep their indentation relative to each other, since it
// may nest a list or an example, and fenced code loses only the common margin.
func tidy(description string) string {
	lines := strings.Split(description, "\n")
	margin := marginOf(lines)
	var kept []string
	fenced, afterBlank := false, true
	for _, line := range lines {
		line = strings.TrimPrefix(line, margin)
		if strings.Count(line, "```")%2 == 1 || strings.HasPrefix(strings.TrimSpace(line), "~~~") {
			fenced = !fenced
		}
		if !fenced {
			line = strings.TrimRight(line, " \t\r")
		}
		if fenced || line != "" || !afterBlank {
			kept = append(kept, line)
		}
		afterBlank = line == ""
	}
	return strings.TrimRight(strings.Join(kept, "\n"), "\n")
}

// marginOf returns the indentation that lines share. A docstring's first line
// starts at its quotes, so it does not count unless the rest hangs from it.
func marginOf(lines []string) string {
	if first := strings.TrimSpace(lines[0]); len(lines) > 1 && !strings.HasSuffix(first, ":") && !strings.HasPrefix(first, "- ") {
		lines = lines[1:]
	}
	margin, found := "", false
	for _, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !found {
			margin, found = line[:len(line)-len(strings.TrimLeft(line, " \t"))], true
		}
		for !strings.HasPrefix(line, margin) {
			margin = margin[:len(margin)-1]
		}
	}
	return margin
}

// descriptionLimit is where Claude Code cuts a description, in UTF-16 units.
const descriptionLimit = 2048

// withPrimer adds a primer to a description: last, unless a client would cut it
// off there. That goes for every client, so that all are sent the same list.
func withPrimer(description, primer string) string {
	if strings.Contains(description, primer) { // a proxy has been here before the gateway
		return description
	}
	joined := strings.TrimSpace(description + "\n\n" + primer)
	if len(utf16.Encode([]rune(joined))) > descriptionLimit {
		return primer + "\n\n" + description
	}
	return joined
}

// firstSentence returns the start of a description on one line. A heading is
// passed over, and a sentence that was wrapped is joined up.
func firstSentence(description string) string {
	const longest = 200 // characters
	var words []string
	for line := range strings.Lines(fromPurpose(description)) {
		fields := strings.Fields(line)
		if len(words) > 0 && (len(fields) == 0 || !continues(words[len(words)-1], fields[0])) {
			break
		}
		if len(words) == 0 && (isHeading(fields) || len(fields) == 0) {
			continue
		}
		if len(words) == 0 && len(fields) > 1 && !strings.ContainsFunc(fields[0], unicode.IsLetter) {
			fields = fields[1:] // a bullet or a number
		}
		words = append(words, fields...)
	}
	if words == nil {
		words = strings.Fields(description)
	}
	for i, word := range words {
		if i+1 < len(words) && endsSentence(word, words[i+1]) {
			words = words[:i+1]
			break
		}
	}
	sentence := strings.Join(words, " ")
	if end := strings.Index(sentence, "。"); end >= 0 {
		sentence = sentence[:end+len("。")]
	}
	if runes := []rune(sentence); len(runes) > longest {
		sentence = string(runes[:longest])
		if space := strings.LastIndexByte(sentence, ' '); space > len(sentence)/2 {
			sentence = sentence[:space]
		}
	}
	return sentence
}

// fromPurpose skips to the section that says what a tool is for, if it is headed so.
func fromPurpose(description string) string {
	offset := 0
	for line := range strings.Lines(description) {
		offset += len(line)
		if strings.EqualFold(strings.TrimFunc(line, func(r rune) bool { return !unicode.IsLetter(r) }), "purpose") {
			return description[offset:]
		}
	}
	return description
}

func isHeading(words []string) bool {
	const longest = 3
	return len(words) > 0 && (strings.HasPrefix(words[0], "#") || len(words) <= longest && strings.HasSuffix(strings.TrimRight(words[len(words)-1], "*"), ":"))
}

// continues reports whether a line break between two words is only wrapping.
func continues(before, after string) bool {
	return startsLower(after) || strings.HasSuffix(before, ",") || strings.HasPrefix(after, "(")
}

func endsSentence(word, next string) bool {
	stem := strings.TrimRight(word, ".!?")
	switch strings.ToLower(strings.TrimLeft(stem, "(")) {
	case "e.g", "i.e", "vs":
		return false
	}
	return stem != word && !startsLower(next)
}

func startsLower(word string) bool { return unicode.IsLower([]rune(word)[0]) }
