package densecodec

import (
	"math/bits"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/vector"
)

// The encoder knows no tokenizer. Its costs are rough counts of tokens, from
// what byte-pair vocabularies have in common: a word is about one, and so are
// three digits or a short run of punctuation.

// What the notation's fixed parts cost.
const (
	absentCost    = 1  // ,~
	referenceCost = 5  // ,*user_ada
	recordCost    = 2  // the name and parenthesis in user(
	typeCost      = 5  // type user()
	tableCost     = 5  // 12 rows: and the last line
	clauseCost    = 30 // one clause of the legend, with a margin
)

// keyCost is the cost of a key or a path with its colon.
func keyCost(length int) int { return 2 + length/8 }

// valueCost is the cost of a value with its comma.
func valueCost(kind tape.Kind, size int) int {
	const longestWord = 16
	switch {
	case kind == tape.Null || kind == tape.Bool:
		return 1
	case kind == tape.Number:
		return 1 + (size+2)/3
	case kind == tape.String && size <= longestWord:
		return 1 + size/7
	}
	return 1 + size/4
}

// cheaperJSON returns the document as compact JSON, or nil if text surely costs fewer tokens.
func (s *survey) cheaperJSON(text []byte) []byte {
	// Quotes are nearly free, so only what is gone beside them counts.
	const clearBytes, clearPercent = 400, 15
	// So many bytes repay the longest legend even if all of them were in rulers.
	const clearRulerBytes = 16 << 10
	size := s.size(root)
	gain := size - s.quotes - len(text) - size/100*clearPercent
	ruled := gain <= clearRulerBytes && hasRuler(text)
	if gain > clearBytes && !ruled {
		return nil
	}
	json := tape.AppendJSON(slices.Grow(s.body[:0], size+size/16), s.tapeValue(root))
	priced := json
	if s.body = json; ruled {
		text, priced = shortenRulers(text), shortenRulers(json)
	}
	const marginTokens, marginPercent = 6, 2
	if plain := estimateTokens(priced); estimateTokens(text)+marginTokens+plain*marginPercent/100 < plain {
		return nil
	}
	return json
}

// A ruler is a long run of padding or of one mark, such as ------ or ──────.
// Vocabularies hold up to 128 bytes of one in a token, so to write it only once
// saves next to nothing.
const (
	shortestRuler = 16
	rulerPeriod   = 6 // a whole number of marks of one, two or three bytes
)

// rulerLength returns the length of the ruler that opens text, or zero.
func rulerLength(text []byte) int {
	n := 0
	for ; n < len(text); n++ {
		c := text[n]
		isCostly := c < utf8.RuneSelf && isLetter(c) || isDigit(c) || c == ','
		if isCostly || n >= rulerPeriod && c != text[n-rulerPeriod] {
			break
		}
	}
	if n < shortestRuler {
		return 0
	}
	return n
}

// hasRuler looks only here and there, so it may miss a short one.
func hasRuler(text []byte) bool {
	for ; len(text) >= shortestRuler; text = text[shortestRuler:] {
		if [8]byte(text) == [8]byte(text[rulerPeriod:]) && rulerLength(text) > 0 {
			return true
		}
	}
	return false
}

// shortenRulers returns a text whose length says what the rulers cost.
func shortenRulers(text []byte) []byte {
	const shrinkage = 32
	short := make([]byte, 0, len(text))
	for len(text) > 0 {
		n := max(rulerLength(text), 1)
		short, text = append(short, text[:1+n/shrinkage]...), text[n:]
	}
	return short
}

// The masks by which tokens are estimated. What is in neither of the first two is a letter.
const (
	digitMask = iota
	punctuationMask
	spaceMask
	newlineMask
	smallLetterMask
	absentMask
)

var tokenClassifier = sync.OnceValue(func() *vector.Classifier {
	return vector.NewClassifier(
		vector.NewSet(isDigit), vector.NewSet(func(c byte) bool { return !isLetter(c) && !isDigit(c) }),
		vector.SetOf(" "), vector.SetOf("\n"), vector.NewSet(func(c byte) bool { return 'a' <= c && c <= 'z' }),
		vector.SetOf(string(absentMark)))
})

// estimateTokens cuts text into runs of letters, digits and punctuation, and
// prices each by its length. It takes a block at a time, up to its last run.
func estimateTokens(text []byte) int {
	const whole = 8 // prices are in eighths of a token
	total, classifier := 0, tokenClassifier()
	var m vector.Masks
	var padded [vector.BlockSize]byte
	for len(text) > 0 {
		block, size := &padded, min(len(text), len(padded))
		if size == len(padded) {
			block = (*[vector.BlockSize]byte)(text)
		} else {
			copy(padded[:], text)
		}
		classifier.Classify(&m, block)
		inText := uint64(1)<<size - 1
		digits, marks := m[digitMask]&inText, m[punctuationMask]&inText
		letters := inText &^ (digits | marks)
		if starts := (digits ^ digits<<1 | marks ^ marks<<1) &^ 1; size < len(text) && starts != 0 {
			size = bits.Len64(starts) - 1
		}
		count := func(mask uint64) int { return bits.OnesCount64(mask & (1<<size - 1)) }

		pairs := letters & (letters << 1)
		pastSixth := pairs & (pairs << 2) & (pairs << 4) & (letters << 6)
		leads := marks &^ (marks << 1) & (letters >> 1) // one mark may be part of the word after it
		free, cheap := leads&m[spaceMask], leads&^(m[spaceMask]|m[newlineMask])&(m[smallLetterMask]>>1)
		tokens := letters&^pairs | vector.EveryNth(digits, 3) | vector.EveryNth(marks, 4)&^free
		total += whole*(count(tokens)+count(m[absentMask])) + count(pastSixth) - count(cheap)
		text = text[size:]
	}
	return total / whole
}
