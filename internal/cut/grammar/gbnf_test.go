package grammar_test

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// A recogniser says whether a GBNF grammar matches a text. llama.cpp can draw
// texts from a grammar, but its package has no tool that asks this.
type recogniser struct {
	rules map[string]matcher
	terms []string // of the rule being read
	text  string
	memo  map[call][]int
}

// A matcher returns every offset at which a match from start can end.
type matcher func(start int) []int

type call struct {
	rule  string
	start int
}

var gbnfTerm = regexp.MustCompile(`"(\\.|[^"\\])*"|\[(\\.|[^\]\\])*\]|[a-z][a-z0-9-]*|\{[0-9,]+\}|[()|*+?]`)

func newRecogniser(t *testing.T, grammar string) *recogniser {
	t.Helper()
	r := &recogniser{rules: map[string]matcher{}}
	for line := range strings.Lines(grammar) {
		name, body, _ := strings.Cut(line, " ::= ")
		if r.rules[name] != nil || strings.TrimSpace(gbnfTerm.ReplaceAllString(body, "")) != "" {
			t.Fatalf("the rule is repeated or malformed: %s", line)
		}
		r.terms = append(gbnfTerm.FindAllString(body, -1), ")")
		r.rules[name] = r.alternatives()
	}
	return r
}

func (r *recogniser) accepts(text string) bool {
	r.text, r.memo = text, map[call][]int{}
	return slices.Contains(r.rules["root"](0), len(text))
}

func (r *recogniser) next() (term string) {
	term, r.terms = r.terms[0], r.terms[1:]
	return term
}

func advance(m matcher, starts []int) (ends []int) {
	for _, start := range starts {
		ends = append(ends, m(start)...)
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

func (r *recogniser) alternatives() matcher {
	choices := [][]matcher{nil}
	for term := r.next(); term != ")"; term = r.next() {
		if last := len(choices) - 1; term == "|" {
			choices = append(choices, nil)
		} else {
			choices[last] = append(choices[last], r.repeated(r.atom(term)))
		}
	}
	return func(start int) (all []int) {
		for _, sequence := range choices {
			ends := []int{start}
			for _, m := range sequence {
				ends = advance(m, ends)
			}
			all = append(all, ends...)
		}
		return all
	}
}

func (r *recogniser) atom(term string) matcher {
	after := func(start, length int, matched bool) []int {
		if !matched {
			return nil
		}
		return []int{start + length}
	}
	switch term[0] {
	case '(':
		return r.alternatives()
	case '"':
		literal, _ := strconv.Unquote(term)
		return func(start int) []int { return after(start, len(literal), strings.HasPrefix(r.text[start:], literal)) }
	case '[':
		class := regexp.MustCompile(regexp.MustCompile(`\\u(\w{4})|\\U(\w{8})`).ReplaceAllString(term, `\x{$1$2}`))
		return func(start int) []int {
			c, length := utf8.DecodeRuneInString(r.text[start:])
			return after(start, length, length > 0 && class.MatchString(string(c)))
		}
	}
	return func(start int) []int {
		if _, known := r.memo[call{term, start}]; !known {
			r.memo[call{term, start}] = advance(r.rules[term], []int{start})
		}
		return r.memo[call{term, start}]
	}
}

func (r *recogniser) repeated(m matcher) matcher {
	if !strings.ContainsAny(r.terms[0][:1], "*+?{") {
		return m
	}
	bounds := strings.Split(strings.NewReplacer("*", "0,", "+", "1,", "?", "0,1", "{", "", "}", "").Replace(r.next()), ",")
	least, _ := strconv.Atoi(bounds[0])
	most, err := strconv.Atoi(bounds[len(bounds)-1])
	if err != nil {
		most = math.MaxInt
	}
	return func(start int) (all []int) {
		for n, ends := 0, []int{start}; n <= most && ends != nil; n, ends = n+1, advance(m, ends) {
			if n >= least {
				all = append(all, ends...)
			}
		}
		return all
	}
}
