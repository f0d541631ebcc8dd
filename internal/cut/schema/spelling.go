package schema

import (
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// JSON Schema ignores a keyword that it does not know, so a slip of the pen
// turns a rule off without a word.

var (
	rules = []string{
		"type", "enum", "const", "$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "nullable",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern", "format",
		"prefixItems", "items", "additionalItems", "unevaluatedItems", "minItems", "maxItems", "contains", "minContains", "maxContains", "uniqueItems",
		"properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "propertyNames", "required", "minProperties", "maxProperties",
		"dependencies", "dependentRequired", "dependentSchemas",
	}
	// What people write for a rule, from other validators' vocabularies.
	borrowed = map[string]string{"min": "minimum", "max": "maximum", "regex": "pattern", "unique": "uniqueItems", "choices": "enum"}
	// Words in common use that are a letter or two from a rule.
	lookAlikes = []string{"$id", "id", "$defs", "note", "notes", "hint", "name", "cost", "when", "formula"}
)

// meantRule returns the rule that an unknown keyword is a misspelling of, or "".
func meantRule(keyword string) string {
	if slices.Contains(lookAlikes, keyword) || strings.HasPrefix(keyword, "x-") || len(keyword) > 40 {
		return ""
	}
	plain := func(word string) string {
		return strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "", "$", "").Replace(word))
	}
	meant, least := borrowed[keyword], 3
	for _, rule := range rules {
		a, b := plain(keyword), plain(rule)
		distance := words.Distance(a, b)
		if distance < least && distance <= len(b)/4 {
			meant, least = rule, distance
		}
	}
	return meant
}

// Warnings names the keywords that have no effect, though their author surely meant them to.
func (s *Schema) Warnings() (warnings []*Error) {
	for _, v := range s.ignored {
		if keyword := string(v.Key()); slices.Contains(rules, keyword) {
			warnings = append(warnings, errorAt(v, "has no effect beside $ref in this draft; put both in allOf"))
		} else if meant := meantRule(keyword); meant != "" {
			warnings = append(warnings, errorAt(v, "is not a keyword, so it has no effect; did you mean %s?", meant))
		}
	}
	return warnings
}

func isRule(keyword tape.Value) bool { return slices.Contains(rules, string(keyword.Key())) }
