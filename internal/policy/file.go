package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/input"
	"github.com/tokpare/tokpare/internal/tape"
)

// FileVersion is the version of policy files that this program reads.
const FileVersion = 1

// LoadRules reads a policy file, which is YAML and so may be JSON. Its error
// joins every fault in the file, each with its line and column.
func LoadRules(path string) (Rules, error) {
	doc, err := input.Load(path, input.Options{Format: "yaml", Positions: true})
	if err != nil {
		return nil, withoutFlagAdvice(err)
	}
	f := fileReader{name: doc.Name}
	rules := f.file(doc.Root)
	if len(f.faults) > 0 {
		return nil, errors.Join(f.faults...)
	}
	return rules, nil
}

// withoutFlagAdvice hides a cause from package input, which would otherwise
// recommend flags that apply to data files only.
func withoutFlagAdvice(err error) error {
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		at.Err = errors.New(at.Err.Error())
	}
	return err
}

type fileReader struct {
	name   string
	faults []error
}

func (f *fileReader) faultf(at tape.Value, format string, args ...any) {
	line, column := at.Position()
	cause := &tape.SyntaxError{Line: max(line, 1), Column: max(column, 1), Err: fmt.Errorf(format, args...)}
	f.faults = append(f.faults, &input.Error{Name: f.name, Err: cause})
}

func (f *fileReader) file(root tape.Value) Rules {
	if !root.Is(tape.Object) {
		f.faultf(root, "a policy starts with the lines \"version: %d\" and \"tools:\"", FileVersion)
		return nil
	}
	switch version := root.Get("version"); {
	case !version.Exists():
		f.faultf(root, "the version is missing; add the line \"version: %d\"", FileVersion)
	case !version.IsScalar() || !tape.IsNumber(version.Text()) || !tape.SameNumber(version.Text(), []byte(strconv.Itoa(FileVersion))):
		f.faultf(version, "this tokpare reads policies of version %d, not %s", FileVersion, version)
		return nil
	}
	f.checkKeys(root, "version", "tools")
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
		f.faultf(v, "%s", otherwise)
	}
	return tape.Value{}
}

func (f *fileReader) checkKeys(object tape.Value, known ...string) {
	for member := range object.Children() {
		key := string(member.Key())
		if slices.Contains(known, key) {
			continue
		}
		if near := Suggest(key, known); len(near) > 0 {
			f.faultf(member, "unknown key %q; did you mean %s?", key, near[0])
		} else {
			f.faultf(member, "unknown key %q; the keys here are %s", key, strings.Join(known, ", "))
		}
	}
}

func (f *fileReader) rule(tool tape.Value) Rule {
	v := f.mapping(tool, fmt.Sprintf("the rule for %s must be keys and values, such as \"format: toon\"", tool.Key()))
	f.checkKeys(v, "format", "fields", "omit", "limit", "max_tokens", "structured", "fields_argument")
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
		f.faultf(v, "format must be a format's name, such as toon, not %s", v)
	} else if err := (Policy{Format: v.Str()}).Validate(); err != nil {
		f.faultf(v, "%w", err)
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
				f.faultf(element, "a field is a dotted path, such as user.login, not %s", element)
				return nil
			}
			paths = append(paths, string(element.Text()))
		}
	}
	if len(paths) == 0 {
		f.faultf(v, "%s must list at least one field, as in [id, user.login]", v.Key())
	} else if err := (Policy{Fields: paths}).Validate(); err != nil {
		f.faultf(v, "%w", err)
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
	f.faultf(v, "%s must be a whole number above 0, not %s; leave it out for no cap", v.Key(), v)
	return 0
}

func (f *fileReader) choice(v tape.Value, yes, no string) bool {
	if !v.Exists() {
		return false
	}
	if !v.IsScalar() || string(v.Text()) != yes && string(v.Text()) != no {
		f.faultf(v, "%s must be %s or %s, not %s", v.Key(), yes, no, v)
		return false
	}
	return string(v.Text()) == yes
}
