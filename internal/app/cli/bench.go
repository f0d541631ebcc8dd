package cli

import "github.com/spf13/cobra"

func newBenchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Test formats on real models: cost, reading and writing",
		Long: `Run the benchmarks on any model, and on your own data.

Every call to a model is saved as it ends. Running a command again resumes it,
and asks nothing that has been answered before.`,
		Example: `  tokpare bench retrieval --model openai:gpt-5-nano --dry-run
  tokpare bench generation --model llamacpp:qwen3 --budget 200k
  tokpare bench report --html results.html`,
	}
	cmd.AddCommand(
		newBenchTokensCommand(a),
		newBenchRetrievalCommand(a),
		newBenchGenerationCommand(a),
		newBenchAgentCommand(a),
		newBenchReportCommand(a),
	)
	return cmd
}
