// Package dataset makes the benchmarks' data: the six datasets of the token and
// retrieval studies, the sets that test validation, and the cases that models
// are asked to write. All of it is a function of a seed, and none of the clock.
package dataset

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// DefaultSeed is the seed of every published figure.
const DefaultSeed = 1

// A Dataset is one document, ours or the user's.
type Dataset struct {
	Name string
	Noun string // what a record is called; empty for the user's data
	Root tape.Value
}

// A Spec describes one of the built-in datasets.
type Spec struct {
	Name          string
	TokenRows     int // its size in the token study
	RetrievalRows int // its size in the retrieval study

	noun string
	make func(r Rand, rows int) any
}

var specs = []Spec{
	{"employees", 2000, 100, "employee", employees},
	{"orders", 500, 50, "order", orders},
	{"time-series", 365, 60, "day", timeSeries},
	{"repositories", 100, 100, "repository", repositories},
	{"event-logs", 2000, 75, "event", eventLogs},
	{"config", 6, 6, "", config},
}

// All returns the built-in datasets. Callers must not modify it.
func All() []Spec { return specs }

// Names returns the names of [All].
func Names() []string {
	names := make([]string, len(specs))
	for i, s := range specs {
		names[i] = s.Name
	}
	return names
}

// Lookup returns the built-in dataset of a name. Its error lists those that exist.
func Lookup(name string) (Spec, error) {
	for _, s := range specs {
		if s.Name == name {
			return s, nil
		}
	}
	return Spec{}, fmt.Errorf("unknown dataset %q; use one of %s", name, strings.Join(Names(), ", "))
}

// Make returns the dataset with a number of records. Its first records are the
// same whatever that number is.
func (s Spec) Make(seed uint64, rows int) Dataset {
	return Dataset{s.Name, s.noun, document(s.make(NewRand(seed, s.Name), rows))}
}

// document turns one of this package's own values into a tape.
func document(v any) tape.Value {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return parse(string(text))
}

// parse reads JSON that this package wrote, so a fault in it is a bug.
func parse(text string) tape.Value {
	root, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil {
		panic(err)
	}
	return root
}

// list returns n values, made in order.
func list[T any](n int, item func(i int) T) []T {
	items := make([]T, n)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

// cents is a number of hundredths, which keeps sums of money exact.
type cents int

func (c cents) String() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

// MarshalJSON leaves out trailing zeros, which would count against JSON alone.
func (c cents) MarshalJSON() ([]byte, error) {
	return tape.AppendCanonical(nil, []byte(c.String())), nil
}
