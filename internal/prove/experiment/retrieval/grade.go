package retrieval

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/prove/experiment"
)

// An answerKind says how a reply is compared with the answer.
type answerKind uint8

const (
	plainText     answerKind = iota // without regard to case or quotes; a date in any usual spelling
	exactNumber                     // by value, so $50,000 is 50000
	roundedNumber                   // by value, once rounded
	yesNo                           // yes is true, and no is false
	nameSet                         // in any order
)

const roundedPlaces = 2

// accepts reports whether a reply gives the right answer. The value may come
// with a few words, or on the first or last line of an explanation. A reply that
// offers several values is wrong.
func (q Question) accepts(reply string) bool {
	if strings.TrimSpace(reply) == q.Answer {
		return true // even if it looks like a fence or the end of some reasoning
	}
	reply = experiment.Unwrap(reply)
	if q.kind == nameSet {
		_, afterColon, _ := strings.Cut(reply, ":")
		want := namesIn(q.Answer)
		return slices.Equal(namesIn(reply), want) || slices.Equal(namesIn(afterColon), want)
	}
	first, _, _ := strings.Cut(reply, "\n")
	line := reply[strings.LastIndexByte(reply, '\n')+1:]
	if !strings.ContainsAny(bare(first), " :") || q.kind == plainText && sameText(first, q.Answer) {
		line = first // the value alone, and then its explanation
	}
	switch q.kind {
	case exactNumber, roundedNumber:
		return q.acceptsNumber(line)
	case yesNo:
		want, _ := truthOf(q.Answer)
		for _, text := range []string{first, line, conclusion(line)} {
			if got, ok := truthOf(text); ok {
				return got == want
			}
		}
		return false
	}
	return sameText(line, q.Answer) || sameText(conclusion(line), q.Answer) || endsWithValue(line, q.Answer)
}

// bare returns a text in lower case, without the marks that may surround a value.
func bare(text string) string {
	return strings.ToLower(strings.Trim(text, " \t\r\"'`*“”‘’."))
}

// leadIns end the words with which a sentence introduces its value.
var leadIns = []string{" is ", ": ", ":** ", " = "}

// conclusion returns what follows a sentence's last lead-in.
func conclusion(line string) string {
	start := 0
	for _, leadIn := range leadIns {
		if i := strings.LastIndex(line, leadIn); i >= 0 {
			start = max(start, i+len(leadIn))
		}
	}
	return line[start:]
}

// endsWithValue is for a value that has a lead-in within it.
func endsWithValue(line, value string) bool {
	before, found := strings.CutSuffix(bare(line), bare(value))
	return found && conclusion(strings.TrimRight(before, "\"'`*“‘")) == ""
}

func sameText(got, want string) bool {
	if bare(got) == bare(want) {
		return true
	}
	a, isTime := timeOf(got)
	b, wantsTime := timeOf(want)
	return isTime && wantsTime && a.Equal(b)
}

func timeOf(text string) (time.Time, bool) {
	for _, layout := range []string{
		time.RFC3339, time.DateTime, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006/01/02",
		"January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006",
	} {
		if t, err := time.Parse(layout, strings.ToUpper(bare(text))); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// truthOf reads a yes or no that stands alone, or before punctuation.
func truthOf(text string) (truth, ok bool) {
	text = bare(text)
	if end := strings.IndexAny(text, ",.;!-–—(*"); end >= 0 {
		text = bare(text[:end])
	}
	truth = slices.Contains([]string{"yes", "y", "true", "1"}, text)
	return truth, truth || slices.Contains([]string{"no", "n", "false", "0"}, text)
}

// namesIn returns the items of a list in order, whether commas or lines part them.
func namesIn(list string) []string {
	var names []string
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		item = strings.Trim(item, " []{}")
		if name := bare(strings.TrimPrefix(strings.TrimPrefix(item, "- "), "and ")); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// acceptsNumber looks for the one number that a line adds to the question's own,
// which a sentence may repeat. Failing that, it must end in a bare number.
func (q Question) acceptsNumber(line string) bool {
	offered := numbersIn(line)
	for _, given := range numbersIn(q.Text) {
		if i := slices.IndexFunc(offered, func(x *big.Rat) bool { return x.Cmp(given) == 0 }); i >= 0 {
			offered = slices.Delete(offered, i, i+1)
		}
	}
	if last := bare(conclusion(line)); len(offered) != 1 && !strings.Contains(last, " ") {
		offered = numbersIn(last)
	}
	if len(offered) != 1 {
		return false
	}
	got := offered[0]
	if q.kind == roundedNumber {
		got.SetString(got.FloatString(roundedPlaces))
	}
	want, _ := new(big.Rat).SetString(q.Answer)
	return got.Cmp(want) == 0
}

// numberPattern finds numbers that are not part of a word, such as ORD-0042.
var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\pL\d_.-])([-−]?)[$€£]?((?:\d{1,3}(?:,\d{3})+\b|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3}\b)?|\.\d+)`)
})

func numbersIn(text string) (numbers []*big.Rat) {
	for _, match := range numberPattern().FindAllStringSubmatch(text, -1) {
		if x, ok := new(big.Rat).SetString(strings.ReplaceAll(match[2], ",", "")); ok {
			if match[1] != "" {
				x.Neg(x)
			}
			numbers = append(numbers, x)
		}
	}
	return numbers
}
