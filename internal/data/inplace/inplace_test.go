package inplace

import (
	"strings"
	"testing"
)

func parse(t *testing.T, text string) *Document {
	t.Helper()
	read := ParseTOML
	if strings.Contains(text, `":`) {
		read = ParseJSON
	}
	doc, err := read("f", []byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc
}

// checkEdit checks an insertion, and that removing what it added gives the text back.
func checkEdit(t *testing.T, before, want string, insert func(*Document), added func(root *Node) []*Node) {
	t.Helper()
	for _, newline := range []string{"\n", "\r\n"} {
		if newline != "\n" && !strings.Contains(before, "\n") {
			continue
		}
		before, want := strings.ReplaceAll(before, "\n", newline), strings.ReplaceAll(want, "\n", newline)
		doc := parse(t, before)
		if insert(doc); string(doc.Bytes()) != want {
			t.Errorf("got %q, want %q", doc.Bytes(), want)
			continue
		}
		doc = parse(t, want)
		if doc.Remove(added(doc.Root)...); string(doc.Bytes()) != before {
			t.Errorf("removing gives %q, want %q", doc.Bytes(), before)
		}
	}
}

func TestAddAfter(t *testing.T) {
	for before, want := range map[string]string{
		`{"t":{"a":1}}`: `{"t":{"a":1, "b":2}}`,
		"\ufeff" + `{"t": {"a" : 1 /* c */,}} //`: "\ufeff" + `{"t": {"a" : 1, "b" : 2 /* c */,}} //`,
		"{\"t\": {\n\t\"a\": 1\n}}":               "{\"t\": {\n\t\"a\": 1,\n\t\"b\": 2\n}}",
		"{\"t\": {\n\t\"a\": 1 // c\n}}":          "{\"t\": {\n\t\"a\": 1, // c\n\t\"b\": 2\n}}",
		"{\"t\": {\n\"a\": 1, // c\n\"z\": 0}}":   "{\"t\": {\n\"a\": 1, // c\n\"b\": 2,\n\"z\": 0}}",
		"{\"t\": {\n\"a\": 1 // c\n, \"z\": 0}}":  "{\"t\": {\n\"a\": 1, // c\n\"b\": 2\n, \"z\": 0}}",
		"[t]\na=1":                                "[t]\na=1\nb=2",
		"[t]\n  a = 1 # c\n\n[u]\n":               "[t]\n  a = 1 # c\n  b = 2\n\n[u]\n",
		"'t' . a = '''\n'''\n":                    "'t' . a = '''\n'''\n't' . b = 2\n",
		"t = {a = [[], {x = 1}], z = 0}":          "t = {a = [[], {x = 1}], b = 2, z = 0}",
	} {
		checkEdit(t, before, want, func(d *Document) { d.AddAfter(d.Root.Get("t", "a"), "b", "2") },
			func(root *Node) []*Node { return []*Node{root.Get("t", "b")} })
	}
}

func TestPrepend(t *testing.T) {
	for before, want := range map[string]string{
		`{"a":[]}`:                   `{"a":[1, 2]}`,
		`{"a":[ /* c */ ]}`:          `{"a":[1, 2 /* c */ ]}`,
		`{"a":[3,]}`:                 `{"a":[1, 2, 3,]}`,
		"{\"a\":[ // c\n  3\n]}":     "{\"a\":[ // c\n  1,\n  2,\n  3\n]}",
		"a = [\n]":                   "a = [1, 2\n]",
		"a = [ # ]\n  '#', # c\n]\n": "a = [ # ]\n  1,\n  2,\n  '#', # c\n]\n",
		"a = [1979-05-27 07:32:00Z]": "a = [1, 2, 1979-05-27 07:32:00Z]",
	} {
		checkEdit(t, before, want, func(d *Document) { d.Prepend(d.Root.Get("a"), "1", "2") },
			func(root *Node) []*Node { return root.Get("a").Children[:2] })
	}
}

func TestAppendJSON(t *testing.T) {
	for before, want := range map[string]string{
		`{"t":{"a":1}}`:                       `{"t":{"a":1, "b": [2]}}`,
		"{\n\t\"t\": {\n\t\t\"a\": 1\n\t}\n}": "{\n\t\"t\": {\n\t\t\"a\": 1,\n\t\t\"b\": [\n\t\t\t2\n\t\t]\n\t}\n}",
		"{\"t\": { // c \n}}":                 "{\"t\": { // c \n  \"b\": [\n    2\n  ]\n}}",
	} {
		checkEdit(t, before, want, func(d *Document) {
			if err := d.AppendJSON(d.Root.Get("t"), "b", []byte("[2]")); err != nil {
				t.Fatal(err)
			}
		}, func(root *Node) []*Node { return []*Node{root.Get("t", "b")} })
	}
}

func TestRenameReachesEverySpelling(t *testing.T) {
	doc := parse(t, "[t]\nh.a = 1\nh.b = 2\n[t.h.c]\n")
	doc.Rename(doc.Root.Get("t", "h"), "env")
	if got, want := string(doc.Bytes()), "[t]\nenv.a = 1\nenv.b = 2\n[t.env.c]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRemoveKeepsComments(t *testing.T) {
	doc := parse(t, "a = [\n 1, # mine\n 2,\n 3]")
	doc.Remove(doc.Root.Get("a").Children[:2]...)
	if got, want := string(doc.Bytes()), "a = [\n  # mine\n 3]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for _, c := range []struct {
		read       func(string, []byte) (*Document, error)
		text, want string
	}{
		{ParseJSON, "{\n\"a\" 1}", "f:2:5: "},
		{ParseJSON, strings.Repeat("[", 1e6), "f: values nest more than 1000 deep"},
		{ParseTOML, "a = 1\nb = \n", "f:2:"},
		{ParseTOML, "[t]\n\n[t]\n", "f:3:"},
	} {
		if _, err := c.read("f", []byte(c.text)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
