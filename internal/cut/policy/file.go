package policy

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// FileVersion is the version of policy files that this program reads.
const FileVersion = 1

// LoadRules reads a policy file, which is YAML and so may be JSON. Its error
// joins every fault in the file, each with its line and column.
func LoadRules(path string) (Rules, error) {
	config, err := input.LoadSettings(path)
	if err != nil {
		return nil, err
	}
	f := fileReader{config}
	rules := f.file(config.Root)
	if err := config.Err(); err != nil {
		return nil, err
	}
	return rules, nil
}

type fileReader struct{ *settings.File }

func (f *fileReader) file(root tape.Value) Rules {
	if !root.Is(tape.Object) {
		f.Faultf(root, "a policy starts with the lines \"version: %d\" and \"tools:\"", FileVersion)
		return nil
	}
	switch version := root.Get("version"); {
	case !version.Exists():
		f.Faultf(root, "the version is missing; add the line \"version: %d\"", FileVersion)
	case !version.IsScalar() || !tape.IsNumber(version.Text()) || !tape.SameNumber(version.Text(), []byte(strconv.Itoa(FileVersion))):
		f.Faultf(version, "this tokpare reads policies of version %d, not %s", FileVersion, version)
		return nil
	}
	f.CheckKeys(root, "version", "tools")
	rules := make(Rules)
	for tool := range f.mapping(root.Get("tools"), "tools must map each tool's name to its rule").Children() {
		if rule := f.rule(tool); !rule.IsZero() {
			rules[string(tool.Key())] = rule
		}
	}
	return rules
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

func (f *fileReader) rule(tool tape.Value) Rule {
	v := f.mapping(tool, fmt.Sprintf("the rule for %s must be keys and values, such as \"format: toon\"", tool.Key()))
	f.CheckKeys(v, "format", "fields", "omit", "limit", "max_tokens", "structured", "fields_argument")
	return Rule{
		Policy: Policy{
			Format: f.format(v.Get("format")),
			Fields: f.paths(v.Get("fields")), Omit: f.paths(v.Get("omit")),
			Limit: f.positive(v.Get("limit")), MaxTokens: f.positive(v.Get("max_tokens")),
		},
		DropStructured: f.choice(v.Get("structured"), "drop", "keep"),
		FieldsArgument: f.choice(v.Get("fields_argument"), "true", "false"),
	}
}

func (f *fileReader) format(v tape.Value) string {
	if !v.Exists() {
		return ""
	}
	if v.Str() == "" {
		f.Faultf(v, "format must be a format's name, such as toon, not %s", v)
	} else if err := (Policy{Format: v.Str()}).Validate(); err != nil {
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
	} else if err := (Policy{Fields: paths}).Validate(); err != nil {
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

func (f *fileReader) choice(v tape.Value, yes, no string) bool {
	if !v.Exists() {
		return false
	}
	if !v.IsScalar() || string(v.Text()) != yes && string(v.Text()) != no {
		f.Faultf(v, "%s must be %s or %s, not %s", v.Key(), yes, no, v)
		return false
	}
	return string(v.Text()) == yes
}
