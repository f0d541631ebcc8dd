package cli

import (
	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment/tokens"
)

type benchTokensCommand struct {
	*app
	data      dataFlags
	tokenizer tokenizerFlag
	output    reportFlags
}

func newBenchTokensCommand(a *app) *cobra.Command {
	c := &benchTokensCommand{app: a}
	cmd := &cobra.Command{
		Use:   "tokens",
		Short: "Count what six kinds of data cost in every format",
		Long: `Count what each dataset costs in every format. It needs no model.

The mixed-structure track has orders, event-logs and config. The flat-only
track, in which CSV takes part, has employees, time-series and repositories.
Your own files go to the track that their structure suits.`,
		Example: `  tokpare bench tokens
  tokpare bench tokens --rows 10 --tokenizer cl100k_base
  tokpare bench tokens --data issues.json --data users.csv --json`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	c.data.register(cmd, dataset.Names())
	c.tokenizer.register(cmd)
	c.output.register(cmd)
	return cmd
}

func (c *benchTokensCommand) run(cmd *cobra.Command, _ []string) error {
	ctx := cmd.Context()
	if err := c.data.prepare(cmd); err != nil {
		return err
	}
	tokenizer, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return err
	}
	datasets, _, err := c.loadDatasets(ctx, &c.data, func(s dataset.Spec) int { return s.TokenRows })
	if err != nil {
		return err
	}
	report, err := interruptibly(ctx, func() (tokens.Report, error) { return tokens.Run(datasets, tokenizer) })
	if err != nil {
		return err
	}
	return c.writeReport(ctx, c.output, report, report.Page)
}
