package bpe

import (
	"bytes"
	"math/rand/v2"
	"slices"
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
	for range 60 {
		m := Merge{ids[random.IntN(len(ids))], ids[random.IntN(1+random.IntN(len(ids)))], ID(len(def.Spellings))}
		def.Merges, ids = append(def.Merges, m), append(ids, m.Result)
		def.Spellings = append(def.Spellings, slices.Concat(def.Spellings[m.Left], def.Spellings[m.Right]))
	}
	random.Shuffle(len(def.Merges), func(i, j int) { def.Merges[i], def.Merges[j] = def.Merges[j], def.Merges[i] })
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

func TestFragmentsMergeAsTheWholeDoes(t *testing.T) {
	random, cuts := rand.New(rand.NewPCG(1, 2)), 0
	for range testgen.Cases(500) {
		v := randomVocabulary(t, random, []byte("中丸a"))
		m, text, got := NewMerger(v), randomText(random, "中", "丸", "中丸", "a"), 0
		for rest := text; len(rest) > 0; cuts++ {
			end := v.FragmentEnd(rest)
			got, rest = got+m.Count(rest[:end]), rest[end:]
		}
		if want := m.Count(text); got != want {
			t.Fatalf("%s counts %d in fragments, want %d", text, got, want)
		}
	}
	if cuts < 2*testgen.Cases(500) {
		t.Errorf("only %d fragments were tried", cuts)
	}
}
