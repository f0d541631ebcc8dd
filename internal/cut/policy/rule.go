package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// A Rule is what a policy file says about one tool. The zero Rule changes
// nothing, and an empty Format leaves alone a text from which nothing is cut.
type Rule struct {
	Policy
	MaxTokens      int    // a bound on all that the model is shown; 0 is none
	DropStructured bool   // move the structured data into the text
	KeepStructured bool   // never do so, even where that is known to be safe
	AutoStructured bool   // do so where that is known to be safe, although the rule is Named
	FieldsArgument bool   // let the agent choose fields in each call
	Verbatim       string // Always, Never or PerCall; if empty, Named decides
	Definition     string // Trim, Brief or Hide; empty keeps the definition

	// Named is set by [File.Rule] if the rule is for this very tool, rather than
	// a pattern's or a default. Its author is then taken to know the tool.
	Named bool
}

// The values of [Rule.Verbatim].
const (
	Always  = "true"
	Never   = "false"
	PerCall = "auto"
)

// The values of [Rule.Definition].
const (
	Trim  = "trim"
	Brief = "brief"
	Hide  = "hide"
)

// IsZero reports whether the rule says nothing.
func (r Rule) IsZero() bool { return len(r.Settings()) == 0 }

// ShapesResults reports whether the rule can change a result.
func (r Rule) ShapesResults() bool { return r.Format != "" || r.DropStructured || r.Omits() }

// Omits reports whether the rule can leave out fields or records.
func (r Rule) Omits() bool {
	return len(r.Fields) > 0 || len(r.Omit) > 0 || r.Limit > 0 || r.MaxTokens > 0 || r.FieldsArgument
}

// With returns the rule with the format, fields and caps that another sets. To ask
// for anything but a cap in tokens is to say that the text may be respelled.
func (r Rule) With(other Rule) Rule {
	r.Format, r.Limit, r.MaxTokens = cmp.Or(other.Format, r.Format), cmp.Or(other.Limit, r.Limit), cmp.Or(other.MaxTokens, r.MaxTokens)
	if len(other.Fields)+len(other.Omit) > 0 {
		r.Fields, r.Omit = other.Fields, other.Omit
	}
	if other.MaxTokens = 0; !other.IsZero() {
		r.Verbatim = Never
	}
	return r
}

// IsBrief reports whether the rule abridges the tool's definition.
func (r Rule) IsBrief() bool { return r.Definition == Brief }

// A Setting is one key of a rule, as a policy file names it.
type Setting struct {
	Key   string
	Value any // a string, a list of strings, an int or a bool
}

// Settings returns the keys that are set. Every spelling of a rule derives from it.
func (r Rule) Settings() []Setting {
	var settings []Setting
	add := func(isSet bool, key string, value any) {
		if isSet {
			settings = append(settings, Setting{key, value})
		}
	}
	add(r.Format != "", "format", r.Format)
	add(len(r.Fields) > 0, "fields", r.Fields)
	add(len(r.Omit) > 0, "omit", r.Omit)
	add(r.Limit > 0, "limit", r.Limit)
	add(r.MaxTokens > 0, "max_tokens", r.MaxTokens)
	add(r.DropStructured, "structured", "drop")
	add(r.KeepStructured, "structured", "keep")
	add(r.AutoStructured && !r.DropStructured, "structured", "auto")
	add(r.FieldsArgument, "fields_argument", true)
	add(r.Verbatim == Always || r.Verbatim == Never, "verbatim", r.Verbatim == Always)
	add(r.Verbatim == PerCall, "verbatim", PerCall)
	add(r.Definition != "", "definition", r.Definition)
	return settings
}

// Spell returns the value with each string as quote writes it.
func (s Setting) Spell(quote func(string) string, comma string) string {
	switch value := s.Value.(type) {
	case string:
		return quote(value)
	case []string:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = quote(item)
		}
		return "[" + strings.Join(items, comma) + "]"
	}
	return fmt.Sprint(s.Value)
}

// String words the rule for people, as in "format: toon, limit: 20". It is
// empty for the zero Rule.
func (r Rule) String() string {
	var parts []string
	for _, s := range r.Settings() {
		parts = append(parts, s.Key+": "+s.Spell(func(text string) string { return text }, ", "))
	}
	return strings.Join(parts, ", ")
}

// Stored is [Rule.JSON] for a rule that was in force, with a mark if it was not Named.
func (r Rule) Stored() string {
	if text := r.JSON(); text != "" && !r.Named {
		return strings.TrimSuffix(text, "}") + `,"named":false}`
	}
	return r.JSON()
}

// JSON returns the rule as an object. It is empty for the zero Rule.
func (r Rule) JSON() string {
	quote := func(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }
	var members []string
	for _, s := range r.Settings() {
		members = append(members, quote(s.Key)+":"+s.Spell(quote, ","))
	}
	if members == nil {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}
