package densecodec

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A namer hands out names, and numbers those that it has given before.
type namer map[string]int

func (taken namer) unique(name string) string {
	for candidate := name; ; candidate = name + strconv.Itoa(taken[name]) {
		if taken[candidate] == 0 {
			taken[candidate] = 1
			return candidate
		}
		taken[name]++
	}
}

// places lists the distinct places at which a type or a value is used. Past
// mostPlaces it stops, since their keys are then data.
type places []place

const mostPlaces = 8

func (p *places) add(at place) {
	if len(*p) <= mostPlaces && !slices.Contains(*p, at) {
		*p = append(*p, at)
	}
}

// trueNoun returns a word that is true of the values at all the places, or "":
// their noun if they share one, or else the last word of nouns that differ
// before it, as readinessProbe and livenessProbe do.
func (w *writer) trueNoun(all places) string {
	if len(all) > mostPlaces {
		return ""
	}
	nouns := make([]string, 0, mostPlaces)
	for _, at := range all {
		nouns = append(nouns, w.noun(at))
	}
	if nouns = slices.Compact(nouns); len(nouns) == 1 {
		return nouns[0]
	}
	shared := lastWord(nouns[0])
	if _, isKey := w.doc.Lookup(shared); isKey || len(shared) < 3 || isDigit(shared[0]) ||
		slices.ContainsFunc(nouns, func(noun string) bool { return noun == shared || lastWord(noun) != shared || isNegated(noun) }) {
		return ""
	}
	return shared
}

func lastWord(noun string) string { return strings.ToLower(noun[lastWordStart(noun):]) }

func lastWordStart(noun string) int {
	return max(strings.LastIndexByte(noun, '_')+1, strings.LastIndexFunc(noun, unicode.IsUpper))
}

// isNegated is true of not_allowed and podAntiAffinity, whose last words are false of them.
func isNegated(noun string) bool {
	for ; noun != ""; noun = strings.TrimSuffix(noun[:lastWordStart(noun)], "_") {
		switch lastWord(noun) {
		case "no", "not", "non", "never", "without", "anti", "un":
			return true
		}
	}
	return false
}

// nameTypes names each type for where it is used, or failing that for what it holds.
func (w *writer) nameTypes() {
	names := make(namer, len(w.declarations)-len(w.repeated))
	for _, d := range w.declarations {
		if d.shape == nil {
			continue
		}
		if d.name = w.trueNoun(d.places); d.name == "" && len(d.places) > 1 {
			d.name = w.contentName(d.shape)
		}
		d.name = names.unique(cmp.Or(d.name, "item"))
	}
}

// contentName joins the first two columns that every record of a shape has, as in name_symbol.
func (w *writer) contentName(sh *shape) string {
	const longest = 12
	var words []string
	for _, i := range sh.columns[:min(len(sh.columns), mostPositions)] {
		f := &sh.fields[i]
		lacks := func(l *layout) bool { return !slices.Contains(l.keys, f.key) }
		word := slug(f.path, longest)
		if word != string(f.path) || isDigit(word[0]) || slices.ContainsFunc(sh.fields[0].family.layouts, lacks) {
			continue
		}
		if words = append(words, word); len(words) == 2 {
			return strings.Join(words, "_")
		}
	}
	return ""
}

// noun returns a word for the value at a place, or "": user for an element of users.
func (w *writer) noun(at place) string {
	const longest = 24
	word := slug(w.doc.KeyName(at.key), longest)
	switch {
	case word == "" || isDigit(word[0]):
		return ""
	case !at.plural || len(word) < 4 || strings.HasSuffix(word, "ss") || strings.HasSuffix(word, "us") || strings.HasSuffix(word, "xes"):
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
	text = text[:min(len(text), 2*longest)]
	joined := make([]byte, 0, 32)
	for len(text) > 0 {
		end := 0
		for end < len(text) && isAlphanumeric(text[end]) {
			end++
		}
		if end > 0 && len(joined)+end > longest {
			break
		} else if end > 0 {
			joined = append(append(joined, text[:end]...), '_')
		}
		text = text[min(end+1, len(text)):]
	}
	return string(joined[:max(len(joined)-1, 0)])
}

func isAlphanumeric(c byte) bool { return (c|0x20)-'a' < 26 || isDigit(c) }

// nameReferences names each value for its key. Where a key has several, or the
// value has several keys, it takes a word or two from the value: user_ada, or ada.
func (w *writer) nameReferences(chosen []*declaration) {
	namesakes := map[string]int{}
	for _, d := range chosen {
		d.name = w.trueNoun(d.places)
		namesakes[d.name]++
	}
	names := make(namer, len(chosen))
	for _, d := range chosen {
		if d.name == "" || namesakes[d.name] > 1 {
			d.name = strings.Trim(d.name+"_"+labelOf(w.tapeValue(d.value)), "_")
		}
		if d.name == "" || isDigit(d.name[0]) {
			d.name = "value" + d.name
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
