package repair

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tokpare/tokpare/internal/cut/schema"
)

func schemas(t testing.TB) map[string]*schema.Schema {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/schemas.txtar")
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]*schema.Schema{}
	for _, file := range archive.Files {
		if byName[file.Name], err = schema.Parse(file.Data); err != nil {
			t.Fatal(err)
		}
	}
	return byName
}

// In the cases, ´ stands for a backquote.
func unmask(text string) string { return strings.ReplaceAll(text, "´", "`") }

const (
	bolts     = "bolts[2]{size,qty}:\n  M4,30\n  M6,12"
	boltsJSON = `{"bolts":[{"size":"M4","qty":30},{"size":"M6","qty":12}]}`
)

// sameAsBolts are replies that mean bolts, with its schema or without, by the kind of fix.
var sameAsBolts = map[string][]string{
	fixWrapping: {
		"´´´js\n" + boltsJSON + "\n´´´", bolts + "\n\nLet me know if you need more rows.", "Here are 2 more rows:\n´´´\n" + bolts + "\n´´´\nNo rows were omitted.",
		"´´´\n" + bolts + "\n´´´", "~~~toon\n" + bolts + "\n~~~", "´´´´TOON\r\nbolts[2]{size,qty}:\r\n  M4,30\r\n  M6,12\r\n´´´´\r\n",
		"´´´toon\n" + bolts + "´´´", "Here: ´´´toon\n" + bolts + "\n´´´ Enjoy!", "´´´toon " + bolts + "\n´´´",
		"1. The list:\n   ´´´toon\n   bolts[2]{size,qty}:\n     M4,30\n     M6,12\n   ´´´",
		"´´´toon\n" + bolts + "\n´´´\nNotes:\n- ´bolts[2]´ declares 2 rows, each with a size.\n- Total: 1,200 units",
		"´´´toon\n" + bolts + "\n´´´\nOr as JSON:\n´´´json\n" + boltsJSON + "\n´´´",
		"´´´toon\n" + bolts + "\n´´´\nRead it with:\n´´´sh\ntokpare convert\n´´´",
		"<answer>\n" + bolts + "\n</answer>", "<answer>\n´´´toon\n" + bolts + "\n´´´\n</answer>", "toon\n" + bolts,
		"Sure, here it is.\n" + bolts + "\nLet me know if you need more!", bolts + "\n\nHope that helps, friend!",
		"Sure! Here you go:\n" + bolts + "\n\nThanks!", "**Stock list**\n\n" + bolts, "以下是数据。\n" + bolts,
		"<think>\n´´´toon\nbolts[1]{size,qty}:\n  M4,3\n´´´\n</think>\n\n´´´toon\n" + bolts + "\n´´´",
		"<thinking>two sizes</thinking>" + bolts, "Two sizes, so:\nbolts[1]: x\n</think>\n" + bolts, "<think></think>\nHere it is.\n\n" + bolts,
		"´´´\rbolts[2]{size,qty}:\r  M4,30\r  M6,12\r´´´", bolts + "\n´´´", "Here is what I did:\n- I read it\n- I sorted it\n\n" + bolts, "Sure!\n" + bolts + "\n\nNote: all sizes are metric.",
		"Here is the JSON: " + boltsJSON + " Enjoy!", "The result:\n" + boltsJSON + "\nDone.", "´´´json\n" + boltsJSON,
	},
	fixCount: {
		"bolts[1]{size,qty}:\n  M4,30\n  M6,12", "bolts[0]{size,qty}:\n  M4,30\n  M6,12", "bolts[#2]{size,qty}:\n  M4,30\n  M6,12",
		"bolts[2,]{size,qty}:\n  M4,30\n  M6,12", "bolts[#2|]{size|qty}:\n  M4|30\n  M6|12", "bolts[?]{size,qty}:\n  M4,30\n  M6,12",
		"bolts[<count>]{size,qty}:\n  M4,30\n  M6,12", "bolts[...]{size,qty}:\n  M4,30\n  M6,12", "bolts[ 02 ]{size,qty}:\n  M4,30\n  M6,12",
		"bolts[N\t]{size\tqty}:\n  M4\t30\n  M6\t12", "bolts[N]:\n  - size: M4\n    qty: 30\n  - size: M6\n    qty: 12",
		"bolts{size,qty}:\n  M4,30\n  M6,12\n\nAnything else?", "bolts[N]{size,qty}:\nM4,30\nM6,12\n\nThanks, bye!",
	},
	fixHeader: {
		"bolts [2] {size, qty} :\n  M4, 30\n  M6, 12", "bolts[2]:{size,qty}\n  M4,30\n  M6,12", "bolts: [2]{size,qty}:\n  M4,30\n  M6,12",
		"bolts:\n  [2]{size,qty}:\n    M4,30\n    M6,12", "bolts[2]{size,qty}: M4,30\n  M6,12", "bolts[2]{size,qty}:\n  size,qty\n  M4,30\n  M6,12",
		"bolts[2]{size,qty}:\n  size: M4, qty: 30\n  size: M6, qty: 12", "bolts[2]{size,qty}:\n  - size: M4, qty: 30\n  - size: M6, qty: 12",
		"bolts[2]{size,qty}:\n  - {size: M4, qty: 30}\n  - {\"size\": \"M6\", \"qty\": 12}", "bolts[2]{size,qty}:\n  size: M4\n  qty: 30\n  size: M6\n  qty: 12",
		"bolts{size,qty}[2]:\n  M4,30\n  M6,12",
		"bolts[2]:\n  | size | qty |\n  |---|---|\n  | M4 | 30 |\n  | M6 | 12 |", "bolts:\n| **size** | qty |\n|:---|---:|\n| M4 | 30 |\n| M6 | 12 |",
	},
	fixIndentation: {
		"bolts[2]{size,qty}:\nM4,30\nM6,12", "bolts[2]{size,qty}:\n M4,30\n     M6,12", "bolts[2]{size,qty}:\n  M4,30\nM6,12",
		"bolts[2]{size,qty}:\n  M4,30\n\n  M6,12", "  bolts[2]{size,qty}:\n    M4,30\n    M6,12", "bolts[2]{size,qty}:\n\u00a0\u00a0M4,30\n\tM6,12",
		"bolts[2]:\n- size: M4\n  qty: 30\n- size: M6\n  qty: 12", "bolts[2]:\n  - size: M4\n  qty: 30\n  - size: M6\n  qty: 12",
		"bolts[2]:\n    - size: M4\n      qty: 30\n\n    - size: M6\n      qty: 12", "bolts[2]:\n\t- size: M4\n\t\tqty: 30\n\t- size: M6\n\t\tqty: 12",
		"bolts[2]:\n    - size: M4\n        qty: 30\n    - size: M6\n        qty: 12",
	},
	fixYAML: {
		"bolts:\n  - size: M4\n    qty: 30\n  - size: M6\n    qty: 12", "---\nbolts:\n- size: 'M4'\n  qty: 30 # in stock\n- size: \"M6\"\n  qty: 12",
		"bolts[2]:\n  -\n    size: M4\n    qty: 30\n  -\n    size: M6\n    qty: 12\n\nOK then!", "bolts[N]{size,qty}:\n- M4,30\n- M6,12",
		"bolts[N]{size,qty}:\n  'M4',30\n  'M6',12",
		"bolts: [\n  {\"size\": \"M4\", \"qty\": 30},\n  {\"size\": \"M6\", \"qty\": 12}\n]",
	},
	fixDelimiter: {
		"bolts[2]{size|qty}:\n  M4|30\n  M6|12", "bolts[2]{size,qty}:\n  M4\t30\n  M6\t12", "bolts[2|]{size,qty}:\n  M4|30\n  M6|12",
		"bolts[N]{size;qty}:\n  M4;30\n  M6;12", "bolts[2|]{size|qty}:\n  M4,30\n  M6,12", "bolts[2]{size,qty}:\n  M4,30,\n  M6,12,",
		"bolts[2]{size,qty}:\n  | M4 | 30 |\n  | M6 | 12 |",
	},
	fixPunctuation: {
		"bolts[N]{size,qty}:\n  [M4,30],\n  [M6,12]", "bolts[N]{size,qty}:\n  {M4,30}\n  {M6,12}",
		"bolts[2]\n  - size: M4\n    qty: 30\n  - size: M6\n    qty: 12", "// stock\n" + bolts, "bolts[2]{size,qty}: # stock\n  M4,30\n  M6,12",
		"{'bolts': [{'size': 'M4', 'qty': 30}, {size: 'M6', qty: 12,},]}",
	},
}

