// Package policyfile reads and writes policies as text.
package policyfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Version is the version of policy files that this program reads.
const Version = 1

// Parse reads a policy's text, which is YAML and so may be JSON.
func Parse(name string, text []byte) (*policy.File, error) {
	parsed, err := settings.Parse(name, text)
	if err != nil {
		return nil, err
	}
	return Read(parsed)
}

// Read reads a policy. Its error joins every fault in the file, each with its
// line and column.
func Read(parsed *settings.File) (*policy.File, error) {
	f := fileReader{parsed}
	file := f.file(parsed.Root)
	if err := parsed.Err(); err != nil {
		return nil, err
	}
	return file, nil
}

type fileReader struct{ *settings.File }

func (f *fileReader) file(root tape.Value) *policy.File {
	if !root.Is(tape.Object) {
		f.Faultf(root, "a policy starts with the lines \"version: %d\" and \"tools:\"", Version)
		return nil
	}
	switch version := root.Get("version"); {
	case !version.Exists():
		f.Faultf(root, "the version is missing; add the line \"version: %d\"", Version)
	case !version.IsScalar() || !tape.IsNumber(version.Text()) || !tape.SameNumber(version.Text(), []byte(strconv.Itoa(Version))):
		f.Faultf(version, "this tokpare reads policies of version %d, not %s", Version, version)
		return nil
	}
	f.CheckKeys(root, "version", "default", "tools", "servers")
	file := &policy.File{Scope: f.scope(root), Servers: make(map[string]policy.Scope)}
	for server := range f.mapping(root.Get("servers"), "servers must map each server's name to its default and tools").Children() {
		v := f.mapping(server, fmt.Sprintf("the server %s must have \"default:\" or \"tools:\" below it", server.Key()))
		f.CheckKeys(v, "default", "tools")
		file.Servers[string(server.Key())] = f.scope(v)
	}
	return file
}

// scope keeps a rule that says nothing, since that exempts its tool from the default.
func (f *fileReader) scope(v tape.Value) policy.Scope {
	scope := policy.Scope{Tools: make(policy.Rules)}
	if rule := v.Get("default"); rule.Exists() {
		scope.Default = new(f.rule(rule))
	}
	for tool := range f.mapping(v.Get("tools"), "tools must map each tool's name to its rule").Children() {
		name, rule := string(tool.Key()), f.rule(tool)
		rule.KeepStructured = rule.KeepStructured && policy.IsPattern(name) // a named tool keeps it anyway
		scope.Tools[name] = rule
	}
	return scope
}

// mapping returns v if it is one. A null is an empty one: it is what remains
// when every line below a key is a comment.
func (f *fileReader) mapping(v tape.Value, otherwise string) tape.Value {
	if v.Is(tape.Object) {
		return v
	}
	if v.Exists() && !v.Is(tape.Null) {
		f.Faultf(v, "%s", otherwise)
	}
	return tape.Value{}
}

func (f *fileReader) rule(tool tape.Value) policy.Rule {
	v := f.mapping(tool, fmt.Sprintf("the rule for %s must be keys and values, such as \"format: toon\"", tool.Key()))
	f.CheckKeys(v, "format", "fields", "omit", "limit", "max_tokens", "structured", "fields_argument", "verbatim", "definition")
	structured := f.choice(v.Get("structured"), "drop", "keep", "auto")
	rule := policy.Rule{
		Policy: policy.Policy{
			Format: f.format(v.Get("format")),
			Fields: f.paths(v.Get("fields")), Omit: f.paths(v.Get("omit")),
			Limit: f.positive(v.Get("limit")),
		},
		MaxTokens:      f.positive(v.Get("max_tokens")),
		DropStructured: structured == "drop", KeepStructured: structured == "keep", AutoStructured: structured == "auto",
		FieldsArgument: f.choice(v.Get("fields_argument"), "true", "false") == "true",
		Verbatim:       f.choice(v.Get("verbatim"), policy.Always, policy.Never, policy.PerCall),
	}
	if level := f.choice(v.Get("definition"), "keep", policy.Trim, policy.Brief, policy.Hide); level != "keep" {
		rule.Definition = level
	}
	return rule
}

func (f *fileReader) format(v tape.Value) string {
	if !v.Exists() {
		return ""
	}
	if v.Str() == "" {
		f.Faultf(v, "format must be a format's name, such as toon, not %s", v)
	} else if err := (policy.Policy{Format: v.Str()}).Validate(); err != nil {
		f.Faultf(v, "%w", err)
	}
	return v.Str()
}

// paths takes a list, or one line with commas as --fields does.
func (f *fileReader) paths(v tape.Value) []string {
	var paths []string
	switch {
	case !v.Exists():
		return nil
	case v.Is(tape.String):
		for path := range strings.SplitSeq(v.Str(), ",") {
			paths = append(paths, strings.TrimSpace(path))
		}
	case v.Is(tape.Array):
		for element := range v.Children() {
			if !element.IsScalar() || element.Is(tape.Null) {
				f.Faultf(element, "a field is a dotted path, such as user.login, not %s", element)
				return nil
			}
			paths = append(paths, string(element.Text()))
		}
	}
	if len(paths) == 0 {
		f.Faultf(v, "%s must list at least one field, as in [id, user.login]", v.Key())
	} else if err := (policy.Policy{Fields: paths}).Validate(); err != nil {
		f.Faultf(v, "%w", err)
	}
	return paths
}

func (f *fileReader) positive(v tape.Value) int {
	if !v.Exists() {
		return 0
	}
	if v.IsScalar() {
		if n, err := strconv.Atoi(string(v.Text())); err == nil && n > 0 {
			return n
		}
	}
	f.Faultf(v, "%s must be a whole number above 0, not %s; leave it out for no cap", v.Key(), v)
	return 0
}

func (f *fileReader) choice(v tape.Value, choices ...string) string {
	if !v.Exists() {
		return ""
	}
	if !v.IsScalar() || !slices.Contains(choices, string(v.Text())) {
		f.Faultf(v, "%s must be %s, not %s", v.Key(), words.List(choices, "or"), v)
		return ""
	}
	return string(v.Text())
}
