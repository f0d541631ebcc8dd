package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/clients"
	"github.com/tokpare/tokpare/internal/relay/hooks"
)

type hookCommand struct {
	*app
	policy        string
	auto, capture bool
	record        recordFlags
	tokenizer     tokenizerFlag

	agent   hooks.Agent
	replied bool
}

func newHookCommand(a *app) *cobra.Command {
	c := &hookCommand{app: a}
	cmd := &cobra.Command{
		Use:   "hook CLIENT",
		Short: "Shape and record a tool's result, as an agent's hook",
		Long: `Read the event that an agent sends after a tool call, and answer with the result
in fewer tokens. "tokpare wrap --hooks" has the agent run this.

CLIENT is claude-code, cursor, codex or gemini-cli. The last two let no hook
replace a result, so theirs are only recorded.

Whatever goes wrong, the result stays as it was and the exit status is 0.`,
		Example:   `  tokpare hook claude-code --policy policy.yaml < event.json`,
		ValidArgs: hooks.IDs(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.giveWay(c.run(cmd.Context(), args))
		},
	}
	// To an agent, the status of wrong usage means that the tool's call is to be blocked.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return c.giveWay(err) })
	cmd.Flags().StringVar(&c.policy, "policy", "", "shape by the policy in `FILE`, not the automatic one")
	cmd.Flags().BoolVar(&c.auto, "auto", false, "with --policy, cut what is safe for any tool with no rule")
	c.record.register(cmd)
	cmd.Flags().BoolVar(&c.capture, "capture", false, "also store recent arguments and results")
	c.tokenizer.register(cmd)
	return cmd
}

// giveWay ends the hook with the result unchanged, unless it has already replied.
func (c *hookCommand) giveWay(err error) error {
	if err != nil {
		c.warn(fmt.Errorf("the hook changed nothing: %w", err))
	}
	if !c.replied {
		_, _ = io.WriteString(c.Out, c.agent.NoChange)
	}
	if !isTerminal(c.In) {
		_, _ = io.Copy(io.Discard, c.In) // or the agent's write would fail
	}
	return nil
}

func (c *hookCommand) run(ctx context.Context, args []string) (err error) {
	defer engine.Recover(&err)
	if len(args) != 1 {
		return errors.New(`name one agent, as in "tokpare hook claude-code"`)
	}
	if c.agent, err = hooks.Lookup(args[0]); err != nil {
		return err
	}
	hook := hooks.Hook{Agent: c.agent}
	if hook.Policy, err = loadPolicyOrAuto(c.policy); err != nil {
		return err
	}
	if c.auto {
		defaultToAuto(hook.Policy)
	}
	tokenizer, err := c.resolveTokenizer(ctx, c.tokenizer.name)
	if err != nil {
		return err
	}
	hook.Counter = tokenizer
	hook.Places, _ = clients.FindPlaces() // with no home there are no settings, so nothing is wrapped
	reply, seen, err := hook.Handle(ctx, c.In)
	if seen == nil {
		return err
	}
	if c.replied = reply != nil; c.replied {
		if _, err := c.Out.Write(reply); err != nil {
			return err
		}
	}
	for _, warning := range seen.Warnings {
		c.warnf("%s", warning)
	}
	c.recordOnce(&c.record, meter.Config{Tokenizer: tokenizer, Capture: c.capture}, func(collector *meter.Collector) { collector.AddCall(*seen) })
	return seen.Err
}
