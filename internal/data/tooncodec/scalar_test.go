package tooncodec

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/vector"
)

func checkScalar(t *testing.T, text []byte, delimiter byte) {
	in := append(append(bytes.Clone(text), '\n'), make([]byte, margin)...)
	got, want := make([]byte, len(in)), make([]byte, len(in))
	written, read := transcribeScalar(vector.Uncheck(got), vector.Uncheck(in), len(text)+1, delimiter)
	wantWritten, wantRead := transcribePortably(vector.Uncheck(want), vector.Uncheck(in), len(text)+1, delimiter)
	if read != wantRead || !bytes.Equal(got[:written], want[:wantWritten]) {
		t.Fatalf("%q: got %q from %d bytes, want %q from %d", text, got[:written], read, want[:wantWritten], wantRead)
	}
}

func TestScalarAssemblyOnEveryShortText(t *testing.T) {
	var extend func(text []byte, parts []string, more int)
	extend = func(text []byte, parts []string, more int) {
		checkScalar(t, text, ',')
		for i := 0; more > 0 && i < len(parts); i++ {
			extend(append(text, parts[i]...), parts, more-1)
		}
	}
	extend(nil, []string{"-", "0", "00000", "7", ".", "e", "+", ",", strings.Repeat("1", 29)}, 5)
	extend(nil, []string{"true", "fals", "e", "null", " ", `"`, `\`, "n", "u", "!", "é", "\t", strings.Repeat("x", 30)}, 4)
}

func TestScalarAssemblyAtEveryLength(t *testing.T) {
	for length := range 600 {
		for _, start := range []string{"", "-", "-0.", "1.", "1e", "+", "x", `"`, `"\n`} {
			for _, end := range []string{"", "0", ".5", "e5", "x", " ", `"`} {
				checkScalar(t, []byte(start+strings.Repeat("4", length)+end), ',')
			}
		}
	}
}

func FuzzScalarAssembly(f *testing.F) {
	for _, text := range []string{`"a\"b\n"`, "-0.25|1", "false", "2026-01-02", strings.Repeat("long ", 20)} {
		f.Add([]byte(text), uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text []byte, choice uint8) { checkScalar(t, text, ",|\t\n"[choice%4]) })
}
