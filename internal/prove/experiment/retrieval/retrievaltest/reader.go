// Package retrievaltest reads data as a perfect model would, for tests.
package retrievaltest

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/dense"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A reader answers a question from its words and the data alone, as a perfect
// model would. It shares no code with the generator, and it panics where the
// words fit no record or more than one.
type reader struct{ root tape.Value }

const (
	quotedText = `"(?:[^"\\]|\\.)*"`
	pathText   = `((?:[^\s\["?]+|\[` + quotedText + `\]|\[\d+\])+)`
	valueText  = `(` + quotedText + `|[^\s?]+)`
)

var (
	numberedPattern  = regexp.MustCompile(`(?m)^\d+\. (.+)$`)
	stepPattern      = regexp.MustCompile(`\[(` + quotedText + `)\]|\[(\d+)\]|([^.\[]+)`)
	conditionPattern = regexp.MustCompile(pathText + ` (equal to|less than|greater than) ` + valueText)
	whosePattern     = regexp.MustCompile(`^the (.+?) whose ` + pathText + ` is ` + valueText + `$`)
	positionPattern  = regexp.MustCompile(`^the (first|last|\d+)(?:st|nd|rd|th)? (.+)$`)
	onlyPattern      = regexp.MustCompile(`^the only (.+?) that has (.+)$`)
	namedPattern     = regexp.MustCompile(`^(?:(rows?) of the parallel lists|records?) in (.+)$`)
)

type rule struct {
	pattern *regexp.Regexp
	answer  func(r reader, m []string) string
}

func on(pattern string, answer func(r reader, m []string) string) rule {
	return rule{regexp.MustCompile(`^` + strings.ReplaceAll(pattern, "PATH", pathText) + `\?$`), answer}
}

var readerRules = []rule{
	on(`What is the value of PATH`, func(r reader, m []string) string { return string(follow(r.root, m[1]).Text()) }),
	on(`How many entries does (.+) have`, func(r reader, m []string) string { return strconv.Itoa(r.thing(m[1]).Len()) }),
	on(`How many fields are directly in (.+)`, func(r reader, m []string) string { return strconv.Itoa(r.thing(m[1]).Len()) }),
	on(`How many entries are in the PATH of (.+)`, func(r reader, m []string) string { return strconv.Itoa(follow(r.thing(m[2]), m[1]).Len()) }),
	on(`How many (.+) are there`, func(r reader, m []string) string { return strconv.Itoa(len(r.records(m[1]))) }),
	on(`How many different values of PATH do the (.+) have`, func(r reader, m []string) string {
		seen := map[string]bool{}
		for _, record := range r.records(m[2]) {
			seen[follow(record, m[1]).String()] = true
		}
		return strconv.Itoa(len(seen))
	}),
	on(`How many (.+?) have (.+)`, func(r reader, m []string) string { return strconv.Itoa(len(where(r.records(m[1]), m[2]))) }),
	on(`What are the names of the fields directly in (.+)`, func(r reader, m []string) string {
		var names []string
		for member := range r.thing(m[1]).Children() {
			names = append(names, string(member.Key()))
		}
		return strings.Join(names, ", ")
	}),
	on(`What is the (sum|mean) of PATH over (?:all|the) (.+?)(?: that have (.+))?`, func(r reader, m []string) string {
		sum, numbers := new(big.Rat), column(where(r.records(m[3]), m[4]), m[2])
		for _, x := range numbers {
			sum.Add(sum, x)
		}
		if m[1] == "mean" {
			sum.Quo(sum, big.NewRat(int64(len(numbers)), 1))
		}
		return sum.FloatString(12)
	}),
	on(`What is the (lowest|highest) PATH of all (.+)`, func(r reader, m []string) string {
		numbers := column(r.records(m[3]), m[2])
		if m[1] == "lowest" {
			return slices.MinFunc(numbers, (*big.Rat).Cmp).FloatString(12)
		}
		return slices.MaxFunc(numbers, (*big.Rat).Cmp).FloatString(12)
	}),
	on(`What is the PATH of (the .+)`, func(r reader, m []string) string { return string(follow(r.thing(m[2]), m[1]).Text()) }),
}

// Answer answers one question about a document.
func Answer(root tape.Value, question string) string {
	question = question[:strings.LastIndexByte(question, '?')+1]
	for _, rule := range readerRules {
		if m := rule.pattern.FindStringSubmatch(question); m != nil {
			return rule.answer(reader{root}, m)
		}
	}
	panic("no rule reads " + question)
}

