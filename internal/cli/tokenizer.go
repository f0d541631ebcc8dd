package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/input"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/huggingface"
	"github.com/tokpare/tokpare/token/o200k"
)

const defaultTokenizer = "o200k_base"

// tokenizerFlag is --tokenizer, for every command that counts.
type tokenizerFlag struct{ name string }

func (f *tokenizerFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.name, "tokenizer", defaultTokenizer, "count with `NAME`: o200k_base, cl100k_base or the path of a tokenizer.json")
	completeTokenizer(cmd)
}

func completeTokenizer(cmd *cobra.Command) {
	completeFlag(cmd, "tokenizer", "o200k_base\tGPT-4o and later", "cl100k_base\tGPT-4 and GPT-3.5")
}

// resolveTokenizer is the one place where a value of --tokenizer gets its meaning.
func (a *app) resolveTokenizer(ctx context.Context, name string) (*token.Encoding, error) {
	if isRemoteCounter(name) {
		return nil, usageErrorf("only count and compare can count through a provider; name an offline tokenizer in place of %s", name)
	}
	switch strings.TrimSuffix(strings.ToLower(name), "_base") {
	case "o200k":
		return o200k.Encoding(), nil
	case "cl100k":
		return cl100k.Encoding(), nil
	}
	file := name
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		file = filepath.Join(name, "tokenizer.json")
	} else if err != nil && !strings.EqualFold(filepath.Ext(name), ".json") {
		return nil, unknownTokenizer(name)
	}
	text, err := a.readText(ctx, file, input.Options{})
	if err != nil {
		return nil, err
	}
	encoding, err := huggingface.Parse(name, text)
	return encoding, inFile(file, errors.Unwrap(err)) // the fault is in the file, where name may be its directory
}

func unknownTokenizer(name string) error {
	if own := builtInTokenizerOf(name); own != "" {
		return usageErrorf("%s is a model; its tokenizer is %s", name, own)
	}
	return usageErrorf("unknown tokenizer %q; use o200k_base or cl100k_base, or the path of a tokenizer.json", name)
}
