package retrieval

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/dataset"
)

// A template draws one question about a collection. It returns the zero
// Question if the draw does not suit the data, or would have no single answer.
type template func(c *collection, r dataset.Rand) Question

// templatesOf lists a template several times to have it drawn more often.
func templatesOf(t Type) []template {
	switch t {
	case FieldRetrieval:
		return []template{lookUp, lookUp, lookUp, lookUp, lookUp, lookUp, listLength}
	case Aggregation:
		return []template{countMatching, countMatching, countMatching, countDistinct, total, average, extreme}
	case Filtering:
		return []template{countMatchingAll, countMatchingAll, countMatchingAll, totalMatchingAll, onlyMatch}
	}
	return []template{countRecords, fieldNames, countFields, lookUpByPosition}
}

// draw picks a part of the document in proportion to its size, and asks about it.
func (s *survey) draw(r dataset.Rand, t Type, templates []template) Question {
	if s.weight == 0 {
		return Question{}
	}
	q, spot := Question{}, r.IntN(s.weight)
	for _, c := range s.collections {
		if spot -= c.weight; spot < 0 {
			q = dataset.Pick(r, templates)(c, r)
			break
		}
	}
	if spot >= 0 {
		q = s.drawOutside(r, t)
	}
	if hasIndex(q.Text) {
		q.Text += " (Positions in brackets count from 0.)"
	}
	return q
}

func hasIndex(text string) bool {
	for _, rest := range strings.Split(text, "[")[1:] {
		if index, _, closed := strings.Cut(rest, "]"); closed && tape.IsNumber([]byte(index)) {
			return true
		}
	}
	return false
}

// drawOutside asks about what is in no collection, by its path.
func (s *survey) drawOutside(r dataset.Rand, t Type) Question {
	container := dataset.Pick(r, s.containers)
	switch {
	case t == FieldRetrieval:
		v := dataset.Pick(r, s.values)
		return askValue(v, "What is the value of %s?", v.Path())
	case t == Aggregation && container.Is(tape.Array) && container.Len() > 0:
		return askCount(container.Len(), "How many entries does %s have?", nameOf(container))
	case t == Aggregation && container.Is(tape.Object) && container.Len() > 1:
		return askCount(container.Len(), "How many fields are directly in %s?", nameOf(container))
	case t == Structure:
		return askKeys(container, nameOf(container))
	}
	return Question{}
}

func askValue(v tape.Value, text string, args ...any) Question {
	if !answerable(v) {
		return Question{}
	}
	kinds := map[tape.Kind]answerKind{tape.Bool: yesNo, tape.Number: exactNumber, tape.String: plainText}
	return Question{Text: fmt.Sprintf(text, args...), Answer: string(v.Text()), kind: kinds[v.Kind()]}
}

func askCount(n int, text string, args ...any) Question {
	return Question{Text: fmt.Sprintf(text, args...), Answer: strconv.Itoa(n), kind: exactNumber}
}

// askAmount states the rounding if there is any, and avoids a half, which
// people round either way.
func askAmount(x *big.Rat, text string, args ...any) Question {
	q := Question{Text: fmt.Sprintf(text, args...), kind: exactNumber}
	switch places, exact := x.FloatPrec(); {
	case exact && places <= roundedPlaces:
		q.Answer = x.FloatString(places)
	case exact && places == roundedPlaces+1 && strings.HasSuffix(x.FloatString(places), "5"):
		return Question{}
	default:
		q.Text += fmt.Sprintf(" Round to %d decimal places.", roundedPlaces)
		q.Answer, q.kind = x.FloatString(roundedPlaces), roundedNumber
	}
	return q
}

// askKeys accepts any order, since formats may put a record's fields in another.
func askKeys(object tape.Value, name string) Question {
	const mostKeys = 16
	if !object.Is(tape.Object) || object.Len() < 2 || object.Len() > mostKeys {
		return Question{}
	}
	var keys []string
	for member := range object.Children() {
		key := string(member.Key())
		if strings.ContainsAny(key, ",\n") || !strings.ContainsFunc(key, isAlphanumeric) {
			return Question{}
		}
		keys = append(keys, key)
	}
	return Question{Text: "What are the names of the fields directly in " + name + "?", Answer: strings.Join(keys, ", "), kind: nameSet}
}

