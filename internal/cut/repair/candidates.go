package repair

import (
	"strings"

	"github.com/tokpare/tokpare/internal/data/densecodec"
)

// This file finds what may be the answer. Almost any line is valid TOON, so
// being valid counts for nothing here: a candidate stands on how it is set out.

// A prominence is how plainly a candidate is offered as the answer.
type prominence uint8

const (
	talk      prominence = iota // it is no candidate
	mentioned                   // a value in the middle of a sentence, or bullets
	stated                      // a value that ends a sentence, or fields that could be prose
	alone                       // data on lines of its own, or after a label
	fenced
)

// A finder walks through a part, and reads each candidate in it.
type finder struct {
	*reply
	part      part
	readings  []reading
	hasFields bool // so a word before a colon is more likely a key than a label

	run         int        // where the lines since the last value in brackets start
	runRank     prominence // as TOON
	inData      bool       // the previous line is TOON, and the next may go on with it
	previous    string
	pastOpening bool // a line has opened with a bracket
}

// candidates returns a reading of each candidate in the reply, in order.
func (r *reply) candidates(parts []part) (readings []reading, err error) {
	for _, p := range parts {
		f := finder{reply: r, part: p, run: p.start, hasFields: r.hasFields(p)}
		if err := f.walk(); err != nil {
			return nil, err
		}
		if f.readings == nil && (p.fenced || p.ending == unclosed) {
			f.readings = append(f.readings, r.readTOON(p, fenced))
		}
		if readings = append(readings, f.readings...); len(readings) > maxParts {
			return nil, r.tooManyAnswers(p.start)
		}
	}
	if readings == nil && parts != nil { // What is left is a scalar, or talk.
		readings = append(readings, r.readTOON(parts[len(parts)-1], stated))
	}
	return readings, nil
}

// hasFields looks for "key: value" outside any brackets.
func (r *reply) hasFields(p part) bool {
	depth := 0
	for l := range r.lines(p.start, p.end) {
		opened := strings.Count(l.text, "[") + strings.Count(l.text, "{")
		key, _, isField := strings.Cut(l.text, ": ")
		if isField && depth <= 0 && opened == 0 && wordCount(key) < 3 && isPlausibleKey(key) && !isRemark(key) && (l.margin == "" || startsSentence(key)) {
			return true
		}
		depth += opened - strings.Count(l.text, "]") - strings.Count(l.text, "}")
	}
	return false
}

func (f *finder) walk() error {
	for at := f.part.start; at < f.part.end; {
		l, found := f.firstLine(at, f.part.end)
		if !found {
			break
		}
		values := f.valuesFrom(l)
		if at = f.lineEnd(l.at); values != nil {
			f.endRun(l.at-len(l.margin), closed)
			if f.readings = append(f.readings, values...); len(f.readings) > maxParts {
				return f.tooManyAnswers(l.at)
			}
			at = f.lineEnd(max(l.at, values[len(values)-1].end-1))
			f.run, f.inData = at, false
		}
	}
	f.endRun(f.part.end, f.part.ending)
	return nil
}

// lineEnd returns the offset after the line that holds an offset.
func (f *finder) lineEnd(at int) int {
	if length := strings.IndexByte(f.text[at:f.part.end], '\n'); length >= 0 {
		return at + length + 1
	}
	return f.part.end
}

// endRun reads the lines up to an offset as TOON, if any of them looks like it.
func (f *finder) endRun(end int, as ending) {
	if f.runRank != talk {
		run := f.part
		run.start, run.end, run.ending = f.run, end, as
		if run.fenced && f.run == f.part.start && end == f.part.end {
			f.runRank = fenced
		}
		f.readings = append(f.readings, f.readTOON(run, f.runRank))
	}
	f.runRank = talk
}

var (
	denseOpening = pattern(`^(type [\pL_$@][\w$@-]* ?[(=]|\*[\pL_$@][\w$@-]*=)`)
	denseTable   = pattern(`(?m)[\[{]\d+ rows: [^"]*$`)
	rootHeader   = pattern(`^\[[^\[\]{}"]{0,12}\] ?[{:]|^\[\]$|^\{[^:"{}]+\} ?(\[.*\])?:$`)
	taggedValue  = pattern(`^\[/?[A-Z_]{2,}\] ?\{`)
	glossedKey   = pattern(`^"\w+": \pL+( \pL+){2,}\.?$`)
	firstMember  = pattern(`^("[^"]*"|'[^']*') ?:`)
)

