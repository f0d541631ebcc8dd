package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/web"
	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/measure/traffic"
	"github.com/tokpare/tokpare/internal/store"
	"github.com/tokpare/tokpare/token"
	"github.com/tokpare/tokpare/token/cl100k"
	"github.com/tokpare/tokpare/token/o200k"
)

const defaultServeAddress = "127.0.0.1:8765"

type serveCommand struct {
	*app
	listen    string
	stores    []string
	target    targetFlags
	tokenizer tokenizerFlag
	guard     guardFlags
	input     inputFlags
}

func newServeCommand(a *app) *cobra.Command {
	c := &serveCommand{app: a}
	cmd := &cobra.Command{
		Use:   "serve [LOG|DIR|DB...]",
		Short: "Watch traffic, and try formats and cuts, in a browser",
		Long: `Serve a playground: paste or drop data to see what it costs in every format and
as tokpare shape would cut it, and copy the matching policy or command. It makes
no outside requests, and saves nothing.

It also shows traffic over time, and experiments down to one trial's prompt and
reply. It reads stores and logs as tokpare report does, and never changes them.
With no argument it reads the default store, once that exists.`,
		Example: `  tokpare serve
  tokpare serve --model gpt-5-mini ~/.codex/sessions
  tokpare serve --listen 9000 --db runs.db`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.listen, "listen", defaultServeAddress, "listen on `ADDR`; port 0 is any free one")
	flags.StringArrayVar(&c.stores, "db", nil, "show `DB`, a file or a postgres:// URL; may be repeated")
	c.target.register(cmd)
	c.input.registerEncoding(cmd)
	c.tokenizer.register(cmd)
	c.guard.register(cmd)
	c.input.registerLimits(cmd)
	flags.Lookup("max-size").Usage = fmt.Sprintf("take documents up to `SIZE` (default %dMiB)", web.DefaultMaxBytes>>20)
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	model, err := c.target.resolve(cmd, &c.tokenizer.name)
	if err != nil {
		return err
	}
	chosen, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc([]*token.Encoding{o200k.Encoding(), cl100k.Encoding()}, func(e *token.Encoding) bool { return e == chosen })
	config := web.Config{Tokenizers: append([]*token.Encoding{chosen}, others...), Model: model, Limits: c.input.Limits}
	if len(others) == 2 {
		config.TokenizerPath = c.tokenizer.name
	}
	if config.Sources, err = c.sources(ctx, args, chosen); err != nil {
		return err
	}

	listener, err := net.Listen("tcp", httpguard.ListenAddress(c.listen))
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s is in use; name another port with --listen, or 0 for any free one", c.listen)
	} else if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	c.notef("tokpare: the playground is at http://%s (Ctrl-C stops it)", listener.Addr())
	if !httpguard.IsLoopback(listener.Addr().String()) {
		c.warnf("whoever can reach %s can use the playground and read its stores and logs; no credential is checked", listener.Addr())
	}
	return c.guard.serveHTTP(ctx, listener, web.Handler(config).ServeHTTP)
}

// sources reads at once those that the user named, so that a wrong name is told here.
// A fault in the default store is left for its pages: the playground works without it.
func (c *serveCommand) sources(ctx context.Context, args []string, tokenizer *token.Encoding) (web.Sources, error) {
	stores, logs := slices.DeleteFunc(slices.Clone(c.stores), func(address string) bool { return address == "" }), []string{}
	for _, arg := range args {
		if store.IsServer(arg) || store.IsDatabase(arg) || filepath.Ext(arg) == ".db" {
			stores = append(stores, arg)
		} else {
			logs = append(logs, arg)
		}
	}
	s := web.Sources{Logs: &traffic.KeptLogs{Meter: meter.Meter{Tokenizer: tokenizer}, Limits: c.input.Limits}}
	if len(stores)+len(logs) == 0 {
		s.Find = func() (*callSources, error) {
			path, err := store.DefaultPath()
			if err != nil {
				return nil, err
			}
			return c.findSources([]string{path}, nil, c.input.Options)
		}
		return s, nil
	}
	for _, address := range stores {
		name, err := store.Name(address)
		if err != nil {
			return s, err
		}
		s.Stores = append(s.Stores, name)
	}
	s.Arguments = slices.Concat(s.Stores, logs)
	s.Find = func() (*callSources, error) { return c.findSources(stores, logs, c.input.Options) }
	defer c.showProgress(func() render.Progress { return render.Progress{Label: "Measuring"} })()
	return s, s.Check(ctx)
}
