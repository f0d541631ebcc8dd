package tooncodec_test

import (
	"bytes"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// Long, regular documents are what reach the shortcuts; decode compares them with the general code.
func TestShortcutsAgreeOnMutations(t *testing.T) {
	g := testgen.New(4)
	documents := []tape.Value{parseJSON(t, testgen.Flat(5)), parseJSON(t, testgen.Nested(4)), {}, {}}
	accepted := 0
	for range testgen.Cases(5000) {
		document := testgen.Pick(g, documents...)
		if !document.Exists() {
			document = parseJSON(t, g.Repeated())
		}
		text := g.Mutate(encode(document, tooncodec.EncodeOptions{Delimiter: testgen.Pick[byte](g, ',', '|')}))
		opts := tooncodec.DecodeOptions{Lenient: g.IntN(8) == 0, Limits: tape.Limits{MaxDepth: testgen.Pick(g, 0, 0, 0, 0, 3, 4, 5)}}
		if _, err := decode(t, text, opts); err == nil {
			accepted++
		}
	}
	if accepted < testgen.Cases(500) {
		t.Errorf("only %d mutations were accepted", accepted)
	}
}

// Short lines grow the most as JSON, so they come nearest to the end of the output's buffer.
func TestShortcutsAgreeAcrossBuffers(t *testing.T) {
	for _, item := range []string{"  - a:\n    b:\n    c:\n    d: x\n", "  - a:\n      b:\n        c: []\n    d[3]: a,b,c\n", "  - a[2]{b,c{d}}:\n      x,y\n      1,\"\"\n"} {
		if _, err := decode(t, append([]byte("[9000]:\n"), bytes.Repeat([]byte(item), 9000)...), tooncodec.DecodeOptions{}); err != nil {
			t.Errorf("%q: %v", item, err)
		}
	}
}

func FuzzDecoderShortcuts(f *testing.F) {
	g := testgen.New(5)
	for range 20 {
		f.Add(encode(parseJSON(f, g.Repeated()), anyEncodeOptions(g)), uint8(g.IntN(8)))
	}
	f.Fuzz(func(t *testing.T, text []byte, depth uint8) {
		_, _ = decode(t, text, tooncodec.DecodeOptions{Limits: tape.Limits{MaxDepth: int(depth)}}) // which fails the test if they disagree
	})
}

func FuzzEncoderShortcuts(f *testing.F) {
	for seed := range uint64(400) {
		f.Add(testgen.New(seed).Repeated(), seed)
	}
	f.Add([]byte(string(bytes.Repeat([]byte(`{"k":1,"a":`), 60))+"1"+string(bytes.Repeat([]byte(`,"z":2}`), 60))), uint64(0))
	f.Fuzz(func(t *testing.T, document []byte, seed uint64) {
		g := testgen.New(seed)
		opts := anyEncodeOptions(g)
		testgen.CheckEncoderShortcuts(t, document, g.IntN(2000), func(out *tape.Output, v tape.Value) { tooncodec.Encode(out, v, opts) })
	})
}
