package cli

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/httpguard"
)

// guardFlags say whom a command that listens will answer.
type guardFlags struct {
	httpguard.Guard
	grace time.Duration // for calls under way when the command ends; by default a second
}

func (g *guardFlags) register(cmd *cobra.Command) {
	g.Names = wording.Flags
	cmd.Flags().StringSliceVar(&g.Hosts, "allow-host", nil, "accept requests addressed to `NAME`")
	cmd.Flags().StringSliceVar(&g.Origins, "allow-origin", nil, "accept requests from web pages at `ORIGIN`")
}

// serveHTTP serves behind the guard until ctx ends. Calls under way then have a
// moment to finish; streams, which never would, are cut.
func (g *guardFlags) serveHTTP(ctx context.Context, listener net.Listener, handler http.HandlerFunc) error {
	var handling sync.RWMutex // held for reading by each handler
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: g.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			handling.RLock()
			defer handling.RUnlock()
			handler(w, r)
		})),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(g.grace, time.Second))
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
	handling.Lock() // so that their calls are recorded
	defer handling.Unlock()
	return nil
}
