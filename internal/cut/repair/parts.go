package repair

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// This file cuts a reply at its marks: fences, tags and a chat template's
// control tokens. It drops thoughts, and judges nothing else.

// A part is a stretch of the reply with no marks in it.
type part struct {
	start, end int
	ending     ending
	fenced     bool   // it is set apart as the answer, by a fence or a tag such as <answer>
	language   string // of its fence
}

// An ending says what is known about whether a part is whole.
type ending uint8

const (
	unmarked ending = iota // nothing follows it, so it may have been cut off unseen
	closed                 // something does
	unclosed               // its fence or tag was never closed
)

const (
	thoughtTags  = `think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis|seed:think`
	answerTags   = `(?:final_?)?(?:answer|output|result|response)|final|toon|json`
	controlToken = `<\|channel\|>[^<\n]*(?:<\|constrain\|>[^<\n]*)?<\|message\|>|<\|start_header_id\|>\w*<\|end_header_id\|>|` +
		`(?:<\|(?:im_)?start\|>|<start_of_turn>)(?:assistant|model)?|<[|｜][\w▁]+[|｜]>|<end_of_turn>|<eos>`
)

var (
	thoughtOpening = pattern(`^(?i:<(?:` + thoughtTags + `)>|\[think\]|<\|channel\|>analysis<\|message\|>|<\|begin_of_thought\|>)`)
	thoughtClosing = pattern(`(?i)</(?:` + thoughtTags + `)>|\[/think\]|<\|end\|>(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>|assistantfinal`)
	fenceOpening   = pattern("^(?:[^`\"]*[:.!] *)?(```+|~~~+) *([\\w+-]*)( +[\\w.-]+=\\S+)* *$|^(```+)(?:(toon|jsonc|json5|json|yaml|dense)\\b ?)?[^`]")
	tagOrToken     = pattern(`^(?:(` + controlToken + `)|<(/?)([A-Za-z][\w-]*)(?: \w+="[^"<>]*")*>)`)
	answerTag      = pattern(`^(?i:` + answerTags + `)$`)
	lastMark       = pattern(`(?:` + controlToken + `|</s>|</(?:` + answerTags + ")>|```)$")
	opensData      = pattern("^ *([{\\[]|```|<|[\\pL_][\\w.-]*(\\[\\w*[:|\\t]?\\]|:( |$)))")
	endsInProse    = pattern(`\pL \pL+ $`) // so a mark after it is being spoken of
	plainRootLine  = pattern(`^(("(\\.|[^"\\])*"|[\pL_][\w.]*)[:\[]|\[\d|#)`)
)

// maxParts stops at a model that is stuck in a loop.
const maxParts = 100

func (r *reply) tooManyAnswers(at int) error {
	return r.refuse(at, Ambiguous, "the reply has over %d blocks; send one answer, in one block", maxParts)
}

// A splitter gathers a reply's parts.
type splitter struct {
	*reply
	*journal
	parts []part
	next  part     // from the latest mark to the end
	tags  []string // that are open
}

func (r *reply) split(j *journal) ([]part, error) {
	s := splitter{reply: r, journal: j, next: part{end: len(r.text)}}
	if whole := s.withoutLastMarks(); !strings.ContainsAny(r.text, "`~<[") && !strings.Contains(r.text, "assistantfinal") || s.isOnlyData(whole) {
		if whole.ending == closed {
			j.fix(whole.end, fixWrapping, "ignored a closing mark that had no opening")
		}
		s.next = whole
		s.cut(whole.end, whole.end, whole.ending)
		return s.parts, nil
	}
	if s.next.start = s.openThoughtEnd(); s.next.start > 0 {
		j.fix(0, fixWrapping, "ignored a think block")
	}
	for range maxParts {
		if found, err := s.passMark(); err != nil || !found {
			return s.parts, err
		}
	}
	return nil, r.tooManyAnswers(s.next.start)
}

func isInvisible(c rune) bool { return c > unicode.MaxLatin1 && unicode.Is(unicode.Cf, c) }

func isBlank(c rune) bool { return unicode.IsSpace(c) || isInvisible(c) }

// withoutLastMarks returns the reply less the tokens at its very end, which
// TOON would take for the end of its last value.
func (s *splitter) withoutLastMarks() part {
	p := s.next
	for range maxParts {
		text := strings.TrimRightFunc(s.text[:p.end], isBlank)
		mark := lastMark().FindString(text[max(0, len(text)-80):])
		before := text[:len(text)-len(mark)]
		if mark == "" || strings.Contains(before, strings.Replace(mark, "</", "<", 1)) || endsInProse().MatchString(before[max(0, len(before)-80):]) {
			break
		}
		p.end, p.ending = len(before), closed
	}
	return p
}

// isOnlyData reports whether a part is valid as it stands, so that what looks
// like a mark in it is text.
func (s *splitter) isOnlyData(p part) bool {
	if isJSON(s.text[p.start:p.end]) {
		return true
	}
	for l := range s.lines(p.start, p.end) {
		if l.margin == "" && !plainRootLine().MatchString(l.text) {
			return false
		}
	}
	if s.openThoughtEnd() > 0 {
		return false
	}
	_, valid := s.parseStrictly(p)
	return valid
}

