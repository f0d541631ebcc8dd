package tape

import (
	"bytes"
	"fmt"
	"regexp"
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
		if a.IsScalar() {
			if !marksAreTrue(a, got.doc.Text(a)) {
				return false
			}
			a.a, a.b = a.a&^topBit, a.b&^topBit
		}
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

func marksAreTrue(n Node, text []byte) bool {
	colons, others := bytes.ContainsAny(text, ":"), bytes.ContainsAny(text, otherPunctuation)
	if n.IsPlain() && (colons || others) || n.HasOnlyColons() && (!colons || others) {
		return false
	}
	return !n.IsVerbatim() || n.Kind() < Number || n.Kind() == Number && IsCanonical(text) ||
		n.Kind() == String && words.Match(text) && !literal.Match(text)
}

var words, literal = regexp.MustCompile(`^[A-Za-z](.*[!-~])?$`), regexp.MustCompile(`^(true|fals|null)`)

// CheckUnescaping requires the same of the inside of a string with the assembly as without.
func CheckUnescaping(t *testing.T, inside []byte, room int) {
	src := append([]byte(`"`), inside...)
	got, gotEnd, gotErr := appendUnquoted(make([]byte, 0, room), src, 0, vector.Accelerated())
	want, wantEnd, wantErr := appendUnquoted(nil, src, 0, false)
	if !bytes.Equal(got, want) || gotEnd != wantEnd || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
		t.Fatalf("%.2000q: got %.2000q to %d, %v; want %.2000q to %d, %v", src, got, gotEnd, gotErr, want, wantEnd, wantErr)
	}
}