var repairs = []struct{ schema, reply, want string }{
	{"", "tags[3]: a|b|c", `{"tags":["a","b","c"]}`},
	{"", "tags[2]: a, b, c\nn[1]: 1,2", `{"tags":["a","b","c"],"n":[1,2]}`},
	{"", "tags[#2]: a,b,\nnone[]:\nx: 1", `{"tags":["a","b"],"none":[],"x":1}`},
	{"", "tags[2] a,b\nx: 1", `{"tags":["a","b"],"x":1}`},
	{"", "tags[3]:\n  a,b,c\nmore[2]:\n  d e\n  f", `{"tags":["a","b","c"],"more":["d e","f"]}`},
	{"", "c[N]{hex,n}:\n  #ff0000,1\n  # green next\n  \"#00ff00\",2", `{"c":[{"hex":"#ff0000","n":1},{"hex":"#00ff00","n":2}]}`},
	{"", "c[2]:\n  -a\n  -id: 1", `{"c":["a",{"id":1}]}`},
	{"", "t[N]: a\nThe Long Key Name: a value.", `{"t":["a"],"The Long Key Name":"a value."}`},
	{"", "- a\n- b", `["a","b"]`},
	{"", "[N]{a}:\n  1\n  2", `[{"a":1},{"a":2}]`},
	{"", "grid[N]:\n  - [N]: 1,2\n  - [1]: 3,4", `{"grid":[[1,2],[3,4]]}`},
	{"", "m[N:]{x,p{y}}:\n    a: 1,2\n    b: 3,4", `{"m":{"a":{"x":1,"p":{"y":2}},"b":{"x":3,"p":{"y":4}}}}`},
	{"", "a[1]:\n  - t[2]{x,y}:\n    1,2\n    3,4\n    z: 5", `{"a":[{"t":[{"x":1,"y":2},{"x":3,"y":4}],"z":5}]}`},
	{"", "t[1]{x,y}:\n  1,2\n  total: 5", `{"t":[{"x":1,"y":2}],"total":5}`},
	{"", "t[1]{x,y}:\n1,2\nnote: a,b", `{"t":[{"x":1,"y":2}],"note":"a,b"}`},
	{"", "t[2]{url,n}:\n  https://a.example,1\n  Note: b,2", `{"t":[{"url":"https://a.example","n":1},{"url":"Note: b","n":2}]}`},
	{"", "t[1]{what,n}:\n  5\" nail,3", `{"t":[{"what":"5\" nail","n":3}]}`},
	{"", "depot\n  town: Vik", `{"depot":{"town":"Vik"}}`},
	{"", "a: |\n  one\n  # two\nb: >-\n  three\n  four\nc: ~\nd: [1, x]", `{"a":"one\n# two\n","b":"three four","c":null,"d":[1,"x"]}`},
	{"", `say: "He said "hi" twice"`, `{"say":"He said \"hi\" twice"}`},
	{"", "note: \"one\ntwo\"\nn: 1", `{"note":"one\ntwo","n":1}`},
	{"", `book: "Dune" by Herbert`, `{"book":"\"Dune\" by Herbert"}`},
	{"", `path: "C:\Users\Ada"`, `{"path":"C:\\Users\\Ada"}`},
	{"", `face: "\ud83d\ude00 a\/b"`, `{"face":"😀 a/b"}`},
	{"", "n[N]: 12345678901234567890123,0.10", `{"n":[12345678901234567890123,0.1]}`},
	{"", `{"a": True, "b": None} `, `{"a":true,"b":null}`},
	{"", "Here it is.\n# dense JSON: quotes optional\n{a:1,b:[x,y]}\nEnjoy the data!", `{"a":1,"b":["x","y"]}`},
	{"", "´´´\n{a:1,b:[x,y]}\n´´´", `{"a":1,"b":["x","y"]}`},
	{"", "Here is the table.\n\n| a | b |\n|---|---|\n| 1 | x, y |\n\nAnything else?", `[{"a":1,"b":"x, y"}]`},
	{"", "t[N]: 'a, b','c'", `{"t":["a, b","c"]}`},
	{"", "t:\n  - |\n    a\n  - b", `{"t":["a\n","b"]}`},
	{"", "t[2]:\n  1. a\n  2. b", `{"t":["a","b"]}`},
	{"", "ids[2]: 101,102,103", `{"ids":[101,102,103]}`},
	{"", "t:\n- 'a' or 'b'\n- 'it's'", `{"t":["'a' or 'b'","it's"]}`},
	{"", "´´´\nrun: |-\n  ´´´sh\n  ls\n  ´´´\nn: 1\n´´´", unmask(`{"run":"´´´sh\nls\n´´´","n":1}`)},
	{"", "name: Ada\nHope this helps!", `{"name":"Ada"}`},

	{"bolts", "bolts[2]{size,qty}:\n  [M4,30]\n  [M6,12]", boltsJSON},
	{"bolts", "[2]{size,qty}:\n  M4,30\n  M6,12", boltsJSON},
	{"bolts", "Bolts[2]{Size,**qty**}:\n  M4,30\n  M6,12", boltsJSON},
	{"jars", "[1]{id,label,price}:\n  1,'plum, spiced',4.5", `[{"id":1,"label":"plum, spiced","price":4.5}]`},
	{"order", "ref: 'A: 1'", `{"ref":"A: 1"}`},
	{"order", "ref: 'A1'\ntags: ['a', 'b']\ntotal: ~", `{"ref":"A1","tags":["a","b"],"total":null}`},
	{"order", "ref: A1 # theirs\nid: 3 # ours", `{"ref":"A1","id":3}`},
	{"order", "ref: A1,\nid: 3,\npaid: true", `{"ref":"A1","id":3,"paid":true}`},
	{"order", "ref:\n  A1\nid: 3", `{"ref":"A1","id":3}`},
	{"bolts", "Output:\n\n" + bolts + "\n\nNote: the sizes are all metric.", boltsJSON},
	{"bolts", "Here is the list:\n" + bolts, boltsJSON},
	{"bolts", "bolts[2]{size,qty}:\n  - M4,30\n  - M6,12", boltsJSON},
	{"bolts", "stock:\n  bolts[2]{size,qty}:\n    M4,30\n    M6,12", boltsJSON},
	{"bolts", `{"bolts":[{"size":4.0,"qty":"30"}]}`, `{"bolts":[{"size":"4.0","qty":30}]}`},
	{"jars", "[1]{id,label,price}:\n  1,plum, pear, fig,4.5", `[{"id":1,"label":"plum, pear, fig","price":4.5}]`},
	{"jars", "jars[1]{id,label,price}:\n  1,plum,4.5", `[{"id":1,"label":"plum","price":4.5}]`},
	{"order", "id: \"7\"\nref: 1e3\npaid: Yes\ntotal: None\nstate: closed", `{"id":7,"ref":"1e3","paid":true,"total":null,"state":"Closed"}`},
	{"order", "id: 007 # padded\nref: true\ntotal: .5\nstate: 'open'", `{"id":7,"ref":"true","total":0.5,"state":"open"}`},
	{"order", "tags: [a, \"b, c\"]\nsizes: 1,2\ncustomer: {id: 3}", `{"tags":["a","b, c"],"sizes":[1,2],"customer":{"id":3}}`},
	{"order", "tags[2]: [a, b]\nsizes:\ntotal:\nid: 1", `{"tags":["a","b"],"sizes":[],"total":null,"id":1}`},
	{"order", "tags[2]:\n  - note: call back\n  - 12", `{"tags":["note: call back","12"]}`},
	{"order", "id 7\nref = A: 1", `{"id":7,"ref":"A: 1"}`},
	{"order", "id: 1\ncustomer:\nid: 2\nname: Ada\npaid: true", `{"id":1,"customer":{"id":2,"name":"Ada"},"paid":true}`},
	{"order", "customer:\n  name: Ada\n vip: true\n paid: true", `{"customer":{"name":"Ada","vip":true},"paid":true}`},
	{"order", "id: 1\n  paid: true", `{"id":1,"paid":true}`},
	{"order", "customer{id,name}:\n  2,Ada", `{"customer":{"id":2,"name":"Ada"}}`},
	{"order", "lines[1]:\n- sku: A\nqty: 2\npaid: true", `{"lines":[{"sku":"A","qty":2}],"paid":true}`},
	{"tagged", "[2]{kind,value}:\n  text,1\n  size,\"2\"", `[{"kind":"text","value":"1"},{"kind":"size","value":2}]`},
}

