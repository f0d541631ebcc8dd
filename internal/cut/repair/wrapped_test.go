package repair

import (
	"fmt"
	"strings"
	"testing"
)

// The replies in this file are written one by one, in the manner of real
// models, and share no code with the generator of damage_test.go.

const (
	idaJSON   = `{"name":"Ida","age":4}`
	idaTOON   = "name: Ida\nage: 4"
	users     = "users[2]{name,city}:\n  Ada,London\n  Bob,Paris"
	usersJSON = `{"users":[{"name":"Ada","city":"London"},{"name":"Bob","city":"Paris"}]}`
)

// In a frame, @ stands for the answer.
var (
	framesOfAnyAnswer = []string{
		"Answer:\n@", "assistant\n\n@", "@\n\n[^1]: the manual", "@\n\nReferences\n[1] Smith, J. (2020)", "@\n\n[Source](http://a.example)",
		"´´´\n@\n´´´\nEdit the values as needed. Wait times may vary.", "´´´\n@\n´´´\n\n\"when\": this is left out",
		"Data:\n@", "TOON format:\n@", "People:\n\n@", "=== OUTPUT ===\n@", "\"\"\"\n@\n\"\"\"", "\u200c@", "@\n\nSorry for the delay!", "**Output:**\n@", "### Result\n\n@", "Final answer:\n\n@", "Here's the data you requested:\n@", "Sure\n@", "Okay, got it\n\n@",
		"Voici les données demandées :\n\n@", "好的，结果如下：\n@", "@\nHope this helps, friend", "@\n\nThanks, bye", "@\nLet me know if anything should be changed.",
		"@\n\nSources:\n[1] the manual\n[2] the wiki", "@\n\n[1]: https://example.com/a", "@\n\n**Note:** all of it comes from the text [1].",
		"@\n\nExplanation:\n- I took it from the first line.\n- Nothing was guessed.", "@\n\n---\nIs there anything else I can do?",
		"Note: I left out nothing at all.\n\n@", "I'm sorry for the wait. Here it is:\n\n@",
		"done</think>@", "so it is four.</think>\n\n@", "The 5\" one is out</think>@", "age: 3? No.\n</thinking>\n@", "hmm[/THINK]@", "<think>{\"age\":3}</think>@",
		"<reasoning>\nage: 3\n</reasoning>\n<answer>@</answer>", "Here: <answer>\n@\n</answer>", "<final_answer>\n@\n</final_answer>", "@</answer>",
		"<tool_call>\n@\n</tool_call>", "<data format=\"x\">\n@\n</data>\n<explanation>It is all there.</explanation>", "<response>\n<result>\n@\n</result>\n</response>",
		"<|channel|>analysis<|message|>Try {\"age\":3}<|end|><|start|>assistant<|channel|>final<|message|>@<|return|>",
		"<|channel|>final <|constrain|>json<|message|>@", "analysisWe need the age.assistantfinal@", "<|im_start|>assistant\n@<|im_end|>\n", "@<|eot_id|>", "@ <|endoftext|>", "@</s>", "@ </s>",
		"<|start_header_id|>assistant<|end_header_id|>\n\n@<|eot_id|>", "<start_of_turn>model\n@<end_of_turn>", "@<｜end▁of▁sentence｜>", "<|begin_of_box|>@<|end_of_box|>",
		"´´´json\n@\n´´´<|im_end|>", "\u200b@", "\u2060\n@\u200b", "\u200b´´´\n@\n´´´", "´@´", "@\n´´´\nHope this helps!", "@´´´", "Answer: @", "Assistant: @",
		"Given {\"id\": 7}, the result is:\n´´´\n@\n´´´", "You asked for {name, age} as in [the guide](https://example.com).\n\n@",
		"´´´\n@\n´´´\nUse ´{\"debug\": true}´ to see more, and ´[]´ for none.",
	}
	framesOfJSON = []string{
		"Result: @", "Here is your JSON: @", "Here it is as you'd like: @", "Here is the output in JSON format @", "The result would be: @", "the answer is: @", "output = @", "Range is [0, 1].\n@", "Steps:\n- read\n- extract\n\n@", "JSON: @", "A: @", "Person: @", "Antwort: @", "答案：@", "**Answer**: @", "Final Answer: @.", "Sure! @", "sure, @", "ok @ done", "The person is @.", "@ is the answer.",
		"Thought: I need the age.\nAction: extract\nAction Input: @", "Reasoning: she is four\nAnswer: @", "@\nConfidence: high", "Result:\n  @", "json\n@", "result:\n@", "json@",
		"const person = @;", "return @", "**@**", "Here it is: ´@´.", "Here it is: ´´´json @´´´", "´´´json@´´´", "'''json\n@\n'''", "\"\"\"\n@\n\"\"\"", "<json>@</json>", "<person>@</person>", "> @",
		"[TOOL_CALLS]@", "[INFO] @", "@}", "@]", "@\n}", "@ [1]", "@ // the person", "@,", "@\n@", "As [1, 2] show, it is @.", "\u00a0@", "\u200e@", "Here is the JSON: @\n- The age is in years",
		"@\n\n| Field | Meaning |\n|---|---|\n| name | Who it is |", "Here is the answer in JSON format: @", "I couldn't find a town, so: @", "1. @", "Step 1: read the text.\nStep 2: write it down.\n\n@",
	}
	// Each of these leaves the answer in doubt.
	doubtfulFrames = []string{
		"@\n\nWait, that is wrong: it is 5.", "@\nActually, the age is 5.", "´´´\n@\n´´´\nCorrection: Bob lives in Rome.", "@\n\nOops, I meant Ada.", "@\n\nThe age should be 5, not 4.",
		"@\n\nEdit: make that 5.", "@\n\nOr rather {\"name\":\"Ida\",\"age\":5,\"users\":[]}", "´´´\n@\n´´´\n´´´json\n{\"name\": \"Id", "<answer>@</answer>\n<answer>name: Bo\nage: 1</answer>",
		"<|channel|>analysis<|message|>@", "<think>@", "<think>@</think>", "@</think>", "@\n\n(3 more records omitted)",
	}
)

