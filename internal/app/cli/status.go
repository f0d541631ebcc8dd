package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/clients"
	"github.com/tokpare/tokpare/internal/store"
)

func newStatusCommand(a *app) *cobra.Command {
	var where scopeFlags
	var report reportFlags
	var db string
	var noStart bool
	cmd := &cobra.Command{
		Use:   "status [CLIENT...]",
		Short: "Show what is wrapped, whether it starts, and what it has saved",
		Long: `List the servers and hooks in your clients' settings, and the tokens that each
has saved. Each wrapped server is started and stopped, but no tool is called.`,
		Example: `  tokpare status
  tokpare status --no-start --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			scope, err := where.resolve(args)
			if err != nil {
				return err
			}
			status, err := clients.Inspect(scope, wrapOptions())
			if err != nil {
				return err
			}
			if !noStart {
				stop := a.showProgress(func() render.Progress { return render.Progress{Label: "Starting servers"} })
				status.StartServers(ctx)
				stop()
			}
			var read []string
			for _, own := range status.Stores() {
				if address, _ := store.Resolve(cmp.Or(db, own)); !slices.Contains(read, address) {
					read, err = append(read, address), errors.Join(err, addSavings(ctx, status, address))
				}
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return errors.Join(a.writeReport(ctx, report, status, status.Page), err)
		},
	}
	where.register(cmd)
	cmd.Flags().BoolVar(&noStart, "no-start", false, "start no server")
	cmd.Flags().StringVar(&db, "db", "", "read the savings from `DB`, not from each entry's own")
	report.register(cmd)
	return cmd
}

func addSavings(ctx context.Context, status *clients.Status, address string) error {
	s, err := store.OpenReadOnly(ctx, address)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrEmpty) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.Close()
	labels, err := new(labelFlag).resolve() // a team's store has everyone's calls
	if err != nil {
		return err
	}
	summary, err := s.Summarize(ctx, meter.Query{Filter: meter.Filter{Labels: labels}})
	if err == nil {
		status.Add(summary)
	}
	return err
}
