package toon_test

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/toon"
)

func BenchmarkRatioFromJSON(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		benchmarkConversion(b, toon.FromJSON, documents, documents)
	})
}

func BenchmarkRatioToJSON(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		var texts [][]byte
		for _, document := range documents {
			texts = append(texts, fromJSON(b, document))
		}
		benchmarkConversion(b, toon.ToJSON, texts, documents)
	})
}

// Throughput is in bytes of compact JSON, whichever way the conversion goes.
func benchmarkConversion(b *testing.B, convert func(io.Writer, io.Reader, ...toon.Option) error, inputs, documents [][]byte) {
	b.ReportAllocs()
	testgen.Ratio(b, len(bytes.Join(documents, nil)), func() {
		for _, input := range inputs {
			if err := convert(io.Discard, bytes.NewReader(input)); err != nil {
				b.Fatal(err)
			}
		}
	}, testgen.Peer{Name: "json.Valid", Run: func() {
		for _, document := range documents {
			if !json.Valid(document) {
				b.Fatal("invalid JSON")
			}
		}
	}})
}
