// Package clients puts the proxy before the servers in MCP clients' settings,
// installs agents' hooks, and takes both out again.
//
// An edit moves what was there and copies nothing: a server's command becomes an
// argument, and a header becomes a variable, each spelled as it was. So the file
// itself holds all that is needed to undo it, and the user may go on editing. A
// receipt adds what the file cannot say, such as that it had no "args" before.
package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// A Client is a program that keeps a list of MCP servers.
type Client struct {
	ID, Name string

	user     func(Places) string // the file of the user's own servers
	project  string              // the file of a project's, from its folder
	keys     []string            // under which the servers are
	urlKeys  []string            // that give a remote server's address, the usual one first
	headers  string              // the key of a remote server's headers
	expands  bool                // it fills in ${VARIABLE}
	hookFile *hookFile
}

const usualKey = "mcpServers"

var catalog = []*Client{
	{
		ID: "claude-code", Name: "Claude Code", project: ".mcp.json", keys: []string{usualKey},
		urlKeys: []string{"url"}, headers: "headers", expands: true,
		user: func(p Places) string { return filepath.Join(cmp.Or(p.ClaudeConfig, p.Home), ".claude.json") },
		hookFile: &hookFile{
			path: func(p Places) string {
				return filepath.Join(cmp.Or(p.ClaudeConfig, p.inHome(".claude")), "settings.json")
			},
			event: "PostToolUse", matcher: "^(Bash|PowerShell|Grep|Glob|Read|WebFetch|mcp__.*)$", timeout: 10,
			does: "shapes and records results",
		},
	},
	{
		ID: "claude-desktop", Name: "Claude Desktop", keys: []string{usualKey},
		user: func(p Places) string { return filepath.Join(p.Apps, "Claude", "claude_desktop_config.json") },
	},
	{
		ID: "codex", Name: "Codex", project: ".codex/config.toml", keys: []string{"mcp_servers"},
		urlKeys: []string{"url"}, headers: "http_headers",
		user: func(p Places) string { return filepath.Join(p.codex(), "config.toml") },
		hookFile: &hookFile{
			path:  func(p Places) string { return filepath.Join(p.codex(), "hooks.json") },
			event: "PostToolUse", matcher: "^(Bash|mcp__.*)$", timeout: 10,
			does: "only records, once you trust it in Codex's /hooks",
		},
	},
	{
		ID: "cursor", Name: "Cursor", project: ".cursor/mcp.json", keys: []string{usualKey},
		urlKeys: []string{"url"}, headers: "headers", expands: true,
		user: func(p Places) string { return p.inHome(".cursor/mcp.json") },
		hookFile: &hookFile{
			path:  func(p Places) string { return p.inHome(".cursor/hooks.json") },
			event: "postToolUse", timeout: 10, isFlat: true, template: "{\n  \"version\": 1\n}\n",
			does: "records results, and shapes those of MCP if no server is wrapped",
		},
	},
	{
		ID: "gemini-cli", Name: "Gemini CLI", project: ".gemini/settings.json", keys: []string{usualKey},
		urlKeys: []string{"httpUrl", "url"}, headers: "headers", expands: true,
		user:     Places.gemini,
		hookFile: &hookFile{path: Places.gemini, event: "AfterTool", matcher: ".*", timeout: 10_000, does: "only records"},
	},
	{
		ID: "vscode", Name: "VS Code", project: ".vscode/mcp.json", keys: []string{"servers"},
		urlKeys: []string{"url"}, headers: "headers", expands: true,
		user: func(p Places) string { return filepath.Join(p.Apps, "Code", "User", "mcp.json") },
	},
	{
		ID: "windsurf", Name: "Windsurf", keys: []string{usualKey},
		urlKeys: []string{"serverUrl", "url"}, headers: "headers", expands: true,
		user: func(p Places) string { return p.inHome(".codeium/windsurf/mcp_config.json") },
	},
	{
		ID: "zed", Name: "Zed", project: ".zed/settings.json", keys: []string{"context_servers"},
		urlKeys: []string{"url"}, headers: "headers",
		user: func(p Places) string {
			switch runtime.GOOS {
			case "windows":
				return filepath.Join(p.Apps, "Zed", "settings.json")
			case "darwin":
				return p.inHome(".config/zed/settings.json")
			}
			return filepath.Join(p.Apps, "zed", "settings.json")
		},
	},
}

// other reads a file that the user named, and whose client is not known.
var other = &Client{
	ID: "other", Name: "Another client", keys: []string{usualKey, "servers", "context_servers", "mcp_servers"},
	urlKeys: []string{"url", "httpUrl", "serverUrl"}, headers: "headers", expands: true,
}

// IDs returns the ID of every client.
func IDs() []string {
	ids := make([]string, len(catalog))
	for i, c := range catalog {
		ids[i] = c.ID
	}
	return ids
}

// Lookup returns the client with an ID. Its error lists those that exist.
func Lookup(id string) (*Client, error) {
	for _, c := range catalog {
		if c.ID == id || c.ID == id+"-cli" {
			return c, nil
		}
	}
	return nil, fmt.Errorf("unknown client %q; use one of %s", id, strings.Join(IDs(), ", "))
}

// guess returns the client that keeps its servers in files named like this one.
func guess(path string, p Places) *Client {
	for _, c := range catalog {
		if path == c.user(p) || c.project != "" && strings.HasSuffix(filepath.ToSlash(path), "/"+c.project) ||
			isTOML(path) && isTOML(c.project) {
			return c
		}
	}
	return other
}

func isTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// Places are the folders in which settings are looked for.
type Places struct {
	Home    string
	Apps    string // the system's folder for applications' settings
	Project string

	ClaudeConfig, CodexHome, GeminiHome string // where the environment moves them
}

// FindPlaces returns those of this user, with the working directory as the project.
func FindPlaces() (p Places, err error) {
	p = Places{ClaudeConfig: os.Getenv("CLAUDE_CONFIG_DIR"), CodexHome: os.Getenv("CODEX_HOME"), GeminiHome: os.Getenv("GEMINI_CLI_HOME")}
	if p.Home, err = os.UserHomeDir(); err != nil {
		return p, err
	}
	if p.Apps, err = os.UserConfigDir(); err != nil {
		return p, err
	}
	p.Project, err = os.Getwd()
	return p, err
}

func (p Places) inHome(path string) string { return filepath.Join(p.Home, path) }

func (p Places) codex() string { return cmp.Or(p.CodexHome, p.inHome(".codex")) }

func (p Places) gemini() string {
	return filepath.Join(cmp.Or(p.GeminiHome, p.Home), ".gemini", "settings.json")
}

// short spells a path as a person would.
func (p Places) short(path string) string {
	if inside, err := filepath.Rel(p.Home, path); err == nil && filepath.IsLocal(inside) {
		return filepath.Join("~", inside)
	}
	return path
}
