package harm

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// commandOf returns the shell command among a call's arguments.
func commandOf(arguments rawjson.Value) (command string, found bool) {
	for _, key := range []string{"command", "cmd", "commands", "script", "code"} {
		value := arguments.Get(key)
		parts := []string{value.Str()}
		for _, element := range append(value.Elements(), arguments.Get("args").Elements()...) {
			parts = append(parts, element.Str())
		}
		if command = strings.TrimSpace(strings.Join(parts, " ")); value != nil && command != "" {
			return command, true
		}
	}
	return "", false
}

// kindOfCommand does not parse the shell's grammar. It looks for a program that
// shows files anywhere in what feeds a pipeline, so that it is also found behind
// sudo, ssh, sh -c or find -exec.
func kindOfCommand(command string) string {
	if callsReader(command) {
		return Verbatim
	}
	kind := Command
	pipelines := strings.FieldsFunc(strings.ReplaceAll(command, "||", ";"), func(c rune) bool { return c == ';' || c == '&' || c == '\n' })
	for _, pipeline := range pipelines {
		for i, stage := range strings.Split(pipeline, "|") {
			said := programsIn(stage)
			switch {
			case i > 0 && !said.has("xargs", "do", "parallel") && !strings.Contains(stage, "$(") && !showsDiff(said) && !slices.ContainsFunc(said, isSource):
			case said.has(fileShowers...), showsDiff(said), printsFile(stage, said), strings.Contains(stage, "<") && !strings.Contains(stage, "<<"):
				return Verbatim
			case said.has("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "findstr", "select-string"):
				kind = Search
			}
		}
	}
	return kind
}

// callsReader reports whether code that a model wrote calls a tool that reads files,
// as in Codex's tools.mcp__fs__read_file({...}).
func callsReader(code string) bool {
	for _, call := range strings.Split(code, "tools.")[1:] {
		if name, _, found := strings.Cut(call, "("); found && !strings.ContainsAny(name, " \n") && readsByName(wordsOf(name)) {
			return true
		}
	}
	return false
}

var fileShowers = []string{
	"cat", "zcat", "bat", "batcat", "tac", "nl", "head", "tail", "less", "more", "sed", "awk", "gawk", "perl", "cut", "sort", "uniq", "paste",
	"pr", "fold", "expand", "strings", "tee", "dd", "jq", "yq", "json.tool", "prettier", "view", "type", "get-content", "gc",
	"bzcat", "xzcat", "zstdcat", "gunzip", "unzip", "base64", "iconv", "envsubst", "column", "comm", "dos2unix", "pygmentize",
	"open", "read_text", "readfile", "readfilesync", "readalltext",
	"tokpare", // whose output is already shaped
}

// printsFile knows the ways in which programs that have other uses show a file.
func printsFile(stage string, said words) bool {
	return strings.Contains(stage, "file://") || strings.Contains(stage, ".read(") || strings.Contains(stage, "require(") ||
		said.has("cp") && said.has("/dev/stdout") || said.has("tar") && (strings.Contains(stage, "O") || said.has("--to-stdout"))
}

func showsDiff(said words) bool {
	return said.has("diff", "sdiff", "patch", "colordiff", "difft") ||
		said.has("git", "hg", "svn", "jj") && said.has("show", "blame", "annotate", "cat-file", "format-patch", "range-diff", "diff-tree", "-p", "-u", "--patch")
}

// programsIn returns the words of a command that could name a program or a function.
func programsIn(stage string) words {
	said := words(strings.FieldsFunc(strings.ToLower(stage), func(c rune) bool { return strings.ContainsRune(" \t\r\"'`(){}$,", c) }))
	for i, word := range said {
		word = strings.TrimSuffix(strings.TrimPrefix(word, `\`), ".exe")
		if _, program, found := strings.Cut(word, "bin/"); found {
			word = program
		} else if slash := strings.LastIndexAny(word, `/\`); i == 0 && slash >= 0 {
			word = word[slash+1:]
		} else if dot := strings.LastIndexByte(word, '.'); dot >= 0 && strings.HasPrefix(word[dot+1:], "read") {
			word = word[dot+1:]
		}
		said[i] = word
	}
	// "gh issue view" and "find -type f" show no file; "view" and "type" do only as the program.
	for i := 1; i < len(said); i++ {
		if said[i:i+1].has("view", "type", "open", "sort", "more", "gc", "pr") && !strings.Contains(stage, said[i]+"(") {
			said[i] = ""
		}
	}
	return said
}
