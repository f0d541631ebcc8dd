package cli

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/compare"
	"github.com/tokpare/tokpare/internal/llm"
)

// targetFlags are --model and --price, for a command that asks no model but
// gives its figures for one.
type targetFlags struct {
	model string
	price priceFlag
}

func (f *targetFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.model, "model", "", "count and price for `MODEL`, offline, as in gpt-5-mini")
	f.price.register(cmd)
}

// resolve returns the model, or nil if neither flag was given. Unless the user
// chose the tokenizer, it sets that to the model's own where we have it.
func (f *targetFlags) resolve(cmd *cobra.Command, tokenizer *string) (*compare.Model, error) {
	name := strings.TrimSpace(f.model)
	if name == "" && len(f.price.values) == 0 {
		return nil, nil
	}
	model, err := llm.ParseModel(name)
	if err != nil {
		model = llm.Model{Name: name} // a bare name will do, since nothing is sent
	}
	if err := f.price.checkScopes("price", []llm.Model{model}); err != nil {
		return nil, err
	}
	own := builtInTokenizerOf(model.Name)
	if own != "" && !cmd.Flags().Changed("tokenizer") {
		*tokenizer = own
	}
	return &compare.Model{
		Name:     name,
		Estimate: name != "" && !isTokenizerOf(model, *tokenizer),
		Price:    f.price.priceOf(model, model.Provider),
	}, nil
}

// isTokenizerOf takes the user's word for a tokenizer.json.
func isTokenizerOf(model llm.Model, tokenizer string) bool {
	if remote, err := llm.ParseModel(tokenizer); err == nil {
		return remote.Name == model.Name
	}
	own := builtInTokenizerOf(model.Name)
	if builtIn := strings.TrimSuffix(strings.ToLower(tokenizer), "_base"); builtIn == "o200k" || builtIn == "cl100k" {
		return own == builtIn+"_base"
	}
	return own == ""
}

// builtInTokenizerOf follows tiktoken's table of models. It returns "" for a
// model whose vocabulary is not built in, or is not known to be.
func builtInTokenizerOf(model string) string {
	name := path.Base(strings.TrimPrefix(strings.ToLower(model), "ft:")) // as in openai/gpt-4o
	for _, family := range []struct{ prefixes, tokenizer string }{
		{"gpt-5 gpt-4o gpt-4.1 gpt-4.5 gpt-oss chatgpt-4o o1 o3 o4-mini", "o200k_base"},
		{"gpt-4 gpt-3.5 gpt-35-turbo text-embedding-3 text-embedding-ada-002", "cl100k_base"},
	} {
		for prefix := range strings.FieldsSeq(family.prefixes) {
			if rest, ok := strings.CutPrefix(name, prefix); ok && (rest == "" || strings.ContainsAny(rest[:1], "-.:")) {
				return family.tokenizer
			}
		}
	}
	return ""
}
