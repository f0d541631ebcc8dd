package densecodec

import "github.com/tokpare/tokpare/internal/data/tape"

// Force returns v in the notation even where that is dearer than JSON.
func Force(v tape.Value, opts EncodeOptions) []byte {
	if text, _ := appendDense(nil, v, opts); len(text) > 0 {
		return text
	}
	return tape.AppendJSON(nil, v)
}

// Clauses returns every clause that a legend can have.
func Clauses() (texts []string) {
	for _, clause := range clauses {
		texts = append(texts, clause.text)
	}
	return texts
}
