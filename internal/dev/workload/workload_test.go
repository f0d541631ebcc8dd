//go:build peers

package workload

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
	"github.com/tokpare/tokpare/token/o200k"
)

const capTokens = 2000

// An agent counts all that its model would read and write.
type agent struct {
	*mcp.ClientSession
	t               *testing.T
	readsStructured bool
}

func (w world) connect(t *testing.T, client string, command []string) agent {
	t.Helper()
	transport := &mcp.CommandTransport{Command: w.command(t, command)}
	// The SQLite server does not know the stateless revision, and ends on being asked for it.
	options := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
	session, err := mcp.NewClient(&mcp.Implementation{Name: client}, nil).Connect(t.Context(), transport, options)
	check(t, err)
	_, err = session.ListTools(t.Context(), nil)
	check(t, err)
	return agent{session, t, client == "claude-code"}
}

func (a agent) call(tool, arguments string) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	check(a.t, err)
	var texts []string
	for _, block := range result.Content {
		texts = append(texts, block.(*mcp.TextContent).Text)
	}
	if result.IsError {
		a.t.Fatalf("%s %s: %s", tool, arguments, texts)
	} else if a.readsStructured && result.StructuredContent != nil {
		return compact(a.t, result.StructuredContent)
	}
	return strings.Join(texts, "\n")
}

var nextCall = regexp.MustCompile(`tokpare_more (\{"handle":"(\w+)","offset":\d+\})`)

// take returns a step's tokens, with those of every further call and its arguments.
func (a agent) take(w world, s step) (tokens int) {
	count := func(text string) string {
		tokens += o200k.Encoding().CountString(strings.ReplaceAll(strings.ReplaceAll(text, w.dir, "/home/dev"), w.url, "https://example.com"))
		return text
	}
	text := count(a.call(s.tool, strings.ReplaceAll(s.arguments, "URL", w.url)))
	for next := nextCall.FindStringSubmatch(text); next != nil; next = nextCall.FindStringSubmatch(text) {
		if s.jq != "" {
			next[1] = `{"handle":"` + next[2] + `","jq":` + testgen.Quoted(s.jq) + `}`
		}
		if text = count(a.call(count("tokpare_more"), count(next[1]))); !strings.Contains(text, s.answer) {
			a.t.Fatalf("%s gave %s, want %s", s.jq, text, s.answer)
		}
	}
	return tokens
}

// A bill is tokens direct, under --auto, and under a cap.
type bill [3]int

func (b bill) String() string {
	return fmt.Sprintf("%d\t%d\t%.2f\t%d\t%.2f", b[0], b[1], float64(b[1])/float64(b[0]), b[2], float64(b[2])/float64(b[0]))
}

func TestPeerWorkload(t *testing.T) {
	w, tokpare := newWorld(t), testenv.Binary(t)
	w.write(t, "capped.yaml", fmt.Sprintf("version: 1\ndefault: {format: dense, definition: trim, max_tokens: %d}\n", capTokens))
	routes := [][]string{nil, {tokpare, "proxy", "--no-store", "--auto", "--"}, {tokpare, "proxy", "--no-store", "--policy", "../capped.yaml", "--"}}
	rows, bills := []string(nil), make(map[string]*bill)
	for _, server := range servers {
		for route, proxy := range routes {
			a := w.connect(t, "text-reader", slices.Concat(proxy, w.server(t, server)))
			for i, s := range steps[server] {
				tokens, kind := a.take(w, s), map[bool]string{false: "not verbatim", true: "verbatim"}[s.verbatim]
				for _, row := range []string{fmt.Sprintf("  %s %d: %s", server, i+1, s.tool), server, kind, "all"} {
					if bills[row] == nil {
						bills[row], rows = new(bill), append(rows, row)
					}
					bills[row][route] += tokens
				}
			}
			_ = a.Close() // some servers exit with a failure at the end of their input
		}
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n\tdirect\t--auto\t\tcap of %d\t\n", capTokens)
	for _, row := range slices.Concat(slices.DeleteFunc(rows, func(row string) bool { return row[0] != ' ' }), servers, []string{"not verbatim", "verbatim", "all"}) {
		fmt.Fprintf(table, "%s\t%s\n", row, bills[row])
	}
	check(t, table.Flush())
	t.Log(text.String())
	if free, exact, all := bills["not verbatim"], bills["verbatim"], bills["all"]; 100*free[1] > 60*free[0] || exact[1] != exact[0] || 100*all[2] > 25*all[0] {
		t.Error("want 0.60 of what is not verbatim under --auto, no change to what is, and 0.25 of all under the cap")
	}
}

func TestPeerReadThenEdit(t *testing.T) {
	w, tokpare := newWorld(t), testenv.Binary(t)
	for _, client := range []string{"text-reader", "claude-code"} {
		edit := func(name string, flags ...string) {
			a := w.connect(t, client, slices.Concat([]string{tokpare, "proxy", "--db", "../" + client + ".db"}, flags, []string{"--"}, w.server(t, "filesystem")))
			defer a.Close()
			a.call("directory_tree", `{"path":"."}`)
			for _, path := range []string{"package.json", "deploy/dashboard.json"} {
				read := a.call("read_text_file", `{"path":"`+path+`"}`)
				var structured struct{ Content string }
				if json.Unmarshal([]byte(read), &structured) == nil && structured.Content != "" {
					read = structured.Content
				}
				quoted := strings.Join(strings.SplitAfter(read, "\n")[1:4], "")
				a.call("edit_file", compact(t, map[string]any{"path": path, "edits": []map[string]string{{"oldText": quoted, "newText": `  "` + name + `": 1,` + "\n" + quoted}}}))
				if onDisk, _ := os.ReadFile(filepath.Join(w.dir, "repo", path)); strings.Replace(string(onDisk), `  "`+name+`": 1,`+"\n", "", 1) != read {
					t.Fatalf("%s: %s was not read as it is, or not edited", name, path)
				}
			}
		}
		edit(client + " measured")
		w.run(t, tokpare, "report", "--db", "../"+client+".db", "--write-policy", "../"+client+".yaml")
		edit(client+" advised", "--policy", "../"+client+".yaml")
		edit(client+" automatic", "--auto")
	}
}
