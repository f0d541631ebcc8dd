package split

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// The expressions that tokenizer.json files are known to split by.
const (
	contractionsExpr = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	leadExpr         = `[^\r\n\p{L}\p{N}]?`
	capitalExpr      = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	smallExpr        = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	smallWordExpr    = leadExpr + capitalExpr + `*` + smallExpr + `+`
	capitalWordExpr  = leadExpr + capitalExpr + `+` + smallExpr + `*`
	blanksExpr       = `|\s*[\r\n]+|\s+(?!\S)|\s+`

	// GPT2Expr is also what a ByteLevel pre-tokenizer splits by.
	GPT2Expr = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

	llama3Expr = contractionsExpr + `|` + leadExpr + `\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*` + blanksExpr
	qwen2Expr  = contractionsExpr + `|` + leadExpr + `\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*` + blanksExpr
	qwen35Expr = contractionsExpr + `|` + leadExpr + `[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*` + blanksExpr
	tekkenExpr = smallWordExpr + `|` + capitalWordExpr + `|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*` + blanksExpr
	o200kExpr  = smallWordExpr + contractionsExpr + `?|` + capitalWordExpr + contractionsExpr +
		`?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*` + blanksExpr

	deepSeekExpr = `[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_` + "`" + `{|}~][A-Za-z]+|` +
		`[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*` + blanksExpr

	digitExpr  = `\p{N}`
	digitsExpr = `\p{N}{1,3}`
	cjkExpr    = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
)

// Words returns the splitter for an expression that cuts all of a text into
// words, numbers and the like, or nil if it is not a known one.
func Words(expr string) Splitter {
	p := &pattern{alphabet: &unicode16, letters: letter, symbols: other, longS: true, maxDigits: 3, symbolTail: "\r\n"}
	switch expr {
	case GPT2Expr:
		return wordMatcher{matchGPT2}
	case deepSeekExpr:
		return wordMatcher{matchDeepSeek}
	case llama3Expr:
	case qwen2Expr:
		p.maxDigits = 1
	case qwen35Expr:
		p.maxDigits, p.letters, p.symbols = 1, letter|mark, other&^mark
	case o200kExpr:
		p.camelCase, p.letters, p.symbolTail = true, letter|mark, "\r\n/"
	case tekkenExpr:
		p.camelCase, p.letters, p.symbolTail = true, letter|mark, "\r\n/"
		p.maxDigits, p.noContractions = 1, true
	default:
		return nil
	}
	return p.splitter()
}

// HasGaps reports whether a known expression leaves some text unmatched. Its
// splitter makes a piece of each gap.
func HasGaps(expr string) bool { return expr == deepSeekExpr || Isolator(expr) != nil }

// Isolator returns the splitter for an expression that sets one kind of
// character apart from the text around it, or nil if it is not a known one.
func Isolator(expr string) Splitter {
	switch expr {
	case digitExpr:
		return unicode16.isolateDigits(1)
	case digitsExpr:
		return unicode16.isolateDigits(3)
	case cjkExpr:
		return matcher(isolateCJK)
	}
	return nil
}

// Chain splits with an isolator, and then each piece as a text of its own.
// Only an isolator can come first, since splitting may resume inside its pieces.
func Chain(isolator, then Splitter) Splitter { return chain{isolator, then} }

type chain struct{ isolator, then Splitter }

func (c chain) IsSeam(text []byte, i int) bool { return c.then.IsSeam(text, i) }

func (c chain) Split(ends []int, text []byte, start int) []int {
	before := len(ends)
	ends = c.isolator.Split(ends, text, start)
	outer := len(ends)
	for _, end := range ends[before:] {
		if ends, start = c.then.Split(ends, text[:end], start), end; len(ends)-outer >= batch {
			break
		}
	}
	return append(ends[:before], ends[outer:]...)
}

// WithShortcut returns a splitter equal to s, which chains the given
// expressions, and faster if they are DeepSeek's. On ASCII without control
// characters, those come to one pattern.
func WithShortcut(s Splitter, exprs []string) Splitter {
	if !slices.Equal(exprs, []string{digitsExpr, cjkExpr, deepSeekExpr}) {
		return s
	}
	fast := newBlockSplitter(&pattern{
		alphabet: &unicode16, letters: letter, symbols: symbol, noContractions: true,
		maxDigits: 3, symbolTail: "\r\n", digitsIsolated: true,
	})
	fast.general = func(ends []int, text []byte, i int) []int {
		window := 32
		if text[i] >= utf8.RuneSelf {
			window = 512 // more of the same is likely, and the end of a window is split twice
		}
		return Next(s, ends, text, i, window, true)
	}
	return fast
}

// EachDigit returns the isolator of a Digits pre-tokenizer with individual_digits.
func EachDigit() Splitter { return numbers18.isolateDigits(1) }

func (a *alphabet) isolateDigits(limit int) matcher {
	return func(text []byte, i int) int {
		if end := a.digits(text, i, limit); end > i {
			return end
		}
		return a.skip(text, i, ^number)
	}
}

func isolateCJK(text []byte, i int) int {
	isCJK := func(r rune) bool { return 0x4e00 <= r && r <= 0x9fa5 || 0x3040 <= r && r <= 0x30ff }
	first, _ := utf8.DecodeRune(text[i:])
	for i < len(text) {
		r, size := utf8.DecodeRune(text[i:])
		if isCJK(r) != isCJK(first) {
			break
		}
		i += size
	}
	return i
}

func matchGPT2(text []byte, i int) int {
	if text[i] == '\'' {
		for _, c := range contractions {
			if bytes.HasPrefix(text[i+1:], []byte(c)) {
				return i + 1 + len(c)
			}
		}
	}
	start := i
	if text[i] == ' ' {
		start++
	}
	c, next := unicode16.at(text, start)
	for _, set := range [...]class{letter, number, other} {
		if c&set != 0 {
			return unicode16.skip(text, next, set)
		}
	}
	return spareLastBlank(text, i, unicode16.skip(text, i, space))
}

func matchDeepSeek(text []byte, i int) int {
	c, next := unicode16.at(text, i)
	if asciiClass[text[i]] == symbol {
		end := next
		for end < len(text) && asciiClass[text[end]]&letter != 0 {
			end++
		}
		if end > next {
			return end
		}
	}
	if following, _ := unicode16.at(text, next); c&(letter|mark) != 0 ||
		following&(letter|mark) != 0 && c != symbol && !isNewline(text[i]) {
		return unicode16.skip(text, next, letter|mark)
	}
	if end := unicode16.spacedRun(text, i, symbol); end > i {
		return skipBytes(text, end, "\r\n")
	}
	if c == space {
		return unicode16.lineOrBlanks(text, i)
	}
	// Nothing matches numbers and controls, but the last of them may lead a word.
	end := unicode16.skip(text, i, number|control)
	if following, _ := unicode16.at(text, end); following&(letter|mark) != 0 {
		_, size := utf8.DecodeLastRune(text[:end])
		return end - size
	}
	return end
}
