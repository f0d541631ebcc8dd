package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
	"github.com/tokpare/tokpare/token"
)

// tokenizerFlag is --tokenizer, for every command that counts.
type tokenizerFlag struct{ name string }

func (f *tokenizerFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "tokenizer", tokenizers.Default, "count with `NAME`: o200k_base, cl100k_base or the path of a tokenizer.json")
	completeTokenizer(cmd)
}

func completeTokenizer(cmd *cobra.Command) {
	completeFlag(cmd, "tokenizer", "o200k_base\tGPT-4o and later", "cl100k_base\tGPT-4 and GPT-3.5")
}

// resolveTokenizer is the one place where a value of --tokenizer gets its meaning.
func (a *app) resolveTokenizer(ctx context.Context, name string) (*token.Encoding, error) {
	if tokenizers.IsRemote(name) {
		return nil, usageErrorf("only count and compare can count through a provider; name an offline tokenizer in place of %s", name)
	}
	encoding, err := tokenizers.Load(name, func(path string) ([]byte, error) { return a.readText(ctx, path, input.Options{}) })
	if _, unknown := errors.AsType[tokenizers.UnknownError](err); unknown {
		return nil, usageError{err}
	}
	return encoding, err
}
