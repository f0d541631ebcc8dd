package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/gate"
	"github.com/tokpare/tokpare/internal/measure/traffic"
)

type reportCommand struct {
	*app
	options    traffic.Options
	stores     []string
	top        int
	policyFile string
	force      bool
	tokenizer  tokenizerFlag
	target     targetFlags
	input      inputFlags
	output     reportFlags
	gates      gateFlags
}

func newReportCommand(a *app) *cobra.Command {
	c := &reportCommand{app: a}
	cmd := &cobra.Command{
		Use:   "report [LOG|DIR|DB...]",
		Short: "Show what real tool calls cost, and write a policy to cut it",
		Long: `Rank tools by the tokens that their results cost the model, weigh each format's
saving by the calls, and advise a rule for each tool, or to change nothing.

It reads what tokpare proxy has recorded, and logs: those of Claude Code and
Codex, OpenAI and Anthropic message arrays, HAR, OTLP JSON, and JSON Lines such
as {"tool": "search", "result": ...}. Each is known by its content, and - is
standard input. With no argument it reads the proxy's default store, and no log.`,
		Example: `  tokpare report examples/calls.jsonl
  tokpare report --write-policy policy.yaml
  tokpare report --model gpt-5-mini --since 7d ~/.codex/sessions
  tokpare report --server github --write-policy github.yaml ~/.claude/projects
  tokpare report --baseline saved.json --max-growth 10 ci.db`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&c.stores, "db", nil, "read `DB`, a file or a postgres:// URL; may be repeated")
	flags.Func("client", "count what `CLIENT` shows its model, whoever called", func(id string) error {
		client, err := profile.Lookup(id)
		c.options.Client = &client
		return err
	})
	completeFlag(cmd, "client", profile.IDs()...)
	flags.StringVar(&c.options.Server, "server", "", "report only on the server `NAME`")
	flags.Func("since", "leave out calls before `WHEN`: 2026-05-01, 7d or 12h", func(text string) (err error) {
		c.options.Since, err = parseSince(text, time.Now())
		return err
	})
	flags.Func("until", "leave out calls from `WHEN` on", func(text string) (err error) {
		c.options.Until, err = parseSince(text, time.Now())
		return err
	})
	flags.StringVar(&c.options.Tool, "tool", "", "report only on the tool `NAME`")
	flags.Func("label", "report only on calls labelled `NAME=VALUE`", c.options.Labels.Set)
	flags.Func("by", "group by `LIST`: labels, server, tool, client, hour, day, week", func(list string) error {
		by, err := traffic.ParseDimensions(list)
		c.options.By = append(c.options.By, by...)
		return err
	})
	flags.IntVar(&c.top, "top", traffic.DefaultTopTools, "list the `N` costliest tools")
	flags.StringVar(&c.policyFile, "write-policy", "", "write the advice to `FILE` as a policy (- for stdout)")
	flags.BoolVar(&c.force, "force", false, "replace a policy file that has been edited")
	c.tokenizer.register(cmd)
	c.target.register(cmd)
	c.output.register(cmd)
	c.gates.register(cmd, "a tool's result")
	c.input.registerEncoding(cmd)
	c.input.registerLimits(cmd)
	cobra.CheckErr(flags.MarkHidden("max-expansion")) // a log has no aliases
	return cmd
}

func (c *reportCommand) run(cmd *cobra.Command, args []string) error {
	ctx := cmd.Context()
	if err := c.checkFlags(); err != nil {
		return err
	}
	var saved traffic.Report
	if err := c.gates.prepare(cmd, c.app, &saved, func() ([]gate.Figure, error) {
		return toolFigures(&saved, (*traffic.Tool).TokensPerCall), nil
	}); err != nil {
		return err
	}
	report, err := c.read(cmd, args)
	if err != nil {
		return err
	}
	if c.policyFile != stdoutName {
		page := func() *render.Page { return report.Page(c.top) }
		if err := c.writeReport(ctx, c.output, report, page); err != nil && !isClosedStdout(err) {
			return err
		}
	}
	if err := c.writePolicy(ctx, report); err != nil {
		return err
	}
	return c.checkGates(report, &saved)
}

func (c *reportCommand) checkFlags() error {
	switch {
	case c.top < 1:
		return usageErrorf("--top must be 1 or more")
	case c.force && c.policyFile == "":
		return usageErrorf("--force is for --write-policy")
	case c.policyFile == stdoutName && c.output != reportFlags{}:
		return usageErrorf("--write-policy - prints the policy in place of the report; name a file to get both")
	}
	return checkPolicyFile(c.policyFile, c.force, "report")
}

func (c *reportCommand) writePolicy(ctx context.Context, report *traffic.Report) error {
	if c.policyFile == "" {
		return nil
	}
	if report.Total.Calls == 0 && !report.AdvisesTrim() {
		return inFile(c.policyFile, errors.New("it was not written, since there are no calls to advise on"))
	}
	if err := checkPolicyFile(c.policyFile, c.force, "report"); err != nil { // again, since reading may have taken a while
		return err
	}
	text, conflicts := report.Policy()
	for _, conflict := range conflicts {
		c.warnf("%s", conflict)
	}
	err := c.writeFile(ctx, c.policyFile, func(w io.Writer) error {
		_, err := w.Write(text)
		return err
	})
	if err == nil && c.policyFile != stdoutName {
		c.notef("tokpare: wrote %s; use it with: tokpare proxy --policy %[1]s -- COMMAND", c.policyFile)
	}
	return err
}

// checkGates holds the largest result to the ceiling, and the mean to the
// baseline. A total would only tell how many calls each run happened to make.
func (c *reportCommand) checkGates(report, saved *traffic.Report) error {
	ceiling, growth := gateFlags{maxTokens: c.gates.maxTokens}, c.gates
	growth.maxTokens = 0
	figures := toolFigures(report, (*traffic.Tool).TokensPerCall)
	switch {
	case len(figures) == 0 && (ceiling.maxTokens > 0 || growth.baseline != ""):
		return errors.New("there are no results to hold to the gate")
	case growth.baseline != "" && saved.Tokenizer != report.Tokenizer:
		return inFile(growth.baseline, fmt.Errorf("it was counted with %s, not %s; pass the same --tokenizer", saved.Tokenizer, report.Tokenizer))
	}
	return errors.Join(
		ceiling.check(c.app, toolFigures(report, func(t *traffic.Tool) int { return t.Largest })),
		growth.check(c.app, figures),
	)
}

func toolFigures(report *traffic.Report, tokens func(*traffic.Tool) int) []gate.Figure {
	var figures []gate.Figure
	for i := range report.Tools {
		if t := &report.Tools[i]; t.Calls > t.Unmeasured {
			figures = append(figures, gate.Figure{Name: t.Name(), Tokens: tokens(t)})
		}
	}
	return figures
}

// parseSince reads a date in local time, a full timestamp, or a time ago.
func parseSince(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return t, nil
		}
	}
	if digits, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.Atoi(digits); err == nil && days >= 0 {
			return now.AddDate(0, 0, -days), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New("use a date such as 2026-05-01, or a time ago such as 7d or 12h")
}
