package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/proof"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/store"
)

type proveCommand struct {
	*app
	prover  proof.Prover
	bench   benchFlags
	input   inputFlags
	maxLoss percentage

	policy, format, policyFile, server, tool string
	force                                    bool
}

func newProveCommand(a *app) *cobra.Command {
	c := &proveCommand{app: a, maxLoss: scorecard.DefaultMargin}
	cmd := &cobra.Command{
		Use:   "prove [LOG|DB|FILE...]",
		Short: "Find the cheapest policy that is safe for your model and data",
		Long: `Ask a model the same questions about real tool results, as a policy would shape
them and as compact JSON, until it is known whether the policy costs accuracy.
Where a format loses, try plainer ones. Each tool is safe, unsafe or unknown.

It reads logs, the results that tokpare proxy --capture stored, and data files,
and sends samples of them to the model. With no argument it reads the store.

What a policy leaves out is replayed against what the agent wrote next in the
logs. That needs no model.

The exit status is 3 unless every rule that it ends with is safe. It is 1 if
nothing could be tested, since the input or the model could not be reached.`,
		Example: `  tokpare prove issues.json --model openai:gpt-5-mini --dry-run
  tokpare prove ~/.codex/sessions --model openai:gpt-5-mini \
    --budget 2usd --write-policy policy.yaml
  tokpare prove this-week.jsonl --policy policy.yaml`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.bench.models, "model", nil, "ask `MODEL`, as PROVIDER:NAME")
	flags.StringVar(&c.policy, "policy", "", "start from the policy in `FILE`, not the automatic one")
	flags.StringVar(&c.format, "to", "", "start from the format `ID` for every tool, not dense")
	completeFlag(cmd, "to", armFormats()...)
	flags.Var(&c.maxLoss, "max-loss", "safe means a loss of less than `POINTS`")
	flags.StringVar(&c.policyFile, "write-policy", "", "write the rules that passed to `FILE` (- for stdout)")
	flags.BoolVar(&c.force, "force", false, "replace a policy file that has been edited")
	flags.BoolVar(&c.prover.NoStepDown, "no-step-down", false, "judge the policy as it is, as a gate for CI")
	flags.StringVar(&c.server, "server", "", "prove only the tools of the server `NAME`")
	flags.StringVar(&c.tool, "tool", "", "prove only the tool `NAME`; files are its results")
	flags.IntVar(&c.prover.SampleTokens, "sample-tokens", proof.DefaultSampleTokens, "show about `N` tokens of a larger result")
	flags.IntVar(&c.prover.Questions, "questions", proof.DefaultQuestions, "ask `N` questions in each request")
	flags.Uint64Var(&c.prover.Seed, "seed", dataset.DefaultSeed, "draw samples and questions from the seed `N`")
	c.bench.registerRun(cmd)
	c.input.register(cmd)
	return cmd
}

func (c *proveCommand) prepare(cmd *cobra.Command) error {
	const mostQuestions, leastSample, mostSample = 100, 50, 1_000_000
	switch p := &c.prover; {
	case c.maxLoss < 0.1 || c.maxLoss > 50:
		return usageErrorf("--max-loss must be from 0.1 to 50 points; no number of questions can rule out every loss")
	case p.Questions < 1 || p.Questions > mostQuestions:
		return usageErrorf("--questions must be from 1 to %d", mostQuestions)
	case p.SampleTokens < leastSample || p.SampleTokens > mostSample:
		return usageErrorf("--sample-tokens must be from %d to %d", leastSample, mostSample)
	case len(c.bench.models) > 1:
		return usageErrorf("a proof holds for one model; run it once for each")
	case c.format != "" && c.policy != "":
		return usageErrorf("give either --to or --policy")
	case c.format != "" && !slices.Contains(armFormats(), c.format):
		return usageErrorf("unknown format %q; use one of %s", c.format, strings.Join(armFormats(), ", "))
	case c.force && c.policyFile == "":
		return usageErrorf("--force is for --write-policy")
	case c.policyFile == stdoutName && c.bench.output != reportFlags{}:
		return usageErrorf("--write-policy - prints the policy in place of the report; name a file to get both")
	case len(c.bench.models) == 0 && (c.policy == "" || c.bench.dryRun):
		return usageErrorf("name a model with --model PROVIDER:NAME, or give --policy to replay what it leaves out over logs")
	}
	c.prover.Margin, c.prover.Names = float64(c.maxLoss)/100, wording.Flags
	if err := checkPolicyFile(c.policyFile, c.force, "prove", "report"); err != nil || len(c.bench.models) == 0 {
		return err
	}
	err := c.bench.prepare(cmd)
	if err == nil {
		c.prover.Runner, err = c.newRunner(&c.bench)
	}
	return err
}

