package web

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/price"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
)

// suggestedModels are in the list under a box that takes any model's name.
var suggestedModels = []string{
	"claude-haiku-4-5", "claude-sonnet-4-5", "claude-opus-4-5", "gemini-2.5-flash", "gemini-2.5-pro", "gpt-4.1", "gpt-5-mini", "gpt-5",
}

func modelBox(name string) markup {
	return markupf(`<label>Model <input id="model" name="model" list="models" value="%s" placeholder="for prices" autocomplete="off" spellcheck="false"></label>`+
		`<datalist id="models">%s</datalist>`, name, options(suggestedModels, ""))
}

// modelName returns the one that a query asks for, or else the server's own.
func (s *server) modelName(query url.Values) string {
	if !query.Has("model") && s.Model != nil {
		return s.Model.Name
	}
	return strings.TrimSpace(query.Get("model"))
}

func parseModel(name string) llm.Model {
	if model, err := llm.ParseModel(name); err == nil {
		return model
	}
	return llm.Model{Name: name}
}

func listPrice(name string) *price.Price {
	model := parseModel(name)
	return price.Lookup(model.Provider, model.Name)
}

// model returns nil if there is neither a name nor a price.
func (s *server) model(name, tokenizer string) *compare.Model {
	model := &compare.Model{Name: name, Estimate: name != "" && !tokenizers.IsOwn(parseModel(name), tokenizer)}
	switch {
	case s.Model != nil && s.Model.Name == name:
		model.Price = s.Model.Price
	case name == "":
		return nil
	default:
		model.Price = listPrice(name)
	}
	return model
}

// modelFlags give a command the same prices.
func modelFlags(model *compare.Model) (flags []string) {
	if model == nil {
		return nil
	}
	if model.Name != "" {
		flags = append(flags, "--model", model.Name)
	}
	if p, listed := model.Price, listPrice(model.Name); p != nil && (listed == nil || listed.Rates != p.Rates) {
		flags = append(flags, "--price", fmt.Sprintf("%g,%g,%g,%g", p.Input, p.Output, p.Cached, p.CacheWrite))
	}
	return flags
}
