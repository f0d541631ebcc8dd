package densecodec_test

import (
	"encoding/json"
	"testing"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// A conversion prepares to turn one compact JSON text into dense, or back.
type conversion func(b *testing.B, document []byte) func()

func fromJSON(b *testing.B, document []byte) func() {
	var doc tape.Doc
	var out tape.Output
	return func() {
		v, err := doc.ParseJSON(document, tape.ParseOptions{})
		if err != nil {
			b.Fatal(err)
		}
		out.Buf = out.Buf[:0]
		densecodec.Encode(&out, v, densecodec.EncodeOptions{})
	}
}

func toJSON(b *testing.B, document []byte) func() {
	text := encode(parseJSON(b, document), densecodec.EncodeOptions{})
	var builder tape.Builder
	var out []byte
	return func() {
		v, err := densecodec.ParseInto(&builder, text, densecodec.DecodeOptions{})
		if err != nil {
			b.Fatal(err)
		}
		out = tape.AppendJSON(out[:0], v)
	}
}

// againstValid times text to text, against json.Valid on the same data as compact JSON.
func againstValid(b *testing.B, convert conversion, documents ...[]byte) {
	var compact [][]byte
	var runs []func()
	size := 0
	for _, document := range documents {
		document = tape.AppendJSON(nil, parseJSON(b, document))
		compact, runs, size = append(compact, document), append(runs, convert(b, document)), size+len(document)
	}
	testgen.Ratio(b, size, func() {
		for _, run := range runs {
			run()
		}
	}, testgen.Peer{Name: "json.Valid", Run: func() {
		for _, document := range compact {
			json.Valid(document)
		}
	}})
}

func BenchmarkRatioEncode(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) { againstValid(b, fromJSON, documents...) })
}

func BenchmarkRatioDecode(b *testing.B) {
	testgen.Workloads(b, func(b *testing.B, documents [][]byte) { againstValid(b, toJSON, documents...) })
}

// BenchmarkGrowth shows that throughput holds at ten times the size.
func BenchmarkGrowth(b *testing.B) {
	shapes := []struct {
		name string
		make func(scale int) []byte
	}{
		{"long", func(scale int) []byte { return testgen.Nested(2000 * scale) }},
		{"wide", func(scale int) []byte { return wide(3000 * scale) }},
		{"deep", func(scale int) []byte { return deep(99*scale, 100) }},
		{"irregular", func(scale int) []byte { return irregular(10_000 * scale) }},
		{"own-keys", func(scale int) []byte {
			return repeat(10_000*scale, `{"a%[1]d":%[1]d,"name%[1]d":"some text","kind%[1]d":1}`)
		}},
	}
	for _, shape := range shapes {
		small, large := shape.make(1), shape.make(10)
		b.Run(shape.name+"/encode/1x", func(b *testing.B) { againstValid(b, fromJSON, small) })
		b.Run(shape.name+"/encode/10x", func(b *testing.B) { againstValid(b, fromJSON, large) })
		b.Run(shape.name+"/decode/1x", func(b *testing.B) { againstValid(b, toJSON, small) })
		b.Run(shape.name+"/decode/10x", func(b *testing.B) { againstValid(b, toJSON, large) })
	}
}
