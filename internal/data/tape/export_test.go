package tape

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/tokpare/tokpare/internal/data/vector"
)

// CheckFastParser requires the same nodes or the same error with the shortcut as without.
func CheckFastParser(t *testing.T, text []byte, opts ParseOptions) {
	t.Helper()
	if !vector.Accelerated() {
		t.Skip("the shortcut needs AVX2")
	}
	var fast, general Doc
	got, gotErr := fast.parseJSON(text, opts, true)
	want, wantErr := general.parseJSON(text, opts, false)
	if fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%.2000q: got the error %v, want %v", text, gotErr, wantErr)
	} else if wantErr != nil {
		return
	}
	same := slices.EqualFunc(got.doc.nodes, want.doc.nodes, func(a, b Node) bool {
		if a.Kind() == String {
			text := got.doc.Text(a)
			colons, others := bytes.ContainsAny(text, ":"), bytes.ContainsAny(text, Punctuation[1:])
			if a.IsPlain() && (colons || others) || a.HasOnlyColons() && (!colons || others) {
				return false
			}
			a.b &^= topBit
		} else if a.IsPlain() && !IsCanonical(got.doc.Text(a)) {
			return false
		}
		a.a &^= topBit
		return a == b
	})
	if !same || got.String() != want.String() {
		t.Fatalf("%.2000q was read as %.2000s", text, got)
	}
	if p := (parser{Doc: &fast, src: text, depthLeft: opts.Depth()}); !opts.LastKeyWins && !opts.Relaxed {
		fast.reset()
		if !p.tryFast() {
			t.Fatalf("the shortcut gave up on %.2000q", text)
		}
	}
}

// CheckUnescaping requires the same of the inside of a string with the assembly as without.
func CheckUnescaping(t *testing.T, inside []byte, room int) {
	src := append([]byte(`"`), inside...)
	got, gotEnd, gotErr := appendUnquoted(make([]byte, 0, room), src, 0, vector.Accelerated())
	want, wantEnd, wantErr := appendUnquoted(nil, src, 0, false)
	if !bytes.Equal(got, want) || gotEnd != wantEnd || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%.2000q: got %.2000q to %d, %v; want %.2000q to %d, %v", src, got, gotEnd, gotErr, want, wantEnd, wantErr)
	}
}
