package policy

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func loadRulesFrom(t *testing.T, text string) (Rules, error) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("p.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadRules("p.yaml")
}

func TestLoadRules(t *testing.T) {
	const want = "format: toon, fields: [id, user.login], omit: [a, b], limit: 20, max_tokens: 900, structured: drop, fields_argument: true"
	for _, text := range []string{
		"\ufeffversion: 1\r\ntools:\r\n  idle:\r\n    # limit: 3\r\n  list:\r\n    format: toon\r\n    fields: [id, user.login]\r\n" +
			"    omit: a, b\r\n    limit: 20\r\n    max_tokens: 900\r\n    structured: drop\r\n    fields_argument: true\r\n",
		`{"version": 1, "tools": {"idle": {"structured": "keep"}, "list": {"format": "toon", "fields": ["id", "user.login"],
		"omit": ["a", "b"], "limit": 20, "max_tokens": 900, "structured": "drop", "fields_argument": true}}}`,
	} {
		if rules, err := loadRulesFrom(t, text); err != nil || len(rules) != 1 || rules["list"].String() != want {
			t.Errorf("%q gave %v, %v", text, rules, err)
		}
	}
	if rules, err := loadRulesFrom(t, "version: 1\ntools:\n  # nothing to change\n"); err != nil || len(rules) != 0 {
		t.Errorf("got %v, %v", rules, err)
	}
}

// Every later release must read this file as it is.
func TestVersion1FileKeepsItsMeaning(t *testing.T) {
	want := Rules{
		"list_orders": {Policy: Policy{Format: "toon"}, DropStructured: true},
		"search": {
			Policy: Policy{
				Format: "json-compact", Fields: []string{"id", "status", "customer"}, Omit: []string{"customer.note"},
				Limit: 5, MaxTokens: 400,
			},
			FieldsArgument: true,
		},
	}
	if got, err := LoadRules("testdata/v1.yaml"); err != nil || !reflect.DeepEqual(got, want) {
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
		head + "    structured: no\n":       {"p.yaml:4:", "drop or keep"},
		head + "    limit: 0\n    x: 1\n":   {"p.yaml:4:", "above 0", "p.yaml:5:", "the keys here are"},
		head + "    limit: 1\n  list: {}\n": {"p.yaml:5:", "duplicate key"},
	} {
		_, err := loadRulesFrom(t, text)
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "--") {
				t.Errorf("%q gave %v, want %q", text, err, part)
			}
		}
	}
}
