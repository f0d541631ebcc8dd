package peers

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"unicode"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/engine"
	"github.com/tokpare/tokpare/token/internal/split"
	"github.com/tokpare/tokpare/token/o200k"
)

type workload struct {
	name  string
	texts [][]byte
}

func workloads(b *testing.B) []workload {
	return []workload{{"payloads", testgen.Real(b)}, {"chinese", chinese()}}
}

// chinese strings together words from the vocabulary. No clause comes twice.
func chinese() [][]byte {
	var words []string
	for id := range 60_000 {
		word := builtIns()[0].oracle.Decode([]int{id})
		if bytes.IndexFunc([]byte(word), func(r rune) bool { return !unicode.Is(unicode.Han, r) }) < 0 {
			words = append(words, word)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for len(text) < 256<<10 {
		for range 3 + random.IntN(10) {
			text = append(text, words[random.IntN(len(words))]...)
		}
		text = append(text, "，"...)
	}
	return [][]byte{text}
}

// countCold counts the texts on one thread, starting with an empty cache.
func countCold(e *token.Encoding, texts [][]byte) {
	fresh := (*engine.Engine)(e).Fresh()
	for _, text := range texts {
		fresh.Count(text)
	}
}

func BenchmarkRatioCount(b *testing.B) {
	for _, workload := range workloads(b) {
		for _, e := range builtIns() {
			b.Run(e.Name()+"/"+workload.name, func(b *testing.B) {
				testgen.Ratio(b, len(bytes.Join(workload.texts, nil)), func() { countCold(e.Encoding, workload.texts) },
					testgen.Peer{Name: "pkoukk", Run: func() {
						for _, text := range workload.texts {
							e.oracle.EncodeOrdinary(string(text))
						}
					}})
			})
		}
	}
}

// BenchmarkRatioReady is what o200k.Encoding and a first count do.
func BenchmarkRatioReady(b *testing.B) {
	table, err := os.ReadFile(filepath.Join("..", "o200k", "o200k_base.bin"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		engine.New("o200k_base", nil, split.O200k(), bpe.Open(table)).Count([]byte("Hello, world!"))
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms-to-ready")
}

func BenchmarkCount(b *testing.B) {
	for _, workload := range append(workloads(b),
		workload{"one-letter", [][]byte{bytes.Repeat([]byte("a"), 1<<20)}},
		workload{"spaces", [][]byte{bytes.Repeat([]byte(" "), 1<<20)}},
	) {
		b.Run(workload.name, func(b *testing.B) {
			b.SetBytes(int64(len(bytes.Join(workload.texts, nil))))
			for b.Loop() {
				countCold(o200k.Encoding(), workload.texts)
			}
		})
	}
}
