package tooncodec_test

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/tokpare/tokpare/internal/tape"
	"github.com/tokpare/tokpare/internal/testgen"
	"github.com/tokpare/tokpare/internal/tooncodec"
)

func valid(documents [][]byte) (int, testgen.Peer) {
	n := 0
	for _, d := range documents {
		n += len(d)
	}
	return n, testgen.Peer{Name: "json.Valid", Run: func() {
		for _, d := range documents {
			json.Valid(d)
		}
	}}
}

func BenchmarkRatioFromJSON(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		n, peer := valid(documents)
		var doc tape.Doc
		out := tape.Output{W: io.Discard}
		testgen.Ratio(b, n, func() {
			for _, d := range documents {
				v, _ := doc.ParseJSON(d, tape.ParseOptions{})
				tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
			}
		}, peer)
	})
}

func BenchmarkRatioToJSON(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) {
		n, peer := valid(documents)
		var texts [][]byte
		for _, d := range documents {
			texts = append(texts, encode(parseJSON(b, d), tooncodec.EncodeOptions{}))
		}
		testgen.Ratio(b, n, func() {
			for _, d := range texts {
				_ = tooncodec.ToJSON(io.Discard, bytes.NewReader(d), 0, tooncodec.DecodeOptions{})
			}
		}, peer)
	})
}
