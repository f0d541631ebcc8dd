package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/model/llm"
	"github.com/tokpare/tokpare/internal/prove/trial"
)

// Access restricts the tools that the agent may run. The zero value allows all.
type Access struct {
	Tools    []string // only these, if there are any
	ReadOnly bool     // only those that the server marks as read-only
}

func (a Access) allows(entry rawjson.Value) bool {
	name := entry.Get("name").Str()
	if isOurs(name) {
		return true // it runs nothing, and holds only definitions or what allowed tools returned
	}
	return name != "" && (len(a.Tools) == 0 || slices.Contains(a.Tools, name)) &&
		(!a.ReadOnly || string(entry.Get("annotations", "readOnlyHint")) == "true")
}

// isOurs reports whether a tool is one that a policy adds.
func isOurs(name string) bool { return name == engine.PagingTool || name == definition.DescribeTool }

// A toolbox is the tools of one trial. It runs only those that it offers.
type toolbox struct {
	*Bench
	server   *connection
	offered  []llm.Tool
	names    map[string]string // the server's name for each tool on offer
	measures trial.Scores
}

func (b *Bench) newToolbox(server *connection) *toolbox {
	t := &toolbox{Bench: b, server: server, names: map[string]string{}}
	for _, entry := range server.definitions {
		if !b.Access.allows(entry) {
			continue
		}
		name := entry.Get("name").Str()
		tool := llm.Tool{Name: t.alias(name), Description: entry.Get("description").Str()}
		if schema, err := tape.ParseJSON(entry.Get("inputSchema"), tape.ParseOptions{LastKeyWins: true}); err == nil && schema.Is(tape.Object) {
			tool.Schema = json.RawMessage(schema.String())
		}
		t.names[tool.Name], t.offered = name, append(t.offered, tool)
	}
	t.measures = trial.Scores{trial.DefinitionTokens: float64(llm.Request{Tools: t.offered}.Tokens(b.Tokenizer))}
	return t
}

// alias returns an unused name that every provider takes. MCP also allows dots,
// and twice the length.
func (t *toolbox) alias(name string) string {
	const longest = 64
	safe := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name)
	for n, suffix := 2, ""; ; n, suffix = n+1, "_"+strconv.Itoa(n) {
		if alias := safe[:min(len(safe), longest-len(suffix))] + suffix; t.names[alias] == "" {
			return alias
		}
	}
}

// A mistake is the model's fault, so it is told and may do better.
type mistake struct{ error }

// run returns what the model is shown for a call. An error is the server's
// fault, and fails the trial.
func (t *toolbox) run(ctx context.Context, call llm.ToolCall) (llm.ToolResult, error) {
	t.measures[trial.ToolCalls]++
	result, err := t.execute(ctx, call)
	if errors.As(err, new(mistake)) {
		result = engine.FromText([]byte(err.Error()), true)
	} else if err != nil {
		return llm.ToolResult{}, fmt.Errorf("%s: %w", call.Name, err)
	}
	text, cut := t.Client.Cut(llm.RedactKeys(result.Shown(t.Client)), t.Tokenizer)
	t.measures[trial.OverLimit] += trial.Bool(cut)
	t.measures[trial.ResultBytes] += float64(len(text))
	t.measures[trial.ResultTokens] += float64(t.Tokenizer.CountString(text))
	return call.Result(text, result.IsError()), nil
}

func (t *toolbox) execute(ctx context.Context, call llm.ToolCall) (*engine.Result, error) {
	name, offered := t.names[call.Name]
	if !offered {
		t.measures[trial.RefusedCalls]++
		return nil, mistake{fmt.Errorf("the tool %s is not available; use one of those listed", call.Name)}
	}
	arguments, err := compactObject(call.Arguments)
	if err != nil {
		return nil, mistake{fmt.Errorf("the arguments must be a JSON object: %w", err)}
	}
	if name == engine.PagingTool {
		t.measures[trial.PagingCalls]++
	} else {
		t.measures[trial.CallsTo(name)]++
	}
	raw, err := t.server.callTool(ctx, name, arguments)
	if errors.As(err, new(*rpcError)) {
		// A server that has lost its session or its backend refuses everything.
		if _, broken := t.server.listTools(ctx); broken == nil {
			err = mistake{err}
		}
	}
	if err != nil {
		return nil, err
	}
	result, err := engine.Parse(raw)
	if err != nil {
		return nil, fmt.Errorf("its result cannot be read: %w", err)
	}
	return result, nil
}

// compactObject puts a model's arguments on one line, with their digits and order.
func compactObject(arguments string) ([]byte, error) {
	if arguments = strings.TrimSpace(arguments); arguments == "" || arguments == "null" {
		return []byte("{}"), nil
	}
	v, err := tape.ParseJSON([]byte(arguments), tape.ParseOptions{LastKeyWins: true})
	if err != nil {
		return nil, err
	}
	if !v.Is(tape.Object) {
		return nil, errors.New("found " + v.Kind().String())
	}
	return tape.AppendJSON(nil, v), nil
}
