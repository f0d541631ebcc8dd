package cli

import (
	"fmt"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/relay/oauth"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// secretVariable keeps a client's secret out of the list of processes.
const secretVariable = "TOKPARE_CLIENT_SECRET"

// signInFlags say how to sign in to a server that does not let tokpare register itself.
type signInFlags struct{ oauth.Browser }

func (f *signInFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.ClientID, "client-id", "", "sign in as the OAuth client `ID`, or its metadata's URL")
	cmd.Flags().StringArrayVar(&f.Scopes, "scope", nil, "also ask for the OAuth `SCOPE`")
	cmd.Flags().IntVar(&f.Port, "callback-port", 0, "have the browser come back to `PORT`, not to any")
}

func (f *signInFlags) browser(a *app) *oauth.Browser {
	f.ClientSecret = os.Getenv(secretVariable)
	f.Show = func(address string) {
		a.notef("tokpare: sign in at %s", address)
		if err := oauth.Open(address); err != nil {
			a.notef("tokpare: open that page yourself, since no browser did: %v", err)
		}
	}
	return &f.Browser
}

func newLoginCommand(a *app) *cobra.Command {
	var flags signInFlags
	var logout bool
	cmd := &cobra.Command{
		Use:   "login URL",
		Short: "Sign in to a remote MCP server, for proxy --url",
		Long: `Sign in to an MCP server that uses OAuth, in your browser or with $BROWSER.

Every "tokpare proxy --url URL" of yours then uses the token, and refreshes it.
A client's secret, if it has one, is read from $` + secretVariable + `.`,
		Example: `  tokpare login https://example.com/mcp
  tokpare login https://example.com/mcp --client-id my-app --callback-port 8976`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			remote, err := transport.NewRemote(args[0], nil, wording.Flags)
			if err != nil {
				return usageError{err}
			}
			if logout {
				had, err := oauth.Logout(cmd.Context(), args[0])
				if err == nil && !had {
					a.notef("tokpare: you were not signed in to %s", remote.Host())
				}
				return err
			}
			if err := flags.browser(a).Login(cmd.Context(), http.DefaultTransport, args[0]); err != nil {
				return fmt.Errorf("%s: %w", remote.Host(), err)
			}
			a.notef("tokpare: signed in to %s", remote.Host())
			return nil
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVar(&logout, "logout", false, "forget the server's tokens instead")
	return cmd
}