// pickField returns nil if there is none.
func pickField(r dataset.Rand, fields []*field) *field {
	if len(fields) == 0 {
		return nil
	}
	total := 0
	for _, f := range fields {
		total += f.weight
	}
	if total == 0 {
		return dataset.Pick(r, fields)
	}
	spot := r.IntN(total)
	return fields[slices.IndexFunc(fields, func(f *field) bool {
		spot -= f.weight
		return spot < 0
	})]
}

func lookUp(c *collection, r dataset.Rand) Question {
	f, i := pickField(r, c.scalars), r.IntN(c.size)
	if f == nil || !answerable(f.values[i]) || c.id != nil && identity(f.values[i]) == identity(c.id.values[i]) {
		return Question{}
	}
	return askValue(f.values[i], "What is the %s of %s?", f.path, c.describe(i))
}

func listLength(c *collection, r dataset.Rand) Question {
	f, i := pickField(r, c.lists), r.IntN(c.size)
	if f == nil || !f.values[i].Exists() || f.values[i].Len() == 0 {
		return Question{}
	}
	return askCount(f.values[i].Len(), "How many entries are in the %s of %s?", f.path, c.describe(i))
}

func lookUpByPosition(c *collection, r dataset.Rand) Question {
	f, i := pickField(r, c.scalars), dataset.Pick(r, []int{0, c.size - 1, c.size - 1, r.IntN(c.size)})
	if f == nil || f.indexed {
		return Question{}
	}
	return askValue(f.values[i], "What is the %s of %s?", f.path, c.byPosition(i))
}

func countRecords(c *collection, _ dataset.Rand) Question {
	return askCount(c.size, "How many %s are there?", c.many)
}

func fieldNames(c *collection, _ dataset.Rand) Question {
	if c.records == nil {
		return Question{}
	}
	return askKeys(c.records[0], c.byPosition(0))
}

func countFields(c *collection, _ dataset.Rand) Question {
	last := c.size - 1
	if c.records == nil || !c.records[last].Is(tape.Object) {
		return Question{}
	}
	return askCount(c.records[last].Len(), "How many fields are directly in %s?", c.byPosition(last))
}

func countDistinct(c *collection, r dataset.Rand) Question {
	f := pickField(r, c.categories)
	if f == nil {
		return Question{}
	}
	present, distinct, kind := f.census()
	if kind == tape.Bool || present < c.size {
		return Question{}
	}
	return askCount(distinct, "How many different values of %s do the %s have?", f.path, c.many)
}

// sum adds up a field over the records that match, and counts those that have it.
func (f *field) sum(matches func(i int) bool) (sum *big.Rat, n int) {
	sum = new(big.Rat)
	for i, x := range f.numbers {
		if x != nil && matches(i) {
			sum.Add(sum, x)
			n++
		}
	}
	return sum, n
}

func everyRecord(int) bool { return true }

func total(c *collection, r dataset.Rand) Question {
	f := pickField(r, c.amounts)
	if f == nil {
		return Question{}
	}
	sum, _ := f.sum(everyRecord)
	return askAmount(sum, "What is the sum of %s over all %s?", f.path, c.many)
}

func average(c *collection, r dataset.Rand) Question {
	f := pickField(r, c.amounts)
	if f == nil {
		return Question{}
	}
	sum, n := f.sum(everyRecord)
	over := "all " + c.many
	if n < c.size {
		over = "the " + c.many + " that have a number there"
	}
	return askAmount(sum.Quo(sum, big.NewRat(int64(n), 1)), "What is the mean of %s over %s?", f.path, over)
}

