package fold

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var note = regexp.MustCompile(`^\[(?:the line above, (\d+) more times|(\d+) lines, each after (.*))\]\n$`)

// unfold reads the notes as a model is meant to.
func unfold(folded string) string {
	var out []string
	shared, left := "", -1
	for line := range strings.Lines(folded) {
		switch m := note.FindStringSubmatch(line); {
		case left > 0:
			out, left = append(out, shared+line), left-1
		case left == 0:
			left = -1 // the blank line after a group
		case m == nil:
			out = append(out, line)
		case m[1] != "":
			n, _ := strconv.Atoi(m[1])
			out = append(out, strings.Repeat(out[len(out)-1], n))
		default:
			left, _ = strconv.Atoi(m[2])
			shared = m[3]
		}
	}
	return strings.Join(out, "")
}

func TestFoldingLosesNothing(t *testing.T) {
	lines := []string{
		"12:00:01 WARN no answer from the upstream\n", "src/components/orders/list.tsx:N: let a = 1\n", "src/components/orders/list.tsx:N:\r\n",
		"src/components/orders/itemN.tsx\n", "src/components/orders/\n", "src/components/orders/deep/N\n", "\n", "Plain words, number N.\n",
	}
	folds := 0
	for seed := range uint64(500) {
		random, text := rand.New(rand.NewPCG(seed, 0)), ""
		for range random.IntN(8) {
			line := lines[random.IntN(len(lines))]
			for n := range random.IntN(7) {
				text += strings.ReplaceAll(line, ":N", ":"+strconv.Itoa(n))
			}
		}
		text = text[:len(text)-min(len(text), int(seed%2))]
		folded := string(Lines([]byte(text)))
		if unfold(folded) != text {
			t.Fatalf("%q became %q", text, folded)
		} else if folded != text {
			folds++
		}
	}
	if folds < 100 {
		t.Errorf("only %d texts were folded", folds)
	}
}
