package repair

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// This file reads one candidate, in one notation.

func isJSON(text string) bool {
	_, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	return err == nil
}

func (r *reply) parseDense(start, end int) (tape.Value, error) {
	return densecodec.Parse([]byte(r.text[start:end]), densecodec.DecodeOptions{Limits: r.Limits, Positions: true})
}

// readDense mends nothing inside the text: dense is read strictly or not at all.
func (r *reply) readDense(p part, start int, rank prominence) reading {
	read := reading{start: start, end: p.end, prominence: rank}
	firstLine, _ := r.locate(start)
	v, err := r.parseDense(start, p.end)
	fault, located := errors.AsType[*tape.SyntaxError](err)
	if located && !p.fenced && fault.Line > 1 { // It may only have met the talk after it.
		end := min(r.lineStarts[firstLine+fault.Line-2], p.end)
		if shorter, retryErr := r.parseDense(start, end); retryErr == nil {
			v, err, read.end = shorter, nil, end
		}
	}
	if err != nil {
		read.err = decoderRefusal(err, firstLine)
	} else {
		read.Result, read.err = r.finish(&journal{source: &r.source}, v, "dense", firstLine)
	}
	return read
}

// readJSON reads the value in brackets that opens at start, or an object's
// members if its opening brace was in the prompt.
func (r *reply) readJSON(p part, start int) reading {
	t := r.newReader(p)
	end, err := t.flow(start, true)
	if err != nil {
		// Nothing inside a broken value may pass for an answer of its own.
		return reading{err: err, start: start, end: max(end, start+bracketEnd(r.text[start:p.end]))}
	}
	if surplus := surplusBrackets().FindString(r.text[end:p.end]); surplus != "" && !strings.HasPrefix(strings.TrimSpace(r.text[end+len(surplus):p.end]), ",") {
		t.fix(end+len(surplus), fixPunctuation, "ignored a closing bracket too many")
		end += len(surplus)
	}
	read := reading{start: start, end: end}
	read.Result, read.err = r.finish(&t.journal, t.out.Value(), "json", 1)
	return read
}

var surplusBrackets = pattern(`^(\s*[\]}])+`)

