// Package agent is the experiment that tests policies on a live agent: a model
// that works through tasks with the tools of a real MCP server.
//
// Each trial starts its own server behind its own [mcpproxy.Proxy], so the model
// gets the very definitions, results and paging that the policy would ship.
// The baseline goes through the proxy too, with no rules. Package scorecard
// derives the report and its verdict.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/experiment"
	"github.com/tokpare/tokpare/internal/prove/scorecard"
	"github.com/tokpare/tokpare/internal/prove/trial"
	"github.com/tokpare/tokpare/token"
)

// DefaultSystem is the system prompt, unless the user has one.
const DefaultSystem = "Use the tools to do the task. Look facts up and do not guess. Finish with a short answer."

// replyTokens is a guess at the size of one turn's reply, for dry runs and budgets.
const replyTokens = 100

// A Policy is an arm of the experiment.
type Policy struct {
	Name  string
	Rules *policy.File // nil for the baseline
}

// rules returns those that change something, by the name or pattern of their tools.
func (p Policy) rules(server string) policy.Rules {
	rules := make(policy.Rules)
	for name, rule := range p.Rules.RulesFor(server) {
		if _, overridden := rules[cmp.Or(name, "*")]; !overridden && !rule.IsZero() {
			rules[cmp.Or(name, "*")] = rule
		}
	}
	return rules
}

// A Bench is an A/B test, ready to be planned. It must not be copied.
type Bench struct {
	Tasks    []Task
	TaskSet  string   // the [Digest] of all that the tasks were chosen from
	Policies []Policy // besides the baseline
	Models   []string
	Judge    string // one of the runner's models, or empty
	Repeats  int
	MaxTurns int
	Margin   float64 // in points; see [trial.Margin]
	System   string

	Server    Server
	Access    Access
	Client    profile.Client
	Tokenizer *token.Encoding
	Warn      func(message string) // must be safe for concurrent use
	Names     remedy.Names         // of the settings that a warning or a failed trial advises

	serverName string   // as a policy knows it; set by Plan
	warned     sync.Map // messages, since every trial's proxy has the same to say
	toolless   sync.Map // for each model that cannot call tools, the error that said so
}

// Plan starts the server once to list its tools, without running any, and
// returns the experiment with the names of those that the agent may run.
func (b *Bench) Plan(ctx context.Context) (e experiment.Experiment, tools []string, err error) {
	server, err := b.connect(ctx, nil)
	if err != nil {
		return e, nil, err
	}
	defer server.close()
	b.serverName = server.serverName()
	box := b.newToolbox(server)
	tools = slices.Sorted(maps.Values(box.names))
	if err := b.checkTools(server.toolNames(), tools); err != nil {
		return e, nil, err
	}
	opening := b.request(Task{}, box).Tokens(b.Tokenizer)
	e = experiment.Experiment{Name: scorecard.Agent, Setup: b.setup(server, box)}
	arms := append([]Policy{{Name: scorecard.PolicyOff}}, b.Policies...)
	for repeat := range b.Repeats {
		for i, task := range b.Tasks {
			for _, model := range b.Models {
				// The arms take turns at going first, so that neither drift nor a warm cache favours one.
				for j := range arms {
					plan := b.plan(task, arms[(i+repeat+j)%len(arms)], model)
					plan.Repeat, plan.Estimate.Input = repeat+1, opening+b.Tokenizer.CountString(task.Prompt)
					e.Plans = append(e.Plans, plan)
				}
			}
		}
	}
	return e, tools, nil
}

