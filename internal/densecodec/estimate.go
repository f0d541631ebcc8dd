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
	clauseCost    = 24 // one clause of the legend, with a margin
)

// keyCost is the cost of a key or a path with its colon.
func keyCost(length int) int { return 2 + length/8 }

// valueCost is the cost of a value with its comma.
func valueCost(kind tape.Kind, size int) int {
	switch kind {
	case tape.Null, tape.Bool:
		return 1
	case tape.Number:
		return 1 + (size+2)/3
	}
	return 1 + size/4
}

// beatsJSON reports whether text surely costs fewer tokens than v as compact JSON.
func beatsJSON(text []byte, v tape.Value, jsonSize int) bool {
	// Dropping every quote takes off less than half, so the rest is keys and values.
	const small = 1 << 10
	if jsonSize > small && 2*len(text) < jsonSize {
		return true
	}
	const marginPercent, marginTokens = 2, 6
	plain := estimateTokens(tape.AppendJSON(make([]byte, 0, jsonSize+jsonSize/16), v))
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
			for i++; i < len(text) && !isLetter(text[i]) && !isDigit(text[i]); i++ {
			}
			switch joinsWord := i == start+1 && i < len(text) && isLetter(text[i]); {
			case joinsWord && c == ' ':
			case joinsWord && c != '\n':
				total += whole * 7 / 8
			default:
				total += whole * ((i - start + 3) / 4)
			}
		}
	}
	return total / whole
}
