package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/web"
	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/o200k"
)

const defaultServeAddress = "127.0.0.1:8765"

type serveCommand struct {
	*app
	listen    string
	db        string
	tokenizer tokenizerFlag
	guard     guardFlags
	input     inputFlags
}

func newServeCommand(a *app) *cobra.Command {
	c := &serveCommand{app: a}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Try formats and cuts in a browser, and browse a store",
		Long: `Serve a playground: paste or drop data to see every format's tokens, untick
fields to watch the cost fall, and copy the matching policy or command. It makes
no outside requests, and saves nothing.

With --db it also shows that store's traffic report and experiments, down to
one trial's prompt and reply. It never changes the store.`,
		Example: `  tokpare serve
  tokpare serve --listen 9000 --db runs.db`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return c.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&c.listen, "listen", defaultServeAddress, "listen on `ADDR`; port 0 is any free one")
	flags.StringVar(&c.db, "db", "", "show the store in `FILE`")
	c.tokenizer.register(cmd)
	c.guard.register(cmd)
	c.input.registerLimits(cmd)
	flags.Lookup("max-size").Usage = fmt.Sprintf("take documents up to `SIZE` (default %dMiB)", web.DefaultMaxBytes>>20)
	return cmd
}

func (c *serveCommand) run(ctx context.Context) error {
	chosen, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc([]*token.Encoding{o200k.Encoding(), cl100k.Encoding()}, func(e *token.Encoding) bool { return e == chosen })
	config := web.Config{Tokenizers: append([]*token.Encoding{chosen}, others...), Limits: c.input.Limits}
	if c.db != "" {
		if config.Store, err = store.OpenReadOnly(ctx, c.db); err != nil {
			return err
		}
		defer config.Store.Close()
	}

	listener, err := net.Listen("tcp", httpguard.ListenAddress(c.listen))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; name another port with --listen, or 0 for any free one", c.listen)
	} else if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	c.notef("tokpare: the playground is at http://%s (Ctrl-C stops it)", listener.Addr())
	if !httpguard.IsLoopback(listener.Addr().String()) {
		c.warnf("whoever can reach %s can use the playground and read its store; no credential is checked", listener.Addr())
	}
	return c.guard.serveHTTP(ctx, listener, web.Handler(config).ServeHTTP)
}
