package engine

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

// FuzzCacheSum also holds the assembly to the portable code.
func FuzzCacheSum(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(bytes.Repeat([]byte(`{"name":"北港",`+"\x00\x00 0123456789"), int(seed*seed)), seed)
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64) {
		text = repairUTF8(text)
		count := func(part []byte) int { return 1 + (int(part[0])+int(part[len(part)-1]))%len(part) }
		random, c := rand.New(rand.NewPCG(seed, 0)), newCache(count)
		var ends []int
		want := 0
		for end := 0; end < len(text); {
			start := end
			end = min(len(text), start+1+random.IntN(1+random.IntN(70)))
			ends, want = append(ends, end), want+count(text[start:end])
		}
		for range 2 {
			if got := c.sum(text, ends); got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
		text = append(text, make([]byte, 16)...)
		missed, wantMissed := make([]int, len(ends)), make([]int, len(ends))
		got, misses := sumHits(c.short, text, ends, missed)
		want, wantMisses := sumHitsPortably(c.short, text, ends, wantMissed)
		if got != want || !slices.Equal(missed[:misses], wantMissed[:wantMisses]) {
			t.Fatalf("got %d without %v, want %d without %v", got, missed[:misses], want, wantMissed[:wantMisses])
		}
	})
}
