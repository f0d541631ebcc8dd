package clients

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/internal/relay/transport"
)

// A State says whether a server or a hook works.
type State string

// The states.
const (
	Starts     State = "starts"
	Fails      State = "fails"
	Untried    State = "not tried"
	NotWrapped State = "not wrapped"
	InPlace    State = "installed" // of a hook
)

const (
	startTimeout = 15 * time.Second
	greeting     = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},` +
		`"clientInfo":{"name":"tokpare-status","version":"1"}}}` + "\n"
)

// variablePattern matches ${NAME}, ${env:NAME} and ${NAME:-default}, and Gemini CLI's $NAME.
var variablePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{(?:env:)?([^}]+?)(:-[^}]*)?\}|\$(\w+)`) })

// An expander fills in variables as a server's client would, as far as that can be known here.
type expander struct {
	server
	home    string
	unknown string // one that could not be filled in
}

func (e *expander) expand(text string) string {
	if !e.client.expands {
		return text
	}
	return variablePattern().ReplaceAllStringFunc(text, func(reference string) string {
		parts := variablePattern().FindStringSubmatch(reference)
		name, fallback, bare := parts[1], parts[2], parts[3]
		if bare != "" {
			if e.client.ID == "gemini-cli" {
				return cmp.Or(os.Getenv(bare), reference)
			}
			return reference
		}
		builtIn := map[string]string{"userHome": e.home, "workspaceFolder": e.project, "CLAUDE_PROJECT_DIR": e.project}
		value := cmp.Or(builtIn[name], os.Getenv(name))
		if value == "" && fallback == "" {
			e.unknown = reference
		}
		return cmp.Or(value, strings.TrimPrefix(fallback, ":-"))
	})
}

// trialCommand returns an entry's command, but recording nothing, or else why it cannot be run here.
func (s server) trialCommand(p Places) (command transport.Command, obstacle string) {
	e := expander{server: s, home: p.Home}
	line := s.line()
	for i := range line {
		line[i] = e.expand(line[i])
	}
	if db := s.flagValue("--db"); db != nil {
		i := slices.Index(s.args.Children, db)
		line = slices.Delete(line, i, i+2)
	}
	command.Args, command.Env = slices.Insert(line, slices.Index(line, "proxy")+1, "--no-store"), os.Environ()
	if i := slices.Index(command.Args, "--capture"); i >= 0 && i <= len(s.flags())+1 {
		command.Args = slices.Delete(command.Args, i, i+1)
	}
	for _, variable := range s.env.Members() {
		command.Env = append(command.Env, variable.Key+"="+e.expand(variable.Text))
	}
	if command.Dir = e.expand(s.Get("cwd").Str()); !filepath.IsAbs(command.Dir) {
		command.Dir = filepath.Join(s.project, command.Dir)
	}
	switch {
	case s.Get("disabled").Str() == "true" || s.Get("enabled").Str() == "false":
		obstacle = "it is turned off"
	case e.unknown != "":
		obstacle = "only the client knows " + e.unknown
	case s.Get("envFile") != nil:
		obstacle = "only the client reads its envFile"
	}
	return command, obstacle
}

// missingFile returns the fault of a command of ours whose program or policy has gone.
func missingFile(line []string) string {
	if filepath.IsAbs(line[0]) && !exists(line[0]) {
		return fmt.Sprintf(`%s is gone; "tokpare wrap" mends that`, line[0])
	}
	if i := slices.Index(line[:len(line)-1], "--policy"); i >= 0 && filepath.IsAbs(line[i+1]) && !exists(line[i+1]) {
		return fmt.Sprintf("its policy, %s, is gone", line[i+1])
	}
	return ""
}

// start runs a command until it answers a client's first request, and then stops it.
func start(ctx context.Context, command transport.Command) (State, string) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	var stderr lastWords
	command.Stderr = &stderr
	process, err := command.Start(ctx)
	if err != nil {
		return Fails, err.Error()
	}
	_, _ = process.Write([]byte(greeting)) // if it has exited, its status says so
	answer, answered := firstResponse(process)
	timedOut := ctx.Err() != nil
	_ = process.Close()
	if answered {
		cancel()
	}
	status := process.Wait()
	switch failure, isOurs := strings.CutPrefix(answer.Raw.Get("error", "message").Str(), transport.ErrorPrefix); {
	case timedOut:
		return Fails, fmt.Sprintf("it gave no answer in %v", startTimeout)
	case !answered:
		return Fails, strings.TrimSuffix(fmt.Sprintf("it exited with status %d: %s", status, stderr.line()), ": ")
	case isOurs:
		return Fails, failure
	}
	return Starts, "" // even a refusal: a stateless server knows no "initialize"
}

func firstResponse(process *transport.Process) (m jsonrpc.Message, found bool) {
	const longest = 16 << 20
	for lines := jsonrpc.NewLineReader(process, longest); ; {
		line, _, err := lines.Next()
		if m = jsonrpc.Parse(line); m.IsResponse() || err != nil {
			return m, m.IsResponse()
		}
	}
}

// lastWords keeps the end of what a process writes.
type lastWords struct{ text []byte }

func (w *lastWords) Write(p []byte) (int, error) {
	const kept = 4 << 10
	w.text = append(w.text, p...)
	w.text = w.text[max(len(w.text)-kept, 0):]
	return len(p), nil
}

// line returns the last that names an error, or else the very last.
func (w *lastWords) line() string {
	lines := bytes.Split(bytes.TrimSpace(w.text), []byte("\n"))
	chosen := lines[len(lines)-1]
	for _, line := range lines {
		if bytes.Contains(bytes.ToLower(line), []byte("error:")) {
			chosen = line
		}
	}
	return strings.TrimPrefix(string(bytes.TrimSpace(chosen)), "tokpare: ")
}
