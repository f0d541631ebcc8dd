// Package mention finds a result's values in what an agent wrote after it, which
// is the only trace that a log has of what the agent used.
package mention

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Words are some texts, ready to be searched. They are not safe for concurrent use.
type Words struct {
	text   []byte // each word between spaces
	words  map[string]bool
	phrase []byte
}

// In returns the words of texts, which may be JSON.
func In(texts ...[]byte) *Words {
	w := &Words{words: make(map[string]bool), text: []byte(" ")}
	for _, text := range texts {
		w.text = appendWords(w.text, strings.ReplaceAll(string(text), `\n`, " "))
	}
	for word := range strings.FieldsSeq(string(w.text)) {
		w.words[word] = true
	}
	return w
}

// HasValue is [Words.Has] for a string or a number. Other values leave no trace.
func (w *Words) HasValue(v tape.Value) bool {
	return (v.Is(tape.String) || v.Is(tape.Number)) && w.Has(v.Text())
}

// Has ignores case and punctuation, and takes the start of a long text for all
// of it. A value of one or two characters would turn up by chance, and is never had.
func (w *Words) Has(value []byte) bool {
	const minLength, maxLength = 3, 120
	if len(value) < minLength {
		return false
	}
	w.phrase = appendWords(append(w.phrase[:0], ' '), string(value[:min(len(value), maxLength)]))
	if len(value) > maxLength { // the last word may have been cut
		w.phrase = w.phrase[:bytes.LastIndexByte(w.phrase[:len(w.phrase)-1], ' ')+1]
	}
	for word := range bytes.FieldsSeq(w.phrase) {
		if !w.words[string(word)] {
			return false
		}
	}
	return len(w.phrase) >= minLength+len("  ") && bytes.Contains(w.text, w.phrase)
}

// appendWords appends each word in lower case, followed by a space.
func appendWords(dst []byte, text string) []byte {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		dst = append(append(dst, strings.ToLower(word)...), ' ')
	}
	return dst
}

// EachLeaf visits the scalars and empty containers in a payload's records, with
// their paths as a policy's fields name them.
func EachLeaf(payload tape.Value, visit func(path string, v tape.Value)) {
	records := policy.FindRecords(payload).In
	if !records.Exists() {
		eachLeaf(payload, nil, visit)
		return
	}
	for record := range records.Children() {
		eachLeaf(record, nil, visit)
	}
}

func eachLeaf(v tape.Value, path []byte, visit func(string, tape.Value)) {
	const maxPathLength = 120
	if v.Len() == 0 {
		visit(string(path[min(len(path), 1):]), v)
	}
	isMap := policy.IsMap(v)
	for child := range v.Children() {
		switch {
		case v.Is(tape.Array) || len(path) > maxPathLength:
			eachLeaf(child, path, visit)
		case isMap:
			eachLeaf(child, append(path, "."+policy.Wildcard...), visit)
		default:
			eachLeaf(child, append(append(path, '.'), child.Key()...), visit)
		}
	}
}
