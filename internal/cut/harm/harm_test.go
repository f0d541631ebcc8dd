package harm

import (
	"testing"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

func TestKindsOfTools(t *testing.T) {
	for want, calls := range map[string][]Call{
		Verbatim: {
			{Tool: "read_text_file"}, {Tool: "getFileContents"}, {Tool: "Read"}, {Tool: "mcp__git__git_diff"}, {Tool: "git_show"},
			{Tool: "fs", Arguments: []byte(`{"command":"get","path":"a.json"}`)},
			{Tool: "read_file_or_directory"}, {Tool: "read_sql_file"}, {Tool: "get_object", Arguments: []byte(`{"key":"web/package.json"}`)},
			{Tool: "fs", Arguments: []byte(`{"operations":[{"mode":"Line","path":"a.cfg"}]}`)},
			{Tool: "peek", Description: "Returns the contents of a file. See also list."},
			{Tool: "pull", Arguments: []byte(`{"paths":["src/package.json"]}`)}, {Tool: "pull", Arguments: []byte(`{"filePath":"Makefile"}`)},
		},
		Script: {{Tool: "read_file", ID: "exec-1f"}},
		"": {
			{Tool: "read_query"}, {Tool: "read_rows", Arguments: []byte(`{"filepath":"Q3.xlsx"}`)}, {Tool: "read_graph"}, {Tool: "get_file_info"}, {Tool: "list_issues", Description: "Lists issues. Use read_file for files."},
			{Tool: "fetch", Arguments: []byte(`{"url":"https://example.com/users.json"}`)},
			{Tool: "directory_tree", Arguments: []byte(`{"path":"/srv/app.v2"}`)}, {Tool: "api", Arguments: []byte(`{"path":"/v1/users"}`)},
		},
	} {
		for _, call := range calls {
			if got := Kind(call); got != want {
				t.Errorf("%s %s is %q, want %q", call.Tool, call.Arguments, got, want)
			}
		}
	}
}

func TestKindsOfCommands(t *testing.T) {
	for want, commands := range map[string][]string{
		Verbatim: {
			"text(await tools.mcp__fs__read_text_file({path}))",
			"cd web && sudo /bin/cat package.json", "ls *.json | xargs sed -n 1,99p", `python -c "print(open('a.json').read())"`,
			"git show HEAD:package.json", "git log -p", "jq . package.json", "kubectl exec p -- cat /etc/a.json", "tr -d x <a.json",
			"unzip -p app.jar manifest.json", "iconv -f latin1 a.json",
			"echo x | cat - a.json", `C:\tools\cat.exe a.json`, "cp a.json /dev/stdout", "curl -s file:///a.json", "tar -xOf a.tar a.json",
			`node -p "require('./a.json')"`, `ruby -e "puts File.read('a.json')"`,
		},
		Search:  {"grep -rn TODO src", "cd src; rg -n x | head"},
		Command: {"gh pr view 7 --json files | jq . | head -99", "find . -type f", "git log --oneline", "curl -s https://example.com/a.json"},
	} {
		for _, command := range commands {
			if got := Kind(Call{Tool: "Bash", Arguments: rawjson.Value("{}").With(rawjson.Quote(command), "command")}); got != want {
				t.Errorf("%s is %q, want %q", command, got, want)
			}
		}
	}
}
