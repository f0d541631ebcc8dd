package split

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/internal/sample"
)

// A pair is a splitter as it is used, and the general code that defines it.
type pair struct{ fast, general Splitter }

func pairs() map[string]pair {
	deepSeek := Chain(Isolator(digitsExpr), Chain(Isolator(cjkExpr), Words(deepSeekExpr)))
	all := map[string]pair{
		"deepseek": {WithShortcut(deepSeek, []string{digitsExpr, cjkExpr, deepSeekExpr}), deepSeek},
		"smollm":   {Chain(EachDigit(), Words(GPT2Expr)), Chain(EachDigit(), Words(GPT2Expr))},
	}
	for name, s := range map[string]Splitter{
		"o200k": O200k(), "cl100k": Cl100k(), "qwen2": Words(qwen2Expr), "qwen3.5": Words(qwen35Expr), "tekken": Words(tekkenExpr),
	} {
		all[name] = pair{s, matcher(s.(*blockSplitter).match)}
	}
	return all
}

func allEnds(s Splitter, text []byte, start int) (ends []int) {
	for ; start < len(text); start = ends[len(ends)-1] {
		ends = s.Split(ends, text, start)
	}
	return ends
}

func (p pair) check(t *testing.T, name string, text []byte) {
	t.Helper()
	want := allEnds(p.general, text, 0)
	if got := allEnds(p.fast, text, 0); !slices.Equal(got, want) {
		t.Fatalf("%s: %+q\n got %v\nwant %v", name, text, got, want)
	}
	for i := max(len(text)/2, 1); i < len(text); i++ {
		if utf8.RuneStart(text[i]) && p.fast.IsSeam(text, i) {
			if got := append(allEnds(p.fast, text[:i], 0), allEnds(p.fast, text, i)...); !slices.Equal(got, want) {
				t.Fatalf("%s: %+q has no seam at %d", name, text, i)
			}
			return
		}
	}
}

// mostlyASCII returns runs of the characters that the masks tell apart.
func mostlyASCII(random *rand.Rand) []byte {
	units := []string{"a", "s", "Z", "7", " ", " ", "\t", "\n", "\r", "/", ".", "'", "\x00", "\u00a0", "\u0301", "中", "²"}
	units = units[:len(units)-random.IntN(8)]
	var text []byte
	for len(text) < 300 {
		longest := []int{1, 1, 1, 1, 1, 2, 2, 3, 8, 70}[random.IntN(10)]
		text = append(text, strings.Repeat(units[random.IntN(len(units))], 1+random.IntN(longest))...)
	}
	return text
}

func TestBlocksSplitAsTheGeneralCodeDoes(t *testing.T) {
	random, samples := rand.New(rand.NewPCG(1, 2)), []byte(strings.Join(sample.Texts(500), ""))
	all := pairs()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		p := all[name]
		p.check(t, name, samples)
		for range testgen.Cases(4000) {
			p.check(t, name, mostlyASCII(random))
		}
	}
}

func FuzzBlocks(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(mostlyASCII(rand.New(rand.NewPCG(seed, 0))))
	}
	all := pairs()
	f.Fuzz(func(t *testing.T, text []byte) {
		for name, p := range all {
			p.check(t, name, []byte(strings.ToValidUTF8(string(text), "\n")))
		}
	})
}
