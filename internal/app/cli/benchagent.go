package cli

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/prove/experiment/agent"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
)

type benchAgentCommand struct {
	*app
	bench     agent.Bench
	flags     benchFlags
	server    mcpServerFlags
	tokenizer tokenizerFlag
	margin    percentage

	tasks, judge, client, system string
	policies, only               []string
}

func newBenchAgentCommand(a *app) *cobra.Command {
	c := &benchAgentCommand{app: a, margin: scorecard.DefaultMargin}
	cmd := &cobra.Command{
		Use:   "agent [flags] (-- COMMAND... | --url URL)",
		Short: "Test a policy on a live agent, and say whether to ship it",
		Long: `Let a model work through tasks with an MCP server's tools, with the policy off
and on, and compare its pass rate and the tokens that it is billed.

The verdict is "ship" only if billed tokens really fall and a loss of accuracy
beyond --margin is ruled out. If the tasks are too few to tell, it says so.

The tools really run, many times over. Use a test account, or restrict the
agent with --read-only or --tools. Each trial starts a fresh server; with --url
it gets a fresh session.`,
		Example: `  tokpare bench agent --tasks tasks.yaml --policy policy.yaml \
    --model anthropic:claude-haiku-4-5 --read-only -- python server.py
  tokpare bench agent --tasks tasks.yaml --policy a.yaml --policy b.yaml \
    --model openai:gpt-5-mini --judge gemini:gemini-2.5-flash \
    --client codex --max-loss 5 --url http://localhost:3001/mcp`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.prepare(cmd, args); err != nil {
				return err
			}
			return c.run(cmd.Context())
		},
	}
	c.register(cmd)
	return cmd
}

func (c *benchAgentCommand) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.tasks, "tasks", "", "read the tasks from `FILE`")
	flags.StringSliceVar(&c.only, "only", nil, "run only the tasks with these `IDS`")
	flags.StringArrayVar(&c.policies, "policy", nil, "test the policy in `FILE`; repeat it for more arms")
	c.server.register(cmd)
	flags.StringSliceVar(&c.bench.Access.Tools, "tools", nil, "let the agent run only the tools with these `NAMES`")
	flags.BoolVar(&c.bench.Access.ReadOnly, "read-only", false, "let it run only tools that are marked read-only")
	flags.StringVar(&c.client, "client", profile.Default().ID, "show results as `PROFILE` would")
	completeFlag(cmd, "client", profile.IDs()...)
	flags.StringVar(&c.system, "system", "", "take the agent's system prompt from `FILE`")
	flags.IntVar(&c.bench.MaxTurns, "max-turns", 10, "fail a trial after `N` replies")
	flags.DurationVar(&c.bench.Server.Timeout, "tool-timeout", 2*time.Minute, "wait `DURATION` for the server")
	flags.StringVar(&c.judge, "judge", "", "have `MODEL` grade answers against references")
	flags.Var(&c.margin, "margin", "ship despite a loss of up to `POINTS`")
	c.flags.registerGate(cmd)
	c.tokenizer.register(cmd)
	c.flags.repeats = 3
	c.flags.register(cmd)
	// Servers that run side by side may share a port, a file or an account.
	c.flags.concurrency = 1
	flags.Lookup("concurrency").Usage = "run `N` trials and servers at once (default 1)"
}

// prepare finds every mistake of the user's before a server is started.
func (c *benchAgentCommand) prepare(cmd *cobra.Command, args []string) (err error) {
	b, ctx := &c.bench, cmd.Context()
	if err := c.checkFlags(cmd, args); err != nil {
		return err
	}
	b.Models, b.Repeats, b.Margin, b.System = c.flags.models, c.flags.repeats, float64(c.margin), agent.DefaultSystem
	b.Server.Command, b.Server.Remote, b.Server.URL = args, c.server.remote, c.server.url
	b.Names = wording.Flags
	b.Warn = func(message string) { c.warnf("%s", message) }
	if b.Tokenizer, err = c.resolveTokenizer(ctx, c.tokenizer.name); err != nil {
		return err
	}
	if c.system != "" {
		text, err := c.readText(ctx, c.system, input.Options{})
		if err != nil {
			return err
		}
		b.System = strings.TrimSpace(string(text))
	}
	if err := c.loadTasks(); err != nil {
		return err
	}
	return c.loadPolicies()
}

