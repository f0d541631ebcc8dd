package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/o200k"
)

const defaultTokenizer = "o200k_base"

// tokenizerFlag is --tokenizer, for every command that counts.
type tokenizerFlag struct{ name string }

func (f *tokenizerFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "tokenizer", defaultTokenizer, "count with `NAME`: o200k_base or cl100k_base")
	completeTokenizer(cmd)
}

func completeTokenizer(cmd *cobra.Command) {
	completeFlag(cmd, "tokenizer", "o200k_base\tGPT-4o and later", "cl100k_base\tGPT-4 and GPT-3.5")
}

// resolveTokenizer is the one place where a value of --tokenizer gets its meaning.
func (a *app) resolveTokenizer(_ context.Context, name string) (*token.Encoding, error) {
	if isRemoteCounter(name) {
		return nil, usageErrorf("only count and compare can count through a provider; name an offline tokenizer in place of %s", name)
	}
	switch strings.TrimSuffix(strings.ToLower(name), "_base") {
	case "o200k":
		return o200k.Encoding(), nil
	case "cl100k":
		return cl100k.Encoding(), nil
	}
	return nil, usageErrorf("unknown tokenizer %q; use o200k_base or cl100k_base", name)
}
