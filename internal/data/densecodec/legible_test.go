package densecodec_test

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/dev/testenv"
	"github.com/tokpare/tokpare/token/o200k"
)

// records returns an array of n objects, each with the members that a function gives.
func records(n int, members func(i int) string) []byte {
	objects := make([]string, n)
	for i := range objects {
		objects[i] = "{" + members(i) + "}"
	}
	return []byte("[" + strings.Join(objects, ",") + "]")
}

func numbered(count, i int) string {
	members := make([]string, count)
	for k := range members {
		members[k] = fmt.Sprintf(`"field%d":%d`, k, i*100+k)
	}
	return strings.Join(members, ",")
}

func TestWhatAReaderSees(t *testing.T) {
	long := `"text":"` + strings.Repeat("a long sentence, ", 8) + `"`
	for name, c := range map[string]struct {
		members     func(i int) string
		want, avoid string
	}{
		"keys that are data do not name a type": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"money":{"C%d":{"name":"coin %[1]d","symbol":"$%[1]d","digits":%[1]d}}`, i, i/2)
			}, `C7:name_symbol\(coin 14`, `C\d+\(`,
		},
		"a word that all uses share does": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"livenessProbe":{%s},"readinessProbe":{%s}`, i, numbered(6, i), numbered(6, 50+i))
			}, `,probe\(`, `Probe\(`,
		},
		"unless some use denies it": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"is_allowed":{%s},"not_allowed":{%s}`, i, numbered(6, i), numbered(6, 50+i))
			}, `,field0_field1\(`, `allowed\(`,
		},
		"a very wide object stays in the header too": {
			func(i int) string { return fmt.Sprintf(`"id":%d,"properties":{%s}`, i, numbered(40, i)) },
			`rows: id,properties\.field0,`, `properties\(`,
		},
		"a long text can be a template": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"text":"%s/%[1]d"`, i, strings.Repeat("a long way ", 300))
			},
			`way /\$\{id\}`, `way /\d`,
		},
		"a use through a reference counts": {
			func(i int) string {
				person := fmt.Sprintf(`[{"login":"p%d","id":%[1]d,"rank":%[1]d,"team":%[1]d,"text":"%[1]d%s"}]`, i%15, strings.Repeat("xy", 60))
				return fmt.Sprintf(`"n":%d,"authors":%s,"reviewers":%[2]s`, i, person)
			}, `login_id\(`, `author\(|\*authors|\*reviewers`,
		},
		"the header has the columns that matter": {
			func(i int) string { return fmt.Sprintf(`"id":%d,"properties":{%s}`, i, numbered(22, i)) },
			`rows: id,properties\.field0,.*properties\.field21\n`, `properties\(`,
		},
		"a long record names its later values": {
			func(i int) string { return fmt.Sprintf(`"id":%d,"parts":[{%s}]`, i, numbered(16, i)) },
			`part\(100,(\d+,){9}field10:110`, `\((\d+,){11}`,
		},
		"absent columns make no runs": {
			func(i int) string { return fmt.Sprintf(`%s,"z":%d`, numbered(8+4*min(i%3, 1), i), i) },
			`field11:111`, `~,~,~`,
		},
		"an exception comes before a nested table": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"lines":%s,"note":"%s"`, i, records(14, func(k int) string { return numbered(3, i*20+k) }),
					map[bool]string{false: "the usual note, which is long enough to be shared", true: "odd"}[i == 5])
			}, `\n5,note:odd,lines:`, `\],note:`,
		},
		"a definition has its keys": {
			func(i int) string {
				return fmt.Sprintf(`"id":%d,"owner":{"login":"p%d",%s,%s}`, i, i%10, numbered(8, 100+i%10), long)
			}, `\*owner_p3=(owner\(|\{)login:p3,`, `owner\(p3`,
		},
	} {
		text := roundTrip(t, parseJSON(t, records(40, c.members)), densecodec.EncodeOptions{})
		if !regexp.MustCompile(c.want).Match(text) || regexp.MustCompile(c.avoid).Match(text) {
			t.Errorf("%s: want %#q and not %#q in\n%.1500s", name, c.want, c.avoid, text)
		}
	}
}

// usesOfTypes returns, for each type's name, the keys that its records and
// tables stand under. It has the decoder find them, by adding the name to the type's pattern.
func usesOfTypes(t *testing.T, text []byte) map[string]map[string]bool {
	uses := map[string]map[string]bool{}
	var walk func(v tape.Value, keys string)
	walk = func(v tape.Value, keys string) {
		if name := v.Get("TYPE").Str(); name != "" {
			if uses[name] == nil {
				uses[name] = map[string]bool{}
			}
			uses[name][keys] = true
		}
		for child := range v.Children() {
			if v.Is(tape.Object) {
				walk(child, string(v.Key())+"/"+string(child.Key()))
			} else {
				walk(child, keys)
			}
		}
	}
	text = regexp.MustCompile(`(?m)^type (\w+)(\(.*?\))?=\{`).ReplaceAll(text, []byte(`${0}TYPE:$1,`))
	text = regexp.MustCompile(`(?m)^type (\w+)\(([\w,-]*)\)$`).ReplaceAll(text, []byte(`$0={TYPE:$1,$2}`))
	root, err := densecodec.Parse(text, densecodec.DecodeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	walk(root, "")
	return uses
}

func TestNoTypeIsNamedForAKeyThatSomeUsesLack(t *testing.T) {
	checked := 0
	for _, payload := range testenv.SamplePayloads(t) {
		for name, uses := range usesOfTypes(t, encode(parseJSON(t, payload.JSON), densecodec.EncodeOptions{})) {
			stem := strings.TrimRight(name, "0123456789y")
			isNamedFor := regexp.MustCompile(`(^|/)` + stem + `(y|s|es|ies)?\d*(/|$)`).MatchString
			named := 0
			for keys := range uses {
				if isNamedFor(keys) {
					named++
				}
			}
			if checked++; named > 0 && named < len(uses) {
				t.Errorf("%s: the type %s is used under %v", payload.Name, name, uses)
			}
		}
	}
	if checked == 0 {
		t.Error("no type was found")
	}
}

func TestCostGrowsSmoothlyPastTheExpansionLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs megabytes of input")
	}
	licence := strings.Repeat("Use it as you please. ", 140)
	for name, record := range map[string]string{"value": `{"id":%d,"licence":"` + licence + `"}`, "key": `{"` + licence + `":%d}`} {
		for _, rows := range []int{2000, 2200, 6000} {
			v := parseJSON(t, repeat(rows, record))
			text := encode(v, densecodec.EncodeOptions{})
			decodesTo(t, text, v)
			if tokens := o200k.Encoding().Count(text); tokens > 4*rows || len(text) > v.Bytes()/90 {
				t.Errorf("%d rows that share a %s take %d tokens and %d bytes", rows, name, tokens, len(text))
			}
			if padded := bytes.Contains(text, []byte("padding")); padded != (rows > 2000) {
				t.Errorf("%d rows that share a %s: padded is %t", rows, name, padded)
			}
		}
	}
}
