package repair

import (
	"math"
	"slices"
	"strings"
)

// An answer is the part of a reply that holds the data.
type answer struct {
	start, end int
	ending     ending
	language   string // of its fence
}

// An ending says what is known about whether an answer is whole.
type ending uint8

const (
	unmarked ending = iota // it has no fence, so it may have been cut off unseen
	closed                 // its fence was closed
	unclosed               // its fence was not
)

var (
	thinkOpening  = pattern(`^(?i:<(think|thinking|thought|reasoning|scratchpad|analysis)>|\[(think)\])`)
	thinkClosing  = pattern(`(?im)^[ \t]*</think(ing)?>|</think(ing)?>[ \t\r]*$`)
	fenceOpening  = pattern("^(?:[^`\"]*[:.!] *)?(```+|~~~+) *([\\w+-]*)( +[\\w.-]+=\\S+)* *$|^(```+)(?:(toon|json|yaml|dense) )?[^`]")
	answerOpening = pattern(`^<(answer|output|result|response|final|toon|json)>`)
)

func opensBlock(text string) bool {
	return strings.HasPrefix(text, "```") || thinkOpening().MatchString(text) || answerOpening().MatchString(text)
}

// extract returns one or more answers. Several are acceptable only if equal.
func (r *reply) extract(j *journal) ([]answer, error) {
	whole := answer{end: len(r.text)}
	if !strings.ContainsAny(r.text, "`~<[") || !opensBlock(strings.TrimSpace(r.text)) && r.isValidTOON(whole) {
		return []answer{whole}, nil
	}
	fenced, outside, err := r.split(j)
	if err != nil {
		return nil, err
	}
	var bare []answer
	for _, a := range outside {
		data, talk := r.firstLines(a)
		switch {
		case data >= 0 && fenced != nil:
			return nil, r.secondAnswer(max(data, fenced[0].start))
		case data >= 0 || talk >= 0 && fenced == nil && bare == nil && a == outside[len(outside)-1]:
			bare = append(bare, a)
		case talk >= 0:
			if err := r.checkOutside(a, fenced != nil && talk > fenced[0].start); err != nil {
				return nil, err
			}
			j.fix(talk, fixWrapping, "ignored text around the answer")
		}
	}
	if fenced == nil && bare == nil {
		return nil, r.refuse(len(r.text), NoAnswer, "the reply has no answer in it")
	}
	return append(fenced, bare...), nil
}

// checkOutside makes sure that a part beside the answer holds nothing of it.
func (r *reply) checkOutside(part answer, afterAnswer bool) error {
	first := true
	for l := range r.lines(part.start, part.end) {
		if afterAnswer && first && strings.HasPrefix(l.margin, "  ") && isItem(l.text) {
			return r.refuse(l.at, Ambiguous, "a list item is outside the block; send one answer, in one block")
		}
		if err := r.checkTalk(l, afterAnswer); err != nil {
			return err
		}
		first = false
	}
	return nil
}

// firstLines returns the offsets of a part's first line of data, and of its
// first line of any kind, or -1.
func (r *reply) firstLines(a answer) (data, first int) {
	first = -1
	for l := range r.lines(a.start, a.end) {
		if first < 0 {
			first = l.at
		}
		if isData(l.text) {
			return l.at, first
		}
	}
	return -1, first
}

// maxBlocks stops at a model that is stuck in a loop.
const maxBlocks = 100

// split sorts the reply into what is in fences, what is outside, and thoughts,
// which it drops.
func (r *reply) split(j *journal) (fenced, outside []answer, err error) {
	start := 0
	// Some chat templates open the think block themselves.
	if at := thinkClosing().FindStringIndex(r.text); at != nil && !strings.Contains(strings.ToLower(r.text[:at[0]]), "<think") {
		j.fix(0, fixWrapping, "ignored a think block")
		start = at[1]
	}
	for blocks := 0; ; blocks++ {
		l, found := r.nextBlock(start)
		if found && blocks == maxBlocks {
			return nil, nil, r.refuse(l.at, Ambiguous, "the reply has over %d blocks; send one answer, in one block", maxBlocks)
		}
		if strings.TrimSpace(r.text[start:l.at]) != "" {
			outside = append(outside, answer{start: start, end: l.at})
		}
		if !found {
			return fenced, outside, nil
		}
		if tag := thinkOpening().FindString(l.text); tag != "" {
			closing := tag[:1] + "/" + tag[1:]
			length := strings.Index(r.text[l.at:], closing)
			if length < 0 {
				return nil, nil, r.refuse(l.at, CutOff, "the reply was cut off inside its think block; think less, then answer")
			}
			j.fix(l.at, fixWrapping, "ignored a think block")
			start = l.at + length + len(closing)
			continue
		}
		var a answer
		if a, start = r.block(l); isProgram(a.language) && !isJSON(r.text[a.start:a.end]) {
			j.fix(l.at, fixWrapping, "ignored a block of code")
		} else if fenced == nil && outside != nil && r.closesPrefill(l, outside[len(outside)-1]) {
			j.fix(l.at, fixWrapping, "ignored a closing fence that had no opening")
		} else {
			j.fix(l.at, fixWrapping, "took the answer out of its fence")
			fenced = append(fenced, a)
		}
	}
}

// closesPrefill reports whether a fence ends the reply straight after data, as
// it does when the prompt itself opened the block.
func (r *reply) closesPrefill(fence piece, before answer) bool {
	data, _ := r.firstLines(before)
	return data >= 0 && strings.TrimSpace(r.text[fence.at:]) == "```"
}

func isProgram(language string) bool {
	return slices.Contains([]string{"bash", "sh", "shell", "console", "python", "py", "go", "js", "javascript", "ts", "typescript", "sql"}, language)
}

// nextBlock finds a think block's or fence's first line, from its opening mark.
func (r *reply) nextBlock(start int) (opening piece, found bool) {
	for l := range r.lines(start, len(r.text)) {
		if opensBlock(l.text) {
			return l.piece, true
		}
		if strings.Contains(l.text, "```") || strings.HasPrefix(l.text, "~~~") {
			if at := fenceOpening().FindStringSubmatchIndex(l.text); at != nil && !isData(l.text) {
				return l.from(at[2]), true
			}
		}
	}
	return piece{at: len(r.text)}, false
}

// block reads a fence, or a pair of tags used as one, and returns the offset after it.
func (r *reply) block(opening piece) (a answer, next int) {
	a = answer{start: opening.end(), end: len(r.text), ending: unclosed}
	closing := "```"
	if tag := answerOpening().FindString(opening.text); tag != "" {
		closing, a.start = "</"+tag[1:], opening.at+len(tag)
	} else if parts := fenceOpening().FindStringSubmatch(opening.text); parts != nil && parts[1] != "" {
		closing, a.language = parts[1], strings.ToLower(parts[2])
	} else if parts != nil { // The data starts on the fence's own line.
		a.start = opening.from(len(parts[4]) + len(parts[5])).trim().at
	}
	textMargin := math.MaxInt // Lines deeper than this are block text, which may hold fences.
	for l := range r.lines(a.start, len(r.text)) {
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
		a.end, a.ending = at, closed
		next = len(r.text) - len(strings.TrimLeft(r.text[at+len(closing):], "`"))
		if closing[0] == '<' && strings.HasPrefix(strings.TrimSpace(r.text[a.start:a.end]), "```") {
			inside := reply{source: source{text: r.text[:a.end]}}
			fence, _ := inside.nextBlock(a.start)
			a, _ = inside.block(fence)
		}
		return a, next
	}
	return a, len(r.text)
}