// openThoughtEnd returns the offset after a think block that the chat template opened itself, or 0.
func (s *splitter) openThoughtEnd() int {
	if !strings.Contains(s.text, "</") && !strings.Contains(s.text, "[/") && !strings.Contains(s.text, "final") {
		return 0
	}
	for _, at := range thoughtClosing().FindAllStringIndex(s.text, maxParts) {
		opening := strings.Replace(strings.ToLower(s.text[at[0]:at[1]]), "/", "", 1)
		if strings.Contains(strings.ToLower(s.text[:at[0]]), opening) {
			return 0
		}
		if s.endsThought(at[0], at[1]-at[0]) {
			return at[1]
		}
	}
	return 0
}

// endsThought tells a closing tag from the same characters inside a value.
func (s *splitter) endsThought(at, length int) bool {
	before := s.text[strings.LastIndexByte(s.text[:at], '\n')+1 : at]
	after, _, _ := strings.Cut(s.text[at+length:], "\n")
	after = strings.TrimSpace(after)
	switch {
	case strings.TrimSpace(before) == "":
		return true
	case countQuotes(before)%2 == 1 && strings.Contains(after, `"`), inOtherQuotes().MatchString(before), strings.Count(s.text[:at], "```")%2 == 1:
		return false
	case isKeyedLine(before) || before[0] == ' ' || before[0] == '\t' || countedHeader().MatchString(before):
		return !strings.HasSuffix(before, " ") && (after == "" || opensData().MatchString(after))
	}
	return after == "" || !strings.HasSuffix(before, " ") || opensData().MatchString(after) || startsSentence(after)
}

var inOtherQuotes = pattern(`(^ *|[:,\[{(] *)('[^']*|“[^”]*)$`)

func countQuotes(text string) int { return strings.Count(text, `"`) - strings.Count(text, `\"`) }

// cut ends the current part at a mark, and starts the next one after it.
func (s *splitter) cut(at, after int, as ending) {
	p := s.next
	p.end, p.ending = at, as
	s.add(p)
	s.next = part{start: after, end: s.next.end}
}

// add keeps a part, without the invisible characters or the backquotes around it.
func (s *splitter) add(p part) {
	text := s.text[p.start:p.end]
	inner := strings.TrimFunc(text, isBlank)
	if inner == "" {
		return
	}
	first := p.start + len(text) - len(strings.TrimLeftFunc(text, isBlank))
	if i := strings.LastIndexFunc(s.text[p.start:first], isInvisible); i >= 0 {
		s.fix(p.start, fixWrapping, "ignored an invisible character")
		p.start = first - len(strings.TrimLeftFunc(s.text[p.start+i:first], isInvisible))
	}
	if last := first + len(inner); strings.Contains(s.text[last:p.end], "\u200b") {
		s.fix(last, fixWrapping, "ignored an invisible character")
		p.end = last
	}
	if inner[0] == '`' && len(inner) > 2 && strings.IndexByte(inner[1:], '`') == len(inner)-2 && opensData().MatchString(strings.TrimSpace(inner[1:])) {
		s.fix(first, fixWrapping, "took the answer out of its fence")
		p = part{start: first + 1, end: first + len(inner) - 1, ending: closed, fenced: true}
	}
	s.parts = append(s.parts, p)
}

// passMark handles the next mark, or ends the last part if there is none.
func (s *splitter) passMark() (found bool, err error) {
	for l := range s.lines(s.next.start, s.next.end) {
		l.piece = l.from(len(l.text) - len(strings.TrimLeftFunc(l.text, isInvisible)))
		if opening := thoughtOpening().FindString(l.text); opening != "" {
			return true, s.passThought(l.until(len(opening)))
		}
		if s.passTag(l) {
			return true, nil
		}
		if fence, opens := fenceIn(l); opens {
			s.passFence(fence)
			return true, nil
		}
	}
	if len(s.tags) > 0 {
		s.cut(s.next.end, s.next.end, unclosed)
	} else {
		s.cut(s.next.end, s.next.end, unmarked)
	}
	return false, nil
}

func (s *splitter) passThought(opening piece) error {
	closing := opening.text[:1] + "/" + opening.text[1:]
	if strings.HasPrefix(opening.text, "<|channel") {
		closing = "<|end|>"
	} else if strings.HasPrefix(opening.text, "<|") {
		closing = "<|end_of_thought|>"
	}
	length := strings.Index(s.text[opening.at:], closing)
	if length < 0 {
		return s.refuse(opening.at, CutOff, "the reply was cut off inside its think block; think less, then answer")
	}
	s.fix(opening.at, fixWrapping, "ignored a think block")
	s.cut(opening.at, opening.at+length+len(closing), closed)
	return nil
}

