//go:build peers

package workload

// A step is one call, and what the agent wants of its result. If a cap cuts the
// result, the agent asks its question with jq; if it has none, it reads every page.
type step struct {
	tool, arguments string
	verbatim        bool
	jq, answer      string
}

var servers = []string{"filesystem", "memory", "git", "sqlite", "fetch"}

// The answers were worked out from the payloads by other means.
var steps = map[string][]step{
	"filesystem": {
		{tool: "directory_tree", arguments: `{"path":"."}`},
		{tool: "search_files", arguments: `{"path":".","pattern":"**/*.json"}`},
		{tool: "list_directory_with_sizes", arguments: `{"path":"deploy/pods/longhorn-system"}`},
		{tool: "read_text_file", arguments: `{"path":"package.json"}`, verbatim: true},
		{"read_text_file", `{"path":"deploy/dashboard.json"}`, true, `[.panels[] | select(.type == "graph")] | length`, "10"},
		{"read_text_file", `{"path":"logs/mongod.jsonl"}`, true, `group_by(.c) | map({c: .[0].c, n: length}) | max_by(.n)`, `{"c":"COMMAND","n":151}`},
	},
	"memory": {
		{"read_graph", `{}`, false, `[.entities[] | select(.entityType == "Organization")] | length`, "2"},
		{tool: "search_nodes", arguments: `{"query":"assembly"}`},
		{tool: "open_nodes", arguments: `{"names":["daniel-e/tetros","daniel-e"]}`},
	},
	"git": {
		{tool: "git_status", arguments: `{"repo_path":"."}`},
		{tool: "git_log", arguments: `{"repo_path":".","max_count":30}`},
		{tool: "git_diff_unstaged", arguments: `{"repo_path":"."}`, verbatim: true},
	},
	"sqlite": {
		{tool: "describe_table", arguments: `{"table_name":"tracks"}`},
		{"read_query", `{"query":"SELECT * FROM tracks"}`, false, `max_by(.Milliseconds).Name`, "Sleeping Village"},
		{tool: "read_query", arguments: `{"query":"SELECT Name, Composer FROM tracks WHERE GenreId = 1"}`},
		{tool: "read_query", arguments: `{"query":"SELECT AlbumId, count(*) AS tracks, sum(Bytes) AS bytes FROM tracks GROUP BY 1"}`},
	},
	"fetch": {
		{"fetch", `{"url":"URL/gh-pulls.json","max_length":900000}`, false, `map({number, title, state})`, "Create 1"},
		{"fetch", `{"url":"URL/k8s-events.json","max_length":900000}`, false, `[.items[] | select(.type == "Warning").reason] | unique`, "BackOff"},
		{"fetch", `{"url":"URL/gmaps-directions.json","max_length":900000}`, false, `[.routes[0].legs[].steps[].distance.value] | add`, "95042"},
	},
}
