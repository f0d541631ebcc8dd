package yamlcodec

import (
	"fmt"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// listSamples are lists, and what only looks like lists, to be cut after every item.
var listSamples = []string{
	"- a: 1\n  b: [2]\n# c\n\n- |+\n  d\n\n- - e\n  - f\n-\n- g\n",
	"a:\n- 1\n- 2\nb:\n  c:\n    - 3\n    - 4\n  d: 5\n---\n- 6\n- 7\n",
	"a: |\n  - 1\n  - 2\nb: \"\n  - 3\n  - 4\"\n",
	"- \"a\n- b\"\n- c\n",
	"- &x 1\n- &x 2\n- *x\n",
	"- 1\n- {a: 1, a: 2}\n- 3\n",
	"- 1\n- [\n- 3\n",
	"- [\n]\n- \n- -",
}

// checkBatches fails unless cutting a text changes neither values nor positions.
func checkBatches(t *testing.T, text string) {
	read := func(size int) (result string) {
		root, err := decodeInBatches([]byte(text), size, Options{Positions: true, Limits: tape.Limits{MaxExpansion: 1}})
		if err != nil {
			return "an error"
		}
		for v := range root.Descendants() {
			result += fmt.Sprintln(v.Position())
		}
		return result + root.String()
	}
	if cut, whole := read(1), read(len(text)); cut != whole {
		t.Errorf("%q in batches:\n%s\nwhole:\n%s", text, cut, whole)
	}
}

func TestYAMLSplitsLongLists(t *testing.T) {
	rest, lists := split([]byte("a:\n- 1\n- 2\n- 3\nb: AT&T\n"), 1)
	if string(rest) != "a:\n\n\n- 3\nb: AT&T\n" || len(lists[[2]int{4, 1}]) != 2 {
		t.Errorf("left %q, cut %v", rest, lists)
	}
	_, err := decodeInBatches([]byte("- 1\n- {a: 1, a: 2}\n- 3\n"), 1, Options{})
	if want := `line 2, column 10: duplicate key "a"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func FuzzYAMLBatches(f *testing.F) {
	for _, seed := range listSamples {
		f.Add(seed)
	}
	f.Fuzz(checkBatches)
}
