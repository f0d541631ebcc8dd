package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"
)

// randomSet returns a set of any density.
func randomSet(random *rand.Rand) *Set {
	oneIn := 1 + random.IntN(1+random.IntN(100))
	return NewSet(func(byte) bool { return random.IntN(oneIn) == 0 })
}

func checkClassify(t *testing.T, random *rand.Rand, text []byte) {
	var block [BlockSize]byte
	copy(block[:], text)
	var want, portable, got Masks
	sets := make([]*Set, len(want))
	for k := range sets {
		sets[k] = randomSet(random)
		for i, c := range block {
			if sets[k].Has(c) {
				want[k] |= 1 << i
			}
		}
	}
	c := NewClassifier(sets...)
	c.classify(&portable, &block)
	if c.Classify(&got, &block); got != want || portable != want {
		t.Fatalf("%q\n     got %x\nportable %x\n    want %x", block, got, portable, want)
	}
}

// checkIndex tries the text at each offset around the edge of a page.
func checkIndex(t *testing.T, s *Set, text []byte) {
	want := slices.IndexFunc(text, s.Has)
	if want < 0 {
		want = len(text)
	}
	const page = 4096
	pages := make([]byte, 2*page+len(text))
	edge := 2*page - int(uintptr(unsafe.Pointer(&pages[0]))%page)
	for start := edge - 40; start <= edge; start++ {
		placed := pages[start:][:len(text)]
		copy(placed, text)
		if got, portable := s.Index(placed), indexPortable(s, placed); got != want || portable != want {
			t.Fatalf("%q: got %d, and %d from portable code; want %d", text, got, portable, want)
		}
	}
}

func FuzzAssemblyEqualsPortable(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(200) {
		text := make([]byte, seed)
		for i := range text {
			text[i] = byte(random.Uint32())
		}
		f.Add(text, seed)
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		checkClassify(t, random, text)
		checkIndex(t, randomSet(random), text)
	})
}
