package policyfile

import (
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// ParseRule reads a rule as a store remembers it: [policy.Rule.Stored], or in a
// store of version 1, [policy.Rule.String]. It ignores what it cannot read.
func ParseRule(text string) policy.Rule {
	root, err := tape.ParseJSON([]byte(text), tape.ParseOptions{})
	if err != nil || !root.Is(tape.Object) {
		return parseWorded(text)
	}
	rule := (&fileReader{new(settings.File)}).rule(root)
	rule.Named = !root.Get("named").Exists()
	return rule
}

// parseWorded cannot tell a comma in a field's name from one between names.
func parseWorded(text string) policy.Rule {
	r := policy.Rule{Named: text != ""}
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
