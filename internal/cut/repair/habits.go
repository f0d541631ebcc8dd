package repair

import (
	"slices"
	"strings"
)

// Habits are spellings from other notations. Each could be mere text in TOON,
// so it holds only in a faulty answer that shows it plainly somewhere.
type habits struct {
	yaml     bool // the answer is YAML rather than TOON
	comments bool // " # " starts one
	quotes   bool // text is in single quotes
	commas   bool // fields end in one, as in JSON
}

var (
	yamlValue    = pattern(`^[^"]*: (~|\[[^\[\]]*[,'"][^\[\]]*\])$`)
	singleQuotes = pattern(`(^|[ ,|\t\[])'[^']+'`)
	afterLiteral = pattern(`^[^":]*: (?:-?[\d.]+|true|false|null|"[^"\\]*")(,$| +# )`)
)

func habitsOf(lines []line, opensAsYAML bool) (h habits) {
	likeYAML, likeTOON, quoted := opensAsYAML, false, 0
	for _, l := range lines {
		likeYAML = likeYAML || isItem(l.text) || opensBlockText(l.text) || strings.Contains(l.text, ": ") && yamlValue().MatchString(l.text)
		likeTOON = likeTOON || strings.Contains(l.text, "]") && countedHeader().MatchString(l.text)
		if quoted < 2 && strings.Contains(l.text, "'") && !strings.Contains(l.text, `"`) {
			quoted += len(singleQuotes().FindAllStringIndex(l.text, 2))
		}
		if !strings.HasSuffix(l.text, ",") && !strings.Contains(l.text, " # ") {
			continue
		}
		if parts := afterLiteral().FindStringSubmatch(l.text); parts != nil {
			h.commas, h.comments = h.commas || parts[1] == ",", h.comments || parts[1] != ","
		}
	}
	h.commas = h.commas || endInCommas(lines)
	h.yaml, h.quotes = likeYAML && !likeTOON, quoted > 1 || h.comments
	return h
}

// opensBlockText reports whether a line ends in YAML's | or >.
func opensBlockText(text string) bool {
	return blockScalar().MatchString(text[strings.LastIndexByte(text, ' ')+1:])
}

// withoutOtherQuotes removes the single or curly quotes around a text, if they are no part of it.
func (t *reader) withoutOtherQuotes(text string) string {
	inner, quoted := otherwiseQuoted(text)
	switch {
	case !quoted:
		t.keptBareText = t.keptBareText || text != "" && !isPythonLiteral(text)
	case t.allQuoted || text[0] == '\'' && t.meantAsQuotes(inner):
		t.misread = true
		return inner
	default:
		t.keptQuotes = true
	}
	return text
}

// meantAsQuotes holds if single quotes are a habit, if an encoder would have
// quoted the whole, or if they keep a number from being read as one.
func (t *reader) meantAsQuotes(inner string) bool {
	return t.quotes || strings.ContainsAny(inner, `:"[]{}`) || t.standing != acceptable && strings.Contains(inner, ", ") ||
		inner != "" && looseNumber().MatchString(inner)
}

func isPythonLiteral(text string) bool { return text == "True" || text == "False" || text == "None" }

// endInCommas reports whether there are several fields, and a comma after each but the last.
func endInCommas(lines []line) bool {
	return len(lines) > 2 && !slices.ContainsFunc(lines[:len(lines)-1], func(l line) bool {
		return !strings.HasSuffix(l.text, ",") || !isField(l.text)
	})
}

// withoutHabits removes the comment or comma that follows a field's unquoted value.
func (t *reader) withoutHabits(value piece) piece {
	if strings.HasPrefix(value.text, `"`) || strings.HasPrefix(value.text, "'") && strings.HasSuffix(value.text, "'") {
		return value
	}
	if text := withoutComment(value.text); t.comments && !t.yaml && text != value.text && t.passComment(value) == nil {
		value.text = text
	}
	if text, cut := strings.CutSuffix(value.text, ","); t.commas && cut && text != "" && !strings.ContainsAny(text[:1], "[{") {
		t.fix(value.at, fixPunctuation, "ignored a comma after a field")
		value.text, t.misread = text, true
	}
	return value
}
