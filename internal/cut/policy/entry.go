package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Entry returns the lines that give a tool this rule, under "tools:" in a
// policy file.
func (r Rule) Entry(tool string) string {
	var entry strings.Builder
	fmt.Fprintf(&entry, "  %s:\n", yamlString(tool))
	line := func(isSet bool, key string, value any) {
		if isSet {
			fmt.Fprintf(&entry, "    %s: %v\n", key, value)
		}
	}
	line(r.Format != "", "format", yamlString(r.Format))
	line(r.DropStructured, "structured", "drop")
	line(len(r.Fields) > 0, "fields", YAMLList(r.Fields))
	line(len(r.Omit) > 0, "omit", YAMLList(r.Omit))
	line(r.Limit > 0, "limit", r.Limit)
	line(r.MaxTokens > 0, "max_tokens", r.MaxTokens)
	line(r.FieldsArgument, "fields_argument", true)
	return entry.String()
}

// yamlString quotes whatever YAML might take for something else. Each of Go's
// escapes means the same in YAML.
func yamlString(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	keywords := []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
	if strings.IndexAny(text, letters) == 0 && strings.Trim(text, letters+"0123456789-.") == "" && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

// YAMLList returns paths as a policy file lists them.
func YAMLList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = yamlString(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
