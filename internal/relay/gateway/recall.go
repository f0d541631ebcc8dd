package gateway

import (
	"context"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/shape"
)

// Recall is how the model can get back what a rule left out. It is a setting, and
// is not inferred from a request's tools, since those change within a conversation.
type Recall int

// The kinds of [Recall].
const (
	// Never gives counts of what was left out, and no handle.
	Never Recall = iota
	// InShell is for an agent whose shell can run "tokpare more" on the shared cache.
	InShell
	// InHistory lists the paging tool, and puts its answer in the place of whatever the
	// client returns for it. The whole result is further up in the same request, so any
	// replica can answer, however much later.
	InHistory
)

func (r Recall) forShaper() shape.Recall {
	return [...]shape.Recall{Never: shape.Never, InShell: shape.ByShell, InHistory: shape.ByTool}[r]
}

// A held is a whole result, of which the model was shown a part.
type held struct {
	handle, server string
	entry          []byte
}

// holdings are what one use of the shaper may read, and what it adds.
type holdings struct {
	asked held
	added []held
}

type holdingsKey struct{}

func (h *holdings) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, holdingsKey{}, h)
}

// historyCache is the shaper's cache. It never fails, since a notice would then
// lack the handle that it had on other turns.
type historyCache struct{ *Gateway }

func (c historyCache) Put(ctx context.Context, handle string, entry []byte) error {
	if c.config.Recall == InHistory {
		h := ctx.Value(holdingsKey{}).(*holdings)
		h.added = append(h.added, held{handle: handle, entry: entry})
	} else if err := c.config.Shared.Put(ctx, handle, entry); err != nil {
		c.warnf("a result cannot be kept for tokpare more: %v", err)
	}
	return nil
}

func (historyCache) Get(ctx context.Context, _ string) ([]byte, error) {
	return ctx.Value(holdingsKey{}).(*holdings).asked.entry, nil
}

// handleIn returns the handle in the paging tool's arguments, without its cursor.
func handleIn(arguments rawjson.Value) string {
	handle := strings.TrimSpace(arguments.Get("handle").Str())
	return handle[:min(len(handle), hold.HandleLength)]
}
