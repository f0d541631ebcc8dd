package cli

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set in a release, with
// -ldflags "-X github.com/tokpare/tokpare/internal/app/cli.version=v1.2.3".
var version string

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "tokpare",
		Short: "Measure and cut what structured data costs a language model",
		Long: `Measure what tool results and definitions cost a language model, cut that cost,
and prove that the model still gets it right.

Exit status: 0 done, 1 bad input or failed work, 2 wrong usage, 3 gate not met.`,
		Example: `  tokpare wrap                      # cut what your agents' MCP servers cost
  tokpare compare orders.json       # what does each format cost?
  tokpare convert orders.json       # write it as TOON
  tokpare count prompt.txt          # count the tokens of any text`,
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetUsageFunc(writeUsage)

	addGroup(root, "Measure",
		newCompareCommand(a),
		newCountCommand(a),
		newReportCommand(a),
		newServeCommand(a),
		newImportCommand(a),
		newPruneCommand(a),
	)
	addGroup(root, "Cut",
		newShapeCommand(a),
		newRunCommand(a),
		newMoreCommand(a),
		newConvertCommand(a),
		newWrapCommand(a),
		newStatusCommand(a),
		newUnwrapCommand(a),
		newProxyCommand(a),
		newLoginCommand(a),
		newHookCommand(a),
		newGatewayCommand(a),
		newPromptCommand(a),
		newGrammarCommand(a),
		newRepairCommand(a),
	)
	addGroup(root, "Prove",
		newProveCommand(a),
		newBenchCommand(a),
	)

	root.AddCommand(newSidecarCommand(a))

	root.InitDefaultCompletionCmd()
	a.prepare(root)
	return root
}

// addGroup adds commands under a heading of the help.
func addGroup(parent *cobra.Command, title string, commands ...*cobra.Command) {
	if len(commands) == 0 {
		return
	}
	parent.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		parent.AddCommand(cmd)
	}
}

// prepare gives cmd and all below it the behaviour that commands share.
func (a *app) prepare(cmd *cobra.Command) {
	cmd.Flags().SortFlags = false // authors list the important flags first
	if run := cmd.RunE; run != nil {
		// Any error that cobra returns before this point is a usage error.
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			a.started = true
			return run(cmd, args)
		}
	} else if cmd.HasSubCommands() {
		// Left alone, cobra answers a mistyped subcommand with help and status 0.
		cmd.Args = refuseUnknownCommand
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		a.prepare(sub)
	}
}

func refuseUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return usageErrorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return usageErrorf("unknown command %q", args[0])
}

// buildVersion returns the release's version, or else the one that the go
// command derived from the commit.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// completeFlag offers a fixed list of values for a flag. A value may be
// followed by a tab and its description.
func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	// This fails only for a flag that is not defined, or is completed twice.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