func (c *proveCommand) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	if err := c.prepare(cmd); err != nil {
		return err
	}
	if c.prover.Corpus, err = c.gather(ctx, args); err != nil {
		return err
	}
	var report *proof.Report
	if c.prover.Runner == nil {
		report, err = c.prover.Prove(ctx)
	} else if report, err = c.ask(ctx); report == nil {
		return err
	}
	if c.policyFile != stdoutName {
		if err := c.writeReport(ctx, c.bench.output, report, report.Page); err != nil && !isClosedStdout(err) {
			return err
		}
	}
	if err != nil && !report.HasEvidence() {
		return err
	}
	return errors.Join(err, c.writePolicy(ctx, report), c.judge(report))
}

// ask shows the price, and goes on to the proof unless this is a dry run.
func (c *proveCommand) ask(ctx context.Context) (report *proof.Report, err error) {
	runner, forecast := c.prover.Runner, c.prover.Forecast(ctx)
	if c.bench.dryRun {
		if err := runner.Models[0].Client.CheckKey(); err != nil {
			c.warnf("%v", err)
		}
		return nil, c.writeReport(ctx, c.bench.output, forecast, forecast.Page)
	}
	c.notef("%s", forecast.Sentence())
	db, err := store.Open(ctx, c.bench.db)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	runner.Store = db
	stop := c.showProgress(func() render.Progress {
		p := c.prover.Progress()
		detail := fmt.Sprintf("%s, round %d, %s", p.Format, p.Rounds+1, describeSpend(runner.Progress().Spend))
		return render.Progress{Label: p.Tool, Done: int64(p.Rounds), Total: int64(p.Rounds + p.Left), Detail: detail}
	})
	report, err = c.prover.Prove(ctx)
	stop()
	c.noteSpend(runner.Progress().Spend, runner.Models, db.Path())
	if ctx.Err() != nil {
		c.notef("Stopped. Run the same command to resume.")
		return nil, context.Cause(ctx)
	}
	return report, err
}

func (c *proveCommand) writePolicy(ctx context.Context, report *proof.Report) error {
	if c.policyFile == "" {
		return nil
	}
	if err := checkPolicyFile(c.policyFile, c.force, "prove", "report"); err != nil { // again, since a proof takes a while
		return err
	}
	err := c.writeFile(ctx, c.policyFile, func(w io.Writer) error {
		_, err := w.Write(report.Policy())
		return err
	})
	if err == nil && c.policyFile != stdoutName {
		c.notef("tokpare: wrote %s", c.policyFile)
	}
	return err
}

// judge returns the gate's error, and warns of what the exit status does not tell.
func (c *proveCommand) judge(report *proof.Report) error {
	if changed := report.SteppedDown(); len(changed) > 0 && c.policyFile == "" {
		c.warnf("%s did not pass for %s; --write-policy FILE saves the rules that did",
			cmp.Or(c.policy, c.format, "the automatic policy"), words.List(changed, "and"))
	}
	if report.Verdict == proof.Safe {
		return nil
	}
	var left []string
	for _, t := range report.Tools {
		if t.Verdict != proof.Safe {
			left = append(left, t.Tool+" is "+string(t.Verdict))
		}
	}
	if report.OutOfBudget {
		left = append(left, fmt.Sprintf("the same command carries on, with the budget of %s afresh", &c.bench.budget))
	}
	return gateError{errors.New(strings.Join(left, "; "))}
}
