package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
	"github.com/tokpare/tokpare/internal/dev/testgen"
)

// This file makes replies whose meaning is known: a value, written as JSON or
// TOON, with damage inside it and wrapping around it.

// A sample is one generated reply.
type sample struct {
	text, value, schema string
	notation            string
	hopeless            bool // the reply is cut off, has two answers or has none, so any value is wrong
}

// A typed is a JSON value with its schema.
type typed struct{ json, schema string }

var (
	sampleKeys  = strings.Fields("id name city title note tags price done result items owner size answer unit score when")
	sampleTexts = []string{
		"Ida", "London", "New York", "plum, spiced", `The "blue" door`, "it's late", "Ring twice.", "#1 Fan", "10:30", "a: b", "mW", "007", "true", "", "Zoë", "東京",
		"https://example.com/a?b=1", `C:\tmp`, "two\nlines", "{x}", "[1]", `{"a":1}`, "- dash", "Thanks, bye", "use </think> here", "5\" nail", "(see above)", "Name", "1,200", "x | y", "`code`",
	}
)

type maker struct{ *testgen.Generator }

func (g maker) pick(choices ...string) string { return testgen.Pick(g.Generator, choices...) }

func (g maker) oneIn(n int) bool { return g.IntN(n) == 0 }

// scalars returns a source of values of one type.
func (g maker) scalars() func() typed {
	kind := g.pick("string", "string", "string", "integer", "number", "boolean")
	return func() typed {
		json := map[string]string{
			"string": testgen.Quoted(g.pick(sampleTexts...)), "integer": fmt.Sprint(g.IntN(2000) - 100),
			"number": g.pick("4.5", "-0.25", "12345678901234567890", "3"), "boolean": g.pick("true", "false", "null"),
		}[kind]
		if kind == "boolean" {
			return typed{json, `{"type":["boolean","null"]}`}
		}
		return typed{json, `{"type":"` + kind + `"}`}
	}
}

func (g maker) values(depth int) func() typed {
	switch n := g.IntN(8); {
	case depth == 0 || n < 4:
		return g.scalars()
	case n == 4:
		return g.records(depth - 1)
	case n == 5:
		return g.lists(g.scalars())
	}
	return g.lists(g.records(g.IntN(depth)))
}

func (g maker) lists(item func() typed) func() typed {
	return func() typed {
		first := item()
		items := []string{first.json}
		for range g.IntN(4) {
			items = append(items, item().json)
		}
		return typed{"[" + strings.Join(items, ",") + "]", `{"type":"array","items":` + first.schema + "}"}
	}
}