// passTag handles a line's first tag or control token that is not part of a value.
func (s *splitter) passTag(l line) bool {
	quotes := 0
	for i, from := 0, 0; ; from, i = i, i+1 {
		skipped := strings.IndexByte(l.text[i:], '<')
		if skipped < 0 {
			return false
		}
		i += skipped
		quotes += countQuotes(l.text[from:i])
		m := tagOrToken().FindStringSubmatch(l.text[i:min(i+200, len(l.text))])
		if m == nil {
			continue
		}
		mark, before, after := l.from(i).until(len(m[0])), l.text[:i], l.text[i+len(m[0]):]
		if quotes%2 == 1 && after != "" {
			continue
		}
		token, closing, name := m[1] != "", m[2] != "", m[3]
		switch {
		case token && (before == "" || after == "" || after[0] == '<'), name == "s" && len(l.text) == len(m[0]), m[0] == "</s>" && after == "" && !strings.Contains(before, "<s>"):
			s.fix(mark.at, fixWrapping, "ignored a control token")
			s.next.fenced = false
			s.cut(mark.at, mark.end(), closed)
		case closing && (slices.Contains(s.tags, name) || answerTag().MatchString(name) && before == ""):
			s.tags = slices.DeleteFunc(s.tags, func(open string) bool { return open == name })
			s.fix(mark.at, fixWrapping, "took the answer out of its tags")
			s.cut(mark.at, mark.end(), closed)
		case !token && !closing && opensPart(name, l.margin+before, after):
			s.tags, s.next.fenced = append(s.tags, name), false
			s.cut(mark.at, mark.end(), closed)
			s.next.fenced = answerTag().MatchString(name)
		default:
			continue
		}
		return true
	}
}

// opensPart reports whether an opening tag wraps a part of the reply.
func opensPart(name, before, after string) bool {
	if answerTag().MatchString(name) {
		lead := strings.TrimSpace(before)
		return lead == "" || len(lead) < 200 && endsSentence(lead) && !isKeyedLine(lead)
	}
	return before == "" && (after == "" || opensData().MatchString(after))
}

// fenceIn finds the opening of a fence, at a line's start or after a sentence.
func fenceIn(l line) (fence piece, opens bool) {
	if strings.HasPrefix(l.text, "```") {
		return l.piece, true
	}
	if strings.Contains(l.text, "```") || strings.HasPrefix(l.text, "~~~") {
		if at := fenceOpening().FindStringSubmatchIndex(l.text); at != nil && !isData(l.text) {
			return l.from(at[2]), true
		}
	}
	return piece{}, false
}

func (s *splitter) passFence(opening piece) {
	p, after := s.block(opening)
	s.next.fenced = false
	s.cut(opening.at, after, closed)
	inside := strings.TrimSpace(s.text[p.start:p.end])
	switch {
	case isProgram(p.language) && !jsonOpening().MatchString(inside) && !isJSON(inside):
		s.fix(opening.at, fixWrapping, "ignored a block of code")
	case p.ending == unclosed && opening.text == "```" && s.parts != nil && s.endsInData(s.parts[len(s.parts)-1]):
		// The prompt itself opened the block.
		s.fix(opening.at, fixWrapping, "ignored a closing mark that had no opening")
		s.next.start = p.start
	case inside == "":
		s.parts = append(s.parts, p)
	default:
		s.fix(opening.at, fixWrapping, "took the answer out of its fence")
		s.add(p)
	}
}

func (s *splitter) endsInData(p part) bool {
	text := strings.TrimSpace(s.text[p.start:p.end])
	last := text[strings.LastIndexByte(text, '\n')+1:]
	return !p.fenced && last != "" && (last[0] == ' ' || isKeyedLine(last) && !strings.HasSuffix(last, ":") || isRow(last) || strings.ContainsAny(last[len(last)-1:], "]}"))
}

func isProgram(language string) bool {
	return slices.Contains([]string{"bash", "sh", "shell", "console", "python", "py", "go", "js", "javascript", "ts", "typescript", "sql"}, language)
}

// block reads a fence, and returns the offset after it.
func (r *reply) block(opening piece) (p part, next int) {
	p = part{start: opening.end(), end: len(r.text), ending: unclosed, fenced: true}
	closing := "```"
	if m := fenceOpening().FindStringSubmatch(opening.text); m != nil && m[1] != "" {
		closing, p.language = m[1], strings.ToLower(m[2])
	} else if m != nil { // The data starts on the fence's own line.
		p.start = opening.from(len(m[4]) + len(m[5])).trim().at
	}
	textMargin := math.MaxInt // Lines deeper than this are block text, which may hold fences.
	for l := range r.lines(p.start, len(r.text)) {
		if len(l.margin) > textMargin {
			continue
		}
		if textMargin = math.MaxInt; strings.Contains(l.text, ": ") && opensBlockText(l.text) {
			textMargin = len(l.margin)
		}
		at := l.at
		if !strings.HasPrefix(l.text, closing) {
			if at = l.end() - len(closing); !strings.HasSuffix(l.text, closing) {
				continue
			}
		}
		p.end, p.ending = at, closed
		return p, len(r.text) - len(strings.TrimLeft(r.text[at+len(closing):], "`"))
	}
	return p, len(r.text)
}
