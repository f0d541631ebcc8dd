// Package sample makes seeded text that strains a tokenizer, for tests.
package sample

import (
	"math/rand/v2"
	"strings"
	"unicode"
)

// fragments are what the splitting rules, normalisers and added tokens turn on.
var fragments = []string{
	" ", " ", " ", "  ", "    ", "\t", "\t\t", "\n", "\n", "\n\n", "\r\n", "\r", "\v", "\f", " \n ", "\u0085", "\u00a0", "\u2003", "\u2028", "\u3000",
	"\x00", "\x1c", "\x7f", "\u00ad", "\u180e", "\u200b", "\u200d", "\ufeff", "\ufffd", "\ue000", "\U0010ffff",
	"'", "'s", "'S", "'t", "'re", "'RE", "'Ve", "'m", "'ll", "'lL", "'l", "'d", "'ſ", "’s", "ǅ", "ʰ", "İ", "ß", "\u212a", "\u212b",
	"\u0301", "\u0323", "\u0338", "e\u0301", "\u0958", "\u1112\u1161\u11ab", "\u3099", "\ufe0f", "\u20e3", "ﬁ", "Ａ",
	"0", "7", "42", "2026", "3.14159", "²", "½", "Ⅷ", "٣٤", "１２",
	"/", "//", ".", ",", "-", "_", "!", "$", "\\", `"`, `":"`, `","`, "{", "}]", "<", ">", "> </", "=====", "・", "。", "、", "゠", "€",
	"a", "I", "the", " the", "The", "HTTP", "XMLHttpRequest", "snake_case", "don't", "https://example.com/a/b?c=1", "MDQ6VXNlcjE=", "9f86d081884c7d65",
	"Привет", " мир", "Ελλάδα", "naïve", "Việt", "中文", "数据格式", "こんにちは", "カタカナー", "한국어", "مرحبا", "שָׁלוֹם", "नमस्ते", "สวัสดี", "👩‍👩‍👧", "🇯🇵", "😀",
	"▁", "▁▁", "Ġ", "<0x41>", "<s>", "<bos>", "<|endoftext|>", "<|im_start|>", "<|begin_of_text|>", "<think>", "</tool_call>", "<table>", "<unused1", "<unused12>", "<｜User｜>",
}

var scripts = []*unicode.RangeTable{
	unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Arabic, unicode.Hebrew, unicode.Devanagari, unicode.Tamil, unicode.Thai, unicode.Georgian, unicode.Ethiopic,
	unicode.M, unicode.N, unicode.P, unicode.S, unicode.Lt, unicode.Lm, unicode.White_Space,
}

// Texts returns n texts of valid UTF-8, the same ones every time.
func Texts(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	texts := make([]string, n)
	for i := range texts {
		var text strings.Builder
		for range random.IntN(24) {
			text.WriteString(fragment(random))
		}
		texts[i] = text.String()
	}
	return texts
}

func fragment(random *rand.Rand) string {
	switch kind := random.IntN(40); {
	case kind == 0:
		return string(random.Int32N(0x20000)) // assigned or not
	case kind == 1:
		return strings.Repeat(pick(random, fragments), random.IntN(40))
	case kind < 6:
		return string(random.Int32N(0x80))
	case kind < 11:
		script := pick(random, scripts)
		word := make([]rune, 1+random.IntN(6))
		for i := range word {
			r := pick(random, script.R16)
			word[i] = rune(r.Lo) + rune(r.Stride)*random.Int32N(rune((r.Hi-r.Lo)/r.Stride)+1)
		}
		return string(word)
	}
	return pick(random, fragments)
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