// checkTools refuses a test that could show nothing.
func (b *Bench) checkTools(listed, allowed []string) error {
	for _, name := range b.Access.Tools {
		if !slices.Contains(listed, name) {
			return remedy.Errorf("%s names %s, but the server's tools are %s", remedy.Tools, name, strings.Join(listed, ", "))
		}
	}
	switch {
	case len(listed) == 0:
		return errors.New("the server has no tools")
	case slices.ContainsFunc(listed, isOurs):
		return errors.New("the server is already behind a policy; name the server itself, without tokpare proxy")
	case len(allowed) == 0:
		return remedy.Errorf("%s leaves no tool, since the server gives none a readOnlyHint; name the safe ones with %s instead", remedy.ReadOnly, remedy.Tools)
	}
	for _, p := range b.Policies {
		if !slices.ContainsFunc(allowed, func(name string) bool { return !p.Rules.Rule(b.serverName, name).IsZero() }) {
			return fmt.Errorf("the policy %s shapes none of the agent's tools, which are %s", p.Name, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// setup digests the server, since its command or URL may hold a secret.
func (b *Bench) setup(server *connection, box *toolbox) trial.Labels {
	var offered []string
	for _, tool := range box.offered {
		offered = append(offered, experiment.Digest(tool.Name, tool.Description, string(tool.Schema)))
	}
	slices.Sort(offered)
	setup := trial.Labels{
		"server":    experiment.Digest(slices.Concat(b.Server.Command, offered, []string{b.Server.URL, server.instructions})...),
		"client":    b.Client.ID,
		"tokenizer": b.Tokenizer.Name(),
		"max_turns": strconv.Itoa(b.MaxTurns),
	}
	if b.System != DefaultSystem {
		setup["system"] = experiment.Digest(b.System)
	}
	return setup
}

func (b *Bench) plan(task Task, arm Policy, model string) experiment.Plan {
	plan := experiment.Plan{
		Case: task.ID, Arm: arm.Name, Model: model, Live: true, Inputs: []string{task.Prompt},
		Expected: strings.TrimSpace(strings.Join(task.Contains, ", ") + "\n" + task.Reference),
		Estimate: experiment.Estimate{Output: replyTokens, MaxCalls: b.MaxTurns},
		Ask: func(ctx context.Context, s *experiment.Session) (experiment.Answer, error) {
			if err, known := b.toolless.Load(model); known {
				return experiment.Answer{}, err.(error)
			}
			answer, err := b.ask(ctx, s, task, arm.Rules)
			if llm.KindOf(err) == llm.Unsupported {
				b.toolless.Store(model, err)
			}
			return answer, err
		},
		Score: func(ctx context.Context, s *experiment.Session, answer experiment.Answer) (trial.Scores, error) {
			return task.grade(ctx, s, b.Judge, answer)
		},
	}
	rules := arm.rules(b.serverName)
	tools := slices.Sorted(maps.Keys(rules))
	var said []string
	for _, tool := range tools {
		plan.Inputs, said = append(plan.Inputs, tool, rules[tool].String()), append(said, tool+" {"+rules[tool].String()+"}")
	}
	if arm.Rules.Any(b.serverName, func(r policy.Rule) bool { return r.IsBrief() || r.Definition == policy.Hide }) {
		tools = []string{"*"} // what the model is told of one tool bears on its choice of any
	}
	plan.Labels = trial.Labels{trial.Task: experiment.Digest(task.Prompt), trial.Tasks: b.TaskSet}
	if arm.Rules != nil {
		maps.Copy(plan.Labels, trial.Labels{trial.ShapedTools: strings.Join(tools, ","), trial.Margin: fmt.Sprint(b.Margin), trial.Rules: strings.Join(said, "; ")})
	}
	return plan
}

func (b *Bench) request(task Task, box *toolbox) llm.Request {
	request := llm.Prompt(task.Prompt)
	request.System, request.Tools = strings.TrimSpace(b.System+"\n\n"+box.server.instructions), box.offered
	return request
}

// ask lets the model call tools until it answers or has no turn left.
func (b *Bench) ask(ctx context.Context, s *experiment.Session, task Task, rules *policy.File) (experiment.Answer, error) {
	server, err := b.connect(ctx, rules)
	if err != nil {
		return experiment.Answer{}, err
	}
	defer server.close()
	box := b.newToolbox(server)
	request, answer := b.request(task, box), experiment.Answer{Measures: box.measures}
	for turn := 1; ; turn++ {
		reply, err := s.Complete(ctx, request)
		if err != nil || reply.CutOff || len(reply.ToolCalls) == 0 {
			answer.Text = experiment.WithoutReasoning(reply.Text)
			return answer, err
		}
		if turn == b.MaxTurns {
			answer.Measures[trial.OutOfTurns] = 1
			return answer, nil
		}
		outcomes := llm.Message{Role: llm.User}
		for _, call := range reply.ToolCalls {
			result, err := box.run(ctx, call)
			if err != nil {
				return answer, server.explain(err)
			}
			outcomes.ToolResults = append(outcomes.ToolResults, result)
		}
		request.Messages = append(request.Messages, reply.Message, outcomes)
	}
}

func (b *Bench) warnOnce(message string) {
	if _, repeated := b.warned.LoadOrStore(message, true); !repeated {
		b.Warn(message)
	}
}
