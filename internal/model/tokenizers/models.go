package tokenizers

import (
	"path"
	"strings"

	"github.com/tokpare/tokpare/internal/model/llm"
)

// OfModel follows tiktoken's table of models. It returns "" for a
// model whose vocabulary is not built in, or is not known to be.
func OfModel(model string) string {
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

// IsOwn reports whether a tokenizer is the model's own. It takes
// the user's word for a tokenizer.json.
func IsOwn(model llm.Model, tokenizer string) bool {
	if remote, err := llm.ParseModel(tokenizer); err == nil {
		return remote.Name == model.Name
	}
	own := OfModel(model.Name)
	if full := builtIn(tokenizer); full != "" {
		return own == full
	}
	return own == ""
}