func TestFrames(t *testing.T) {
	byName := schemas(t)
	for _, answer := range []struct {
		text, want, schema string
		frames             []string
	}{
		{idaTOON, idaJSON, "ida", framesOfAnyAnswer},
		{users, usersJSON, "users", framesOfAnyAnswer},
		{idaJSON, idaJSON, "ida", append(framesOfJSON, framesOfAnyAnswer...)},
		{"{\n  \"name\": \"Ida\",\n  \"age\": 4\n}", idaJSON, "loose", append(framesOfJSON, framesOfAnyAnswer...)},
	} {
		for _, name := range []string{"", answer.schema} {
			for _, frame := range answer.frames {
				text := strings.ReplaceAll(unmask(frame), "@", answer.text)
				if result, err := Parse(text, Options{Schema: byName[name]}); err != nil {
					t.Errorf("schema %q, %q: %v", name, text, err)
				} else if result.Value.String() != answer.want || result.Fixes == nil {
					t.Errorf("schema %q, %q: got %s %v", name, text, result.Value, result.Fixes)
				}
			}
			for _, frame := range doubtfulFrames {
				text := strings.ReplaceAll(unmask(frame), "@", answer.text)
				if result, err := Parse(text, Options{Schema: byName[name]}); err == nil {
					t.Errorf("schema %q, %q: accepted as %s", name, text, result.Value)
				}
			}
		}
	}
}

const refused = ""