// bracketEnd returns the offset after the bracket that matches the first, or the text's length.
func bracketEnd(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			length := quoteEnd(text[i:])
			if length < 0 {
				return len(text)
			}
			i += length - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func (r *reply) parseStrictly(p part) (v tape.Value, valid bool) {
	v, err := tooncodec.Parse([]byte(r.text[p.start:p.end]), tooncodec.DecodeOptions{Limits: r.Limits})
	return v, err == nil
}

// A standing is what the strict decoder and the schema make of a part as written.
type standing uint8

const (
	malformed  standing = iota // it is not TOON
	misfit                     // it is, but it breaks the schema
	acceptable                 // so only what no encoder would write may be read otherwise
)

// readTOON gives valid TOON its strict meaning, unless the schema, or a
// spelling that no encoder uses, shows that its author meant something else.
func (r *reply) readTOON(p part, rank prominence) reading {
	read := reading{start: p.start, end: p.end, prominence: rank}
	if first, found := r.firstLine(p.start, p.end); found {
		read.start = first.at
	}
	strict, as, err := r.standingOf(p)
	if err == nil {
		var t *reader
		t, read.Result, err = r.reread(p, as)
		if as == acceptable && !t.misread {
			read.Value, read.Fixes, err = strict, t.commentFixes, nil
		} else if read.Value.Exists() {
			read.start, read.end = max(read.start, t.start), t.end
		}
	}
	if read.Format, read.err = "toon", err; err == nil && rank < alone && r.isExcuse(read) {
		read.err = r.refuse(read.start, NoAnswer, "the reply has no answer in it, only a sentence")
	} else if text := strings.TrimSpace(r.text[read.start:read.end]); err == nil && !p.fenced && signOff().MatchString(text[strings.LastIndexByte(text, '\n')+1:]) {
		read.err = r.refuse(read.start+len(text), Ambiguous, "the last value seems to end in a remark; quote it, or send nothing but the answer")
	}
	return read
}

// isExcuse knows a reply such as "Error: I cannot open the file", which is a valid field.
func (r *reply) isExcuse(read reading) bool {
	if !read.Value.Is(tape.Object) || read.Value.Len() == 0 || !startsSentence(string(read.Value.First().Key())) {
		return false
	}
	key, value := string(read.Value.First().Key()), read.Value.First().Str()
	if r.isForeign(read.Value) {
		return true
	}
	return read.Value.Size() == 2 && !r.want.declares(key) && !strings.Contains(r.text[read.start:read.end], `"`) &&
		(declines(key) || declines(value) || key == "Error" && wordCount(value) > 1 || thought().MatchString(key) && wordCount(value) > 3 ||
			(isRemark(key) || r.isLabel(key)) && isSentence(value) || key == "Question" && endsSentence(value))
}

func (r *reply) standingOf(p part) (strict tape.Value, as standing, err error) {
	if p.ending == unclosed {
		return strict, malformed, r.refuse(p.end, CutOff, "the reply was cut off before the end of its block; send all of it")
	}
	strict, valid := r.parseStrictly(p)
	if !valid || hasHyphenInKey(strict, r.text[p.start:p.end]) {
		return strict, malformed, nil
	}
	if r.Schema != nil && r.Schema.Validate(strict) != nil {
		return strict, misfit, r.checkWhole(p, strict)
	}
	return strict, acceptable, r.checkWhole(p, strict)
}

// hasHyphenInKey reports whether a strict decoder took an item of a list with
// no header for a field. An encoder would have quoted such a key.
func hasHyphenInKey(v tape.Value, text string) bool {
	for inner := range v.Descendants() {
		if key := inner.Key(); bytes.HasPrefix(key, []byte("- ")) {
			return !strings.Contains(text, `"`+string(key)+`"`) && !bytes.ContainsAny(key, "\"\\\n\r\t")
		}
	}
	return false
}

var (
	cutHeader   = pattern(`^[^\s"\[]*\[(\d*[:|\t]?$|[1-9]\d*[:|\t]?\](\{|$))`)
	rowsLeftOut = pattern(`^(# *(\.\.\.|…)|(\.\.\.|…)([,|\t] ?(\.\.\.|…))+$)`)
)

// checkWhole refuses the texts that are valid TOON only by accident.
func (r *reply) checkWhole(p part, v tape.Value) error {
	var last line
	for last = range r.lines(p.start, p.end) {
		if strings.HasPrefix(last.text, `{"`) && last.margin == "" {
			return r.secondAnswer(last.at)
		} else if rowsLeftOut().MatchString(last.text) {
			return r.leftOut(last.piece)
		}
	}
	bare := v.Is(tape.String) && last.text == v.Str()
	switch {
	case v.Is(tape.Object) && v.Len() == 0 && (r.Schema == nil || r.Schema.Validate(v) != nil):
		return r.noAnswer(p.start)
	case v.Size() == 2 && v.First().Is(tape.Object) && r.onlyAnnounces(last.text):
		return r.refuse(last.end(), CutOff, "the reply ends where its answer should start; send all of it")
	case bare && cutHeader().MatchString(last.text):
		return r.refuse(last.end(), CutOff, "the reply ends in a header, before any of its items; send all of it")
	case bare && !r.mayBeBareAnswer(last.text, p):
		return r.refuse(last.at, NoAnswer, "the reply has no answer in it, only a sentence")
	case p.ending == unmarked && endsInEmptyCell(v, last.text):
		return r.refuse(last.end(), CutOff, `the reply ends after a delimiter, so it looks cut off; write an empty value as ""`)
	}
	return nil
}

// onlyAnnounces knows a line such as "Here is the JSON:", which is a valid empty object.
func (r *reply) onlyAnnounces(text string) bool {
	key := strings.TrimSuffix(text, ":")
	return startsSentence(key) && !r.want.declares(key) && (r.isLabel(key) || !isName(key) || isTitle(key))
}

// mayBeBareAnswer reports whether there is evidence that text with no quotes is
// the whole answer: a fence, a schema that wants text, or that it is no sentence.
func (r *reply) mayBeBareAnswer(text string, p part) bool {
	switch {
	case r.want.has(tape.String) && !r.want.takesAnyText():
		return true
	case declines(text):
		return false
	case r.want.has(tape.String):
		return true
	case p.fenced:
		return !tooncodec.NeedsQuotes([]byte(text), ',') || !strings.ContainsAny(text, `[]{}",`)
	}
	return r.want != nil && !isSentence(text) || shortPhrase().MatchString(text) && !isPleasantry(text) && !denies(text)
}

// One word or two. Where a script has no spaces, a few letters.
var shortPhrase = pattern(`^([\p{Lu}\p{Ll}\pN_$@/.+#%&'-]*[\p{Lu}\p{Ll}\pN%] ?){1,2}$|^\pL{1,4}$`)

func endsInEmptyCell(v tape.Value, lastLine string) bool {
	last := v.Doc().Value(v.Size() - 1)
	return v.Size() > 1 && last.Is(tape.String) && last.Str() == "" && !strings.HasSuffix(lastLine, `"`)
}

// reread reads a part for what its author meant.
func (r *reply) reread(p part, as standing) (*reader, Result, error) {
	t := r.newReader(p)
	v, err := t.document(2, as)
	allQuoted := t.keptQuotes && !t.keptBareText
	if allQuoted {
		t = r.newReader(p)
		t.allQuoted = true
		v, err = t.document(2, as)
	}
	// Where tabs and spaces are mixed, a tab's width must make no difference.
	if t.tabs && t.spaces {
		wide := r.newReader(p)
		wide.allQuoted = allQuoted
		other, wideErr := wide.document(4, as)
		if err == nil && wideErr == nil && v.String() != other.String() {
			return t, Result{}, r.refuse(t.firstTab, Ambiguous, "tabs and spaces are mixed, so the nesting is unclear; indent by two spaces a level")
		} else if err != nil && wideErr == nil {
			t, v, err = wide, other, nil
		}
	}
	if err != nil {
		return t, Result{}, err
	}
	result, err := r.finish(&t.journal, v, "toon", 1)
	if result.Fixes = slices.Concat(t.commentFixes, result.Fixes); as == malformed && result.Fixes == nil && !t.misread {
		t.fix(p.start, fixPunctuation, "read loose punctuation")
		result.Fixes = t.fixes
	}
	return t, result, err
}
