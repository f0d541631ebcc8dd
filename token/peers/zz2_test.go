package peers

import (
	"fmt"
	"os"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/internal/bpe"
	"github.com/tokpare/tokpare/token/internal/split"
)

func TestY(t *testing.T) {
	tb, _ := os.ReadFile("../o200k/o200k_base.bin")
	v := bpe.Open(tb)
	s := split.O200k()
	for k, texts := range [][][]byte{testgen.Real(t), chinese()} {
		seen := map[string]int{}
		var n, long, ds, dl, dw, bytes int
		for _, x := range texts {
			for i := 0; i < len(x); {
				for _, e := range s.Split(nil, x, i) {
					p := x[i:e]
					i = e
					for len(p) > 0 {
						f := p[:v.FragmentEnd(p)]
						p = p[len(f):]
						n++
						if len(f) > 15 {
							long++
						}
						if seen[string(f)]++; seen[string(f)] == 1 {
							if len(f) > 15 {
								dl++
							} else {
								ds++
							}
							if v.IsWord(f) {
								dw++
							} else {
								bytes += len(f)
							}
						}
					}
				}
			}
		}
		fmt.Println(k, "n", n, "long", long, "distinct short", ds, "long", dl, "words", dw, "merged bytes", bytes)
	}
}
