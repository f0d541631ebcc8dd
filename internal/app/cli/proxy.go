package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/metrics"
	"github.com/tokpare/tokpare/internal/relay/mcpproxy"
	"github.com/tokpare/tokpare/shape"
)

// proxyCommand is the flags of the proxy command, and what they resolve to.
type proxyCommand struct {
	*app
	mcpServerFlags
	signIn    signInFlags
	login     bool
	config    mcpproxy.Config
	tokenizer tokenizerFlag
	guard     guardFlags
	record    recordFlags

	policy, listen, metrics, otlp string
	auto                          bool
	cacheBytes                    int

	exporter *metrics.Exporter // nil without --otlp
}

func newProxyCommand(a *app) *cobra.Command {
	c := &proxyCommand{app: a}
	cmd := &cobra.Command{
		Use:   "proxy [flags] (-- COMMAND... | --url URL)",
		Short: "Measure and cut an MCP server's tool results",
		Long: `Stand between an MCP client and a server, and measure each tool's results.

Put "tokpare proxy --" before the server's command in the client's settings,
work as usual, and run "tokpare report". Left at that, every message passes
byte for byte. --auto saves tokens and leaves nothing out. A policy can also cap
results, and the agent then gets a tool with which to page or query the rest.

Only counts and the names of tools and fields are stored, unless you ask for
--capture. The exit status is the server's.`,
		Example: `  tokpare proxy -- npx -y @modelcontextprotocol/server-memory
  tokpare proxy --policy policy.yaml -- python server.py
  tokpare proxy --url https://example.com/mcp --header 'X-Key: ${KEY}'
  tokpare proxy --url http://localhost:3001/mcp --listen 8080 --metrics 9464`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.prepare(cmd.Context(), args); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	c.register(cmd)
	return cmd
}

func (c *proxyCommand) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the server's name is the server's
	flags.BoolVar(&c.auto, "auto", false, "cut what is safe to cut, for any tool with no rule")
	flags.StringVar(&c.policy, "policy", "", "shape results by the policy in `FILE`")
	c.record.register(cmd)
	flags.BoolVar(&c.config.Capture, "capture", false, "also store recent arguments and results")
	flags.StringVar(&c.config.Profile, "client", "", "take the client for `PROFILE`, whatever it calls itself")
	completeFlag(cmd, "client", profile.IDs()...)
	flags.StringVar(&c.config.Server, "name", "", "record the server as `NAME`, not by its own name")
	c.tokenizer.register(cmd)
	c.mcpServerFlags.register(cmd)
	flags.BoolVar(&c.login, "login", false, "open the browser when the server asks for a sign-in")
	c.signIn.register(cmd)
	flags.StringVar(&c.listen, "listen", "", "serve clients over HTTP at `[HOST:]PORT`, not on stdio")
	c.guard.register(cmd)
	c.guard.Refuse = refuseInJSONRPC
	flags.StringVar(&c.metrics, "metrics", "", "serve /metrics to Prometheus at `[HOST:]PORT`")
	flags.StringVar(&c.otlp, "otlp", "", "push metrics to the OTLP/HTTP collector at `URL`")
	size := func(target *int, name, usage string) {
		flags.Func(name, usage, func(text string) (err error) {
			*target, err = parseSize(text)
			return err
		})
	}
	size(&c.cacheBytes, "cache-size", "hold `SIZE` of results for paging (default 64MiB)")
	size(&c.config.MaxMessageBytes, "max-size", "examine messages up to `SIZE` (default 1GiB)")
}

// prepare finds every mistake of the user's before a server is started.
func (c *proxyCommand) prepare(ctx context.Context, args []string) (err error) {
	if err := c.checkFlags(); err != nil {
		return usageError{err}
	}
	if err := c.resolve(args, c.Err); err != nil {
		return err
	}
	if c.config.Tokenizer, err = c.resolveTokenizer(ctx, c.tokenizer.name); err != nil {
		return err
	}
	if c.policy != "" || c.auto {
		if c.config.Policy, err = loadPolicyOrAuto(c.policy); err != nil {
			return err
		}
	}
	if c.auto {
		defaultToAuto(c.config.Policy)
	}
	c.config.Cache = shape.NewMemoryCache(cmp.Or(c.cacheBytes, hold.DefaultBytes))
	c.config.Warn = func(message string) { c.warnf("%s", message) }
	c.config.Names = wording.Flags
	c.prepareRemote()
	c.config.UnnamedServer = c.label()
	return nil
}

// prepareRemote lends the user's token to others only if the user says so.
func (c *proxyCommand) prepareRemote() {
	if c.remote == nil {
		return
	}
	if c.remote.Warn = c.config.Warn; c.login {
		c.remote.UseLogin(c.signIn.browser(c.app))
	} else if c.listen == "" || httpguard.IsLoopback(httpguard.ListenAddress(c.listen)) {
		c.remote.UseLogin(nil)
	}
}

func (c *proxyCommand) checkFlags() (err error) {
	switch {
	case c.login && c.url == "":
		return errors.New("--login needs --url")
	case !c.login && (c.signIn.ClientID != "" || c.signIn.Scopes != nil || c.signIn.Port != 0):
		return errors.New("--client-id, --scope and --callback-port need --login")
	case c.record.noStore && (c.record.db != "" || c.config.Capture):
		return errors.New("--no-store rules out --db and --capture")
	case c.policy == stdinName:
		return errors.New("--policy needs a file, since standard input is the client's")
	}
	if c.config.Profile != "" {
		if _, err := profile.Lookup(c.config.Profile); err != nil {
			return err
		}
	}
	if c.otlp != "" {
		c.exporter, err = metrics.NewExporter(c.otlp)
	}
	return err
}

// run closes things in the reverse of this order, so that all that was relayed
// is measured, and all that was measured is stored and exported.
func (c *proxyCommand) run(ctx context.Context) error {
	recording, err := c.startRecording(&c.record)
	if err != nil {
		return err
	}
	defer recording.Close()
	c.config.Recorders, c.config.Labels = recording.Recorders, recording.Labels
	if c.listen != "" && c.policy != "" { // clients with neither a session nor a credential are all one owner
		cache, stop := c.shareThrough(recording.address, c.config.Cache)
		defer stop()
		c.config.Cache, c.config.HandleKey = cache, c.handleKey(ctx, cache)
	}
	if c.metrics != "" || c.exporter != nil {
		registry := metrics.NewRegistry()
		c.config.Recorders = append(c.config.Recorders, registry)
		defer c.serveMetrics(ctx, registry)()
		if c.exporter != nil {
			defer c.exporter.Start(registry, c.config.Warn)()
		}
	}
	p := mcpproxy.New(c.config)
	defer p.Close()
	switch {
	case c.listen != "":
		return c.serveClients(ctx, p)
	case c.remote != nil:
		return p.Relay(c.In, c.Out, c.remote.Dial(ctx))
	}
	return c.relayToCommand(ctx, p)
}
