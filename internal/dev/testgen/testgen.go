// Package testgen makes seeded JSON documents for property tests and benchmarks.
package testgen

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Generator makes small, awkward documents: tables and near-tables, repeated
// subtrees, and strings that look like the syntax of one format or another.
type Generator struct {
	*rand.Rand
	// JavaScript limits documents to those that JavaScript keeps intact:
	// no integer-like keys, and no more digits than a float holds.
	JavaScript bool

	made []string
}

// New returns a generator whose output depends only on the seed.
func New(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

var (
	fragments = []string{
		"a", "Ada", "low tide", "x_1", "é", "北港", "🦔", "true", "false", "null", "no", "0", "007", "42", "1.5", "1e3", "+1", "E",
		" ", "  ", "\t", "\n", "\r", "\x00", "\b", "\x1b", "\x7f", "\u00a0", "\u2028", "\ufeff",
		",", "|", ":", ": ", "\"", "'", "\\", "-", "- ", "#", "[", "]", "[]", "[2]", "{", "}", "(", ")",
		"~", "=", "&", "*", "$", "@", "<", ">", "/", ".", "https://example.com/",
	}
	keys    = []string{"id", "name", "a", "b", "c", "url", "user.name", "_x", "__proto__", "two words", "größe"}
	numbers = []string{
		"0", "-0", "1", "-7", "42", "1000", "0.5", "2.50", "-0.0", "7.0", "4e3", "25E-1", "1e-6", "0.000001",
		"0.0000001", "1.5e-7", "1e20", "1e21", "1.25e+30", "123456.789",
	}
	longNumbers = []string{"18446744073709551615", "0.123456789012345678901234567891", "1e400", "1000000000000000000000"}
)

// Cases returns how many cases a property test runs: a tenth under -short,
// which is how the far slower race detector is run.
func Cases(n int) int {
	if testing.Short() {
		return max(1, n/10)
	}
	return n
}

// Pick returns one of the choices.
func Pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// Document returns a compact JSON text.
func (g *Generator) Document() []byte {
	g.made = g.made[:0]
	return []byte(g.value(4))
}

// Text returns a short string made of awkward fragments.
func (g *Generator) Text() string {
	var text strings.Builder
	for range g.IntN(4) {
		text.WriteString(Pick(g, fragments...))
	}
	return text.String()
}

// Mutate returns a copy of text with a few small edits.
func (g *Generator) Mutate(text []byte) []byte {
	runes := []rune(string(text))
	for range 1 + g.IntN(3) {
		at := g.IntN(len(runes) + 1)
		end := min(len(runes), at+1+g.IntN(3))
		switch g.IntN(5) {
		case 0:
			runes = slices.Delete(runes, at, end)
		case 1:
			runes = slices.Replace(runes, at, end, []rune(Pick(g, fragments...))...)
		case 2:
			runes = slices.Insert(runes, at, []rune(Pick(g, fragments...))...)
		default:
			runes = []rune(g.mutateLine(string(runes)))
		}
	}
	return []byte(string(runes))
}

func (g *Generator) mutateLine(text string) string {
	lines := strings.Split(text, "\n")
	at := g.IntN(len(lines))
	switch g.IntN(5) {
	case 0:
		lines = slices.Delete(lines, at, at+1)
	case 1:
		lines = slices.Insert(lines, at, Pick(g, lines...))
	case 2:
		lines = slices.Insert(lines, at, Pick(g, "", "  ", "\t", "# note", "  # note"))
	case 3:
		lines[at] = Pick(g, " ", "  ", "    ", "\t") + lines[at]
	default:
		lines[at] = strings.TrimPrefix(lines[at], "  ")
	}
	return strings.Join(lines, "\n")
}

func (g *Generator) value(depth int) string {
	if depth == 0 || g.IntN(5) == 0 {
		return g.scalar()
	}
	if len(g.made) > 0 && g.IntN(8) == 0 {
		return Pick(g, g.made...)
	}
	anything := func() string { return g.value(depth - 1) }
	child := anything
	switch g.IntN(4) {
	case 0:
		child = g.scalar
	case 1, 2:
		child = g.records(depth - 1)
	}
	var made string
	if count := g.IntN(5); g.IntN(2) == 0 {
		elements := make([]string, count)
		for i := range elements {
			elements[i] = child()
		}
		made = "[" + strings.Join(elements, ",") + "]"
	} else {
		members := g.keys(count)
		for i := range members {
			members[i] += child()
		}
		made = "{" + strings.Join(members, ",") + "}"
	}
	g.made = append(g.made, made)
	return made
}

// records returns a maker of objects that mostly share one shape.
func (g *Generator) records(depth int) func() string {
	names := g.keys(1 + g.IntN(4))
	columns := make([]func() string, len(names))
	for i := range columns {
		constant := g.scalar()
		columns[i] = Pick(g, g.scalar, g.scalar, g.scalar, func() string { return constant })
		if depth > 0 && g.IntN(4) == 0 {
			columns[i] = Pick(g, g.records(depth-1), func() string { return g.value(depth - 1) })
		}
	}
	return func() string {
		members := make([]string, len(names))
		for i := range members {
			members[i] = names[i] + columns[i]()
		}
		switch g.IntN(16) {
		case 0:
			slices.Reverse(members)
		case 1:
			members = members[1:]
		}
		return "{" + strings.Join(members, ",") + "}"
	}
}

// keys returns distinct keys, each quoted and with its colon.
func (g *Generator) keys(count int) []string {
	var quoted []string
	for len(quoted) < count {
		key := Pick(g, keys...)
		if g.IntN(5) == 0 {
			key = g.Text()
		}
		integerLike := key != "" && strings.Trim(key, "0123456789") == ""
		if key = quote(key) + ":"; !slices.Contains(quoted, key) && (!g.JavaScript || !integerLike) {
			quoted = append(quoted, key)
		}
	}
	return quoted
}

func (g *Generator) scalar() string {
	switch g.IntN(8) {
	case 0:
		return Pick(g, "true", "false", "null")
	case 1:
		return fmt.Sprint(g.IntN(2000) - 100)
	case 2:
		if !g.JavaScript && g.IntN(4) == 0 {
			return Pick(g, longNumbers...)
		}
		return Pick(g, numbers...)
	}
	return quote(g.Text())
}

func quote(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }
