package price

import (
	_ "embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:generate python3 generate.py

//go:embed table.json
var tableJSON []byte

type table struct {
	Source string
	Models []entry // the first that matches wins
}

type entry struct {
	Provider string
	Match    clause
	Price
}

var loadTable = sync.OnceValue(func() (t table) {
	if err := json.Unmarshal(tableJSON, &t); err != nil {
		panic("price: the embedded table is damaged: " + err.Error())
	}
	return t
})

// Lookup returns the list price of a provider's model, or nil if it is unknown.
// With no provider, it looks among the models' own makers first.
func Lookup(provider, model string) *Price {
	t := loadTable()
	model = strings.TrimPrefix(strings.ToLower(model), "models/")
	for _, e := range t.Models {
		if (provider == "" || provider == e.Provider) && e.Match.matches(model) {
			e.Source = t.Source
			return &e.Price
		}
	}
	return nil
}

// A clause is a condition on a model's name in lower case. One member is set.
type clause struct {
	Equals, Prefix, Suffix, Contains, Regex string
	Or, And                                 []clause
	Not                                     *clause
}

func (c clause) matches(name string) bool {
	switch {
	case c.Or != nil:
		return slices.ContainsFunc(c.Or, func(d clause) bool { return d.matches(name) })
	case c.And != nil:
		return !slices.ContainsFunc(c.And, func(d clause) bool { return !d.matches(name) })
	case c.Not != nil:
		return !c.Not.matches(name)
	case c.Prefix != "":
		return strings.HasPrefix(name, c.Prefix)
	case c.Suffix != "":
		return strings.HasSuffix(name, c.Suffix)
	case c.Contains != "":
		return strings.Contains(name, c.Contains)
	case c.Regex != "":
		matched, _ := regexp.MatchString(c.Regex, name) // a test compiles them all
		return matched
	}
	return name == c.Equals
}
