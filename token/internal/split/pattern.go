package split

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A pattern is one of the family of expressions that began with cl100k_base:
//
//	(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|
//	 ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+
//
// o200k_base has other words, which end where a capital follows a small
// letter and which take their contraction with them:
//
//	[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|…)?|
//	[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|…)?
type pattern struct {
	*alphabet
	camelCase        bool  // words are those of o200k_base
	letters, symbols class // what words and runs of symbols are made of
	noContractions   bool
	longS            bool   // (?i:s) matches ſ, as it does everywhere but in tiktoken-go
	maxDigits        int    // in one piece: 1 or 3
	symbolTail       string // what may follow a run of symbols in its piece
	digitsIsolated   bool   // to white space, a digit is as the end of the text
}

// O200k returns the splitter of o200k_base.
func O200k() Splitter {
	return (&pattern{alphabet: &standard, camelCase: true, letters: letter | mark, symbols: other, maxDigits: 3, symbolTail: "\r\n/"}).splitter()
}

// Cl100k returns the splitter of cl100k_base.
func Cl100k() Splitter {
	return (&pattern{alphabet: &standard, letters: letter, symbols: other, maxDigits: 3, symbolTail: "\r\n"}).splitter()
}

func (p *pattern) splitter() Splitter { return newBlockSplitter(p) }

func (p *pattern) match(text []byte, i int) int {
	c, next := p.at(text, i)
	if c == number {
		return p.digits(text, i, p.maxDigits)
	}
	if end := p.word(text, i, c, next); end > i {
		return end
	}
	if end := p.spacedRun(text, i, p.symbols); end > i {
		return skipBytes(text, end, p.symbolTail)
	}
	return p.lineOrBlanks(text, i)
}

// word matches a word with its one leading character, given the class and the
// end of the first character. Like each matcher below, it returns i if it fails.
func (p *pattern) word(text []byte, i int, c class, next int) int {
	start := i // a mark that can be part of the word need not be tried as its lead
	if c&p.letters == 0 && !isNewline(text[i]) {
		start = next
	}
	if !p.camelCase {
		if end := p.contraction(text, i); end > i {
			return end
		}
		if end := p.skip(text, start, p.letters); end > start {
			return end
		}
		return i
	}
	if end := p.camelWord(text, start); end > start {
		return p.contraction(text, end)
	}
	return i
}

// camelWord matches capitals and then small letters. Marks and caseless letters
// pass for either, so if no small letter follows the capitals, the expression
// backs up to the last of those.
func (p *pattern) camelWord(text []byte, i int) int {
	const either = caseless | mark
	afterEither := 0
	for {
		c, next := p.at(text, i)
		switch {
		case c == lower:
			return p.skip(text, next, lower|either)
		case c&either != 0:
			afterEither = next
		case c != upper && afterEither > 0:
			return afterEither
		case c != upper:
			return i
		}
		i = next
	}
}

var contractions = [...]string{"s", "t", "re", "ve", "m", "ll", "d"}

// contraction matches (?i:'s|'t|'re|'ve|'m|'ll|'d).
func (p *pattern) contraction(text []byte, i int) int {
	if i+1 >= len(text) || text[i] != '\'' || p.noContractions {
		return i
	}
	rest := text[i+1:]
	if p.longS && bytes.HasPrefix(rest, []byte("ſ")) {
		return i + len("'ſ")
	}
	for _, c := range contractions {
		if len(rest) >= len(c) && bytes.EqualFold(rest[:len(c)], []byte(c)) {
			return i + 1 + len(c)
		}
	}
	return i
}

// digits matches \p{N}{1,limit}.
func (a *alphabet) digits(text []byte, i, limit int) int {
	for range limit {
		c, next := a.at(text, i)
		if c != number {
			break
		}
		i = next
	}
	return i
}

// spacedRun matches " ?[set]+".
func (a *alphabet) spacedRun(text []byte, i int, set class) int {
	start := i
	if text[i] == ' ' {
		start++
	}
	if end := a.skip(text, start, set); end > start {
		return end
	}
	return i
}

// lineOrBlanks matches \s*[\r\n]+|\s+(?!\S)|\s+.
func (a *alphabet) lineOrBlanks(text []byte, i int) int {
	end := a.skip(text, i, space)
	for j := end; j > i; j-- {
		if isNewline(text[j-1]) {
			return j
		}
	}
	return spareLastBlank(text, i, end)
}

// spareLastBlank matches \s+(?!\S)|\s+ in the run of white space text[i:end]:
// the last of several blanks is left to lead what follows.
func spareLastBlank(text []byte, i, end int) int {
	if _, size := utf8.DecodeLastRune(text[i:end]); end < len(text) && end-size > i {
		return end - size
	}
	return end
}

// skipBytes matches [set]*.
func skipBytes(text []byte, i int, set string) int {
	for i < len(text) && strings.IndexByte(set, text[i]) >= 0 {
		i++
	}
	return i
}