// valuesFrom reads the values that open on a line and end by themselves. If
// there are none, it adds the line to the run.
func (f *finder) valuesFrom(l line) (values []reading) {
	defer func() { f.previous = l.text }()
	if f.inData && f.continuesData(l) {
		if f.runRank < alone {
			f.runRank = max(f.runRank, f.rankAsTOON(l))
		}
		return nil
	}
	if f.opensDense(l) {
		return []reading{f.readDense(f.part, l.at, f.standingAlone())}
	}
	if f.runRank < stated && firstMember().MatchString(l.text) {
		if members := f.readJSON(f.part, l.at); members.Value.Exists() {
			members.prominence = f.standingAlone()
			return []reading{members}
		}
	}
	if !f.ownsBrackets(l) {
		if values = f.valuesIn(l); values != nil {
			return values
		}
	}
	rank := f.rankAsTOON(l)
	f.runRank, f.inData = max(f.runRank, rank), rank >= stated || rank > talk && f.ownsBrackets(l)
	return nil
}

func (f *finder) standingAlone() prominence {
	if f.part.fenced {
		return fenced
	}
	return alone
}

func (f *finder) opensDense(l line) bool {
	if f.part.language == "dense" && f.readings == nil || densecodec.HasLegend([]byte(l.text)) || denseOpening().MatchString(l.text) {
		return true
	}
	text := f.text[l.at:f.part.end]
	if f.pastOpening || f.runRank != talk || !opensBracket(text) || rootHeader().MatchString(l.text) {
		return false
	}
	f.pastOpening = true
	return strings.Contains(text, " rows: ") && denseTable().MatchString(text) && !isJSON(text)
}

func opensBracket(text string) bool { return text != "" && (text[0] == '{' || text[0] == '[') }

// continuesData reports whether a line goes on with the TOON above it.
func (f *finder) continuesData(l line) bool {
	switch {
	case l.margin != "":
		return true
	case opensBracket(l.text):
		return !l.afterBlank && (strings.ContainsAny(f.previous[len(f.previous)-1:], "[{,:") || opensBracket(f.previous) || countedHeader().MatchString(f.previous))
	}
	key, value, _ := strings.Cut(l.text, ":")
	if isRemark(key) || value != " []" && (l.afterBlank || f.isLabel(key)) {
		return false
	}
	return isName(key) && value != "" && f.runRank >= alone || !startsSentence(l.text) && !isSentence(l.text)
}

// ownsBrackets reports whether a line is TOON, so that any brackets in it are
// its header or its value, and no answer by themselves.
func (f *finder) ownsBrackets(l line) bool {
	if opensBracket(l.text) {
		next, _ := f.firstLine(l.end(), f.part.end)
		headsList := len(l.text) < 8 && strings.HasSuffix(l.text, "]") && strings.HasPrefix(next.text, "- ")
		headsList = headsList || f.part.language == "toon" && f.part.ending == unclosed && l.text[0] == '['
		return rootHeader().MatchString(l.text) && l.text != "[]" && !f.isFootnote(l.text) && !taggedValue().MatchString(l.text) || headsList
	}
	if l.text[0] == '"' && quoteEnd(l.text) == len(l.text) {
		return true
	}
	if strings.HasPrefix(l.text, "- ") {
		return opensBracket(l.text[2:]) || isField(l.text[2:]) && !f.isLabel(keyOf(l.text[2:])) || rootHeader().MatchString(l.text[2:])
	}
	i := keyEnd(l.text)
	if i < 0 || !isField(l.text) {
		return headerAfterTalk().MatchString(l.text)
	}
	key, value := l.text[:i], strings.TrimSpace(l.text[i+1:])
	switch {
	case l.text[i] != ':' || l.text[0] == '"' || f.want.declares(key) || isKeyedLine(l.text), headerAfterTalk().MatchString(l.text):
		return true
	case strings.HasPrefix(value, `"`) && quoteEnd(value) == len(value):
		return true
	}
	return f.hasFields && isPlausibleKey(key) && !f.isLabel(key) && !isRemark(key) && !f.want.isRecord()
}

