package bpe

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// randomVocabulary joins the bytes of an alphabet by merges in any order. In
// such a vocabulary a change reaches much further back than in a trained one.
func randomVocabulary(t *testing.T, random *rand.Rand, alphabet []byte, dropped ...byte) *Vocabulary {
	var def Definition
	for b := range def.Bytes {
		def.Bytes[b], def.Spellings = ID(b), append(def.Spellings, []byte{byte(b)})
	}
	for _, b := range dropped {
		def.Bytes[b] = None
	}
	var ids []ID
	for _, b := range alphabet {
		ids = append(ids, ID(b))
	}
	join := func(left, right ID) ID {
		m := Merge{left, right, ID(len(def.Spellings))}
		def.Merges, def.Spellings = append(def.Merges, m), append(def.Spellings, slices.Concat(def.Spellings[left], def.Spellings[right]))
		return m.Result
	}
	for i, b := range alphabet {
		if startsWide(b) { // often, since tokens mostly hold whole characters
			ids = append(slices.Repeat([]ID{join(join(ID(b), ID(alphabet[i+1])), ID(alphabet[i+2]))}, 8), ids...)
		}
	}
	for range 1 + random.IntN(60) {
		ids = append(ids, join(ids[random.IntN(len(ids))], ids[random.IntN(1+random.IntN(len(ids)))]))
	}
	for range random.IntN(len(def.Merges)) {
		i, j := random.IntN(len(def.Merges)), random.IntN(len(def.Merges))
		def.Merges[i], def.Merges[j] = def.Merges[j], def.Merges[i]
	}
	v, err := Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func randomText(random *rand.Rand, units ...string) (text []byte) {
	for len(text) < 300 {
		text = append(text, bytes.Repeat([]byte(units[random.IntN(len(units))]), 1+random.IntN(1+random.IntN(3)*random.IntN(9)))...)
	}
	return text
}

func TestWindowsMergeAsTheWholeDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range testgen.Cases(300) {
		m := NewMerger(randomVocabulary(t, random, []byte("ab"), '?'))
		for window := 1; window < 20; window += 2 {
			text := randomText(random, "a", "b", "ab", "aab", "?")
			want := m.appendEnds(nil, text)
			if got := slices.Collect(m.mergeLong(text, window).all()); !slices.Equal(got, want) {
				t.Fatalf("%s in windows of %d\n got %v\nwant %v", text, window, got, want)
			}
		}
	}
}

// Each merge outranks the one to its left, so the last byte decides every token.
func TestWindowsGoBackAsFarAsAChangeReaches(t *testing.T) {
	var def Definition
	var text []byte
	for b := range ID(128) {
		def.Bytes[b], text = b, append(text, byte(b))
		def.Merges = slices.Insert(def.Merges, 0, Merge{b, b + 1, 256 + b})
	}
	v, err := Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	m := NewMerger(v)
	for size := 1; size <= len(text); size++ {
		if got, want := slices.Collect(m.mergeLong(text[:size], 15).all()), m.appendEnds(nil, text[:size]); !slices.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	}
}

func TestFragmentsAndWholeCharactersMergeAsBytesDo(t *testing.T) {
	random, cuts := rand.New(rand.NewPCG(1, 2)), 0
	for range testgen.Cases(500) {
		v := randomVocabulary(t, random, []byte("中丸a"))
		plain := *v
		plain.wide = nil
		m, whole, text, got := NewMerger(v), NewMerger(&plain), randomText(random, "中", "丸", "中丸", "a"), 0
		for rest := text; len(rest) > 0; cuts++ {
			end := v.FragmentEnd(rest)
			got, rest = got+m.Count(rest[:end]), rest[end:]
		}
		if want := whole.Count(text); got != want {
			t.Fatalf("%s counts %d in fragments, want %d", text, got, want)
		}
	}
	if cuts < 2*testgen.Cases(500) {
		t.Errorf("only %d fragments were tried", cuts)
	}
}

func TestClausesMergeAsBytesDo(t *testing.T) {
	random, merges := rand.New(rand.NewPCG(1, 2)), 0
	units := strings.Split("中丸文書語あ한€", "")
	for range testgen.Cases(1000) {
		units := units[:2+random.IntN(len(units)-1)]
		v := randomVocabulary(t, random, []byte(strings.Join(units, "")))
		plain := *v
		plain.wide = nil
		m, whole, text, got := NewMerger(v), NewMerger(&plain), randomText(random, units...), 0
		for rest := text; len(rest) > 0; {
			n, size := m.CountWide(rest)
			if merges += size/wideSize - n; size == 0 {
				size = v.FragmentEnd(rest)
				n = m.Count(rest[:size])
			}
			got, rest = got+n, rest[size:]
		}
		if want := whole.Count(text); got != want {
			t.Fatalf("%s counts %d in clauses, want %d", text, got, want)
		}
	}
	if merges < testgen.Cases(1000) {
		t.Errorf("only %d merges were made in clauses", merges)
	}
}
