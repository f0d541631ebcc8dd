package cost

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

func TestCostliestFields(t *testing.T) {
	long := `"` + strings.Repeat("word ", 40) + `"`
	var schemas []string
	for i := range 40 {
		schemas = append(schemas, fmt.Sprintf(`{"args":{"p%d":{"doc":%s,"n":1}}}`, i, long))
	}
	for text, want := range map[string]string{
		`{"total":2,"items":[{"id":1,"body":` + long + `},{"id":2}]}`: "body id",
		`[{"id":1,"user":{"bio":` + long + `,"first_name":"Ann"}}]`:   "user.bio user.first_name id",
		`{"1.0":{"doc":` + long + `,"n":1},"2.0":{"doc":"","n":2}}`:   "doc n",
		`[{"by_day":{"2026-01-01":` + long + `,"2026-01-02":""}}]`:    "by_day",
		"[" + strings.Join(schemas, ",") + "]":                        "args.*.doc args.*.n",
		`[1,2]`:                                                       "",
	} {
		var paths []string
		var profile Profile
		profile.Add(testgen.Parse(t, text), o200k.Encoding())
		for _, f := range profile.Top(10) {
			paths = append(paths, f.Path)
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%.60s: fields %q, want %q", text, got, want)
		}
	}
}

func TestStreamedCostIsThatOfTheWholeText(t *testing.T) {
	v := testgen.Parse(t, "["+strings.Repeat("7,", streamAbove)+"7]")
	text := tape.AppendJSON(nil, v)
	tokens, size, err := InFormat(v, format.Compact(), o200k.Encoding())
	if want := o200k.Encoding().Count(text); tokens != want || size != len(text) || err != nil {
		t.Errorf("got %d tokens, %d bytes, %v; want %d and %d", tokens, size, err, want, len(text))
	}
}
