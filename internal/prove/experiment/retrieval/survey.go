package retrieval

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

// What is worth asking about.
const (
	minRecords    = 3   // of a collection; fewer are reached by their paths
	maxAnswer     = 100 // bytes of a value
	maxDepth      = 8   // steps of a path within a record
	maxElements   = 3   // of an array within a record
	maxFields     = 400 // of a collection
	maxCategories = 12  // distinct values of a field that is compared for equality, unless most repeat
)

// A survey is what can be asked about in a document.
type survey struct {
	collections []*collection
	values      []tape.Value // the answerable scalars that are in no collection
	containers  []tape.Value // the arrays and objects that are in none
	weight      int          // of the values and all the collections
}

// A collection is a list of records, a map of them, or a table kept as columns.
type collection struct {
	one, many string // what its records are called
	size      int
	weight    int
	records   []tape.Value // nil for columns
	keyed     bool         // it is a map
	fields    []*field
	id        *field // tells the records apart; may be nil

	scalars, amounts, categories, lists []*field // the fields, by use
}

// A field is one path within the records.
type field struct {
	path    string
	indexed bool         // the path passes through an array
	values  []tape.Value // by record; the zero Value where it is absent or null
	numbers []*big.Rat   // likewise, for one of a collection's amounts
	weight  int          // how often to ask about it; zero in every field if all are alike
}

func surveyOf(d dataset.Dataset) *survey {
	s := &survey{}
	s.visit(d.Root, d.Noun)
	return s
}

func (s *survey) visit(v tape.Value, noun string) {
	if v.IsScalar() {
		if answerable(v) && v.Index() > 0 {
			s.values, s.weight = append(s.values, v), s.weight+1
		}
		return
	}
	if c := collectionAt(v, noun); c != nil {
		c.weight = v.Size()
		c.classify()
		s.collections, s.weight = append(s.collections, c), s.weight+c.weight
		return
	}
	s.containers = append(s.containers, v)
	for child := range v.Children() {
		s.visit(child, noun)
	}
}

