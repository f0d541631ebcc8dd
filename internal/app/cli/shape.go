package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/relay/shell"
	"github.com/tokpare/tokpare/internal/relay/transport"
	"github.com/tokpare/tokpare/internal/store"
)

// shapeFlags are those of the commands that shape an output.
type shapeFlags struct {
	policy, tool, query string
	rule                policy.Rule
	tokenizer           tokenizerFlag
}

func (f *shapeFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.policy, "policy", "", "shape by the policy in `FILE`, not the automatic one")
	flags.StringVar(&f.tool, "tool", "", "use the policy's rule for the tool `NAME`")
	flags.StringVar(&f.rule.Format, "to", "", "write data in the format `ID`")
	completeFlag(cmd, "to", append(format.IDs(), policy.Smallest)...)
	flags.Var((*pathsFlag)(&f.rule.Fields), "fields", "keep only these `PATHS` of each record")
	flags.Var((*pathsFlag)(&f.rule.Omit), "omit", "leave out these `PATHS` of each record")
	positiveFlag(cmd, &f.rule.Limit, "limit", "keep the first `N` records")
	positiveFlag(cmd, &f.rule.MaxTokens, "max-tokens", "print at most `N` tokens, notice included")
	flags.StringVar(&f.query, "jq", "", "print the answer to the jq expression `EXPR` instead")
	f.tokenizer.register(cmd)
}

func positiveFlag(cmd *cobra.Command, target *int, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*target, err = parsePositive(text)
		return err
	})
}

// filter puts the flags over the policy's rule for the tool.
func (f *shapeFlags) filter(ctx context.Context, a *app) (shell.Filter, error) {
	filter := shell.Filter{Tool: f.tool, Query: f.query, Warn: func(message string) { a.warnf("%s", message) }}
	if err := f.rule.Validate(); err != nil {
		return filter, usageError{err}
	}
	rules, err := loadPolicyOrAuto(f.policy)
	if err != nil {
		return filter, err
	}
	filter.Rule = (*policy.File)(rules).Rule("", f.tool).With(f.rule)
	filter.Counter, err = a.resolveTokenizer(ctx, f.tokenizer.name)
	return filter, err
}

func newShapeCommand(a *app) *cobra.Command {
	var flags shapeFlags
	cmd := &cobra.Command{
		Use:   "shape [FILE]",
		Short: "Cut what a file or a pipe costs a model",
		Long: `Find the data in a text, and write it in fewer tokens. All else passes as it is.

Nothing is left out unless you ask. Then a last line says what, and how to get
it with "tokpare more".`,
		Example: `  kubectl get pods -o json | tokpare shape
  tokpare shape build.log --max-tokens 2000
  tokpare shape issues.json --fields number,title --limit 20
  tokpare shape issues.json --jq 'map(select(.state == "open")) | length'`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := flags.filter(cmd.Context(), a)
			if err != nil {
				return err
			}
			source, err := a.open(cmd.Context(), inputNames(args)[0])
			if err != nil {
				return err
			}
			defer source.Close()
			return filter.Copy(cmd.Context(), a.Out, source)
		},
	}
	flags.register(cmd)
	return cmd
}

func newRunCommand(a *app) *cobra.Command {
	var flags shapeFlags
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command, and cut what its output costs a model",
		Long: `Run a command, and print its output as "tokpare shape" would, once it ends.

Standard input, standard error, signals and the exit status are the command's.
The output of one that shows a file or a diff is not respelled.`,
		Example: `  tokpare run -- gh api repos/cli/cli/issues
  tokpare run --max-tokens 2000 -- go test ./...`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageErrorf("name a command after --")
			}
			flags.tool = cmp.Or(flags.tool, filepath.Base(args[0]))
			filter, err := flags.filter(cmd.Context(), a)
			if err != nil {
				return err
			}
			filter.Command = args
			signals := make(chan os.Signal, 4)
			signal.Notify(signals, append(transport.OtherSignals(), os.Interrupt, syscall.SIGTERM)...)
			defer close(signals)
			defer signal.Stop(signals)
			status, err := filter.Run(cmd.Context(), shell.Streams(a.Streams), signals)
			if status == 0 {
				return err
			} else if err != nil && !isClosedStdout(err) {
				a.printError(err)
			}
			return exitStatus(status)
		},
	}
	cmd.Flags().SetInterspersed(false) // what follows the command's name is the command's
	flags.register(cmd)
	return cmd
}

func newMoreCommand(a *app) *cobra.Command {
	var request shell.Request
	var db string
	var tokenizer tokenizerFlag
	cmd := &cobra.Command{
		Use:   "more HANDLE",
		Short: "Page through or query what shape, run or a hook left out",
		Long: `Print more of an output that was cut, under the same cap. The handle is in its
notice, and lasts for a day.

--jq runs over the whole original. A text is an array of its lines.`,
		Example: `  tokpare more HANDLE --offset 20
  tokpare more HANDLE --jq 'map(.total) | add'
  tokpare more HANDLE --jq '.[] | select(test("timeout"))'`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Handle = args[0]; request.Offset < 0 {
				return usageErrorf("--offset cannot be negative")
			}
			counter, err := a.resolveTokenizer(cmd.Context(), tokenizer.name)
			if err != nil {
				return err
			}
			address, _ := store.Resolve(db) // only a server matters here, and that is always named
			cache, closeCache := a.shareThrough(address, hold.Disk{})
			defer closeCache()
			text, err := shell.More(cmd.Context(), request, counter, cache)
			if err == nil {
				_, err = a.Out.Write(text)
			}
			return err
		},
	}
	cmd.Flags().IntVar(&request.Offset, "offset", 0, "skip `N` records or lines")
	positiveFlag(cmd, &request.Limit, "limit", "print at most `N` records or lines")
	cmd.Flags().Var((*pathsFlag)(&request.Fields), "fields", "print these `PATHS` of each record; * is all")
	cmd.Flags().StringVar(&request.Query, "jq", "", "print the answer to the jq expression `EXPR`")
	cmd.Flags().StringVar(&db, "db", "", "also look among a gateway's handles at the postgres:// `URL`")
	tokenizer.register(cmd)
	return cmd
}
