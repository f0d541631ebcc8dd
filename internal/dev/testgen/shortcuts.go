package testgen

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Repeated returns a document that holds another several times. That makes it
// long enough for the codecs' shortcuts, and lets them guess its keys.
func (g *Generator) Repeated() []byte {
	document := g.Document()
	member := fmt.Appendf(nil, `{"a":{"b c":%s,"d":{},"e":[]},"link":"https://example.com/%s","f":%[1]s}`, document, bytes.Repeat([]byte("x"), g.IntN(70)))
	return fmt.Appendf(nil, `{"one":%s,"list":[%[1]s,%[1]s,1],"deep":{"er":%[1]s,"n":1},"end":"%200s"}`, member, "")
}

// CheckEncoderShortcuts requires the same text of a document that the parser has
// marked as of a copy that it has not, with no byte written past the buffer's room.
func CheckEncoderShortcuts(tb testing.TB, document []byte, room int, encode func(*tape.Output, tape.Value)) {
	tb.Helper()
	marked, err := tape.ParseJSON(document, tape.ParseOptions{})
	if err != nil {
		return
	}
	var unmarked tape.Builder
	tape.Emit(&unmarked, marked)
	memory := make([]byte, room+256)
	got, want := tape.Output{Buf: memory[:0:room]}, tape.Output{}
	encode(&got, marked)
	encode(&want, unmarked.Value())
	if !bytes.Equal(got.Buf, want.Buf) || len(bytes.Trim(memory[room:], "\x00")) > 0 {
		tb.Fatalf("%.2000s\nwith room for %d gave\n%.2000s\nwant\n%.2000s", document, room, got.Buf, want.Buf)
	}
}