func (g maker) records(depth int) func() typed {
	var keys []string
	var fields []func() typed
	for _, i := range g.Perm(len(sampleKeys))[:1+g.IntN(4)] {
		keys, fields = append(keys, `"`+sampleKeys[i]+`"`), append(fields, g.values(depth))
	}
	return func() typed {
		var members, properties []string
		for i, key := range keys {
			v := fields[i]()
			members, properties = append(members, key+":"+v.json), append(properties, key+":"+v.schema)
		}
		return typed{
			"{" + strings.Join(members, ",") + "}",
			`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(keys, ",") + "]}",
		}
	}
}

// A jsonStyle is a way of writing JSON badly.
type jsonStyle struct {
	quotes                                                string // the opening and closing one, with a space between
	lines, python, rawQuotes, bareKeys, doubled           bool
	trailingCommas, missingCommas, comments, encodedLists bool
}

func (s jsonStyle) quote(text string) string {
	opening, closing, _ := strings.Cut(s.quotes, " ")
	inside := testgen.Quoted(text)
	inside = inside[1 : len(inside)-1]
	if opening == "'" {
		inside = strings.ReplaceAll(strings.ReplaceAll(inside, `\"`, `"`), "'", `\'`)
	} else if s.rawQuotes && text[:min(1, len(text))] != "{" {
		inside = strings.ReplaceAll(inside, `\"`, `"`)
	}
	return opening + inside + closing
}

func (s jsonStyle) write(v tape.Value, margin string) string {
	switch {
	case v.Is(tape.String):
		return s.quote(v.Str())
	case v.IsScalar() && s.python:
		return strings.NewReplacer("true", "True", "false", "False", "null", "None").Replace(v.String())
	case v.IsScalar():
		return v.String()
	case v.Is(tape.Array) && s.encodedLists && margin != "":
		return testgen.Quoted(v.String())
	}
	var children []string
	for child := range v.Children() {
		text := s.write(child, margin+"  ")
		if v.Is(tape.Object) && s.bareKeys {
			text = string(child.Key()) + ": " + text
		} else if v.Is(tape.Object) {
			text = s.quote(string(child.Key())) + ": " + text
		}
		children = append(children, text)
	}
	return s.enclose(v, children, margin)
}

func (s jsonStyle) enclose(v tape.Value, children []string, margin string) string {
	opening, closing, comma, last := "[", "]", ", ", ""
	switch {
	case v.Is(tape.Object) && s.doubled:
		opening, closing = "{{", "}}"
	case v.Is(tape.Object):
		opening, closing = "{", "}"
	case s.python && margin != "" && v.Len() > 1:
		opening, closing = "(", ")"
	}
	if s.trailingCommas {
		last = ","
	}
	if s.lines {
		if comma = ","; s.missingCommas && closing != ")" {
			comma = ""
		}
		if s.comments {
			comma += " // as given"
		}
		opening, comma, last = opening+"\n  "+margin, comma+"\n  "+margin, last+"\n"+margin
	}
	return opening + strings.Join(children, comma) + last + closing
}

func (g maker) json(v tape.Value, hasSchema bool) string {
	s := jsonStyle{
		quotes: g.pick(`" "`, `" "`, `" "`, `" "`, "' '", "“ ”"), lines: g.oneIn(2), python: g.oneIn(6), rawQuotes: g.oneIn(6), bareKeys: g.oneIn(8), doubled: g.oneIn(10),
		trailingCommas: g.oneIn(8), missingCommas: g.oneIn(5), comments: g.oneIn(8), encodedLists: hasSchema && g.oneIn(10),
	}
	return s.write(v, "")
}

var (
	tableHeader = regexp.MustCompile(`(?m)^( *)(\w*)\[(\d+)\]\{([\w,]+)\}:$`)
	anyCount    = regexp.MustCompile(`(?m)^( *(?:- )?\w*)\[(\d+)\]`)
	anyMargin   = regexp.MustCompile(`(?m)^(  )+`)
	quotedHash  = regexp.MustCompile(`(?m)^( +)"#1 Fan",`)
)

// toon does up to two kinds of damage. A heading is never added to a wrong count, which might then include it.
func (g maker) toon(v tape.Value) string {
	var out tape.Output
	tooncodec.Encode(&out, v, tooncodec.EncodeOptions{})
	text := string(out.Buf)
	switch g.IntN(9) {
	case 0:
		text = anyCount.ReplaceAllString(text, g.pick("$1[N]", "$1[#$2]", "$1[$2,]"))
	case 1:
		text = anyCount.ReplaceAllString(text, "$1[1]")
	case 2:
		text = tableHeader.ReplaceAllStringFunc(text, func(header string) string {
			m := tableHeader.FindStringSubmatch(header)
			heading := "\n  " + m[1] + g.pick(m[4], strings.ToUpper(m[4]))
			return header + heading + g.pick("", "\n  "+m[1]+"---"+strings.Repeat(",---", strings.Count(m[4], ",")))
		})
	case 3:
		text = tableHeader.ReplaceAllString(text, g.pick("$1$2[$3]{$4}", "$1$2[$3] {$4}:", "$1$2[$3]:{$4}"))
	case 4:
		text = quotedHash.ReplaceAllString(text, "$1#1 Fan,")
	}
	switch g.IntN(8) {
	case 0:
		text = anyMargin.ReplaceAllString(text, "$0$0")
	case 1:
		text = anyMargin.ReplaceAllStringFunc(text, strings.NewReplacer("  ", "\t").Replace)
	case 2:
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// In these, @ stands for what is wrapped.
var (
	blocks      = []string{"```\n@\n```", "~~~\n@\n~~~", "<answer>@</answer>", "<output>\n@\n</output>", "<data>\n@\n</data>"}
	inlineLeads = []string{"Answer: @", "Output: @", "**Result:** @", "Sure! @", "Here is the JSON: @ Enjoy!", "The data is @.", "`@`", "Record: @"}
	leads       = []string{
		"Here is the data:\n@", "Sure!\n\n@", "Answer:\n@", "**Output:**\n\n@", "## Result\n@", "Certainly, I have listed everything below.\n\n@", "Based on the text [1], here is what I found:\n\n@",
	}
	signOffs = []string{
		"@\nHope this helps, friend", "@\n\nLet me know if you need more!", "@\n\nSources:\n[1] the manual", "@\n\nNote: all prices are in euros.", "@\nThanks, bye", "@\n\nAll values come from the text, as asked.",
	}
	envelopes = []string{
		"<think>\nMaybe {\"id\": 0}?\nid: 0\n</think>\n@", "done</think>@", "So that is it.\n</think>\n\n@", "<|channel|>final<|message|>@<|return|>", "<|im_start|>assistant\n@<|im_end|>", "\u200b@", "@<|eot_id|>",
		"<|channel|>analysis<|message|>Use [1, 2].<|end|><|start|>assistant<|channel|>final<|message|>@",
	}
	apologies = []string{
		"Sorry, I cannot help with that", "I'm sorry, but the text has no such data.", "I could not find it in the manual [1].", "Unfortunately: nothing was found", "Please send the text first", "No data",
	}
)

func (g maker) frame(text string, frames []string, oneIn int) string {
	if !g.oneIn(oneIn) {
		return text
	}
	before, after, _ := strings.Cut(g.pick(frames...), "@")
	return before + text + after
}

func (g maker) write(v tape.Value, s *sample) string {
	if s.notation == "json" {
		return g.json(v, s.schema != "")
	}
	return g.toon(v)
}

// answer sets the text apart as a block, as part of a line, or not at all.
func (g maker) answer(text string, s *sample) (answer string, prefilled bool) {
	switch n := g.IntN(10); {
	case n == 0:
		return "```" + s.notation + "\n" + text + "\n```", false
	case n < 3:
		return g.frame(text, blocks, 1), false
	case s.notation == "toon":
	case n < 6:
		return g.frame(text, inlineLeads, 1), false
	case n == 6:
		return text + text[len(text)-1:], false
	case n == 7 && strings.HasPrefix(strings.Join(strings.Fields(text), ""), `{"`):
		return text[1:], true
	}
	return text, false
}

// spoil returns a reply from which no value may be taken.
func (g maker) spoil(text string, another func() typed, s *sample) string {
	switch g.IntN(4) {
	case 0:
		return g.pick(apologies...)
	case 1:
		answer, _ := g.answer(text, s)
		return answer + g.pick("\n\nWait, that is wrong.", "\nActually, the last one should be 5.", "\n\nCorrection: I missed one.", "\n\n... and 40 more")
	case 2:
		if other := another().json; other != s.value {
			return g.frame(text, blocks, 1) + "\n\nOr else:\n\n" + g.frame(g.write(mustParse(other), s), blocks, 1)
		}
	}
	// TOON has no closing mark, so only a fence shows a cut.
	letters := []rune(text)
	cut := string(letters[:1+g.IntN(len(letters)-1)])
	if s.notation == "toon" {
		return "```toon\n" + cut
	}
	return g.pick("", "Output: ", "Sure! ", "```json\n") + cut
}

func mustParse(json string) tape.Value {
	v, err := tape.ParseJSON([]byte(json), tape.ParseOptions{})
	if err != nil {
		panic(err)
	}
	return v
}

// newSample takes the notation and the schema in turn, and all else by chance.
func newSample(seed uint64) sample {
	g := maker{testgen.New(seed)}
	source := g.records(2)
	if g.oneIn(5) {
		source = g.lists(g.records(1))
	}
	value := source()
	s := sample{value: value.json, notation: []string{"json", "toon"}[seed%2], hopeless: g.oneIn(6)}
	if seed%4 >= 2 {
		s.schema = value.schema
	}
	text := g.write(mustParse(value.json), &s)
	if s.hopeless {
		s.text = g.frame(g.frame(g.spoil(text, source, &s), leads, 3), slices.Concat(envelopes[:3], envelopes[5:6]), 4)
		return s
	}
	text, prefilled := g.answer(text, &s)
	if !prefilled {
		text = g.frame(text, leads, 3)
	}
	s.text = g.frame(g.frame(text, signOffs, 3), envelopes, 3)
	return s
}
