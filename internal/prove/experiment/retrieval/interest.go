package retrieval

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// favour weighs the survey toward what an agent would want: first the fields that
// one is known to have used, as a policy names them, and then the shallow ones.
// An API's plumbing is left out, unless it was used or there is nothing else.
func (s *survey) favour(used []string) {
	for _, c := range s.collections {
		for _, f := range c.scalars {
			f.weight = interest(f.path, f.values[slices.IndexFunc(f.values, answerable)], used)
		}
		for _, f := range c.lists {
			f.weight = interest(f.path, tape.Value{}, used)
		}
		isDull := func(f *field) bool { return f.weight == 0 }
		if wanted := slices.DeleteFunc(slices.Clone(c.scalars), isDull); len(wanted) > 0 {
			c.scalars, c.amounts, c.categories = wanted, slices.DeleteFunc(c.amounts, isDull), slices.DeleteFunc(c.categories, isDull)
		}
	}
	var values []tape.Value
	for _, v := range s.values {
		if path := v.Path(); isUsed(path, used) {
			values = append(values, slices.Repeat([]tape.Value{v}, usedWeight)...)
		} else if !isPlumbing(path, v) {
			values = append(values, v)
		}
	}
	if len(values) > 0 {
		s.weight, s.values = s.weight+len(values)-len(s.values), values
	}
}

// usedWeight is how many shallow fields one that the agent used is worth.
const usedWeight = 8

func interest(path string, example tape.Value, used []string) int {
	const shallow, deepest = 8, 3
	switch {
	case isUsed(path, used):
		return shallow * usedWeight
	case isPlumbing(path, example):
		return 0
	}
	return shallow >> min(strings.Count(path, ".")+strings.Count(path, "["), deepest)
}

// isUsed compares the keys of a path, since a policy's paths pass through arrays.
func isUsed(path string, used []string) bool {
	keys := strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) })
	dotted := strings.Join(slices.DeleteFunc(keys, func(key string) bool { return tape.IsNumber([]byte(key)) }), ".")
	return slices.ContainsFunc(used, func(pattern string) bool { return policy.Matches(pattern, dotted) })
}

// isPlumbing is true of what only a program reads: opaque IDs, and all links but
// a record's own.
func isPlumbing(path string, example tape.Value) bool {
	name := strings.ToLower(strings.ReplaceAll(path, "_", ""))
	if example.Is(tape.String) && bytes.HasPrefix(example.Text(), []byte("http")) && bytes.Contains(example.Text(), []byte("://")) {
		return !slices.Contains(strings.Fields("url htmlurl weburl link permalink href"), name)
	}
	return slices.ContainsFunc(strings.Fields("nodeid gravatarid etag typename cursor"), func(end string) bool { return strings.HasSuffix(name, end) })
}
