package input

import (
	"testing"
)

func TestYAML(t *testing.T) {
	lenient := Options{Lenient: true}
	runCases(t, "a.yaml", []readCase{
		{name: "YAML 1.1's words are text", text: "[no, yes, on, off, y, 2031-04-09, 12:30, 1_000, 0b1]", want: `["no","yes","on","off","y","2031-04-09","12:30","1_000","0b1"]`},
		{name: "core schema", text: "- ~\n-\n- Null\n- TRUE\n- false\n- '1'\n- |\n  2\n", want: `[null,null,null,true,false,"1","2\n"]`},
		{name: "exact digits", text: "[18446744073709551616, 0.1234567890123456789012, 1.50, 1e999999999]", want: `[18446744073709551616,0.1234567890123456789012,1.50,1e999999999]`},
		{name: "other spellings", text: "[+3, .5, -.5e3, 8., 0x1F, 0o17, ., +, 1e]", want: `[3,0.5,-0.5e3,8,31,15,".","+","1e"]`},
		{name: "codes", text: "[007, 0755, +4420794600, 0x1234567890abcdef01]", want: `["007","0755","+4420794600","0x1234567890abcdef01"]`},
		{name: "keys are text, in order", text: "z: 1\n30: 2\ntrue: 3\n1.50: 4", want: `{"z":1,"30":2,"true":3,"1.50":4}`},
		{name: "standard tags", text: "[!!str 1, !!int '007', !!float 2, !!bool 'true', ! 3, !!binary aGk=]", want: `["1",7,2,true,"3","aGk="]`},
		{name: "a tag that lies", text: "!!int x", says: "a.yaml:1:1:"},
		{name: "custom tag", text: "a: !Ref b", says: "a.yaml:1:4: the tag !Ref"},
		{name: "custom tag, lenient", text: "a: !Ref b", opts: lenient, want: `{"a":"b"}`},
		{name: "infinity", text: "a: -.inf", says: "a.yaml:1:4: -.inf has no equivalent"},
		{name: "infinity, lenient", text: "a: -.inf", opts: lenient, want: `{"a":"-.inf"}`},
		{name: "documents", text: "---\na: 1\n---\n---\nb: 2\n---\n", want: `[{"a":1},{"b":2}]`},
		{name: "one marked document", text: "---\na: 1\n...\n", want: `{"a":1}`},
		{name: "comments only", text: "# a\n", says: "no data"},
		{name: "aliases", text: "a: &x [1]\nb: *x\nc: &k d\n*k : 2", want: `{"a":[1],"b":[1],"c":"d","d":2}`},
		{name: "own keys outrank merged ones", text: "- &x {a: 1, b: 1, c: 1}\n- {a: 2, <<: *x, b: 2}", want: `[{"a":1,"b":1,"c":1},{"a":2,"c":1,"b":2}]`},
		{name: "earlier merges outrank later ones", text: "<<: [{<<: {a: 1, b: 1}, a: 2}, {a: 3, b: 3, c: 3}]", want: `{"b":1,"a":2,"c":3}`},
		{name: "a quoted merge key is a key", text: `"<<": 1`, want: `{"<<":1}`},
		{name: "merging a scalar", text: "<<: 1", says: "merges mappings only"},
		{name: "cycle", text: "&x [*x]", says: "inside its own anchor"},
		{name: "merge cycle", text: "&x {<<: *x}", says: "inside its own anchor"},
		{name: "unknown anchor", text: "a: *x", says: "a.yaml:1:4:"},
		{name: "duplicate key", text: "a: 1\nb: 2\n'a': 3", says: `a.yaml:3:1: duplicate key "a"; --no-strict`},
		{name: "duplicate key in a merge", text: "<<: {a: 1, a: 2}", says: `a.yaml:1:12: duplicate key "a"`},
		{name: "duplicate key, lenient", text: "a: 1\nb: 2\na: 3", opts: lenient, want: `{"a":3,"b":2}`},
		{name: "template", text: "a: {{ b }}", says: "put it in quotes"},
		{name: "tab", text: "a:\n\tb: 1", says: "indent line 2 with spaces"},
		{name: "no-break space", text: "a:\u00a01\nb: 2", says: "no-break space"},
		{name: "control character", text: "a: 1\nb: \x01", says: "a.yaml:2:4:"},
	})
}

func TestYAMLPositions(t *testing.T) {
	doc, err := Parse("a.yaml", []byte("tools:\n  list:\n    limit: x\n"), Options{Positions: true})
	if err != nil {
		t.Fatal(err)
	}
	if line, column := doc.Root.Get("tools").Get("list").Get("limit").Position(); line != 3 || column != 12 {
		t.Errorf("position %d:%d, want 3:12", line, column)
	}
}
