// Package definition rewrites a tool's entry in a list of tools: to make it
// shorter, and to keep it true of results that are shaped.
package definition

import (
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Tool is one entry in the result of tools/list.
type Tool struct {
	text  rawjson.Value
	value tape.Value
}

// Parse reads the JSON of a tool's definition.
func Parse(definition []byte) (Tool, error) {
	v, err := parseJSON(definition)
	if err == nil && !v.Get("name").Is(tape.String) {
		err = errors.New("a tool has no name")
	}
	return Tool{definition, v}, err
}

// HasOutputSchema reports whether the tool promises structured data.
func (t Tool) HasOutputSchema() bool { return t.value.Get("outputSchema").Is(tape.Object) }

// HasFieldsArgument reports whether the tool has an argument of its own by the
// name that a rule would add.
func (t Tool) HasFieldsArgument() bool {
	return t.value.Get("inputSchema").Get("properties").Get(engine.FieldsArgument).Exists()
}

// Shape returns the definition that is true of the tool under a rule, at the
// rule's level of detail. Its description says how to read the format, and its
// output schema admits all that [engine.Result.Shape] can produce, or is gone
// with the structured data. What does not change keeps its bytes.
func (t Tool) Shape(rule policy.Rule) []byte {
	description, input := t.at(rule.Definition)
	if primer := Primer(rule.Format); primer != "" && (rule.Named || rule.Format != "dense") { // dense explains itself
		description = withPrimer(description, primer)
	}
	if rule.FieldsArgument && input.Is(tape.Object) && !t.HasFieldsArgument() {
		input = withFields(input)
	}
	shaped := t.text
	if output := t.value.Get("outputSchema"); output.Exists() && rule.DropStructured {
		shaped = shaped.Without("outputSchema")
	} else if output.Exists() && rule.Omits() {
		shaped = t.with(shaped, "outputSchema", loosen(output, rule))
	}
	if description != t.value.Get("description").Str() {
		shaped = shaped.With(rawjson.Quote(description), "description")
	}
	return t.with(shaped, "inputSchema", input)
}

// at returns the description and the input schema at a level of detail.
func (t Tool) at(level string) (description string, input tape.Value) {
	description, input = t.value.Get("description").Str(), t.value.Get("inputSchema")
	if level == "" {
		return description, input
	}
	description = tidy(description)
	if !input.Is(tape.Object) {
		return description, input
	}
	input = trim(input, t.value.Get("name").Str())
	if level != policy.Brief {
		return description, input
	}
	strict := t.value.Get("strict")
	sentence, outline := strings.TrimSuffix(firstSentence(description), ".")+briefMark, abridge(input, strict.Exists() && strict.String() == "true")
	if len(sentence)+len(outline.String()) >= len(description)+len(input.String()) {
		return description, input
	}
	return sentence, outline
}

// with sets a member of the definition's text, if it is not as it was.
func (t Tool) with(text rawjson.Value, key string, value tape.Value) rawjson.Value {
	if !value.Exists() || value.String() == t.value.Get(key).String() {
		return text
	}
	return text.With(tape.AppendJSON(nil, value), key)
}

func withFields(input tape.Value) tape.Value {
	var b tape.Builder
	b.Open(tape.Object)
	copyMembers(&b, input)
	addProperty(&b, input, engine.FieldsArgument, engine.FieldsSchema, func(v tape.Value) { tape.Emit(&b, v) })
	b.Close()
	return b.Value()
}

// Primer returns the line that a format adds to a tool's description, if any.
func Primer(formatID string) string {
	f, err := format.Lookup(formatID)
	if err != nil || f.IsJSON() {
		return ""
	}
	return "Data is returned as " + f.Primer
}

func copyMembers(b *tape.Builder, object tape.Value) {
	for member := range object.Children() {
		b.Key(member.Key())
		tape.Emit(b, member)
	}
}

// addProperty sets the open schema's properties to those of another, each
// written by emit, and one more.
func addProperty(b *tape.Builder, schema tape.Value, name, propertySchema string, emit func(tape.Value)) {
	b.Key([]byte("properties"))
	b.Open(tape.Object)
	if properties := schema.Get("properties"); properties.Is(tape.Object) {
		for property := range properties.Children() {
			b.Key(property.Key())
			emit(property)
		}
	}
	b.Key([]byte(name))
	tape.Emit(b, mustParse(propertySchema))
	b.Close()
}

func parseJSON(text []byte) (tape.Value, error) { return tape.ParseJSON(text, tape.ParseOptions{}) }

// mustParse reads JSON that this package wrote.
func mustParse(text string) tape.Value {
	v, err := parseJSON([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}
