package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/shape"
)

// shareThrough returns a cache that replicas share, with local in front of it. If the
// store at address is not a server, that is just local. A shared cache puts whole
// results on the server, so a process that serves one user on stdio has none.
func (a *app) shareThrough(address string, local shape.Cache) (cache shape.Cache, stop func()) {
	if !store.IsServer(address) {
		return local, func() {}
	}
	handles := store.NewHandles(address, local, a.warn)
	return handles, handles.Close
}

// handleKey returns the secret for the handles of a server whose clients may be strangers.
func (a *app) handleKey(ctx context.Context, cache shape.Cache) []byte {
	if shared, ok := cache.(*store.Handles); ok && os.Getenv(hold.KeyVariable) == "" {
		key, err := shared.Key(ctx)
		if err == nil {
			return key
		}
		a.warn(fmt.Errorf("until it is restarted, this replica shares no handles; with %s set it would: %w", hold.KeyVariable, err))
	}
	key, err := hold.Disk{}.Key()
	if err != nil {
		a.warnf("handles will differ from run to run, since their key cannot be kept: %v; set %s", err, hold.KeyVariable)
		return []byte(rand.Text())
	}
	return key
}
