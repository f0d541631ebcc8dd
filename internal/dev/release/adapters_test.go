//go:build peers && unix

package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/token/o200k"
)

// TestPeerAdapters runs each of the docs' examples in its real framework, against a scripted model.
func TestPeerAdapters(t *testing.T) {
	t.Parallel()
	p := installed(t)
	run := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
	program := map[string]string{".py": "python", ".mjs": "node"}
	for _, name := range []string{"with_langchain.py", "with_openai_agents.py", "with_pydantic_ai.py", "with_ai.mjs"} {
		run(name, func(t *testing.T) {
			asModel(t, p.command(t, program[filepath.Ext(name)], name), func(v view) { useResults(t, v); useDefinitions(t, v) })
		})
	}
	run("with_decorator.py", func(t *testing.T) {
		asModel(t, p.command(t, "python", "with_decorator.py"), func(v view) { useResults(t, v) })
	})
	for _, name := range []string{"with_fastmcp.py", "with_mcp.mjs", "with_mcp_v1.mjs", "mcpgo"} {
		run(name, func(t *testing.T) {
			server := p.command(t, program[filepath.Ext(name)], name)
			if name == "mcpgo" {
				binary := filepath.Join(t.TempDir(), "example")
				shell(t, filepath.Join(testenv.Root(t), "sdk", "mcpgo"), "go build -ldflags=-s -o '"+binary+"' ./example")
				server = p.command(t, binary)
			}
			v := asClient(t, server)
			useResults(t, v)
			useDefinitions(t, v)
			expect(t, "a hidden tool", v.call("delete_issue", `{"number":1}`), "was not run")
		})
	}
	run("alone", func(t *testing.T) {
		python, javascript := p.output(t, "python", "alone.py"), p.output(t, "node", "alone.mjs")
		if python != javascript || !notice.MatchString(python) {
			t.Errorf("Python printed\n%s\nand JavaScript\n%s", python, javascript)
		}
	})
}

var notice = regexp.MustCompile(`call tokpare_more (\{"handle":"(\w+)","offset":(\d+)\})`)

func useResults(t *testing.T, v view) {
	expect(t, "the definition of tokpare_more", v.tools["tokpare_more"], `"handle"`, `"jq"`)
	page := v.call("list_issues", `{}`)
	found := notice.FindStringSubmatch(page)
	if tokens := o200k.Encoding().CountString(page); found == nil || tokens > 400 || strings.Contains(page, `"number"`) {
		t.Fatalf("the model was shown %d tokens, not a page of dense with a handle:\n%s", tokens, page)
	}
	next := v.call("tokpare_more", found[1])
	var offset int
	_, _ = fmt.Sscan(found[3], &offset)
	if first := fmt.Sprint((offset + 1) * (offset + 1)); strings.Contains(page, first) || !strings.Contains(next, first) || !notice.MatchString(next) {
		t.Errorf("these pages do not follow each other:\n%s\n%s", page, next)
	}
	const closed = `[.. | select(. == "closed")] | length`
	if got := v.call("tokpare_more", fmt.Sprintf(`{"handle":%q,"jq":%q}`, found[2], closed)); strings.TrimSpace(got) != "100" {
		t.Errorf("jq counted %s", got)
	}
	if o200k.Encoding().CountString(next) <= 100 {
		t.Errorf("an answer of tokpare's own was shaped again:\n%s", next)
	}
	expect(t, "an unknown handle", v.call("tokpare_more", `{"handle":"aaaaaaaaaaaaaaaa"}`), "expired or is unknown")

	const file = "[\n  {\n    \"number\": 1,\n    \"title\": \"Crash 1\",\n"
	expect(t, "a file known by the arguments", v.call("attachment", `{"path":"form.json"}`), file)
	expect(t, "a file known by the description", v.call("template", `{}`), file)
}

func useDefinitions(t *testing.T, v view) {
	const detail = "Case matters"
	if brief := v.tools["search_issues"]; v.tools["delete_issue"] != "" || brief == "" || strings.Contains(brief, detail) {
		t.Errorf("the model was shown %v", v.tools)
	}
	expect(t, "the list", v.tools["tokpare_describe"]+v.tools["list_issues"], `"tool"`, `"fields"`)
	expect(t, "a whole definition", v.call("tokpare_describe", `{"tool":"search_issues"}`), detail)
	expect(t, "a wrong call of a brief tool", v.call("search_issues", `{"words":7}`), "was not run", detail)
	expect(t, "a right one", v.call("search_issues", `{"words":"Crash 9"}`), "9801")
	if got := v.call("list_issues", `{"fields":["number"]}`); !notice.MatchString(got) && !strings.Contains(got, "omitted") || strings.Contains(got, "Crash") {
		t.Errorf("with fields chosen, the model was shown:\n%s", got)
	}
}

func expect(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}
