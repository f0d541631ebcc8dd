package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/measure/compare"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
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
	own := tokenizers.OfModel(model.Name)
	if own != "" && !cmd.Flags().Changed("tokenizer") {
		*tokenizer = own
	}
	return &compare.Model{
		Name:     name,
		Estimate: name != "" && !tokenizers.IsOwn(model, *tokenizer),
		Price:    f.price.priceOf(model, model.Provider),
	}, nil
}
