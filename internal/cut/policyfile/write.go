package policyfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
)

// Entry returns the lines that give a tool a rule, under "tools:".
func Entry(tool string, rule policy.Rule) string {
	var entry strings.Builder
	fmt.Fprintf(&entry, "  %s:\n", yamlString(tool))
	for _, s := range rule.Settings() {
		fmt.Fprintf(&entry, "    %s: %s\n", s.Key, s.Spell(yamlString, ", "))
	}
	return entry.String()
}

// List returns paths as a policy file lists them.
func List(paths []string) string { return policy.Setting{Value: paths}.Spell(yamlString, ", ") }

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
