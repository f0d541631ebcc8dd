package densecodec

import "github.com/tokpare/tokpare/internal/tape"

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
	size := s.size(s.root)
	if len(text)+clearBytes+size/100*clearPercent < size-s.quotes {
		return true
	}
	const marginTokens, marginPercent = 6, 2
	plain := estimateTokens(tape.AppendJSON(make([]byte, 0, size+size/16), s.root))
	return estimateTokens(text)+marginTokens+plain*marginPercent/100 < plain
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
