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

	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/relay/mcpproxy"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// relayToCommand serves the client on stdio, and ends as the server does.
func (c *proxyCommand) relayToCommand(ctx context.Context, p *mcpproxy.Proxy) error {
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
	if server.Overstayed() {
		c.warnf("the server did not exit after the end of its input, and was stopped")
	}
	if status := server.Wait(); status != 0 {
		return exitStatus(status)
	}
	return err
}

// serveClients serves them over HTTP until ctx ends.
func (c *proxyCommand) serveClients(ctx context.Context, p *mcpproxy.Proxy) error {
	listener, err := net.Listen("tcp", httpguard.ListenAddress(c.listen))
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
	if !httpguard.IsLoopback(listener.Addr().String()) {
		c.warnf("whoever can reach %s can use the server; the proxy checks no credential", listener.Addr())
	}
	return c.guard.serveHTTP(ctx, listener, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/", "/mcp", "/mcp/", serverPath:
			endpoint.ServeHTTP(w, r)
		default:
			transport.WriteError(w, http.StatusNotFound, nil, "the endpoint is /mcp")
		}
	})
}

func refuseInJSONRPC(w http.ResponseWriter, message string, status int) {
	transport.WriteError(w, status, nil, message)
}

// serveMetrics only warns if it cannot listen: a client may start the same
// proxy twice, and the second must still relay.
func (c *proxyCommand) serveMetrics(ctx context.Context, registry http.Handler) (stop func()) {
	if c.metrics == "" {
		return func() {}
	}
	listener, err := net.Listen("tcp", httpguard.ListenAddress(c.metrics))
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
		if err := c.guard.serveHTTP(ctx, listener, routes.ServeHTTP); err != nil {
			c.warnf("--metrics: %v", err)
		}
	})
	return func() {
		cancel()
		serving.Wait()
	}
}
