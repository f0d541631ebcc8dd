// Package remotecount counts tokens by asking a provider, for models whose
// vocabulary is not published. The text leaves the machine, so it is used only
// where the user has named such a counter.
//
// Each text is sent once. Its count is kept on disk under a hash, and the text
// itself is not kept.
package remotecount

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/base/atomicfile"
	"github.com/tokpare/tokpare/internal/model/llm"
)

// oneToken is a single token in every vocabulary. What a provider counts for it
// beyond that is the overhead of a message.
const oneToken = "a"

// A Counter counts with one model's vocabulary. It is safe for concurrent use.
type Counter struct {
	ctx      context.Context // ended by the first failure
	fail     context.CancelCauseFunc
	client   *llm.Client
	cacheDir string
	counts   sync.Map // a text's hash -> func() (int, error)
}

// New returns a counter that works until ctx ends. It keeps counts in cacheDir,
// unless that is empty or the server is the user's own, which may have another
// model under the same name tomorrow.
func New(ctx context.Context, client *llm.Client, cacheDir string) *Counter {
	c := &Counter{client: client}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	if !client.Model().Local() {
		c.cacheDir = cacheDir
	}
	return c
}

// Name returns PROVIDER:NAME.
func (c *Counter) Name() string { return c.client.Model().String() }

// Count returns the number of tokens in text. As with [bufio.Scanner], a failure
// is kept for [Counter.Err]: no count may be used until that has returned nil.
func (c *Counter) Count(text []byte) int {
	n, err := c.count(string(text))
	if err != nil {
		c.fail(err)
	}
	return n
}

// Err returns the first failure of Count.
func (c *Counter) Err() error { return context.Cause(c.ctx) }

// maxText is more than any provider takes in one request.
const maxText = 32 << 20

// CountReader returns the number of tokens in all that r yields.
func (c *Counter) CountReader(r io.Reader) (int, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxText+1))
	if err != nil {
		return 0, err
	}
	return c.Count(text), c.Err()
}

func (c *Counter) count(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	if len(text) > maxText {
		return 0, fmt.Errorf("counting with %s: a text is over %d MiB; count a sample of the data", c.Name(), maxText>>20)
	}
	least, err := c.total(oneToken)
	if err != nil {
		return 0, err
	}
	n, err := c.total(text)
	return max(n-(least-1), 1), err
}

// total returns the provider's count, overhead included. Callers that want the
// same text at once share one request.
func (c *Counter) total(text string) (int, error) {
	sum := sha256.Sum256([]byte(c.Name() + "\x00" + c.client.Host() + "\x00" + text))
	key := hex.EncodeToString(sum[:])
	once, _ := c.counts.LoadOrStore(key, sync.OnceValues(func() (int, error) {
		if n, ok := c.load(key); ok {
			return n, nil
		}
		n, err := c.client.CountInput(c.ctx, text)
		if llm.KindOf(err) != "" {
			err = fmt.Errorf("counting with %s: %w", c.Name(), err)
		}
		if err == nil {
			c.save(key, n)
		}
		return n, err
	}))
	return once.(func() (int, error))()
}

func (c *Counter) load(key string) (int, bool) {
	if c.cacheDir == "" {
		return 0, false
	}
	line, _ := os.ReadFile(filepath.Join(c.cacheDir, key))
	digits, whole := strings.CutSuffix(string(line), "\n")
	n, err := strconv.Atoi(digits)
	return n, whole && err == nil && n > 0
}

// save does its best: a cache that cannot be written costs only another request.
func (c *Counter) save(key string, n int) {
	if c.cacheDir == "" || os.MkdirAll(c.cacheDir, 0o700) != nil {
		return
	}
	_ = atomicfile.Write(c.ctx, filepath.Join(c.cacheDir, key), 0o600, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, n)
		return err
	})
}
