package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/model/remotecount"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
)

// A counter is an offline encoding, or a provider that counts.
type counter interface {
	cost.Tokenizer
	CountReader(io.Reader) (int, error)
}

// resolveCounters is [app.resolveTokenizer] for the commands that count few
// enough texts to allow PROVIDER:MODEL.
func (a *app) resolveCounters(ctx context.Context, baseURL *baseURLFlag, names ...string) ([]counter, error) {
	var models []llm.Model
	for _, name := range names {
		if model, err := llm.ParseModel(name); err == nil {
			models = append(models, model)
		}
	}
	clients, err := baseURL.connect(models, llm.Options{Retries: llm.DefaultRetries, OnRetry: a.noteLongWait})
	if err != nil {
		return nil, err
	}
	counters := make([]counter, len(names))
	for i, name := range names {
		if tokenizers.IsRemote(name) {
			counters[i], clients = remotecount.New(ctx, clients[0], countCacheDir()), clients[1:]
		} else if counters[i], err = a.resolveTokenizer(ctx, name); err != nil {
			return nil, err
		}
	}
	if len(models) == 0 && len(baseURL.values) > 0 {
		return nil, usageErrorf("--base-url is for a --tokenizer such as llamacpp:MODEL, and there is none")
	}
	return counters, nil
}

// countCacheDir returns "" if the user has no cache directory.
func countCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "tokpare", "counts")
}
