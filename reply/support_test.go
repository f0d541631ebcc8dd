package reply_test

import (
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testschema"
	"github.com/tokpare/tokpare/reply"
)

// A model is a real schema, as this package offers it.
type model struct {
	testschema.Model
	*reply.Schema
}

func models(t *testing.T) (all []model) {
	t.Helper()
	for _, m := range testschema.Models(t) {
		all = append(all, model{m, mustParse(t, m.JSON)})
	}
	return all
}

func (m model) grammar(t *testing.T, opts reply.GrammarOptions) string {
	t.Helper()
	g, err := m.Grammar(opts)
	if err != nil {
		t.Fatal(err)
	}
	return g.Text
}
