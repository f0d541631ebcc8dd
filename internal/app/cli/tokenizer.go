package cli

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/data/input"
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
	switch builtInTokenizer(name) {
	case "o200k_base":
		return o200k.Encoding(), nil
	case "cl100k_base":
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
	if own := tokenizerOfModel(name); own != "" {
		return usageErrorf("%s is a model; its tokenizer is %s", name, own)
	}
	return usageErrorf("unknown tokenizer %q; use o200k_base or cl100k_base, or the path of a tokenizer.json", name)
}

// builtInTokenizer returns the full name of the built-in tokenizer that a value
// of --tokenizer means, or "".
func builtInTokenizer(name string) string {
	if short := strings.TrimSuffix(strings.ToLower(name), "_base"); short == "o200k" || short == "cl100k" {
		return short + "_base"
	}
	return ""
}

// tokenizerOfModel follows tiktoken's table of models. It returns "" for a
// model whose vocabulary is not built in, or is not known to be.
func tokenizerOfModel(model string) string {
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
