package policy

import (
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// Rules holds a rule for each tool's name, or pattern of names.
type Rules map[string]Rule

// A Scope is the rules for one server, or for any.
type Scope struct {
	Default *Rule
	Tools   Rules
}

// File is a whole policy. The nil File has no rules.
type File struct {
	Scope
	Servers map[string]Scope // by name or pattern
}

// Auto returns the policy that is safe for any tool: it leaves nothing out.
func Auto() *File {
	return &File{Scope: Scope{Default: &Rule{Policy: Policy{Format: "dense"}, Definition: Trim}}}
}

// ForAll returns the policy that has one rule for every tool.
func ForAll(rule Rule) *File { return &File{Scope: Scope{Default: &rule}} }

// ForTools returns the policy that has only these rules.
func ForTools(rules Rules) *File { return &File{Scope: Scope{Tools: rules}} }

// Rule returns the most specific rule for a tool, whole: the server's before the
// file's, and in each a name before a pattern before the default.
func (f *File) Rule(server, tool string) Rule {
	for _, scope := range f.scopes(server) {
		if key, found := closest(scope.Tools, tool); found {
			rule := scope.Tools[key]
			rule.Named = key == tool
			return rule
		} else if scope.Default != nil {
			return *scope.Default
		}
	}
	return Rule{}
}

// RulesFor yields every rule that a tool of the server could get, under its name
// or pattern, in a fixed order. A default's name is empty.
func (f *File) RulesFor(server string) iter.Seq2[string, Rule] {
	return func(yield func(string, Rule) bool) {
		for _, scope := range f.scopes(server) {
			for _, name := range slices.Sorted(maps.Keys(scope.Tools)) {
				if !yield(name, scope.Tools[name]) {
					return
				}
			}
			if scope.Default != nil {
				yield("", *scope.Default)
				return
			}
		}
	}
}

// Any reports whether some rule that a tool of the server could get passes a test.
func (f *File) Any(server string, test func(Rule) bool) bool {
	for _, rule := range f.RulesFor(server) {
		if test(rule) {
			return true
		}
	}
	return false
}

// ScopeOf returns a server's own rules, which are none if no name or pattern fits it.
func (f *File) ScopeOf(server string) Scope {
	if key, found := closest(f.Servers, server); found {
		return f.Servers[key]
	}
	return Scope{}
}

func (f *File) scopes(server string) []Scope {
	if f == nil {
		return nil
	} else if key, found := closest(f.Servers, server); found {
		return []Scope{f.Servers[key], f.Scope}
	}
	return []Scope{f.Scope}
}

// closest returns the key that is the name, or else the matching pattern with
// the most fixed characters.
func closest[V any](entries map[string]V, name string) (best string, found bool) {
	if _, found := entries[name]; found {
		return name, true
	}
	fixed := func(pattern string) int {
		return len(pattern) - strings.Count(pattern, "*") - strings.Count(pattern, "?")
	}
	for pattern := range entries {
		if IsPattern(pattern) && Matches(pattern, name) &&
			(!found || fixed(pattern) > fixed(best) || fixed(pattern) == fixed(best) && pattern < best) {
			best, found = pattern, true
		}
	}
	return best, found
}

// IsPattern reports whether a key stands for many names.
func IsPattern(key string) bool { return strings.ContainsAny(key, "*?") }

// Matches reports whether a name fits a pattern, in which * is any text and ? is
// one character.
func Matches(pattern, name string) bool {
	// path.Match would stop * at a slash, and give brackets a meaning.
	literal := strings.NewReplacer("/", "\x00", "[", `\[`, `\`, `\\`)
	matched, _ := path.Match(literal.Replace(pattern), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}
