package tape_test

import (
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

func TestIdenticalIsEqualityOfText(t *testing.T) {
	values := []string{
		`[1,2,[[3,[]]]]`, `[1,2,[[3],[]]]`, `[1,2,[[3,4]]]`, `[1,2,[[3],4]]`, `[1, 2,[[3],4]]`, `[1,2,[[3],45]]`, `[1,2,[[3],"4"]]`, `["1",2,[[3],4]]`,
		`{"a":"\n","b":1}`, `{"a":"\u000a","b":1}`, `{"c":"\n","b":1}`, `{"a":1,"b":1.0}`, `{"a":1,"b":1}`, `{"a":1,"c":1}`, `[]`, `{}`, `1`, `"1"`,
	}
	root, err := tape.ParseJSON([]byte("["+strings.Join(append(values, values...), ",")+"]"), tape.ParseOptions{})
	if err != nil {
		t.Fatal(err)
	}
	for a := range root.Descendants() {
		for b := range root.Descendants() {
			if got := tape.Identical(a, b); got != (a.String() == b.String()) {
				t.Fatalf("%s and %s: got %t", a, b, got)
			}
		}
	}
}
