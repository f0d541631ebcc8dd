//go:build peers

package workload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// A world is what the servers serve, all of it made from the real payloads.
type world struct {
	dir, url string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func payload(t *testing.T, name string) tape.Value {
	return testgen.Parse(t, string(testenv.ReadShared(t, "data", "payloads", name+".json")))
}

func indented(v tape.Value) string {
	w := tape.JSONWriter{Indent: 2}
	tape.Emit(&w, v)
	return string(w.Buf) + "\n"
}

const manifest = `{
  "name": "shop",
  "version": "1.4.0",
  "scripts": {
    "build": "tsc --project .",
    "test": "vitest run"
  },
  "dependencies": {
    "express": "^4.19.2",
    "zod": "^3.23.8"
  }
}
`

func (w world) write(t *testing.T, name, text string) {
	path := filepath.Join(w.dir, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func (w world) run(t *testing.T, args ...string) {
	if output, err := w.command(t, args).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", args[0], err, output)
	}
}

func (w world) command(t *testing.T, args []string) *exec.Cmd {
	const date = "2026-03-01T12:00:00Z"
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(w.dir, "repo"), []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.dir, "MEMORY_FILE_PATH=" + filepath.Join(w.dir, "memory.jsonl"),
		"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date, "GIT_CONFIG_NOSYSTEM=1",
	}
	return cmd
}

func newWorld(t *testing.T) world {
	api := httptest.NewServer(http.FileServer(http.Dir(testenv.Shared(t, "data", "payloads"))))
	t.Cleanup(api.Close)
	w := world{t.TempDir(), api.URL}
	w.write(t, "repo/package.json", manifest)
	w.write(t, "repo/deploy/dashboard.json", indented(payload(t, "grafana-dashboard")))
	for pod := range payload(t, "k8s-pods").Get("items").Children() {
		metadata := pod.Get("metadata")
		w.write(t, "repo/deploy/pods/"+metadata.Get("namespace").Str()+"/"+metadata.Get("name").Str()+".json", indented(pod))
	}
	var log, graph strings.Builder
	for entry := range payload(t, "mongod-logs").Children() {
		fmt.Fprintln(&log, entry)
	}
	w.write(t, "repo/logs/mongod.jsonl", log.String())
	for repo := range payload(t, "gh-search-repos").Get("items").Children() {
		fmt.Fprintf(&graph, `{"type":"entity","name":%s,"entityType":"repository","observations":[%s,"%s stars","created %s"]}`+"\n",
			repo.Get("full_name"), testgen.Quoted(repo.Get("description").Str()), repo.Get("stargazers_count"), repo.Get("created_at").Str())
		fmt.Fprintf(&graph, `{"type":"entity","name":%s,"entityType":%s,"observations":[%s]}`+"\n"+`{"type":"relation","from":%[1]s,"to":%[4]s,"relationType":"owns"}`+"\n",
			repo.Get("owner").Get("login"), repo.Get("owner").Get("type"), repo.Get("owner").Get("html_url"), repo.Get("full_name"))
	}
	w.write(t, "memory.jsonl", graph.String())
	w.commitAll(t)
	w.write(t, "tracks.json", payload(t, "sql-tracks").String())
	w.run(t, python(t), "-c", `import json, sqlite3
rows, db = json.load(open("../tracks.json")), sqlite3.connect("../music.db")
db.execute(f"CREATE TABLE tracks ({', '.join(rows[0])})")
db.executemany(f"INSERT INTO tracks VALUES ({', '.join('?' * len(rows[0]))})", [list(row.values()) for row in rows])
db.commit()`)
	return w
}

// commitAll gives the folder a history with real messages, and one change that is not staged.
func (w world) commitAll(t *testing.T) {
	git := []string{"git", "-c", "user.name=dev", "-c", "user.email=dev@example.com"}
	w.run(t, "git", "init", "-q", "-b", "main")
	w.run(t, "git", "add", ".")
	for i := range 30 {
		w.run(t, append(git, "commit", "-q", "--allow-empty", "-m", payload(t, "gh-commits").At(29-i).Get("commit").Get("message").Str())...)
	}
	w.write(t, "repo/deploy/dashboard.json", strings.ReplaceAll(indented(payload(t, "grafana-dashboard")), `"linewidth": 1`, `"linewidth": 2`))
}

func python(t *testing.T) string { return testenv.Peer(t, "workload", "python", "bin", "python") }

func (w world) server(t *testing.T, name string) []string {
	switch name {
	case "git":
		return []string{python(t), "-m", "mcp_server_git"}
	case "fetch":
		return []string{python(t), "-m", "mcp_server_fetch", "--ignore-robots-txt", "--allow-private-ips"} // for our own server, on loopback
	case "sqlite":
		return []string{"env", "PYTHONPATH=" + testenv.Peer(t, "workload", "sqlite"), python(t), "-c", "import mcp_server_sqlite as s; s.main()", "--db-path", "../music.db"}
	}
	return []string{"node", testenv.Peer(t, "mcp", "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js"), "."}
}

// compact writes JSON as a JavaScript client would.
func compact(t *testing.T, v any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(t, encoder.Encode(v))
	return strings.TrimSpace(text.String())
}