var refusals = []struct {
	schema, reply, reason string
	line                  int
}{
	{"", "", NoAnswer, 1},
	{"", "I'm sorry, but I can't help with that.", NoAnswer, 1},
	{"", "I looked for the list.\nNothing was found there.", NoAnswer, 2},
	{"", "<think>hm</think>", NoAnswer, 1},
	{"", "´´´toon\n´´´", NoAnswer, 1},
	{"", "<think>\n" + bolts, CutOff, 1},
	{"", "´´´toon\n" + bolts, CutOff, 4},
	{"", "bolts[2]{si", CutOff, 1},
	{"", "bolts[N]{size,qty}:", CutOff, 1},
	{"", "bolts[2]{size,qty}:\n  M4,30\n  M6,", CutOff, 3},
	{"", "tags[N]: a,b,", CutOff, 1},
	{"", bolts + "\nchec", CutOff, 4},
	{"", `{"a":[1,2`, CutOff, 1},
	{"", `{"a":"b`, CutOff, 1},
	{"", "bolts[3]{size,qty}:\n  M4,30\n  M6,12", TooFewItems, 1},
	{"", "tags[3]: a,b", TooFewItems, 1},
	{"", "t[#3]:\n  - a\n  - b", TooFewItems, 1},
	{"", "m[3:]{x}:\n  a: 1\n  b: 2", TooFewItems, 1},
	{"", "t[99999999999999999999]: a", TooFewItems, 1},
	{"", "bolts[2]{size,qty}:\n  M4\n  M6,12", MissingData, 2},
	{"", "bolts[2]{size,qty}:\n  - size: M4\n    qty: 30\n  - size: M6", MissingData, 4},
	{"", "bolts[N]{size,qty}:\n  M4,30\n  ...,...", MissingData, 3},
	{"", "bolts[N]{size,qty}:\n  M4,30\n  # ... 40 more", MissingData, 3},
	{"", bolts + "\n(40 more rows omitted)", MissingData, 4},
	{"", bolts + "\n...", MissingData, 4},
	{"", "t[N]:\n  - a\n  - ...", MissingData, 3},
	{"", "t[2]{a,b}:\n  1,2\n  [more rows]", MissingData, 3},
	{"", "t[1]{id,name}:\n  Ada is first; Bram is second", MissingData, 2},
	{"", "t[N]: a,b,…", MissingData, 1},
	{"", "t[N]{a,b}:\n  <text>,<text>", MissingData, 2},
	{"", "[1, 2, ...]", MissingData, 1},
	{"", "[\n  1,\n  // ... more items\n  9\n]", MissingData, 3},
	{"", "bolts[1]{size,qty}:\n  M4, long,30", Ambiguous, 2},
	{"", "names[2]: Smith, John,Ada", Ambiguous, 1},
	{"", bolts + "\n\nOr perhaps:\n\nbolts[1]{size,qty}:\n  M4,3", Ambiguous, 7},
	{"", bolts + "\n´´´toon\nbolts: []\n´´´", Ambiguous, 5},
	{"", "´´´toon\n" + bolts + "\n´´´\n  M8,4", Ambiguous, 6},
	{"", "a: 1\na: 2", Ambiguous, 2},
	{"", "a: 1\nWait, that is wrong.\nb: 2", Ambiguous, 3},
	{"", "{\"a\":1}\n{\"a\":2}", Ambiguous, 2},
	{"", `{"a":1,"a":2}`, Ambiguous, 1},
	{"", "a: 1\n  b: 2", Ambiguous, 2},
	{"", "a:\n    b: 1\n  c: 2", Ambiguous, 3},
	{"", "a:\n  b:\n\tc: 1\nd: 2", Ambiguous, 3},
	{"", "t[2]:\n  M4,30\n  M6,12", Ambiguous, 2},
	{"", `path: "C:\new\dir"`, Ambiguous, 1},
	{"", "a: 1\nage 52\nb: 2", Syntax, 2},
	{"", "´´´\n" + bolts + "\nThat is all of them.\n´´´", Syntax, 5},
	{"", "a: \"one\nb: two\"", Syntax, 1},
	{"", `{"a": NaN}`, Syntax, 1},
	{"", `{"a": [1 2]}`, Syntax, 1},
	{"", "a: \xff", Syntax, 1},
	{"", strings.Repeat("[", 2000), Limit, 1},
	{"", bolts + "\n  # ... 40 more rows", MissingData, 4},
	{"", "t[2]{a,b}:\n  1,2\n  ...,...", MissingData, 3},
	{"", "| a | b | c |\n|---|---|---|\n| 1 |", MissingData, 3},
	{"", bolts + "\n\n{\"bolts\":[]}", Ambiguous, 5},
	{"", "n[2]: 1,200,3,400", Ambiguous, 1},
	{"", "n[N]: 5,1,000", Ambiguous, 1},
	{"", "note: ring twice\nand then wait by the door.", Ambiguous, 2},
	{"", "note: Ring the bell twice.\nThen wait by the door.", Ambiguous, 2},

	{"", "´´´\n" + bolts + "\n´´´\n... and 40 more", MissingData, 6},
	{"", "´´´\n" + bolts + "\n´´´\nThe rest are omitted; let me know if you want them.", MissingData, 6},
	{"", "´´´\nt[N]:\n  - a\n´´´\n  - b", Ambiguous, 5},
	{"", "t[N]{a,b}:\n  1,2\n  3,...", MissingData, 3},
	{"", "| a | b |\n|---|---|\n| 1 | 2 |\n| ... | ... |", MissingData, 4},
	{"", "| a |\n|---|\n| 1 |\n\n| a |\n|---|\n| 2 |", Ambiguous, 5},

	{"order", "´´´\nid: 1\n´´´\nref: as agreed on the phone", Ambiguous, 4},
	{"order", "{\"id\":1}\nref: as agreed on the phone", Ambiguous, 2},
	{"order", "ref: <text>\nid: 1", MissingData, 1},
	{"bolts", "There are no bolts in stock.", NoAnswer, 1},
	{"bolts", "bolts[1]{size,qty}:\n  M4,30,7", Ambiguous, 2},
	{"bolts", "bolts[1]{size,qty}:\n  M4,30 pieces", Invalid, 2},
	{"bolts", "bolts[1]{size,qty}:\n  null,30", Invalid, 2},
	{"bolts", "bolts[1]{size}:\n  M4", Invalid, 2},
	{"bolts", "\n{\"bolts\":\n  [{\"size\":\"M4\",\"qty\":1.5}]}", Invalid, 3},
	{"jars", "[1]{id,label,price}:\n  1,plum,1,200", Ambiguous, 2},
	{"jars", "[1]{id,label,price}:\n  1,4.5", MissingData, 2},
	{"people", "[1]{name,town}:\n  Smith, John,Vik", Ambiguous, 2},
	{"order", "total: 1,200", Invalid, 1},
	{"order", "total: 5.", Invalid, 1},
	{"order", "id: 1\nstate: pending", Invalid, 2},
	{"order", "id: 1\ncolour: red", Invalid, 2},
	{"order", "ref:\nid: 1", MissingData, 1},
	{"order", "id: 1\ntags:", CutOff, 2},
	{"order", "customer:\n  name: Ada\n id: 2", Ambiguous, 3},
	{"exact", "n: 9007199254740993", Invalid, 1},
	{"exact", "price: 0.070000000000000001", Invalid, 1},
}

