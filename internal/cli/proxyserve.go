package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/tokpare/tokpare/internal/proxy"
	"github.com/tokpare/tokpare/internal/proxy/transport"
)

// relayToCommand serves the client on stdio, and ends as the server does.
func (c *proxyCommand) relayToCommand(ctx context.Context, p *proxy.Proxy) error {
	// Listening here too keeps a second Ctrl-C from killing us and orphaning the server.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, append(transport.OtherSignals(), os.Interrupt, syscall.SIGTERM)...)
	defer close(signals)
	defer signal.Stop(signals)
	server, err := c.command.Start(context.WithoutCancel(ctx))
	if err != nil {
		return err
	}
	go func() {
		for sig := range signals {
			server.Signal(sig)
		}
	}()
	defer context.AfterFunc(ctx, func() {
		if _, signalled := errors.AsType[interruptError](context.Cause(ctx)); !signalled {
			server.Signal(syscall.SIGTERM)
		}
		server.KillSoon()
	})()

	err = p.Relay(c.In, c.Out, server)
	if status := server.Wait(); status != 0 {
		return exitStatus(status)
	}
	return err
}

// serveClients serves them over HTTP until ctx ends.
func (c *proxyCommand) serveClients(ctx context.Context, p *proxy.Proxy) error {
	listener, err := net.Listen("tcp", transport.ListenAddress(c.listen))
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	var server http.RoundTripper
	serverPath := ""
	if c.remote != nil {
		server, serverPath = c.remote, c.remote.Path()
	} else {
		host := transport.NewHost(c.command)
		defer host.Close()
		server = host
	}
	endpoint := p.Handler(server)
	c.notef("tokpare: listening on http://%s/mcp", listener.Addr())
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		c.warnf("whoever can reach %s can use the server; the proxy checks no credential", address)
	}
	return c.serveHTTP(ctx, listener, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/", "/mcp", "/mcp/", serverPath:
			endpoint.ServeHTTP(w, r)
		default:
			transport.WriteError(w, http.StatusNotFound, nil, "the endpoint is /mcp")
		}
	})
}

// serveMetrics only warns if it cannot listen: a client may start the same
// proxy twice, and the second must still relay.
func (c *proxyCommand) serveMetrics(ctx context.Context, registry http.Handler) (stop func()) {
	if c.metrics == "" {
		return func() {}
	}
	listener, err := net.Listen("tcp", transport.ListenAddress(c.metrics))
	if err != nil {
		c.warnf("--metrics: %v", err)
		return func() {}
	}
	c.notef("tokpare: metrics at http://%s/metrics", listener.Addr())
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", registry)
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := c.serveHTTP(ctx, listener, routes.ServeHTTP); err != nil {
			c.warnf("--metrics: %v", err)
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}
}

// serveHTTP serves behind the guard until ctx ends. Calls under way then have a
// moment to finish; streams, which never would, are cut.
func (c *proxyCommand) serveHTTP(ctx context.Context, listener net.Listener, handler http.HandlerFunc) error {
	const grace = time.Second
	var handling sync.RWMutex // held for reading by each handler
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		Handler: c.guard.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
	handling.Lock() // so that their calls are recorded
	defer handling.Unlock()
	return nil
}
