//go:build peers

package toon_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/toon"
)

// BenchmarkRatioEtoon needs .ci/peers/optional/speed.sh.
func BenchmarkRatioEtoon(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		rival := testgen.StartRival(b, testenv.Peer(b, "speed"), "etoon", "", documents)
		rival.Run()
		testgen.Ratio(b, len(bytes.Join(documents, nil)), func() {
			for _, document := range documents {
				if err := toon.FromJSON(io.Discard, bytes.NewReader(document)); err != nil {
					b.Fatal(err)
				}
			}
		}, rival.Peer())
	})
}
