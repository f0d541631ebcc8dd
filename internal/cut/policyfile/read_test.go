package policyfile

import (
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/cut/policy"
)

func loadRulesFrom(text string) (policy.Rules, error) {
	file, err := Parse("p.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return file.Tools, nil
}

func TestTheMostSpecificRuleWins(t *testing.T) {
	file, err := Parse("", []byte(`version: 1
default: {limit: 1}
tools:
  "*": {limit: 2}
  "list_*": {limit: 3}
  "list_a?l": {limit: 4}
  list_all: {limit: 5}
  exempt:
servers:
  a: {tools: {"*_all": {limit: 6}}}
  "b*": {default: {limit: 7}, tools: {get: {limit: 8}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]int{
		" x/[y": 2, " list_": 3, " list_ael": 4, " list_all": 5, " exempt": 0, "a list_all": 6, "a list_x": 3, "bc list_all": 7, "b get": 8,
	} {
		server, tool, _ := strings.Cut(key, " ")
		if rule := file.Rule(server, tool); rule.Limit != want || rule.Named != (want == 0 || want == 5 || want == 8) {
			t.Errorf("%q got %+v, want limit %d", key, rule, want)
		}
	}
}

func TestStoredRulesComeBackWhole(t *testing.T) {
	rule := policy.Rule{
		Policy:         policy.Policy{Format: "toon", Fields: []string{"Name, full", "id"}, Omit: []string{`a], "b`}, Limit: 2},
		MaxTokens:      300,
		DropStructured: true, FieldsArgument: true, Verbatim: policy.PerCall, Definition: policy.Brief,
	}
	if got := ParseRule(rule.Stored()); !reflect.DeepEqual(got, rule) {
		t.Errorf("%s came back as %s", rule.JSON(), got.JSON())
	}
	if got, err := loadRulesFrom("version: 1\ntools:\n" + Entry("no", rule)); err != nil || !reflect.DeepEqual(got["no"], rule) {
		t.Errorf("%s came back as %v, %v", Entry("no", rule), got, err)
	}
	const released = "format: toon, fields: [id, a.b], omit: [c], limit: 2, max_tokens: 9, structured: drop, fields_argument: true"
	if got := ParseRule(released); got.String() != released || !ParseRule("").IsZero() {
		t.Errorf("got %s", got)
	}
}

func TestLoadRules(t *testing.T) {
	const want = "format: toon, fields: [id, user.login], omit: [a, b], limit: 20, max_tokens: 900, structured: drop, fields_argument: true"
	for _, text := range []string{
		"\ufeffversion: 1\r\ntools:\r\n  idle:\r\n    # limit: 3\r\n  list:\r\n    format: toon\r\n    fields: [id, user.login]\r\n" +
			"    omit: a, b\r\n    limit: 20\r\n    max_tokens: 900\r\n    structured: drop\r\n    fields_argument: true\r\n",
		`{"version": 1, "tools": {"idle": {"structured": "keep"}, "list": {"format": "toon", "fields": ["id", "user.login"],
		"omit": ["a", "b"], "limit": 20, "max_tokens": 900, "structured": "drop", "fields_argument": true}}}`,
	} {
		if rules, err := loadRulesFrom(text); err != nil || len(rules) != 2 || rules["idle"].ShapesResults() || rules["list"].String() != want {
			t.Errorf("%q gave %v, %v", text, rules, err)
		}
	}
	if rules, err := loadRulesFrom("version: 1\ntools:\n  # nothing to change\n"); err != nil || len(rules) != 0 {
		t.Errorf("got %v, %v", rules, err)
	}
}

// Every later release must read this file as it is.
func TestVersion1FileKeepsItsMeaning(t *testing.T) {
	want := policy.Rules{
		"list_orders": {Policy: policy.Policy{Format: "toon"}, DropStructured: true},
		"search": {
			Policy: policy.Policy{
				Format: "json-compact", Fields: []string{"id", "status", "customer"}, Omit: []string{"customer.note"},
				Limit: 5,
			},
			MaxTokens:      400,
			FieldsArgument: true,
		},
	}
	text, _ := os.ReadFile("testdata/v1.yaml")
	got, err := loadRulesFrom(string(text))
	maps.DeleteFunc(got, func(_ string, rule policy.Rule) bool { return !rule.ShapesResults() })
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestLoadRulesNamesThePlace(t *testing.T) {
	const head = "version: 1\ntools:\n  list:\n"
	for text, want := range map[string][]string{
		"tools: {}\n":                       {"p.yaml:1:", "version is missing"},
		"version: 2\nfuture: x\n":           {"p.yaml:1:", "version 1, not 2"},
		"- a\n":                             {"p.yaml:1:", "starts with"},
		"version: 1\ntool: {}\n":            {"p.yaml:2:", "did you mean tools?"},
		"version: 1\ntools: [a]\n":          {"p.yaml:2:", "must map"},
		"version: 1\ntools:\n  a: toon\n":   {"p.yaml:3:", "the rule for a"},
		head + "    feilds: [a]\n":          {"p.yaml:4:", "did you mean fields?"},
		head + "    format: tune\n":         {"p.yaml:4:", `unknown format "tune"`},
		head + "    fields: []\n":           {"p.yaml:4:", "at least one"},
		head + "    omit: a,,b\n":           {"p.yaml:4:", "stray comma"},
		head + "    fields: [{a: b}]\n":     {"p.yaml:4:", "dotted path"},
		head + "    structured: no\n":       {"p.yaml:4:", "drop, keep or auto"},
		head + "    limit: 0\n    x: 1\n":   {"p.yaml:4:", "above 0", "p.yaml:5:", "the keys here are"},
		head + "    limit: 1\n  list: {}\n": {"p.yaml:5:", "duplicate key"},
	} {
		_, err := loadRulesFrom(text)
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "--") {
				t.Errorf("%q gave %v, want %q", text, err, part)
			}
		}
	}
}