func TestFaultsOfEachKind(t *testing.T) {
	for _, s := range []*schema.Schema{nil, schemas(t)["bolts"]} {
		for kind, replies := range sameAsBolts {
			for _, reply := range replies {
				result, err := Parse(unmask(reply), Options{Schema: s})
				if err != nil || result.Value.String() != boltsJSON {
					t.Errorf("with a schema %v, %q: %v %v", s != nil, reply, result.Fixes, err)
				} else if !slices.ContainsFunc(result.Fixes, func(f Fix) bool { return f.Kind == kind }) {
					t.Errorf("%q: no %s among the fixes %v", reply, kind, result.Fixes)
				}
			}
		}
	}
}

func TestRepairs(t *testing.T) {
	schemas := schemas(t)
	for _, c := range repairs {
		result, err := Parse(unmask(c.reply), Options{Schema: schemas[c.schema]})
		if err != nil {
			t.Errorf("%q: %v", c.reply, err)
		} else if result.Value.String() != c.want || len(result.Fixes) == 0 {
			t.Errorf("%q: got %s with the fixes %v; want %s", c.reply, result.Value, result.Fixes, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	schemas := schemas(t)
	for _, c := range refusals {
		result, err := Parse(unmask(c.reply), Options{Schema: schemas[c.schema]})
		if refusal, ok := errors.AsType[*Refusal](err); !ok {
			t.Errorf("%q: accepted as %s", c.reply, result.Value)
		} else if refusal.Reason != c.reason || refusal.Line != c.line || len(refusal.Message) > 160 {
			t.Errorf("%.80q: got %s, %v; want %s on line %d", c.reply, refusal.Reason, err, c.reason, c.line)
		}
		// Recounting must excuse a count, and nothing else.
		if _, err := Parse(unmask(c.reply), Options{Schema: schemas[c.schema], Recount: true}); (err == nil) != (c.reason == TooFewItems) {
			t.Errorf("%.80q: with Recount, got %v", c.reply, err)
		}
	}
}

func TestDoubtfulTextIsKeptAndPointedOut(t *testing.T) {
	for reply, want := range map[string]string{
		"song: 'Heroes'\nby: Bo":   "the quotes belong",
		"ok: True":                 "boolean",
		"name: Ada,\nage: 4":       "last character",
		"name: Ada // the first":   "comment",
		"name: Ada # the first":    "comment",
		"t[3]: a,b,...":            "t[2] is read as the text",
		"boss: None":               "null",
		"t[2]{a,b}:\n  A,B\n  x,y": "heading",
		"Answer: 42":               "not a label",
		"a: “Ada”\nb: Bo":          "the quotes belong",
		bolts:                      "",
	} {
		result, err := Parse(reply, Options{})
		if err != nil || result.Fixes != nil {
			t.Fatalf("%q: %v %v", reply, result.Fixes, err)
		}
		if got := Doubt(result); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%q: got %v; want %q", reply, got, want)
		}
	}
}
