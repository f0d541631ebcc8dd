package repair

import (
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// read decides which notation an answer is in, and reads it.
func (r *reply) read(a answer) (Result, error) {
	start, notation := r.notation(a)
	switch {
	case notation == "dense":
		return r.readDense(a, start)
	case notation == "json":
		return r.readFlow(a, start)
	case a.ending == unclosed:
		return Result{}, r.refuse(a.end, CutOff, "the reply was cut off before the end of its block; send all of it")
	}
	return r.readTOON(a)
}

var (
	denseOpening = pattern(`^(type [\pL_$@][\w$@-]* ?[(=]|\*[\pL_$@][\w$@-]*=)`)
	denseTable   = pattern(`(?m)[\[{]\d+ rows: [^"]*$`)
	rootHeader   = pattern(`^\[[^\[\]{}"]{0,12}\] ?[{:]|^\[\]$|^\{[^:"{}]+\} ?(\[.*\])?:$`)
	jsonInTalk   = pattern(`^[^"\[{]+ [^"\[{]+ (\{ ?"|\[ ?[{"])`)
)

// notation looks past any talk for the opening of JSON or dense.
func (r *reply) notation(a answer) (start int, name string) {
	for l := range r.lines(a.start, a.end) {
		switch opens := l.text[0] == '{' || l.text[0] == '['; {
		case a.language == "dense" || densecodec.HasLegend([]byte(l.text)):
			return l.at, "dense"
		case opens && !rootHeader().MatchString(l.text) && !r.isCountAbove(l, a):
			if text := r.text[l.at:a.end]; denseTable().MatchString(text) && !isJSON(text) {
				return l.at, "dense"
			}
			return l.at, "json"
		case !opens && denseOpening().MatchString(l.text):
			return l.at, "dense"
		case startsSentence(l.text) && jsonInTalk().MatchString(l.text):
			return l.at + jsonInTalk().FindStringSubmatchIndex(l.text)[2], "json"
		case l.text[0] != '#' && !strings.HasPrefix(l.text, "//") && !r.isTalk(l.text, true) && (!startsSentence(l.text) || !strings.HasSuffix(l.text, ":")):
			return 0, "toon"
		case l.text[0] != '#' && isKeyOfTOON(l.text, r.text[l.end():a.end]):
			return 0, "toon"
		}
	}
	return 0, "toon"
}

// isKeyOfTOON reports whether a line such as "Result:" has lines nested in it.
func isKeyOfTOON(text, following string) bool {
	return !strings.Contains(text, " ") && strings.HasPrefix(strings.TrimLeft(following, "\r\n"), " ")
}

// isCountAbove reports whether a line such as [3] heads a list, and is not JSON.
func (r *reply) isCountAbove(l line, a answer) bool {
	return len(l.text) < 8 && strings.HasSuffix(l.text, "]") && strings.HasPrefix(strings.TrimSpace(r.text[l.end():a.end]), "- ")
}

func isJSON(text string) bool {
	_, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	return err == nil
}

func (r *reply) parseDense(start, end int) (tape.Value, error) {
	return densecodec.Parse([]byte(r.text[start:end]), densecodec.DecodeOptions{Limits: r.Limits, Positions: true})
}

// readDense mends nothing inside the text: dense is read strictly or not at all.
func (r *reply) readDense(a answer, start int) (Result, error) {
	j := &journal{source: &r.source}
	firstLine, _ := r.locate(start)
	end := a.end
	v, err := r.parseDense(start, end)
	fault, located := errors.AsType[*tape.SyntaxError](err)
	if located && a.ending == unmarked && fault.Line > 1 { // It may only have met the talk after it.
		end = min(r.lineStarts[firstLine+fault.Line-2], a.end)
		if shorter, retryErr := r.parseDense(start, end); retryErr == nil {
			v, err = shorter, nil
		}
	}
	if err != nil {
		return Result{}, decoderRefusal(err, firstLine)
	}
	if err := r.dropSurroundings(j, a, start, end); err != nil {
		return Result{}, err
	}
	return r.finish(j, v, "dense", firstLine)
}

func (r *reply) readFlow(a answer, start int) (Result, error) {
	t := r.newReader(a)
	end, err := t.flow(start, true)
	if err != nil {
		return Result{}, err
	}
	if err := r.dropSurroundings(&t.journal, a, start, end); err != nil {
		return Result{}, err
	}
	return r.finish(&t.journal, t.out.Value(), "json", 1)
}

// dropSurroundings passes over what an answer has around a value that ends by itself.
func (r *reply) dropSurroundings(j *journal, a answer, start, end int) error {
	for l := range r.lines(a.start, start) {
		j.fix(l.at, fixWrapping, "ignored text around the answer")
	}
	for l := range r.lines(end, a.end) {
		if isData(l.text) || strings.ContainsAny(l.text[:1], `{}[]",:`) || strings.Contains(l.text, `{"`) || strings.Contains(l.text, `[{`) {
			return r.secondAnswer(l.at)
		}
		if err := r.checkTalk(l, true); err != nil {
			return err
		}
		j.fix(l.at, fixWrapping, "ignored text around the answer")
	}
	return nil
}

func (r *reply) leftOut(p piece) error {
	return r.refuse(p.at, MissingData, "%s stands for data that was left out; write all of it", excerpt(p.text))
}

func (r *reply) parseStrictly(a answer) (tape.Value, error) {
	return tooncodec.Parse([]byte(r.text[a.start:a.end]), tooncodec.DecodeOptions{Limits: r.Limits})
}

func (r *reply) isValidTOON(a answer) bool {
	_, err := r.parseStrictly(a)
	return err == nil
}

// readTOON gives valid TOON its strict meaning, unless the schema shows that
// its author meant something else.
func (r *reply) readTOON(a answer) (Result, error) {
	strict, err := r.parseStrictly(a)
	if err != nil {
		result, _, err := r.reread(a, malformed)
		return result, err
	}
	if err := r.checkWhole(a, strict); err != nil {
		return Result{}, err
	}
	asWritten := Result{Value: strict, Format: "toon"}
	if r.Schema == nil {
		return asWritten, nil
	}
	if r.Schema.Validate(strict) != nil {
		result, _, err := r.reread(a, misfit)
		return result, err
	}
	if result, overrules, err := r.reread(a, acceptable); overrules {
		return result, err
	}
	return asWritten, nil
}

// A standing is what the strict decoder and the schema make of an answer as written.
type standing uint8

const (
	malformed  standing = iota // it is not TOON
	misfit                     // it is, but it breaks the schema
	acceptable                 // so only what no encoder would write may be read otherwise
)

var (
	cutHeader   = pattern(`^[^\s"\[]*\[(\d*[:|\t]?$|[1-9]\d*[:|\t]?\](\{|$))`)
	rowsLeftOut = pattern(`^(# *(\.\.\.|…)|(\.\.\.|…)([,|\t] ?(\.\.\.|…))+$)`)
)

// checkWhole refuses the texts that are valid TOON only by accident, and that
// no encoder would write.
func (r *reply) checkWhole(a answer, v tape.Value) error {
	var last line
	for last = range r.lines(a.start, a.end) {
		if strings.HasPrefix(last.text, `{"`) && last.margin == "" {
			return r.secondAnswer(last.at)
		} else if rowsLeftOut().MatchString(last.text) {
			return r.leftOut(last.piece)
		}
	}
	bare := v.Is(tape.String) && last.text == v.Str()
	switch {
	case v.Is(tape.Object) && v.Len() == 0 && (r.Schema == nil || r.Schema.Validate(v) != nil):
		return r.refuse(a.start, NoAnswer, "the reply has no answer in it")
	case bare && cutHeader().MatchString(last.text):
		return r.refuse(last.end(), CutOff, "the reply ends in a header, before any of its items; send all of it")
	case bare && a.ending == unmarked && !r.want.has(tape.String) && wordCount(last.text) > 2 && isSentence(last.text) && endsSentence(last.text):
		return r.refuse(last.at, NoAnswer, "the reply has no answer in it, only a sentence")
	case a.ending == unmarked && endsInEmptyCell(v, last.text):
		return r.refuse(last.end(), CutOff, `the reply ends after a delimiter, so it looks cut off; write an empty value as ""`)
	}
	return nil
}

func endsInEmptyCell(v tape.Value, lastLine string) bool {
	last := v.Doc().Value(v.Size() - 1)
	return v.Size() > 1 && last.Is(tape.String) && last.Str() == "" && !strings.HasSuffix(lastLine, `"`)
}

// reread reads an answer for what its author meant. It also reports whether
// the outcome, a value or a refusal, overrules a strict decoder's reading.
func (r *reply) reread(a answer, as standing) (result Result, overrules bool, err error) {
	t := r.newReader(a)
	v, err := t.document(2, as)
	// Where tabs and spaces are mixed, a tab's width must make no difference.
	if t.tabs && t.spaces {
		wide := r.newReader(a)
		other, wideErr := wide.document(4, as)
		if err == nil && wideErr == nil && v.String() != other.String() {
			return Result{}, false, r.refuse(t.firstTab, Ambiguous, "tabs and spaces are mixed, so the nesting is unclear; indent by two spaces a level")
		} else if err != nil && wideErr == nil {
			t, v, err = wide, other, nil
		}
	}
	if err != nil {
		return Result{}, t.copied, err
	}
	if result, err = r.finish(&t.journal, v, "toon", 1); err == nil && as == malformed && result.Fixes == nil {
		t.fix(a.start, fixPunctuation, "read loose punctuation")
		result.Fixes = t.fixes
	}
	return result, t.misread && err == nil, err
}
