package policy

import (
	"strconv"
	"strings"
)

// A Rule is what a policy file says about one tool. The zero Rule changes
// nothing, and an empty Format leaves alone a text from which nothing is cut.
type Rule struct {
	Policy
	DropStructured bool // move the structured data into the text
	FieldsArgument bool // let the agent choose fields in each call
}

// IsZero reports whether the rule changes nothing.
func (r Rule) IsZero() bool { return r.Format == "" && !r.DropStructured && !r.Omits() }

// Omits reports whether the rule can leave out fields or records.
func (r Rule) Omits() bool {
	return len(r.Fields) > 0 || len(r.Omit) > 0 || r.Limit > 0 || r.MaxTokens > 0 || r.FieldsArgument
}

// String words the rule on one line with the keys of a policy file, as in
// "format: toon, limit: 20". It is empty for the zero Rule.
func (r Rule) String() string {
	var parts []string
	add := func(isSet bool, key, value string) {
		if isSet {
			parts = append(parts, key+": "+value)
		}
	}
	add(r.Format != "", "format", r.Format)
	add(len(r.Fields) > 0, "fields", "["+strings.Join(r.Fields, ", ")+"]")
	add(len(r.Omit) > 0, "omit", "["+strings.Join(r.Omit, ", ")+"]")
	add(r.Limit > 0, "limit", strconv.Itoa(r.Limit))
	add(r.MaxTokens > 0, "max_tokens", strconv.Itoa(r.MaxTokens))
	add(r.DropStructured, "structured", "drop")
	add(r.FieldsArgument, "fields_argument", "true")
	return strings.Join(parts, ", ")
}

// ParseRule is the inverse of [Rule.String], which is how a store remembers the
// rule that was in force. It ignores what it cannot read.
func ParseRule(text string) Rule {
	var r Rule
	for text += ", "; text != ""; {
		key, rest, _ := strings.Cut(text, ": ")
		end := ", "
		if strings.HasPrefix(rest, "[") {
			rest, end = rest[1:], "], "
		}
		var value string
		value, text, _ = strings.Cut(rest, end)
		switch key {
		case "format":
			r.Format = value
		case "fields":
			r.Fields = strings.Split(value, ", ")
		case "omit":
			r.Omit = strings.Split(value, ", ")
		case "limit":
			r.Limit, _ = strconv.Atoi(value)
		case "max_tokens":
			r.MaxTokens, _ = strconv.Atoi(value)
		case "structured":
			r.DropStructured = value == "drop"
		case "fields_argument":
			r.FieldsArgument = value == "true"
		}
	}
	return r
}

// Rules holds the rule for each tool, by name. Other tools are left alone.
type Rules map[string]Rule
