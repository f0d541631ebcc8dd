package generation

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/settings"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/prove/dataset"
	"github.com/tokpare/tokpare/internal/prove/experiment"
)

// LoadCases reads the user's cases from a file of YAML or JSON: one case, or a
// list of them under "cases". Its error joins every fault, each with its place.
func LoadCases(path string) ([]dataset.Case, error) {
	config, err := input.LoadSettings(path)
	if err != nil {
		return nil, err
	}
	f := caseFile{config, filepath.Dir(path)}
	var cases []dataset.Case
	switch list := f.Root.Get("cases"); {
	case !list.Exists():
		base := filepath.Base(path)
		cases = append(cases, f.readCase(f.Root, strings.TrimSuffix(base, filepath.Ext(base))))
	case !list.Is(tape.Array) || list.Len() == 0:
		f.Faultf(list, "cases must list at least one case, each starting with \"- name:\"")
	default:
		f.CheckKeys(f.Root, "cases")
		for item := range list.Children() {
			c := f.readCase(item, "")
			if c.Name != "" && slices.ContainsFunc(cases, func(other dataset.Case) bool { return other.Name == c.Name }) {
				f.Faultf(item.Get("name"), "another case is named %q", c.Name)
			}
			cases = append(cases, c)
		}
	}
	if err := f.Err(); err != nil {
		return nil, err
	}
	return cases, nil
}

type caseFile struct {
	*settings.File
	dir string // what the names of other files are relative to
}

func (f caseFile) readCase(v tape.Value, name string) dataset.Case {
	if !v.Is(tape.Object) {
		f.Faultf(v, "a case has the keys task, schema and gold")
		return dataset.Case{}
	}
	f.CheckKeys(v, "name", "task", "schema", "gold", "match_by")
	if name == "" || v.Get("name").Exists() {
		name = f.text(v, "name")
	}
	c := dataset.Case{Name: name, Task: f.text(v, "task"), Schema: f.document(v, "schema"), Gold: f.document(v, "gold")}
	if c.Schema.Exists() && c.Gold.Exists() {
		f.checkGold(v, c)
		c.MatchBy = f.keys(v.Get("match_by"), c.Gold)
	}
	return c
}

func (f caseFile) text(object tape.Value, key string) string {
	v := object.Get(key)
	text := strings.TrimSpace(v.Str())
	if !v.Exists() {
		f.Faultf(object, "the case has no %s", key)
	} else if text == "" {
		f.Faultf(v, "%s must be a text, and not an empty one", key)
	}
	return text
}

// document returns what is written under a key, or is in the file that it names.
func (f caseFile) document(object tape.Value, key string) tape.Value {
	switch v := object.Get(key); {
	case !v.Exists():
		f.Faultf(object, "the case has no %s; write it out, or name a file that holds it", key)
	case !v.IsScalar():
		return v
	case v.Str() == "" || strings.ContainsAny(v.Str(), "{\n"):
		f.Faultf(v, "%s must be an object or an array, without quotes or | before it, or else the name of a file", key)
	default:
		path := v.Str()
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.dir, path)
		}
		doc, err := input.Load(path, input.Options{})
		if err == nil {
			return doc.Root
		}
		f.Faultf(v, "%v", err)
	}
	return tape.Value{}
}

// checkGold refuses a case that no reply could pass.
func (f caseFile) checkGold(v tape.Value, c dataset.Case) {
	key, problem := "schema", "the schema is not valid"
	compiled, err := schema.Compile(c.Schema)
	if err == nil {
		key, problem, err = "gold", "the gold does not fit the schema", compiled.Validate(c.Gold)
	}
	if err == nil {
		return
	}
	at := v.Get(key)
	if fault, ok := errors.AsType[*schema.Error](err); ok && fault.At.Doc() == v.Doc() {
		at = fault.At
	}
	f.Faultf(at, "%s: %v", problem, err)
}

// keys takes one key or a list, each of which the gold must use.
func (f caseFile) keys(v, gold tape.Value) (keys []string) {
	items := slices.Collect(v.Children())
	if v.Exists() && !v.Is(tape.Array) {
		items = []tape.Value{v}
	}
	inGold := slices.Collect(gold.Descendants())
	for _, item := range items {
		if !slices.ContainsFunc(inGold, func(record tape.Value) bool { return record.Get(item.Str()).Exists() }) {
			f.Faultf(item, "match_by lists keys that identify the gold's records, and none has the key %s", item)
		}
		keys = append(keys, item.Str())
	}
	return keys
}

// Digest tells a user's cases from others, in the setup of saved trials.
func Digest(cases []dataset.Case) string {
	var contents []string
	for _, c := range cases {
		contents = append(contents, c.Name, c.Task, c.Schema.String(), c.Gold.String())
	}
	return experiment.Digest(contents...)
}
