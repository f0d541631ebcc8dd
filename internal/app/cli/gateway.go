package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/httpguard"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/relay/gateway"
)

// gatewayCommand is the flags of the gateway command, and what they resolve to.
type gatewayCommand struct {
	*app
	config    gateway.Config
	tokenizer tokenizerFlag
	guard     guardFlags
	record    recordFlags

	upstream, listen, policy string
}

func newGatewayCommand(a *app) *cobra.Command {
	c := &gatewayCommand{app: a}
	cmd := &cobra.Command{
		Use:   "gateway --upstream URL [flags]",
		Short: "Measure and cut tool results on their way to a model's API",
		Long: `Stand before the API of OpenAI, Anthropic, Gemini or a server like them, and cut
the tool results and definitions in each request. Any client saves by changing
its base URL. Every other byte passes, and the prompt cache keeps working.

With no policy it saves tokens and leaves nothing out. "tokpare report" then
shows each tool's cost, and what the provider billed. Credentials go only to
--upstream, and are never stored.`,
		Example: `  tokpare gateway --upstream https://api.openai.com
  tokpare gateway --upstream https://api.anthropic.com --listen 8788
  tokpare gateway --upstream http://localhost:8080 --policy policy.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.prepare(cmd.Context()); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	c.register(cmd)
	return cmd
}

func (c *gatewayCommand) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.upstream, "upstream", "", "relay to the API at `URL`")
	flags.StringVar(&c.listen, "listen", "8787", "serve clients at `[HOST:]PORT`")
	flags.StringVar(&c.policy, "policy", "", "shape by the policy in `FILE`, not the automatic one")
	flags.Func("recall", "offer what a cap left out by `WAY`: tool, shell or never", func(text string) error {
		recall, known := map[string]gateway.Recall{"never": gateway.Never, "shell": gateway.InShell, "tool": gateway.InHistory}[text]
		if c.config.Recall = recall; !known {
			return errors.New("use tool, shell or never")
		}
		return nil
	})
	completeFlag(cmd, "recall", "tool", "shell", "never")
	c.record.register(cmd)
	flags.BoolVar(&c.config.Capture, "capture", false, "also store recent arguments and results")
	c.tokenizer.register(cmd)
	c.guard.register(cmd)
	c.guard.Refuse = gateway.Refuse
	c.guard.grace = 20 * time.Second // no SDK retries an answer that breaks off
	flags.Func("max-size", "refuse a conversation over `SIZE` (default 64MiB)", func(text string) (err error) {
		c.config.MaxBytes, err = parseSize(text)
		return err
	})
}

func (c *gatewayCommand) prepare(ctx context.Context) (err error) {
	if c.upstream == "" {
		return usageErrorf("name the provider with --upstream, such as https://api.openai.com")
	} else if c.config.Upstream, err = gateway.ParseUpstream(c.upstream); err != nil {
		return usageErrorf("--upstream: %v", err)
	} else if c.record.noStore && c.config.Capture {
		return usageErrorf("--no-store rules out --capture")
	}
	if c.config.Policy, err = loadPolicyOrAuto(c.policy); err != nil {
		return err
	}
	c.config.Names = wording.Flags
	c.config.Warn = func(message string) { c.warnf("%s", message) }
	c.config.Tokenizer, err = c.resolveTokenizer(ctx, c.tokenizer.name)
	return err
}

// run closes things in the reverse of this order, so that all that was relayed is stored.
func (c *gatewayCommand) run(ctx context.Context) error {
	recording, err := c.startRecording(&c.record)
	if err != nil {
		return err
	}
	defer recording.Close()
	c.config.Recorders, c.config.Labels = recording.Recorders, recording.Labels
	if c.config.Recall == gateway.InShell {
		cache, stop := c.shareThrough(recording.address, hold.Disk{})
		defer stop()
		c.config.Shared = cache
	}
	listener, err := net.Listen("tcp", httpguard.ListenAddress(c.listen))
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	g := gateway.New(c.config)
	defer g.Close()
	c.notef("tokpare: listening on http://%s", listener.Addr())
	if !httpguard.IsLoopback(listener.Addr().String()) {
		c.warnf("clients will send their keys to %s in plain text; put TLS before it", listener.Addr())
	}
	return c.guard.serveHTTP(ctx, listener, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" { // a server does not close the connections that it has handed over
			upgraded, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			r = r.WithContext(upgraded)
		}
		g.ServeHTTP(w, r)
	})
}
