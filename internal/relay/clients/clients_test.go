package clients

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// A home is a user's, with a project in it.
type home struct {
	*testing.T
	Scope
}

var usual = Options{Program: "/opt/bin/tokpare"}

func newHome(t *testing.T, files map[string]string) home {
	dir := identity(t.TempDir())
	h := home{t, Scope{Places: Places{Home: dir, Apps: filepath.Join(dir, "apps"), Project: filepath.Join(dir, "work")}}}
	for name, text := range files {
		h.write(name, text)
	}
	return h
}

func (h home) check(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

func (h home) write(name, text string) {
	h.check(os.MkdirAll(filepath.Dir(h.inHome(name)), 0o755))
	h.check(os.WriteFile(h.inHome(name), []byte(text), 0o644))
}

func (h home) text(name string) string {
	text, err := os.ReadFile(h.inHome(name))
	h.check(err)
	return string(text)
}

// edit replaces a text in a file, as its user might.
func (h home) edit(name, old, replacement string) {
	if h.Helper(); !strings.Contains(h.text(name), old) {
		h.Fatalf("no %q in\n%s", old, h.text(name))
	}
	h.write(name, strings.Replace(h.text(name), old, replacement, 1))
}

func (h home) files() map[string]string {
	files := make(map[string]string)
	h.check(fs.WalkDir(os.DirFS(h.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = h.text(name)
		}
		return err
	}))
	return files
}

func (h home) want(files map[string]string) {
	if h.Helper(); !maps.Equal(h.files(), files) {
		h.Fatalf("got\n%v\nwant\n%v", h.files(), files)
	}
}

func (h home) apply(plan *Plan, err error) *Plan {
	h.Helper()
	h.check(err)
	plan.Apply(h.Context())
	h.check(plan.Err())
	return plan
}

func (h home) wrap(opts Options) *Plan { h.Helper(); return h.apply(Wrap(h.Scope, opts)) }
func (h home) unwrap() *Plan           { h.Helper(); return h.apply(Unwrap(h.Scope)) }

func steps(p *Plan) (all []Step) {
	for _, c := range p.Changes {
		all = append(all, c.Steps...)
	}
	return all
}

// A typist writes settings in a layout of chance.
type typist struct{ *rand.Rand }

func (r typist) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r typist) list(open, end string, gaps []string, items ...string) string {
	text := open + r.pick(gaps...)
	for i, item := range items {
		if text += item + r.pick("", "", r.pick(gaps...)); i < len(items)-1 || r.IntN(4) == 0 {
			text += "," + r.pick(gaps...)
		}
	}
	return text + end
}

