package cli

import (
	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/relay/clients"
)

func newUnwrapCommand(a *app) *cobra.Command {
	var where scopeFlags
	var consent planFlags
	cmd := &cobra.Command{
		Use:   "unwrap [CLIENT...]",
		Short: "Take the proxy and the hooks out of your clients' settings",
		Long: `Undo "tokpare wrap", in whichever folders it was run. Each file gets its own
bytes back, and keeps what you have edited since. What was recorded stays.`,
		Example: `  tokpare unwrap
  tokpare unwrap cursor --yes`,
		RunE: func(cmd *cobra.Command, args []string) error {
			scope, err := where.resolve(args)
			if err != nil {
				return err
			}
			plan, err := clients.Unwrap(scope)
			if err != nil {
				return err
			}
			if plan.IsEmpty() && plan.Err() == nil {
				a.notef("Nothing is wrapped.")
			}
			return a.carryOut(cmd.Context(), plan, consent, "Restart the clients.")
		},
	}
	where.register(cmd)
	consent.register(cmd)
	return cmd
}
