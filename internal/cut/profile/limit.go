package profile

import (
	"fmt"
	"sort"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
)

// Cut returns what the model gets of a result's text, and whether the
// client's limit took any of it. The line that says so is in our words.
func (c Client) Cut(text string, counter policy.Counter) (shown string, cut bool) {
	exceeds := func(text string) bool { return c.Exceeds(Size{len(text), counter.Count([]byte(text))}) }
	if !exceeds(text) {
		return text, false
	}
	keep := func(n int) string {
		end := 0
		if c.keepsEnd {
			end = n / 2
		}
		notice := fmt.Sprintf("\n[%d of %d bytes are not shown: the result is over the client's limit]\n", len(text)-n, len(text))
		return strings.TrimSpace(strings.ToValidUTF8(text[:n-end]+notice+text[len(text)-end:], ""))
	}
	if c.Saves {
		return keep(min(c.preview, len(text))), true
	}
	tooMany := sort.Search(len(text), func(n int) bool { return exceeds(keep(n)) })
	return keep(max(tooMany-1, 0)), true
}
