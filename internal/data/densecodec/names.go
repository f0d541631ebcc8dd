package densecodec

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A namer hands out names, and numbers those that it has given before.
type namer struct{ taken map[string]int }

func (n *namer) unique(name string) string {
	if n.taken == nil {
		n.taken = map[string]int{}
	}
	for candidate := name; ; candidate = name + strconv.Itoa(n.taken[name]) {
		if n.taken[candidate] == 0 {
			n.taken[candidate] = 1
			return candidate
		}
		n.taken[name]++
	}
}

// noun returns a word for the value at a place: user for an element of users.
func (w *writer) noun(at place, otherwise string) string {
	const longest = 24
	word := slug(w.root.Doc().KeyName(at.key), longest)
	switch {
	case word == "" || isDigit(word[0]):
		return otherwise
	case !at.plural || len(word) < 4 || strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "us"):
		return word
	case strings.HasSuffix(word, "ies") && word != "series":
		return strings.TrimSuffix(word, "ies") + "y"
	case strings.HasSuffix(word, "sses") || strings.HasSuffix(word, "uses") || strings.HasSuffix(word, "ches"):
		return strings.TrimSuffix(word, "es")
	}
	return strings.TrimSuffix(word, "s")
}

// slug joins the first words of text with underscores, as many as fit a length.
func slug(text []byte, longest int) string {
	var joined []byte
	for word := range bytes.FieldsFuncSeq(text[:min(len(text), 2*longest)], isNotAlphanumeric) {
		if len(joined)+len(word) > longest {
			break
		}
		joined = append(append(joined, word...), '_')
	}
	return strings.TrimSuffix(string(joined), "_")
}

func isNotAlphanumeric(r rune) bool { return r > 'z' || !isLetter(byte(r)) && !isDigit(byte(r)) }

// nameReferences names each value for its key. Where a key has several, a word
// or two from the value tells them apart: user_ada.
func (w *writer) nameReferences(chosen []*declaration) {
	namesakes := map[string]int{}
	for _, d := range chosen {
		d.name = w.noun(d.place, "value")
		namesakes[d.name]++
	}
	var names namer
	for _, d := range chosen {
		if namesakes[d.name] > 1 {
			if label := labelOf(d.value); label != "" {
				d.name += "_" + label
			}
		}
		d.name = names.unique(d.name)
	}
}

// labelOf returns the start of a text, or of an object's name or first short string.
func labelOf(v tape.Value) string {
	const longestLabel, longestName = 20, 40
	if v.Is(tape.String) && bytes.IndexByte(v.Text(), ' ') >= 0 {
		return slug(v.Text(), longestLabel)
	}
	label := ""
	if v.Is(tape.Object) {
		for member := range v.Children() {
			isName := member.Is(tape.String) && len(member.Text()) <= longestName && bytes.IndexByte(member.Text(), ':') < 0
			if isName && (label == "" || string(member.Key()) == "name") {
				label = slug(member.Text(), longestLabel)
			}
		}
	}
	return label
}