// extreme asks for the value and not for its record, so that a tie does no harm.
func extreme(c *collection, r dataset.Rand) Question {
	f := pickField(r, c.amounts)
	if f == nil {
		return Question{}
	}
	side, best := r.IntN(2), -1
	for i, x := range f.numbers {
		if x != nil && (best < 0 || x.Cmp(f.numbers[best]) == 2*side-1) {
			best = i
		}
	}
	return askValue(f.values[best], "What is the %s %s of all %s?", []string{"lowest", "highest"}[side], f.path, c.many)
}

// A condition is a test of one field. A record that lacks the field fails it.
type condition struct {
	field *field
	text  string
	holds func(i int) bool
}

// drawCondition takes its operand from a record, so that it divides the data.
func (c *collection) drawCondition(r dataset.Rand) (condition, bool) {
	f := pickField(r, c.categories)
	if f == nil || len(c.amounts) > 0 && r.IntN(2) == 0 {
		f = pickField(r, c.amounts)
	}
	at := r.IntN(c.size)
	if f == nil || !f.values[at].Exists() {
		return condition{}, false
	}
	operand := f.values[at]
	if f.numbers == nil {
		return condition{f, fmt.Sprintf("%s equal to %s", f.path, operand), func(i int) bool {
			return f.values[i].Exists() && tape.Equal(f.values[i], operand)
		}}, true
	}
	side := r.IntN(2)
	return condition{f, fmt.Sprintf("%s %s than %s", f.path, []string{"less", "greater"}[side], operand), func(i int) bool {
		return f.numbers[i] != nil && f.numbers[i].Cmp(f.numbers[at]) == 2*side-1
	}}, true
}

// A filter is conditions that must all hold.
type filter []condition

func (f filter) holds(i int) bool {
	return !slices.ContainsFunc(f, func(c condition) bool { return !c.holds(i) })
}

func (f filter) String() string {
	texts := make([]string, len(f))
	for i, c := range f {
		texts[i] = c.text
	}
	return strings.Join(texts, " and ")
}

func (c *collection) matching(f filter) (records []int) {
	for i := range c.size {
		if f.holds(i) {
			records = append(records, i)
		}
	}
	return records
}

// drawFilter returns n conditions on different fields, with the records that
// match. There are none unless every condition changes the answer.
func (c *collection) drawFilter(r dataset.Rand, n int) (f filter, matches []int) {
	for range n {
		next, ok := c.drawCondition(r)
		if !ok || slices.ContainsFunc(f, func(other condition) bool { return other.field == next.field }) {
			return nil, nil
		}
		f = append(f, next)
	}
	matches = c.matching(f)
	for i := range f {
		if len(c.matching(slices.Concat(f[:i], f[i+1:]))) == len(matches) {
			return nil, nil
		}
	}
	return f, matches
}

func (c *collection) askMatches(f filter, matches []int) Question {
	if len(matches) == 0 {
		return Question{}
	}
	return askCount(len(matches), "How many %s have %s?", c.many, f)
}

func countMatching(c *collection, r dataset.Rand) Question { return c.askMatches(c.drawFilter(r, 1)) }

func countMatchingAll(c *collection, r dataset.Rand) Question {
	return c.askMatches(c.drawFilter(r, dataset.Pick(r, []int{2, 2, 3})))
}

func totalMatchingAll(c *collection, r dataset.Rand) Question {
	conditions, matches := c.drawFilter(r, 2)
	f := pickField(r, c.amounts)
	if f == nil || len(matches) == 0 {
		return Question{}
	}
	sum, n := f.sum(conditions.holds)
	if n < len(matches) {
		return Question{}
	}
	return askAmount(sum, "What is the sum of %s over the %s that have %s?", f.path, c.many, conditions)
}

func onlyMatch(c *collection, r dataset.Rand) Question {
	conditions, matches := c.drawFilter(r, 2)
	if c.id == nil || len(matches) != 1 {
		return Question{}
	}
	return askValue(c.id.values[matches[0]], "What is the %s of the only %s that has %s?", c.id.path, c.one, conditions)
}
