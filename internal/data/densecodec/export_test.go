package densecodec

import "github.com/tokpare/tokpare/internal/data/tape"

// Force returns v in the notation even where that is dearer than JSON.
func Force(v tape.Value, opts EncodeOptions) []byte {
	return appendText(nil, v, opts, func(*survey, []byte) []byte { return nil })
}

// Clauses returns every clause that a legend can have.
func Clauses() (texts []string) {
	for _, clause := range clauses {
		texts = append(texts, clause.text)
	}
	return texts
}
