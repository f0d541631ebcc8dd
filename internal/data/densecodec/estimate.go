package densecodec

import (
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/data/tape"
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

// beatsJSON reports whether text surely costs fewer tokens than the document as compact JSON.
func (s *survey) beatsJSON(text []byte) bool {
	// Quotes are nearly free, so only what is gone beside them counts.
	const clearBytes, clearPercent = 400, 15
	// So many bytes repay the longest legend even if all of them were in rulers.
	const clearRulerBytes = 16 << 10
	size := s.size(s.root)
	gain := size - s.quotes - len(text) - size/100*clearPercent
	ruled := gain <= clearRulerBytes && hasRuler(text)
	if gain > clearBytes && !ruled {
		return true
	}
	json := tape.AppendJSON(make([]byte, 0, size+size/16), s.root)
	if ruled {
		text, json = shortenRulers(text), shortenRulers(json)
	}
	const marginTokens, marginPercent = 6, 2
	plain := estimateTokens(json)
	return estimateTokens(text)+marginTokens+plain*marginPercent/100 < plain
}

// A ruler is a long run of padding or of one mark, such as ------ or ──────.
// Vocabularies hold up to 128 bytes of one in a token, so to write it only once
// saves next to nothing.
const shortestRuler = 16

// rulerLength returns the length of the ruler that opens text, or zero.
func rulerLength(text []byte) int {
	const period = 6 // a whole number of marks of one, two or three bytes
	n := 0
	for ; n < len(text); n++ {
		c := text[n]
		isCostly := c < utf8.RuneSelf && isLetter(c) || isDigit(c) || c == ','
		if isCostly || n >= period && c != text[n-period] {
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
	for i := 0; i < len(text); i += shortestRuler {
		if rulerLength(text[i:]) > 0 {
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

// estimateTokens cuts text into runs of letters, digits and punctuation, and prices each by its length.
func estimateTokens(text []byte) int {
	const whole = 8 // prices are in eighths of a token
	total := 0
	for i := 0; i < len(text); {
		start := i
		switch c := text[i]; {
		case isLetter(c):
			for i++; i < len(text) && isLetter(text[i]); i++ {
			}
			total += whole + max(0, i-start-6)
		case isDigit(c):
			i = digitsEnd(text, i)
			total += whole * ((i - start + 2) / 3)
		default:
			for ; i < len(text) && !isLetter(text[i]) && !isDigit(text[i]); i++ {
				if text[i] == absentMark {
					total += whole
				}
			}
			switch joinsWord := i == start+1 && i < len(text) && isLetter(text[i]); {
			case joinsWord && c == ' ':
			case joinsWord && c != '\n' && text[i] >= 'a' && text[i] <= 'z':
				total += whole * 7 / 8
			default:
				total += whole * ((i - start + 3) / 4)
			}
		}
	}
	return total / whole
}