// rankAsTOON says how much a line looks like TOON rather than talk.
func (r *reply) rankAsTOON(l line) prominence {
	key, value, hasColon := strings.Cut(l.text, ":")
	switch {
	case hasColon && value == "" && !isKeyedLine(l.text) && isPlausibleKey(key) && r.nestsFields(l):
		return stated
	case r.isFootnote(l.text) || value == "" && r.isLabel(key) && !r.nestsFields(l):
		return talk
	case headerLine().MatchString(l.text) || countedHeader().MatchString(l.text) && !isSentence(l.text) || headerAfterTalk().MatchString(l.text):
		return alone
	case glossedKey().MatchString(l.text):
		return stated
	case isData(l.text) && (!startsSentence(l.text) || !isField(l.text)) || firstMember().MatchString(l.text):
		return alone
	case hasColon && r.want.declares(key), isKeyedLine(l.text):
		return stated
	case isField(l.text) && value != "" && isPlausibleKey(key) && !isRemark(key) && !r.isLabel(key) && !isSentence(strings.TrimSpace(value)):
		return stated
	case isItem(l.text) || isBarred(l.piece):
		return mentioned
	}
	return talk
}

// nestsFields reports whether indented TOON follows a line.
func (r *reply) nestsFields(l line) bool {
	next, _ := r.firstLine(l.end(), len(r.text))
	return len(next.margin) > len(l.margin) && !opensBracket(next.text) && (isField(next.text) || isItem(next.text))
}

var (
	jsonOpening = pattern(`^[\[{][\[{(\s\x{200b}\x{a0}]*(["'“”‘„]|[\pL_$][\w$-]* ?:|-?\d|true|false|null|//|/\*|# |$)`)
	flatBracket = pattern(`^(\[[^\[\]{}"'“‘\n]*\]|\{\{?[^\[\]{}"'“‘:\n]*\}\}?)`)
	literalList = pattern(`^\[ *((-?[\d.]+|true|false|null) *(, *|\]$)){2,}`)
	wrapping    = " \t\r\n*_`\u200b\u2060\ufeff"
)

// valuesIn reads the values in brackets on a line of talk. The last may run on past it.
func (f *finder) valuesIn(l line) (values []reading) {
	for at, end := l.at, l.end(); at < end && len(values) <= maxParts; {
		i := strings.IndexAny(f.text[at:end], "[{")
		if i < 0 {
			break
		}
		at += i
		lead := strings.Trim(f.text[l.at:at], wrapping)
		if skip := f.asideLength(lead, at, end); skip > 0 {
			at += skip
			continue
		}
		value := f.readJSON(f.part, at)
		if value.end > end {
			end = f.lineEnd(value.end - 1)
		}
		f.place(&value, lead, f.text[value.end:end])
		values, at = append(values, value), value.end
	}
	return values
}

// asideLength measures brackets that belong to prose, as in a footnote, a link
// or a placeholder. It is 0 for those that may be data.
func (f *finder) asideLength(lead string, at, end int) int {
	flat := flatBracket().FindString(f.text[at:min(end, at+200)])
	if flat == "" {
		if lead == "" || jsonOpening().MatchString(f.text[at:min(f.part.end, at+200)]) {
			return 0
		}
		return 1
	}
	offered := (lead == "" || strings.HasSuffix(lead, ":")) && strings.Trim(f.text[at+len(flat):end], wrapping) == ""
	if offered && (f.part.fenced || isJSON(flat) || strings.Contains(flat, ",")) || literalList().MatchString(flat) {
		return 0
	}
	return len(flat)
}

// place judges a value by the text before and after it on its line.
func (f *finder) place(value *reading, lead, tail string) {
	tail = strings.Trim(tail, wrapping)
	introduced := lead == "" || endsSentence(lead) || strings.HasSuffix(lead, ">")
	switch {
	case strings.HasPrefix(lead, "- ") && !introduced:
		value.prominence = mentioned
	case lead == "" || introduced && tail == "" && !f.inData:
		value.prominence = f.standingAlone()
	case introduced || tail == "" || tail[0] == '.' || tail[0] == '!':
		value.prominence = stated
	default:
		value.prominence = mentioned
	}
	if !value.Value.Exists() {
		return
	}
	if lead = lead[max(0, len(lead)-200):]; endsInMember().MatchString(lead) {
		value.err = f.refuse(value.start, Syntax, "the value is inside an object whose start is missing; send all of it")
	} else if isExample(lead) || !introduced && hedge().MatchString(tail) || !introduced && !isStatement(lead) && literalList().MatchString(f.text[value.start:value.end]) {
		value.prominence, value.offhand = mentioned, true
	}
}

var endsInMember = pattern(`["'”] ?:$|[\]}\d"] ?,$`)
