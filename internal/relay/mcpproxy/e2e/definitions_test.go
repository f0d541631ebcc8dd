//go:build peers

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/shape"
	"github.com/tokpare/tokpare/token/o200k"
)

// realServers returns the command of each. None is asked for more than its tools.
func realServers(t *testing.T) map[string][]string {
	npm := func(path string) []string {
		return []string{"node", testenv.Peer(t, "servers", "node_modules", filepath.FromSlash(path))}
	}
	pip := func(name string, args ...string) []string {
		return append([]string{testenv.Peer(t, "servers", "python", "bin", name)}, args...)
	}
	return map[string][]string{
		"notion":     npm("@notionhq/notion-mcp-server/bin/cli.mjs"),
		"hubspot":    npm("@hubspot/mcp-server/dist/index.js"),
		"playwright": npm("@playwright/mcp/cli.js"),
		"github":     npm("@modelcontextprotocol/server-github/dist/index.js"),
		"thinking":   npm("@modelcontextprotocol/server-sequential-thinking/dist/index.js"),
		"filesystem": npmServer(t, "filesystem", t.TempDir()),
		"memory":     npmServer(t, "memory"),
		"everything": npmServer(t, "everything"),
		"aws-docs":   pip("awslabs.aws-documentation-mcp-server"),
		"excel":      pip("excel-mcp-server", "stdio"),
		"git":        pip("mcp-server-git"),
	}
}

func checkDefinitions(t *testing.T, scenario string, args ...string) []byte {
	t.Helper()
	script := []string{"node", "testdata/definitions.mjs", filepath.Dir(testenv.Peer(t, "servers")), scenario}
	cmd := command(t, slices.Concat(script, args), "NOTION_TOKEN=dummy", "PRIVATE_APP_ACCESS_TOKEN=dummy", "MEMORY_FILE_PATH="+tempFile(t, ""))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	return output
}

func levelPolicy(level string) string { return "{version: 1, default: {definition: " + level + "}}" }

func listTokens(list rawjson.Value) (tokens int) {
	for _, tool := range list.Get("tools").Elements() {
		size, _ := meter.Meter{Tokenizer: o200k.Encoding()}.DefinitionSize(tool)
		tokens += size.Tokens
	}
	return tokens
}

// With -v, this prints the table in docs/cut/definitions.md.
func TestPeerDefinitions(t *testing.T) {
	for name, server := range realServers(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			list := rawjson.Value(checkDefinitions(t, "list", server...))
			var files []string
			var tokens []int
			for _, level := range []string{"keep", "trim", "brief"} {
				rules, _ := shape.ParsePolicy([]byte(levelPolicy(level)))
				o := shape.New(rules, o200k.Encoding(), shape.Options{}).Tools(t.Context(), shape.Call{}, list)
				if o.Err != nil || o.Warnings != nil {
					t.Errorf("%s: %v, %q", level, o.Err, o.Warnings)
				}
				files, tokens = append(files, tempFile(t, string(o.Output))), append(tokens, listTokens(o.Output))
			}
			if tokens[1] > tokens[0] || tokens[2] > tokens[1] {
				t.Errorf("a level costs more than the one before: %d", tokens)
			}
			t.Logf("%s: %d tools, %d tokens; Ajv agrees on %s", name, len(list.Get("tools").Elements()), tokens, checkDefinitions(t, "agree", files...))
		})
	}
}

func TestPeerNotionThroughTheProxy(t *testing.T) {
	t.Parallel()
	for most, flags := range map[int][]string{5000: {"--auto"}, 1600: {"--policy", tempFile(t, levelPolicy("brief"))}} {
		list := rawjson.Value(checkDefinitions(t, "list", proxied(realServers(t)["notion"], append(flags, "--no-store")...)...))
		tools, tokens := len(list.Get("tools").Elements()), listTokens(list)
		if t.Logf("%s: %d tools, %d tokens", flags[0], tools, tokens); tools < 24 || tokens > most {
			t.Errorf("want all 24 in at most %d", most)
		}
	}
}

func TestPeerRecoveryFromEmptyArguments(t *testing.T) {
	t.Parallel()
	db := tempDB(t)
	checkDefinitions(t, "recover", proxied(npmServer(t, "memory"), "--db", db, "--policy", tempFile(t, levelPolicy("brief")))...)
	route{db: db}.expectRecorded(t, map[string]int{"create_entities tool_error": 1, "create_entities": 1})
}