var meanings = []struct{ schema, reply, want string }{
	// Spellings of JSON
	{"", `{‘name’: ‘Ida’s’, „age“: 4}`, `{"name":"Ida’s","age":4}`},
	{"", `{“say”: “He said “hi”, then left”}`, `{"say":"He said “hi”, then left"}`},
	{"", `{"say": "He said “hi”, then left"}`, `{"say":"He said “hi”, then left"}`},
	{"", `{“name": “Ida", "age": 4}`, idaJSON},
	{"", `{"name"："Ida"，"age"：4，"x"：1}`, `{"name":"Ida","age":4,"x":1}`},
	{"", "{\u00a0\"name\":\u00a0\"Ida\",\u200b\"age\": 4\u00a0}", idaJSON},
	{"", `{"say": "He said "hi", then left", "n": 1}`, `{"say":"He said \"hi\", then left","n":1}`},
	{"", `[""Dune" is long", "a 5" nail", "call it "x""]`, `["\"Dune\" is long","a 5\" nail","call it \"x\""]`},
	{"", `{"html": "<a href="x">y</a>"}`, `{"html":"<a href=\"x\">y</a>"}`},
	{"", `{'inn': 'The Drover's Rest', 'n': (1,), 'e': (), 'p': [('a', None)]}`, `{"inn":"The Drover's Rest","n":[1],"e":[],"p":[["a",null]]}`},
	{"", "{\n \"a\": 1\n \"b\": [\n  1\n  2\n ]\n \"c\": {}\n \"d\": true // so\n \"e\": null\n}", `{"a":1,"b":[1,2],"c":{},"d":true,"e":null}`},
	{"", `[{"a": 1 "b": "x" "c": 2} {"a": 3}]`, `[{"a":1,"b":"x","c":2},{"a":3}]`},
	{"", `{{"a": {{"b": [{{"c": "{{x}}"}}]}}, "d": {"e": 1}}}`, `{"a":{"b":[{"c":"{{x}}"}]},"d":{"e":1}}`},
	{"", "\n  \"name\": \"Ida\",\n  \"age\": 4\n}\n´´´", idaJSON},
	{"", `"a": {"b": [1]}, "c": 2}`, `{"a":{"b":[1]},"c":2}`},
	{"", `{"a": .5, "b": +2}`, `{"a":0.5,"b":2}`},
	{"", "The primes are [2, 3, 5].", `[2,3,5]`},
	{"", "Output: [7]", `[7]`},
	{"", "Here you go: []", `[]`},
	{"", `{"a": "</think>{}", "b": "<|im_end|>", "c": "´´´"}`, unmask(`{"a":"</think>{}","b":"<|im_end|>","c":"´´´"}`)},
	{"", `Sure! {"a": "x</think>{}", "b": "<|im_end|>"}`, `{"a":"x</think>{}","b":"<|im_end|>"}`},
	{"", `{"a": "x, "b": "y"}`, refused},
	{"", `["a", "b "c", "d"]`, refused},
	{"", `{"a": "x" + "y"}`, refused},
	{"", `{'a': NaN}`, refused},
	{"", `{a: undefined}`, refused},
	{"", `{a: 2 * 3}`, refused},
	{"", `{'a': (1)}`, refused},
	{"", `{'at': datetime(2024, 1, 2)}`, refused},
	{"", `{"n": 1,200}`, refused},
	{"", `[1,000, 2,000]`, refused},
	{"", `{"a": {"b": 1}}, "c": 2}`, refused},
	{"", "{\"a\": {\"b\": 1}}},\n\"c\": 2}", refused},
	{"", `{"a": 1} "b": 2}`, refused},
	{"", `[[1, 2]], [3]]`, refused},
	{"", `[1, 2], 3]`, refused},
	{"", `{"a": 1}, {"a": 2}]`, refused},
	{"", `{{"a": 1}, {"a": 2}}`, refused},
	{"", `"a": 1, "b": 2`, refused},
	{"", `"a": "x", "b": "y"`, refused},
	{"", `"a": 1, "b": {"c": 2}`, refused},
	{"", `Ida", "home": {"town": "Vik"}}`, refused},
	{"", `name": "Ida"}`, refused},
	{"", `1, 2, 3]`, refused},
	{"", `{\"a\": 1}`, refused},
	{"", `Result: [{"a": 1}, {"a": 2}, {"a"`, refused},
	{"", `Sure! {"home": {"town": "Vik"}, "age": `, refused},
	{"", `Answer: [1, 2, 3`, refused},
	{"", `Answer: {`, refused},
	{"", `Answer: ["a", "b`, refused},
	{"", `data: {"name": "Ida", "town": "Os`, refused},
	{"", "name: Ida\ntags: [\"a\", \"b", refused},
	{"", "<tool_call>\nname: Ida\nage: 4", refused},

	// Labels and keys
	{"", `tags: ["a", "b"]`, `{"tags":["a","b"]}`},
	{"", "name: Ida\nhome: {\"town\": \"Vik\"}\nresult: [1, 2]", `{"name":"Ida","home":{"town":"Vik"},"result":[1,2]}`},
	{"", "Name: Ida\nTags: [\"a\"]", `{"Name":"Ida","Tags":["a"]}`},
	{"", "Tags: [\"a\"]\nName: Ida", `{"Tags":["a"],"Name":"Ida"}`},
	{"", "Name: Ida\nFirst seen: May\nNotes: She likes tea.", `{"Name":"Ida","First seen":"May","Notes":"She likes tea."}`},
	{"", "note: \"see {\\\"a\\\": 1}\"\ntitle: [draft] plan", `{"note":"see {\"a\": 1}","title":"[draft] plan"}`},
	{"", "**name**: Ida\n**age**: 4", idaJSON},
	{"", "name: Ida,\nage: 4,", idaJSON},
	{"", "Result:\n  name: Ida", `{"Result":{"name":"Ida"}}`},
	{"", "result:\nname: Ida", `{"result":{},"name":"Ida"}`},
	{"", "html: <s>old</s>", `{"html":"<s>old</s>"}`},
	{"", "note: it ends at </think>\nn: 1", `{"note":"it ends at </think>","n":1}`},
	{"", "Sure! " + users, usersJSON},
	{"", "[1]: a", `["a"]`},
	{"", "positive", `"positive"`},
	{"", "42", `42`},
	{"labelled", "Answer: [1, 2]", `{"Answer":[1,2]}`},
	{"integer", "Answer: 42", `42`},
	{"text", "Paris is the capital.", `"Paris is the capital."`},
	{"ida", "answer: " + idaJSON, idaJSON},
	{"loose", "answer: " + idaJSON, idaJSON},
	{"loose", "person: " + idaJSON, idaJSON},
	{"ida", "Task: find her\nAnswer: " + idaJSON, idaJSON},
	{"ida", "Input:\n{\"text\": \"Ida is 4\"}\nOutput:\n" + idaJSON, idaJSON},
	{"ida", idaTOON + "\nNote: the age is in years.", idaJSON},
	{"", "answer: " + idaJSON, refused},
	{"", "Task: find her\nAnswer: " + idaJSON, refused},
	{"", "Input:\n{\"text\": \"Ida is 4\"}\nOutput:\n" + idaJSON, refused},
	{"", idaTOON + "\nNote: the age is in years.", refused},
	{"", "name: Ida, age: 4", refused},
	{"", "> name: Ida\n> age: 4", refused},
	{"", "**Name:** Ida\n**Age:** 4", refused},
	{"", "1. name: Ida\n2. age: 4", refused},
	{"", "name: Ida\nage: 4}", refused},
	{"", "final_answer: " + idaJSON, refused},
	{"", "People:\n" + users, refused},
	{"", "Summary: I found one person.\n" + idaTOON, refused},
	{"", users + "\n\nCount: 2", refused},
	{"users", users + "\nTotal: 2 users", refused},
	{"", idaTOON + " Hope this helps!", refused},
	{"", "- see {\"a\": 1}\n- b", refused},
	{"", "name:\u00a0Ida\nage:\u00a04", idaJSON},
	{"", "Person:\n  Tags: [\"a\"]\n  Age: 4", `{"Person":{"Tags":["a"],"Age":4}}`},
	{"", "- Name: Ida\n- Tags: [\"a\"]", refused},
	{"", "Title: The big day is here.\nTags: [\"a\"]", `{"Title":"The big day is here.","Tags":["a"]}`},
	{"", idaTOON + "[1]\n\n[1] the manual", refused},
	{"", "rooms:\n  - Flat # 5", refused},

	// No answer
	{"", "I cannot help with that", refused},
	{"", "Sorry", refused},
	{"", "no matching records were found", refused},
	{"", "No data", refused},
	{"", "Lo siento, no puedo", refused},
	{"", "抱歉，我无法提供帮助", refused},
	{"", "我无法回答这个问题", refused},
	{"", "I'm sorry: there is no such file", refused},
	{"", "Error: I cannot open the file", refused},
	{"", "I can't do that.\nReason: it is private", refused},
	{"", "I cannot do that because:\n- it is private\n- it is long", refused},
	{"", "[No data available]", refused},
	{"", "I found nothing in the manual [1].", refused},
	{"", "It is discussed in [1, 2] at length.", refused},
	{"", `I need the text first. The result would look like {"name": "Ida"}.`, refused},
	{"", `Please send the data, e.g. {"name": "Ida"}`, refused},
	{"", `I can't return {} here.`, refused},
	{"text", "Sorry, I cannot help with that", refused},
	{"loose", "Reason: no such person", refused},

	// Rows
	{"", "users[2]{name,city}:\nAda,London\nBob,Paris\nHope this helps, friend", usersJSON},
	{"", "users[N]{name,city}:\n  Ada,London\n  Bob,Paris\nIf more is needed, just ask", usersJSON},
	{"", users + "\nBest regards, Sam", usersJSON},
	{"", "users[2]{name,city}:\n  NAME,CITY\n  ----,----\n  Ada,London\n  Bob,Paris", usersJSON},
	{"", "users[2]{name,city}:\n  Full name,Town\n  ---,---\n  Ada,London\n  Bob,Paris", usersJSON},
	{"", "users[2]{name,city}:\n  Name | City\n  --- | ---\n  Ada | London\n  Bob | Paris", usersJSON},
	{"", "users[2]{name,city}:\n  | Name | City |\n  |---|---|\n  | Ada | London |\n  | Bob | Paris |", usersJSON},
	{"", "users[2]{name,city}:\n  ==========\n  Ada,London\n  Bob,Paris\n  ---", usersJSON},
	{"", "users[N]{name,city}:\n  **Name**, **City**\n  Ada,London\n  Bob,Paris", usersJSON},
	{"", "users[1]{name,city}:\n  Ada, London\n  Bob, Paris", usersJSON},
	{"", "u[2]{name,city}:\n  #1 Fan,Rome\n  Bob,Paris", `{"u":[{"name":"#1 Fan","city":"Rome"},{"name":"Bob","city":"Paris"}]}`},
	{"", "u[N]{name,city}:\n#1 Big Fan,Rome\nBob,Paris", `{"u":[{"name":"#1 Big Fan","city":"Rome"},{"name":"Bob","city":"Paris"}]}`},
	{"", users + "\n  #1 Fan,Rome", refused},
	{"", "users[2]{name,city}:\n  #1 Fan,Rome\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[N]{name,city}:\n  Ada,London\n  # 1 Fan,Rome", refused},
	{"", "users[3]{name,city}:\n  Ada,London\n  Bob,Paris\nHope this helps, friend", refused},
	{"", "users[3]{name,city}:\n  ---,---\n  Ada,London\n  Bob,Paris", refused},
	{"", users + "\n  Hope this helps, friend", refused},
	{"", users + "\nDanke, tschüss", refused},
	{"", users + "\nMary Jane Smith, New York", refused},
	{"", users + "\n  Total,2", refused},
	{"", users + "\nThanks,bye", refused},
	{"", users + "\n希望有帮助,朋友", refused},
	{"", "users[2]{name,city}:\n  Person,Town\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[2]{name,city}:\n  WER,WO\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[2]{name,city}:\n  Here they are, sorted\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[2]{name,city}:\n  -,-\n  Ada,London\n  Bob,Paris", refused},
	{"", "´´´\n" + users + "\nThat is all, folks\n´´´", refused},
	{"", "users[2]{name,city}:\n  Name,Town\n  Ada,London\n  Bob,Paris", refused},
	{"", "b[2]{size,qty}:\n  Thread,Amount\n  M4,30\n  M6,12", refused},
	{"", "t[2]:\n  - a\n  - b\n\n- I sorted them by name.", refused},
	{"", "t[2]:\n  a\n  b\n  Hope this helps!", refused},
	{"", "t[2]{name}:\n  Ada\n  Bob\n  That is the whole list.", refused},

	{"", users + "\n  That is everyone,I think", refused},
	{"", users + "\n  end,end", refused},
	{"", "users[2]{name,city}:\n  string,string\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[2]{name,city}:\n  Username,Residence\n  Ada,London\n  Bob,Paris", refused},
	{"", "users[2]{name,city}:\n  Nom,Ville\n  Ada,London\n  Bob,Paris", refused},

	// Valid TOON that its author cannot have meant
	{"", "name: 'Ida'\nage: 4", idaJSON},
	{"ida", "name: 'Ida'\nage: 4", idaJSON},
	{"ida", "Here it is:\n\nname: “Ida”\nage: 4", idaJSON},
	{"", "users[2]{name,city}:\n  'Ada','London'\n  'Bob','Paris'", usersJSON},
	{"", "zip: '01234'\ntown: Turku", `{"zip":"01234","town":"Turku"}`},
	{"", `name: "'Ida'"`, `{"name":"'Ida'"}`},
	{"", "users:\n  - name: Ida", `{"users":[{"name":"Ida"}]}`},
	{"", "- name: Ida", `[{"name":"Ida"}]`},
	{"", `"- name": Ida`, `{"- name":"Ida"}`},
	{"", "- name: Ida\n- age: 4", refused},
	{"", "who:\n  * name: Ida\n  * age: 4", refused},
	{"", "who:\n  1. name: Ida\n  2. age: 4", refused},
	{"", "a: x,\nb: y,\nc: z", `{"a":"x","b":"y","c":"z"}`},
	{"", "users[2]{name,city}:\n  (Ada,London)\n  (Bob,Paris)", usersJSON},
	{"", "users[1]{name,city}:\n  name=Ada,city=London", refused},
	{"", "Summary: two users were found\n\n" + users, refused},
	{"users", "Step 1: read the text\nStep 2: list them\n\n" + users, refused},
	{"", idaTOON + "\nUpdate: age: 5", refused},
	{"", "Here is the JSON:", refused},
	{"", "Output:", refused},
	{"", "ID: 7\n\nage: 4", `{"ID":7,"age":4}`},
	{"", "{\"a\": 1 // should be 1 or 2\n}", `{"a":1}`},
	{"", "Error: no data found", refused},
	{"", "Thinking: the user wants JSON", refused},

	// JSON that is not offered as the answer, or is taken back
	{"", `I think {"a": 1} might work, but let me check the`, refused},
	{"", `It is not {"a": 1}.`, refused},
	{"", `Your JSON {"a": 1} is valid.`, refused},
	{"", "{\"a\": 1, // wait, it is 2\n}", refused},
	{"", idaJSON + "\nKorrektur: sie ist 5.", refused},
	{"", "[\"one \"\n \"line\"]", refused},

	// Values that the schema must not change, and those that it may
	{"tuple", `["foo",42,true]`, `["foo",42,true]`},
	{"units", `["usd","HIGH"]`, `["USD","high"]`},
	{"units", `["mW"]`, refused},
	{"units", `["mw"]`, refused},
	{"units", `["MB"]`, refused},
	{"units", `["Ms"]`, refused},
	{"units", `["mPa"]`, refused},
	{"units", `["Co"]`, refused},
	{"ida", `"{\"name\": \"Ida\", \"age\": \"4\"}"`, idaJSON},
	{"order", `{"customer": "{\"id\": 3}", "ref": "[1]", "lines": ["{\"sku\": \"A\"}"]}`, `{"customer":{"id":3},"ref":"[1]","lines":[{"sku":"A"}]}`},
	{"order", `tags: "[\"a\", \"b\"]"`, `{"tags":["a","b"]}`},
	{"order", `{"tags": "[\"a\", "}`, refused},
	{"", `{"tags": "[1]"}`, `{"tags":"[1]"}`},
}

func TestMeanings(t *testing.T) {
	byName := schemas(t)
	for _, c := range meanings {
		result, err := Parse(unmask(c.reply), Options{Schema: byName[c.schema]})
		switch {
		case err != nil && c.want != refused:
			t.Errorf("%q: %v", c.reply, err)
		case err == nil && result.Value.String() != c.want:
			t.Errorf("%q: got %s %v; want %q", c.reply, result.Value, result.Fixes, c.want)
		}
	}
}

func TestWhatIsIgnoredIsQuoted(t *testing.T) {
	for text, want := range map[string]string{
		idaJSON + "\nNein, sie ist fünf.":  "Nein, sie ist fünf.",
		users + "\n\nBob moved to Rome.":   "Bob moved to Rome.",
		"#general: 5\nrandom: 2":           "#general: 5",
		"t:\n  - tea # or coffee\n  - jam": "# or coffee",
	} {
		result, err := Parse(text, Options{})
		if err != nil || !strings.Contains(fmt.Sprint(result.Fixes), want) {
			t.Errorf("%q: got %v, %v; want a fix that quotes %q", text, result.Fixes, err, want)
		}
	}
}
