// Package harm recognises the calls whose results must not be respelled: an agent
// edits a file by quoting what it read, and a script parses what it gets.
//
// A wrong yes costs some tokens, and a wrong no breaks an edit, so it leans to yes.
package harm

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// The kinds of call that need care. Others have the empty kind. They are stored.
const (
	Verbatim = "verbatim" // it gives the text of files, or a diff
	Search   = "search"   // it gives lines of files, whose paths may be folded
	Command  = "command"  // it runs a command that shows no file, but the next may
	Script   = "script"   // a program gets the result, not the model
)

// A Call is what is known of one. Any member may be empty.
type Call struct {
	ID, Tool, Description string
	Arguments             rawjson.Value
}

// Kind returns the kind of a call.
func Kind(c Call) string {
	// In Codex's code mode the model writes a program, whose own calls have such IDs.
	if strings.HasPrefix(c.ID, "exec-") {
		return Script
	}
	name := wordsOf(c.Tool)
	command, runs := commandOf(c.Arguments)
	switch {
	case readsByName(name):
		return Verbatim
	case name.has("grep", "ripgrep", "rg"):
		return Search
	case !name.has(aboutFiles...) && (readsByDescription(c.Description) && !runs || namesFile(c.Arguments, 0)):
		return Verbatim
	case runs:
		return kindOfCommand(command)
	}
	return ""
}

type words []string

func (w words) has(wanted ...string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(wanted, word) })
}

// wordsOf splits snake_case, camelCase and prose alike.
func wordsOf(text string) words {
	var spaced strings.Builder
	previous := ' '
	for _, c := range text {
		if !unicode.IsLetter(c) {
			c = ' '
		} else if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		previous = c
		spaced.WriteRune(unicode.ToLower(c))
	}
	return strings.Fields(spaced.String())
}

var (
	readVerbs = []string{"read", "reads", "view", "views", "open", "opens", "show", "shows", "get", "gets", "fetch", "fetches", "load", "loads",
		"download", "downloads", "print", "prints", "display", "displays", "return", "returns", "retrieve", "retrieves", "head", "tail"}
	// aboutFiles mark a tool that takes a file, but does not give its text.
	aboutFiles = []string{"info", "metadata", "stat", "stats", "list", "search", "find", "tree", "query", "sql", "directory", "analyze", "analyse"}
)

func readsByName(name words) bool {
	switch {
	case name.has("diff", "diffs", "patch", "blame", "cat", "readfile", "editor", "edit") && !name.has("api"), name.has("git") && name.has("show"),
		name.has("read") && name.has("file", "files"):
		return true
	case name.has(aboutFiles...):
		return false
	case len(name) == 1 && name.has("read", "view", "open"):
		return true
	}
	return name.has(readVerbs...) && name.has("file", "files", "contents", "blob", "source", "code", "raw", "notebook", "snippet", "gist") ||
		name.has("read") && name.has("text", "config", "lines", "document", "note")
}

// readsByDescription goes by the first sentence, since later ones often tell of other tools.
func readsByDescription(description string) bool {
	const longest = 300
	sentence, _, _ := strings.Cut(strings.TrimSpace(description[:min(len(description), longest)]), ". ")
	said := wordsOf(sentence)
	return said.has("diff", "diffs") || said.has("file", "files") &&
		(said.has("read", "reads") || said.has(readVerbs...) && said.has("contents", "content", "text", "lines")) ||
		said.has(readVerbs...) && said.has("source") && said.has("code")
}

// namesFile reports whether an argument, or a member of one, is the path of a file.
func namesFile(arguments rawjson.Value, depth int) bool {
	const deepest = 2
	for key, value := range arguments.Members() {
		name := wordsOf(key)
		if value.IsArray() {
			for first := range value.Children() {
				value = first.Value
				break
			}
		}
		isFile := name.has("file", "filename", "filepath") && !name.has("id", "key", "type")
		text := value.Str()
		isPath := isFile || strings.HasPrefix(text, "file://") || isSource(text) || name.has("path", "paths", "files") && hasExtension(text)
		if text != "" && isPath && !isContainer(text) || depth < deepest && namesFile(value, depth+1) {
			return true
		}
	}
	return false
}

// isSource reports whether a text names a file that people edit, whatever its
// argument is called. A web address does not, since APIs have such endings too.
func isSource(text string) bool {
	return !strings.ContainsAny(text, " \n") && !strings.HasPrefix(text, "http") &&
		words{strings.ToLower(path.Ext(text))}.has(".json", ".jsonc", ".jsonl", ".ipynb", ".md", ".yaml", ".yml", ".toml", ".py", ".ts")
}

// isContainer reports whether a file is of a kind that has no text to quote.
func isContainer(name string) bool {
	return words{strings.ToLower(path.Ext(name))}.has(".db", ".sqlite", ".sqlite3", ".duckdb", ".parquet", ".xlsx", ".xls", ".zip")
}

func hasExtension(name string) bool {
	extension := path.Ext(strings.ReplaceAll(name, `\`, "/"))
	return len(extension) > 1 && !strings.ContainsAny(extension, "?=& ")
}