// Read returns the text that a prompt of many questions shows, and the questions.
func Read(prompt string) (text string, questions []string) {
	_, rest, _ := strings.Cut(prompt, "\n\n")
	fence, rest, _ := strings.Cut(rest, "\n")
	text, rest, _ = strings.Cut(rest, "\n"+fence+"\n")
	for _, m := range numberedPattern.FindAllStringSubmatch(rest, -1) {
		questions = append(questions, m[1])
	}
	return text, questions
}

// Reply answers a prompt of many questions about JSON or dense, except for
// those at the positions for which errs, if it is not nil, is true.
func Reply(prompt string, errs func(i int) bool) string {
	text, questions := Read(prompt)
	var data, reply strings.Builder
	if err := dense.ToJSON(&data, strings.NewReader(text)); err != nil {
		panic(err)
	}
	root := parse(data.String())
	for i, question := range questions {
		answer := Answer(root, question)
		if errs != nil && errs(i) {
			answer = "I cannot tell"
		}
		fmt.Fprintf(&reply, "%d. %s\n", i+1, answer)
	}
	return reply.String()
}

func follow(v tape.Value, path string) tape.Value {
	for _, m := range stepPattern.FindAllStringSubmatch(path, -1) {
		if index, err := strconv.Atoi(m[2]); err == nil {
			v = v.At(index)
		} else if m[1] != "" {
			v = v.Get(parse(m[1]).Str())
		} else {
			v = v.Get(m[3])
		}
	}
	return v
}

func parse(text string) tape.Value {
	v, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil {
		panic(err)
	}
	return v
}

// thing finds a record by its description, or a container by its path.
func (r reader) thing(words string) tape.Value {
	var found []tape.Value
	if m := whosePattern.FindStringSubmatch(words); m != nil {
		for _, record := range r.records(m[1]) {
			if m[2] == "key" && record.KeyID() != tape.NoKey && string(record.Key()) == parse(m[3]).Str() {
				return record
			}
		}
		found = where(r.records(m[1]), m[2]+" equal to "+m[3])
	} else if m := onlyPattern.FindStringSubmatch(words); m != nil {
		found = where(r.records(m[1]), m[2])
	} else if m := positionPattern.FindStringSubmatch(words); m != nil {
		records := r.records(m[2])
		n, _ := strconv.Atoi(m[1])
		return records[n+map[string]int{"first": 1, "last": len(records)}[m[1]]-1]
	} else if strings.HasPrefix(words, "the top-level ") {
		return r.root
	} else {
		return follow(r.root, words)
	}
	if len(found) != 1 {
		panic(fmt.Sprintf("%d records are %s", len(found), words))
	}
	return found[0]
}

func (r reader) records(words string) (records []tape.Value) {
	m := namedPattern.FindStringSubmatch(words)
	switch {
	case m == nil && r.root.Is(tape.Array): // CSV drops the list's name
		return slices.Collect(r.root.Children())
	case m == nil:
		return slices.Collect(r.root.First().Children())
	case m[1] == "":
		return slices.Collect(r.thing(m[2]).Children())
	}
	columns := r.thing(m[2])
	for i := range columns.First().Len() {
		var members []string
		for c := range columns.Children() {
			members = append(members, fmt.Sprintf("%q:%s", c.Key(), c.At(i)))
		}
		records = append(records, parse("{"+strings.Join(members, ",")+"}"))
	}
	return records
}

func where(records []tape.Value, conditions string) []tape.Value {
	for _, m := range conditionPattern.FindAllStringSubmatch(conditions, -1) {
		operand := parse(m[3])
		records = slices.DeleteFunc(records, func(record tape.Value) bool {
			v := follow(record, m[1])
			if m[2] == "equal to" {
				return !v.Exists() || !tape.Equal(v, operand)
			}
			return !v.Is(tape.Number) || rat(v).Cmp(rat(operand)) != map[string]int{"less than": -1, "greater than": 1}[m[2]]
		})
	}
	return records
}

func column(records []tape.Value, path string) (numbers []*big.Rat) {
	for _, record := range records {
		if v := follow(record, path); v.Is(tape.Number) {
			numbers = append(numbers, rat(v))
		}
	}
	return numbers
}

func rat(v tape.Value) *big.Rat {
	x, _ := new(big.Rat).SetString(string(v.Text()))
	return x
}