func (c *benchAgentCommand) checkFlags(cmd *cobra.Command, args []string) (err error) {
	switch {
	case c.tasks == "":
		return usageErrorf("name a file of tasks with --tasks")
	case len(c.policies) == 0:
		return usageErrorf("name the policy to test with --policy; tokpare report --write-policy drafts one")
	case c.bench.MaxTurns < 2:
		return usageErrorf("--max-turns must be 2 or more: one to call a tool, and one to answer")
	case c.bench.Server.Timeout < time.Millisecond:
		return usageErrorf("--tool-timeout must be a time such as 30s or 5m")
	case c.margin <= 0 || c.margin >= 100:
		return usageErrorf("--margin must be above 0 and below 100 points")
	case cmd.Flags().Changed("tools") && len(c.bench.Access.Tools) == 0:
		return usageErrorf("--tools names no tool")
	}
	if err := c.server.resolve(args, nil); err != nil {
		return err
	} else if c.server.remote != nil {
		c.server.remote.UseLogin(nil)
	}
	if c.bench.Client, err = profile.Lookup(c.client); err != nil {
		return usageError{err}
	}
	if c.judge != "" {
		if c.bench.Judge, err = c.flags.addJudge(c.judge); err != nil {
			return err
		}
	}
	return c.flags.prepare(cmd)
}

func (c *benchAgentCommand) loadTasks() error {
	tasks, err := agent.LoadTasks(c.tasks)
	if err != nil {
		return err
	}
	for _, id := range c.only {
		if !slices.ContainsFunc(tasks, func(t agent.Task) bool { return t.ID == id }) {
			return usageErrorf("%s has no task %q", c.tasks, id)
		}
	}
	c.bench.TaskSet = agent.Digest(tasks)
	references := 0
	for _, task := range tasks {
		if len(c.only) > 0 && !slices.Contains(c.only, task.ID) {
			continue
		}
		if len(task.Contains) == 0 && c.judge == "" {
			return usageErrorf("task %s has only a reference, so it needs --judge MODEL", task.ID)
		}
		if task.Reference != "" {
			references++
		}
		c.bench.Tasks = append(c.bench.Tasks, task)
	}
	if references > 0 && c.judge == "" {
		c.notef("Without --judge, answers are graded by contains alone.")
	} else if references == 0 && c.judge != "" {
		c.warnf("no task has a reference, so the judge has nothing to grade")
	}
	return nil
}

// loadPolicies names each arm after its file, or its path if that name is taken.
func (c *benchAgentCommand) loadPolicies() error {
	names := []string{scorecard.PolicyOff}
	for i, path := range c.policies {
		if slices.Contains(c.policies[:i], path) {
			return usageErrorf("--policy %s is given twice", path)
		}
		rules, err := loadPolicy(path)
		if err != nil {
			return err
		}
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if name == "" || slices.Contains(names, name) {
			name = path
		}
		if slices.Contains(names, name) {
			name = "./" + path
		}
		names = append(names, name)
		c.bench.Policies = append(c.bench.Policies, agent.Policy{Name: name, Rules: (*policy.File)(rules)})
	}
	return nil
}

func (c *benchAgentCommand) run(ctx context.Context) error {
	e, tools, err := c.bench.Plan(ctx)
	if err != nil {
		return err
	}
	advice := "; --read-only or --tools restricts them"
	if access := c.bench.Access; access.ReadOnly || len(access.Tools) > 0 {
		advice = ""
	}
	verb := "will"
	if c.flags.dryRun {
		verb = "would"
	}
	c.warnf("these tools %s really run, in up to %s: %s%s", verb, words.Count(len(e.Plans), "trial"), strings.Join(tools, ", "), advice)
	return c.runExperiment(ctx, &c.flags, e)
}