// answerable reports whether a value makes an answer that every format shows
// alike and that a model can repeat: null and "" look the same in CSV and XML.
func answerable(v tape.Value) bool {
	if !v.Exists() || !v.IsScalar() || v.Kind() == tape.Null {
		return false
	}
	text := v.Text()
	if v.Kind() == tape.Number && bytes.ContainsAny(text, "eE") {
		return false
	}
	return len(text) <= maxAnswer && len(bytes.TrimSpace(text)) == len(text) &&
		bytes.ContainsFunc(text, isAlphanumeric) && !bytes.ContainsFunc(text, unicode.IsControl)
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// collectionAt returns the collection that a container is, or nil.
func collectionAt(v tape.Value, noun string) *collection {
	children := slices.Collect(v.Children())
	all := func(is func(tape.Value) bool) bool {
		return len(children) > 0 && !slices.ContainsFunc(children, func(c tape.Value) bool { return !is(c) })
	}
	isRecord := func(c tape.Value) bool { return c.Is(tape.Object) }
	isRow := func(c tape.Value) bool { return c.Is(tape.Array) && c.Len() > 0 && c.First().IsScalar() }
	isColumn := func(c tape.Value) bool { return isRow(c) && c.Len() == children[0].Len() && c.Len() >= minRecords }
	keyed := v.Is(tape.Object)
	switch {
	case keyed && len(children) > 1 && all(isColumn):
		c := &collection{size: children[0].Len()}
		c.one, c.many = "row of the parallel lists in "+nameOf(v), "rows of the parallel lists in "+nameOf(v)
		for _, column := range children {
			c.fields = append(c.fields, &field{path: step("", column, 0), values: slices.Collect(column.Children())})
		}
		return c
	case len(children) < minRecords, keyed && !policy.IsMap(v), !all(isRecord) && (keyed || !all(isRow)):
		return nil
	}
	c := &collection{size: len(children), records: children, keyed: keyed, one: "record in " + nameOf(v), many: "records in " + nameOf(v)}
	if noun != "" && v.Index() == 1 { // the document's own list
		c.one, c.many = noun, strings.Replace(noun+"s", "rys", "ries", 1)
	}
	byPath := map[string]*field{}
	for i, record := range children {
		c.addFields(byPath, i, record, "", 0)
	}
	return c
}

// nameOf words a container's place in its document.
func nameOf(v tape.Value) string {
	if v.Index() == 0 {
		return "the top-level " + v.Kind().String()
	}
	return v.Path()
}

// step extends a path to a container's i-th child.
func step(path string, child tape.Value, i int) string {
	if child.KeyID() == tape.NoKey {
		return path + tape.IndexStep(i)
	}
	return strings.TrimPrefix(path+tape.KeyStep(child.Key()), ".")
}

func (c *collection) addFields(byPath map[string]*field, record int, v tape.Value, path string, depth int) {
	i := 0
	for child := range v.Children() {
		if depth == maxDepth || depth > 0 && v.Is(tape.Array) && i == maxElements {
			return
		}
		childPath := step(path, child, i)
		i++
		f := byPath[childPath]
		if f == nil {
			if len(c.fields) == maxFields {
				continue
			}
			indexed := depth > 0 && (v.Is(tape.Array) || byPath[path].indexed)
			f = &field{path: childPath, indexed: indexed, values: make([]tape.Value, c.size)}
			byPath[childPath], c.fields = f, append(c.fields, f)
		}
		f.values[record] = child
		c.addFields(byPath, record, child, childPath, depth+1)
	}
}

// classify sorts the fields by the questions that they suit.
func (c *collection) classify() {
	var ids []*field
	for _, f := range c.fields {
		present, distinct, kind := f.census()
		if slices.ContainsFunc(f.values, answerable) {
			c.scalars = append(c.scalars, f)
		}
		switch {
		case f.indexed || kind == tape.Null || kind == tape.Object:
			continue
		case kind == tape.Array:
			c.lists = append(c.lists, f)
			continue
		case distinct == c.size && kind != tape.Bool:
			ids = append(ids, f)
		}
		if kind == tape.Number && distinct > 1 && !f.isLabel() {
			f.parseNumbers()
			c.amounts = append(c.amounts, f)
		} else if distinct < present && distinct <= max(maxCategories, present/2) && (distinct > 1 || present < c.size) {
			c.categories = append(c.categories, f)
		}
	}
	if len(ids) > 0 && !c.keyed {
		c.id = slices.MinFunc(ids, func(a, b *field) int { return cmp.Compare(a.awkwardness(), b.awkwardness()) })
	}
}

// census drops the field's nulls and counts the rest. The kind is Null if they
// are of several kinds, if one is not answerable, or if two differ only in case.
func (f *field) census() (present, distinct int, kind tape.Kind) {
	seen, mixed := map[string]string{}, false
	for i, v := range f.values {
		if !v.Exists() || v.Is(tape.Null) {
			f.values[i] = tape.Value{}
			continue
		}
		mixed = mixed || present > 0 && v.Kind() != kind || v.IsScalar() && !answerable(v)
		present, kind = present+1, v.Kind()
		if v.IsScalar() {
			spelling, again := seen[identity(v)]
			mixed = mixed || again && spelling != v.Str()
			seen[identity(v)] = v.Str()
		}
	}
	if mixed {
		kind = tape.Null
	}
	return present, len(seen), kind
}

// identity is the same for scalars that a reader might call equal.
func identity(v tape.Value) string {
	if v.Is(tape.Number) {
		return string(tape.AppendCanonical(nil, v.Text()))
	}
	return strings.ToLower(string(v.Text()))
}

// lastWord returns the end of the field's name, as "id" for user.accountId.
func (f *field) lastWord() string {
	name := strings.TrimRightFunc(f.path, func(r rune) bool { return !unicode.IsLetter(r) })
	start := strings.LastIndexFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) + 1
	for i := start + 1; i < len(name); i++ {
		if unicode.IsUpper(rune(name[i])) && unicode.IsLower(rune(name[i-1])) {
			start = i
		}
	}
	return strings.ToLower(name[start:])
}

// isLabel reports whether a field's numbers name things, so that nobody would
// add them up. Very long ones are timestamps or IDs.
func (f *field) isLabel() bool {
	const longestAmount = 9
	return slices.Contains(strings.Fields("id number code port zip year version"), f.lastWord()) ||
		slices.ContainsFunc(f.values, func(v tape.Value) bool { return v.Exists() && len(v.Text()) > longestAmount })
}

// awkwardness ranks the fields that could identify a record. People use a
// shallow one with a name such as "id", and a text rather than a measurement.
func (f *field) awkwardness() int {
	score := 10*strings.Count(f.path, ".") + len(f.values[0].Text())/16
	switch {
	case slices.Contains(strings.Fields("id number key name sha date time timestamp"), f.lastWord()):
	case f.values[0].Is(tape.String):
		score += 25
	default:
		score += 50
	}
	return score
}

func (f *field) parseNumbers() {
	f.numbers = make([]*big.Rat, len(f.values))
	for i, v := range f.values {
		if v.Exists() {
			f.numbers[i], _ = new(big.Rat).SetString(string(v.Text()))
		}
	}
}

// describe words the i-th record so that no other fits.
func (c *collection) describe(i int) string {
	switch {
	case c.keyed:
		return fmt.Sprintf("the %s whose key is %s", c.one, tape.AppendQuoted(nil, c.records[i].Key()))
	case c.id != nil:
		return fmt.Sprintf("the %s whose %s is %s", c.one, c.id.path, c.id.values[i])
	}
	return c.byPosition(i)
}

func (c *collection) byPosition(i int) string {
	switch i {
	case 0:
		return "the first " + c.one
	case c.size - 1:
		return "the last " + c.one
	}
	suffix := "th"
	if n := i + 1; n%10 >= 1 && n%10 <= 3 && n/10%10 != 1 {
		suffix = []string{"st", "nd", "rd"}[n%10-1]
	}
	return fmt.Sprintf("the %d%s %s", i+1, suffix, c.one)
}
