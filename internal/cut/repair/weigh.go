package repair

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// This file chooses among a reply's readings. One wins only if it explains
// every other, and all the text that is left.

// A reading is what one candidate means, or why it means nothing.
type reading struct {
	Result     // has a value if the notation could be read, even one that breaks the schema
	err        error
	start, end int
	prominence prominence
	offhand    bool // it is given as an example, or may be a citation
}

// choose returns the reading that is clearly best, and those that repeat it.
func (r *reply) choose(readings []reading) (same []reading, err error) {
	if readings == nil {
		return nil, r.noAnswer(len(r.text))
	}
	best := slices.MaxFunc(readings, func(a, b reading) int { return cmp.Compare(r.weight(a), r.weight(b)) })
	for _, other := range readings {
		switch {
		case other.start == best.start, best.err == nil && other.err == nil && tape.Equal(best.Value, other.Value):
			same = append(same, other)
		case best.err != nil && other.prominence < alone, best.err == nil && r.explains(best, other):
		case best.err != nil && other.start > best.start && !best.Value.Exists() && other.prominence < fenced:
			// It may well be the rest of the broken answer.
		default:
			return nil, r.secondAnswer(max(best.start, other.start))
		}
	}
	if best.err != nil {
		return nil, best.err
	}
	if best.offhand {
		return nil, r.refuse(best.start, NoAnswer, "the reply has no answer in it, only a value in a sentence; send the answer on lines of its own")
	}
	// Of equal answers, the plainest gives the format and the fixes.
	i := slices.IndexFunc(same, func(other reading) bool { return other.start == best.start })
	same[0], same[i] = same[i], same[0]
	return same, nil
}

// weight orders readings: by whether they concern the schema, then by how plainly they are offered.
func (r *reply) weight(of reading) int {
	if r.isForeign(of.Value) {
		return int(of.prominence) - int(fenced)
	}
	return int(of.prominence)
}

// isForeign holds for an object that has none of the keys that the schema
// names, as when a model repeats its input or the schema itself.
func (r *reply) isForeign(v tape.Value) bool {
	if !v.Is(tape.Object) || v.Len() == 0 || !r.want.isRecord() {
		return false
	}
	for member := range v.Children() {
		if key := string(member.Key()); r.want.declares(key) || r.want.item(0).declares(key) {
			return false
		}
	}
	return true
}

// explains reports whether, given the best reading, another is no second answer.
func (r *reply) explains(best, other reading) bool {
	if refusal, refused := errors.AsType[*Refusal](other.err); refused && refusal.Reason == CutOff && (other.Format != "toon" || other.prominence >= alone) {
		return false
	}
	switch {
	case r.isForeign(other.Value) && !r.isForeign(best.Value):
		return best.prominence >= stated && (other.start < best.start || other.prominence < best.prominence)
	case other.prominence >= min(best.prominence, alone):
		return false
	case other.Format == "toon": // It is prose, and is checked as such, unless it is a whole answer too.
		return other.err != nil || !other.Value.Is(tape.Object) || other.Value.Len() != best.Value.Len() || !resemble(best.Value, other.Value)
	case other.offhand && other.Value.Kind() != best.Value.Kind():
		return true
	case best.prominence < alone:
		return false
	case other.prominence == mentioned && other.start < best.start, holds(best.Value, other.Value):
		return true
	case other.start < best.start && other.Value.Is(tape.Array) && best.Value.Is(tape.Object) && other.Value.Size() == other.Value.Len()+1:
		return true
	}
	return best.prominence == fenced && !resemble(best.Value, other.Value) && (other.Value.Exists() || other.prominence == mentioned || other.start < best.start)
}

// holds reports whether a value is a quotation from the answer.
func holds(answer, v tape.Value) bool {
	if v.Exists() {
		for inner := range answer.Descendants() {
			if inner.Size() == v.Size() && tape.Equal(inner, v) {
				return true
			}
		}
	}
	return false
}

// resemble reports whether two values could answer the same question.
func resemble(a, b tape.Value) bool {
	if !b.Is(tape.Object) || !a.Is(tape.Object) {
		return b.Is(a.Kind())
	}
	return b.Len() > 0 && a.Get(string(b.First().Key())).Exists()
}

// mostQuoted bounds the fixes that quote what was ignored.
const mostQuoted = 5

// dropRest passes over all that is not the answer, and refuses if any of it matters.
// No list of phrases knows every correction, so what follows the answer is quoted.
func (r *reply) dropRest(j *journal, parts []part, same []reading) error {
	slices.SortFunc(same, func(a, b reading) int { return a.start - b.start })
	first, last := same[0], same[len(same)-1]
	for _, repeat := range same[1:] {
		j.fix(repeat.start, fixWrapping, "ignored a repeat of the answer")
	}
	var rest []part
	for _, p := range parts {
		for ; len(same) > 0 && same[0].start < p.end; same = same[1:] {
			rest, p.start = append(rest, part{start: p.start, end: max(p.start, same[0].start)}), min(same[0].end, p.end)
		}
		rest = append(rest, p)
	}
	following := 0
	for _, p := range rest {
		for l := range r.lines(p.start, p.end) {
			if err := r.checkTalk(l, l.at >= first.end); err != nil {
				return err
			}
			if first.prominence < alone && declines(l.text) {
				return r.refuse(l.at, NoAnswer, "the reply has no answer in it, only the reasons why")
			}
			if l.at >= last.end {
				if err := r.checkSequel(l, last, following == 0); err != nil {
					return err
				}
				following++
			}
			if l.at < last.end || following > mostQuoted || strings.Trim(l.text, wrapping+".;") == "" {
				j.fix(l.at, fixWrapping, "ignored text around the answer")
			} else {
				j.fix(l.at, fixWrapping, "ignored text after the answer: "+excerpt(l.text))
			}
		}
	}
	return nil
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

var debris = pattern(`^[,:]? *["'][^"']*["'] ?:|^, *([\d"'\[{]|\w+:)|^[^\[{]*[\]}][,;]?$`)

// checkSequel refuses a line after the answer that corrects it, or goes on with it.
func (r *reply) checkSequel(l line, answer reading, directly bool) error {
	switch {
	case corrects(l.text):
		return r.refuse(l.at, Ambiguous, "%s takes back the answer above it; send only the right answer", excerpt(l.text))
	case directly && strings.HasPrefix(l.margin, "  ") && isItem(l.text):
		return r.refuse(l.at, Ambiguous, "a list item is outside the block; send one answer, in one block")
	case answer.Format == "toon" && r.isFootnote(l.text) && strings.HasSuffix(strings.TrimSpace(r.text[answer.start:answer.end]), l.text[:strings.IndexByte(l.text, ']')+1]):
		return r.refuse(l.at, Ambiguous, "the last value may end in the mark of this footnote; send nothing but the answer")
	case answer.Format != "toon" && (directly || answer.prominence < fenced) && debris().MatchString(l.text) && !glossedKey().MatchString(l.text):
		return r.refuse(l.at, Ambiguous, "%s follows the answer's last bracket; check that the brackets match", excerpt(l.text))
	}
	return nil
}
