package cli

import (
	"cmp"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/model/tokenizers"
	"github.com/tokpare/tokpare/internal/relay/sidecar"
)

// newSidecarCommand has no flags. Settings come on standard input, where a
// store's password is not shown to whoever lists processes.
func newSidecarCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "sidecar",
		Short:   "Serve the Python or JavaScript library that started this process",
		Example: "  tokpare sidecar   # as a Shaper starts it",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Ignore(os.Interrupt) // Ctrl-C is for the parent, which may carry on
			ctx, store, stopSharing := cmd.Context(), new(recording), func() {}
			defer func() { stopSharing(); store.Close() }()
			return sidecar.Serve(ctx, a.In, a.Out, func(s sidecar.Settings) (r sidecar.Resources, err error) {
				tokenizer, err := a.resolveTokenizer(ctx, cmp.Or(s.Tokenizer, tokenizers.Default))
				if err != nil {
					return r, err
				}
				flags := recordFlags{noStore: s.DB == nil, labels: labelFlag{s.Labels}}
				if s.DB != nil {
					flags.db = *s.DB
				}
				started, err := a.startRecording(&flags)
				if err != nil {
					return r, err
				}
				if store = started; s.SharedHandles {
					r.SharedCache, stopSharing = a.shareThrough(store.address, hold.Disk{})
				}
				r.Meter = meter.Config{
					Tokenizer: tokenizer, Recorders: store.Recorders, Labels: store.Labels, Capture: s.Capture,
					Warn: func(message string) { a.warnf("%s", message) },
				}
				return r, nil
			})
		},
	}
}
