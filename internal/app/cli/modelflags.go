package cli

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/price"
)

// perModel is a flag whose values are written [SCOPE=]VALUE. A scope is a
// provider, a model's name or PROVIDER:NAME, and the narrowest one wins.
type perModel[T any] struct {
	parse  func(string) (T, error)
	values map[string]T
}

func (f *perModel[T]) Set(text string) error {
	scope, value, ok := strings.Cut(text, "=")
	if !ok || strings.Contains(scope, "://") {
		scope, value = "", text
	}
	if model, err := llm.ParseModel(scope); err == nil {
		scope = model.String()
	} else if provider := llm.CanonicalProvider(scope); provider != "" {
		scope = provider
	}
	parsed, err := f.parse(value)
	if f.values == nil {
		f.values = map[string]T{}
	}
	f.values[scope] = parsed
	return err
}

func (f *perModel[T]) String() string { return "" }

func (f *perModel[T]) Type() string { return "string" }

func scopesOf(m llm.Model) []string { return []string{m.String(), m.Name, m.Provider, ""} }

// of returns the value for a model and the scope that gave it, if any did.
func (f *perModel[T]) of(m llm.Model) (value T, scope string, ok bool) {
	for _, scope := range scopesOf(m) {
		if value, ok := f.values[scope]; ok {
			return value, scope, true
		}
	}
	return value, "", false
}

// checkScopes refuses a scope that none of the models has. Were a mistyped one
// ignored, a request meant for a local server would go to the provider.
func (f *perModel[T]) checkScopes(flag string, models []llm.Model) error {
	for _, scope := range slices.Sorted(maps.Keys(f.values)) {
		if scope != "" && !slices.ContainsFunc(models, func(m llm.Model) bool { return slices.Contains(scopesOf(m), scope) }) {
			return usageErrorf("--%s names %q, which is neither a model of this command nor the provider of one", flag, scope)
		}
	}
	return nil
}

// priceFlag is --price, which overrides the table of prices.
type priceFlag struct{ perModel[price.Price] }

func (f *priceFlag) register(cmd *cobra.Command) {
	f.parse = func(text string) (price.Price, error) {
		p, err := price.Parse(text)
		p.Source = "given by --price"
		return p, err
	}
	cmd.Flags().Var(f, "price", "take `RATES` as dollars per 1M tokens: IN,OUT[,CACHED]")
}

// priceOf returns the user's price for a model, or else the list price at the
// provider that bills for it, or else nil.
func (f *priceFlag) priceOf(m llm.Model, biller string) *price.Price {
	if p, _, ok := f.of(m); ok {
		return &p
	}
	return price.Lookup(biller, m.Name)
}

// baseURLFlag is --base-url.
type baseURLFlag struct {
	perModel[string]
	sendKey bool
}

func (f *baseURLFlag) register(cmd *cobra.Command) {
	f.parse = func(text string) (string, error) {
		if strings.TrimSpace(text) == "" { // an unset variable, most likely
			return "", errors.New("want an address such as http://127.0.0.1:8080")
		}
		return text, nil
	}
	cmd.Flags().Var(f, "base-url", "reach the model at `URL`, or one of several: NAME=URL")
	cmd.Flags().BoolVar(&f.sendKey, "send-key", false, "send the provider's key to that URL too")
}

// connect returns a client for each model, having sent nothing.
func (f *baseURLFlag) connect(models []llm.Model, options llm.Options) ([]*llm.Client, error) {
	if err := f.checkScopes("base-url", models); err != nil {
		return nil, err
	}
	options.SendKey, options.Names = f.sendKey, wording.Flags
	clients := make([]*llm.Client, len(models))
	var unscoped string // the provider that a bare URL has gone to
	for i, model := range models {
		address, scope, given := f.of(model)
		if given && scope == "" {
			if unscoped != "" && unscoped != model.Provider {
				return nil, usageErrorf("one --base-url would get the requests of both %s and %s; write --base-url %[1]s=URL", unscoped, model.Provider)
			}
			unscoped = model.Provider
		}
		options.BaseURL = address
		var err error
		if clients[i], err = llm.New(model, options); err != nil {
			return nil, usageError{err}
		}
	}
	return clients, nil
}