func (r typist) some(required string, optional ...string) []string {
	items := append(slices.DeleteFunc(optional, func(string) bool { return r.IntN(2) == 0 }), required)
	r.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (r typist) json() string {
	gaps := []string{"", " ", "\n", "\n    ", "\n\t", " // a, \"b\" ]\n  ", " /* } */ "}
	object := func(members ...string) string { return r.list("{", "}", gaps, members...) }
	array := func(elements ...string) string { return r.list("[", "]", gaps, elements[:r.IntN(len(elements)+1)]...) }
	local := object(r.some(`"command":`+r.pick(gaps...)+r.pick(`"npx"`, `"C:\\Program Files\\\u0073.exe"`, `"${HOME}/s"`),
		`"args": `+array(`"--"`, `"--url"`, `"${KEY:-x}"`), `"env":`+object(`"A": "1"`), `"type": "stdio"`)...)
	remote := object(r.some(`"httpUrl": "http:\/\/localhost:9/mcp"`, `"type":"Streamable-HTTP"`, `"timeout": 1e3`,
		`"headers": `+object(r.some(`"Authorization": "Bearer ${KEY}"`, `"X-Team":"a"`)...))...)
	event := `"AfterTool": ` + array(object(`"hooks": `+array(`{"command": "lint"}`)))
	hooks := r.pick(object(), object(event), object(`"BeforeTool": []`))
	return r.pick("", "\ufeff", "// mine\n") + object(r.some(`"mcpServers": `+object(`"a": `+local, `"b c": `+remote), `"hooks": `+hooks, `"n": 1.0`)...) + r.pick("", "\n")
}

func (r typist) toml() string {
	table := func(name string, pairs []string) string {
		prefix, text := "", "[mcp_servers."+name+"]\n"
		switch r.IntN(3) {
		case 0:
			return name + " = " + r.list("{", "}", []string{"", " "}, pairs...) + "\n"
		case 1:
			prefix, text = name+".", ""
		}
		for _, pair := range pairs {
			text += r.pick("", "  ") + prefix + pair + r.pick("\n", " # [x]\n", "\n\n")
		}
		return text
	}
	args := r.list("[", "]", []string{"", " ", "\n  ", " # ]\n"}, []string{`"-y"`, `'''x'''`}[:r.IntN(3)]...)
	tables := []string{
		table("a", r.some(r.pick(`command = "npx"`, `"command"='C:\s'`), "args = "+args, `env.A = "1"`)),
		table(`"b c"`, r.some(`url = 'http://localhost:9'`, `bearer_token_env_var = "KEY"`, `http_headers.X-A = "1"`, `http_headers."X-B" = '2'`)),
	}
	if strings.HasPrefix(tables[0], "[") {
		slices.Reverse(tables) // a header ends the table above it
	}
	return "[mcp_servers]\n" + strings.TrimSuffix(strings.Join(tables, ""), r.pick("", "\n"))
}

func TestUnwrapRestoresAnyLayout(t *testing.T) {
	r, withHooks := typist{rand.New(rand.NewPCG(1, 2))}, Options{Program: "/opt/my tools/tokpare", Hooks: true, Policy: "/p.yaml"}
	h := newHome(t, nil)
	for range 100 {
		newline := r.pick("\n", "\r\n")
		files := map[string]string{
			".gemini/settings.json": strings.ReplaceAll(r.json(), "\n", newline),
			".codex/config.toml":    strings.ReplaceAll(r.toml(), "\n", newline),
		}
		for name, text := range files {
			h.write(name, text)
		}
		for _, step := range steps(h.wrap(withHooks)) {
			if step.Action != Wrapped && step.Action != Installed {
				t.Fatalf("%v in %v", step, files)
			}
		}
		wrapped := h.files()
		h.wrap(withHooks)
		h.want(wrapped)
		h.unwrap()
		h.want(files)
	}
}

func TestEveryClientIsFound(t *testing.T) {
	h := newHome(t, nil)
	for _, c := range catalog {
		text := fmt.Sprintf(`{%q: {"s": {"command": "%s"}}}`, c.keys[0], c.ID)
		if isTOML(c.project) {
			text = `mcp_servers.s.command = "codex"`
		}
		h.write(strings.TrimPrefix(c.user(h.Places), h.Home), text)
		if c.project != "" {
			h.write("work/"+c.project, text)
		}
	}
	files := h.files()
	if plan := h.wrap(usual); plan.Files() != 14 {
		t.Errorf("wrapped %d files, want 14", plan.Files())
	}
	status, err := Inspect(h.Scope, usual)
	h.check(err)
	for name, entries := range status.byName {
		if want := "s-" + entries[0].Client; name != want && name != "s" || entries[len(entries)-1].Client != entries[0].Client {
			t.Errorf("%s is the name of %+v", name, entries)
		}
	}
	h.Project = h.Home // another folder
	h.unwrap()
	h.want(files)
}

const oneServer = `{"mcpServers": {"a": {"command": "npx"}}}`

func TestUnwrapKeepsLaterEdits(t *testing.T) {
	h := newHome(t, map[string]string{".claude.json": oneServer})
	h.wrap(Options{Program: usual.Program, Hooks: true})
	h.edit(".claude.json", `"npx"]`, `"bunx", "-y"], "env": {"K": "v"}`)
	h.edit(".claude.json", `"--",`, `"--capture", "--",`)
	h.edit(".claude.json", `{"a": `, `{"new": {"command": "x"}, "renamed": `)
	h.edit(".claude/settings.json", "{\n", "{\n  \"model\": \"m\",\n")
	h.unwrap()
	h.want(map[string]string{
		".claude.json":          `{"mcpServers": {"new": {"command": "x"}, "renamed": {"command": "bunx", "args": ["-y"], "env": {"K": "v"}}}}`,
		".claude/settings.json": "{\n  \"model\": \"m\"\n}\n",
	})
}

func TestUnwrapAfterTheClientHasIndented(t *testing.T) {
	h := newHome(t, map[string]string{".claude.json": `{"mcpServers": {"a": {"command": "x", "args": []}, "b": {"command": "y"}}}`})
	indent := func() {
		var text bytes.Buffer
		h.check(json.Indent(&text, []byte(h.text(".claude.json")), "", "  "))
		h.write(".claude.json", text.String())
	}
	indent()
	files := h.files()
	h.wrap(usual)
	indent()
	h.unwrap()
	h.want(files)
}

func TestUnwrapNeedsNoReceipt(t *testing.T) {
	files := map[string]string{
		".claude.json":          `{"mcpServers": {"a": {"command": "npx"}, "r": {"type": "http", "url": "https://r.example", "headers": {"X-Key": "s3cret"}}}}`,
		".claude/settings.json": `{"model": "m"}`,
	}
	h := newHome(t, files)
	plan := h.wrap(Options{Program: usual.Program, Hooks: true})
	if everything := fmt.Sprint(h.files(), steps(plan)); strings.Count(everything, "s3cret") != 1 {
		t.Errorf("the secret was copied: %s", everything)
	}
	h.check(os.RemoveAll(h.Apps))
	h.unwrap()
	h.want(files)
}

func TestOfTwoEntriesWithOneKeyTheLastIsWrapped(t *testing.T) {
	files := map[string]string{".cursor/mcp.json": `{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y", "args": []}}}`}
	h := newHome(t, files)
	if got := steps(h.wrap(usual)); len(got) != 2 || got[0].Action != LeftAlone || !strings.HasSuffix(got[1].Detail, "--name a -- y") {
		t.Errorf("got %v", got)
	}
	if h.unwrap(); !maps.Equal(h.files(), files) {
		t.Errorf("unwrapping left %v", h.files())
	}
}

func TestWhatIsLeftAlone(t *testing.T) {
	for entry, why := range map[string]string{
		`{"command": "tokpare", "args": ["proxy", "--auto", "--name", "a", "--", "x"]}`: "yourself",
		`{"command": "npx", "args": ["-y", "tokpare@1", "proxy", "--", "x"]}`:           "yourself",
		`{"command": "npx -y server"}`:                                                  "holds arguments",
		`{"command": "~/bin/server"}`:                                                   "full path",
		`{"command": "x", "args": "-y"}`:                                                "not a list",
		`{"command": null}`:                                                             "not the name",
		`null`:                                                                          "no command",
		`{"type": "sse", "url": "http://localhost/"}`:                                   "SSE",
		`{"url": "http://localhost/sse"}`:                                               "SSE",
		`{"url": "http://localhost/${API_TOKEN}/mcp"}`:                                  "secret",
		`{"type": "ws", "url": "ws://localhost/"}`:                                      "ws",
		`{"url": "http://localhost/mcp?key=1"}`:                                         "secret",
		`{"url": "http://localhost/", "oauth": {}}`:                                     `"oauth"`,
		`{"url": "http://localhost/", "headers": {"A": ""}}`:                            "empty",
		`{"url": "https://r.example", "headers": {"X-A": "1"}}`:                         "signed in",
	} {
		files := map[string]string{".cursor/mcp.json": `{"mcpServers": {"a": ` + entry + `}}`}
		h := newHome(t, files)
		if got := steps(h.wrap(usual)); len(got) != 1 || got[0].Action != LeftAlone || !strings.Contains(got[0].Detail, why) {
			t.Errorf("%s: got %v, want it left alone for %q", entry, got, why)
		}
		h.unwrap()
		h.want(files)
	}
}

func TestRemoteServerThatMaySignIn(t *testing.T) {
	h := newHome(t, map[string]string{".cursor/mcp.json": `{"mcpServers": {"r": {"url": "https://r.example"}}}`})
	h.wrap(Options{Program: "/tokpare", AllRemote: true})
	want := `{"mcpServers": {"r": {"command": "/tokpare", "args": ["proxy", "--auto", "--name", "r", "--url", "https://r.example"]}}}`
	if got := h.text(".cursor/mcp.json"); got != want {
		t.Errorf("got %s", got)
	}
	h.edit(".cursor/mcp.json", `]`, `], "env": {"A": "1"}`)
	if got := steps(h.unwrap()); got[0].Action != LeftAlone {
		t.Errorf("a variable was dropped: %v", got)
	}
}

func TestWrapAgainUpdates(t *testing.T) {
	files := map[string]string{".claude.json": oneServer}
	h := newHome(t, files)
	h.wrap(Options{Program: "/old/tokpare", Hooks: true, Store: "/a.db", Labels: "user=ann,host=desk"})
	h.wrap(Options{Program: "/new/tokpare", Hooks: true, Policy: "/p.yaml"})
	for name, want := range map[string]string{
		".claude.json":          `"/new/tokpare", "args": ["proxy", "--auto", "--name", "a", "--policy", "/p.yaml", "--db", "/a.db", "--label", "user=ann,host=desk", "--", "npx"]`,
		".claude/settings.json": `"/new/tokpare hook claude-code --db /a.db --label user=ann,host=desk --policy /p.yaml --auto"`,
	} {
		if !strings.Contains(h.text(name), want) {
			t.Errorf("no %s in %s", want, h.text(name))
		}
	}
	h.unwrap()
	h.want(files)
}

func TestStatusCountsOnlyItsOwnLabels(t *testing.T) {
	h := newHome(t, map[string]string{".claude.json": oneServer})
	h.wrap(Options{Program: "/bin/tokpare", Labels: "user=ann"})
	status, err := Inspect(h.Scope, Options{})
	if err != nil {
		t.Fatal(err)
	}
	summary := meter.Summary{Sums: []*meter.Sum{{}, {}}}
	for i, user := range []string{"ann", "bo"} {
		summary.Sums[i].Source, summary.Sums[i].Calls = meter.Source{Server: "a", Labels: meter.Labels{User: user}}, 1
	}
	if status.Add(&summary); status.Total.Calls != 1 {
		t.Errorf("counted %d calls; want Ann's one", status.Total.Calls)
	}
}

func TestOtherHooksStay(t *testing.T) {
	for command, want := range map[string]Action{"/bin/rival hook claude-code": Installed, "/bin/tokpare hook claude-code": LeftAlone} {
		files := map[string]string{".claude/settings.json": `{"hooks": {"PostToolUse": [{"hooks": [{"command": "` + command + `"}]}]}}`}
		h := newHome(t, files)
		if got := steps(h.wrap(Options{Program: "/bin/renamed", Hooks: true})); got[0].Action != want {
			t.Errorf("beside %s: got %v", command, got)
		}
		h.unwrap()
		h.want(files)
	}
}

func TestBlankFilesComeBack(t *testing.T) {
	files := map[string]string{".claude/settings.json": "", ".gemini/settings.json": "\ufeff \n", ".cursor/mcp.json": "{}"}
	h := newHome(t, files)
	h.wrap(Options{Program: usual.Program, Hooks: true})
	for _, name := range []string{".claude/settings.json", ".gemini/settings.json", ".cursor/hooks.json"} {
		if text := h.text(name); !json.Valid([]byte(text)) || !strings.Contains(text, "tokpare hook") {
			t.Errorf("%s is %s", name, text)
		}
	}
	h.unwrap()
	h.want(files)
}

func TestLinksAndPermissionsStay(t *testing.T) {
	h := newHome(t, map[string]string{"dotfiles/mcp.json": oneServer, "work/x": ""})
	h.check(os.Chmod(h.inHome("dotfiles/mcp.json"), 0o640))
	for _, link := range []string{".claude.json", "work/.mcp.json"} {
		h.check(os.Symlink(h.inHome("dotfiles/mcp.json"), h.inHome(link)))
	}
	h.wrap(usual)
	link, _ := os.Lstat(h.inHome(".claude.json"))
	target, _ := os.Stat(h.inHome(".claude.json"))
	if text := h.text("dotfiles/mcp.json"); link.Mode()&fs.ModeSymlink == 0 || target.Mode() != 0o640 || strings.Count(text, "proxy") != 1 {
		t.Errorf("the link is %v, and leads to %v %s", link.Mode(), target.Mode(), text)
	}
}

func TestClientSavesWhileUserReads(t *testing.T) {
	h := newHome(t, map[string]string{".claude.json": oneServer})
	plan, err := Wrap(h.Scope, usual)
	h.edit(".claude.json", "{", `{"starts": 2, `)
	h.apply(plan, err)
	if text := h.text(".claude.json"); !strings.Contains(text, "starts") || !strings.Contains(text, "proxy") {
		t.Errorf("got %s", text)
	}
}

func TestProjectEntryIsStartedOnlyAsItWasWrapped(t *testing.T) {
	h := newHome(t, map[string]string{"work/.mcp.json": oneServer})
	program, err := os.Executable()
	h.check(err)
	isToStart := func() bool {
		status, err := Inspect(h.Scope, usual)
		h.check(err)
		return status.Servers[0].trial != nil
	}
	if h.wrap(Options{Program: program}); !isToStart() {
		t.Error("an entry that the user wrapped is not tried")
	}
	if h.edit("work/.mcp.json", "npx", "other"); isToStart() {
		t.Error("an entry that someone has changed is tried")
	}
}

func TestServerListsAreFoundAcrossReads(t *testing.T) {
	const state = `{"a": "mcpServers", "mcpServers" : {"x": {"y": "}"}}, "p": {"mcpServers":{}}, "mcpServers": {"torn`
	lists, found := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(state))), ""
	for lists.Split(nextServerList); lists.Scan(); {
		found += lists.Text()
	}
	if want := `{"x": {"y": "}"}}{}`; found != want {
		t.Errorf("got %s, want %s", found, want)
	}
}

func TestProxied(t *testing.T) {
	h := newHome(t, map[string]string{"work/.mcp.json": `{"mcpServers": {"shared": {"command": "x"}}}`})
	h.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"mine": {"command": "x"}, "remote": {"url": "https://r.example"}}, "projects": {
		%q: {"mcpServers": {"here": {"command": "x"}}}, "/b": {"history": ["\"mcpServers\": {"], "mcpServers": {}}}}`, h.Project))
	h.wrap(usual)
	h.Project = filepath.Join(h.Project, "src")
	if got, want := catalog[0].Proxied(h.Places), []string{"mine", "here", "shared"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
