// Package definition rewrites a tool's entry in a list of tools.
package definition

import (
	"errors"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/format"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Tool is one entry in the result of tools/list.
type Tool struct {
	value tape.Value
}

// Parse reads the JSON of a tool's definition.
func Parse(definition []byte) (Tool, error) {
	v, err := parseJSON(definition)
	if err == nil && !v.Get("name").Is(tape.String) {
		err = errors.New("a tool has no name")
	}
	return Tool{v}, err
}

// HasOutputSchema reports whether the tool promises structured data.
func (t Tool) HasOutputSchema() bool { return t.value.Get("outputSchema").Is(tape.Object) }

// HasFieldsArgument reports whether the tool has an argument of its own by the
// name that a rule would add.
func (t Tool) HasFieldsArgument() bool {
	return t.value.Get("inputSchema").Get("properties").Get(engine.FieldsArgument).Exists()
}

// Shape returns the definition that is true of the tool under a rule. Its
// description says how to read the format, and its output schema admits all
// that [engine.Result.Shape] can produce, or is gone with the structured data.
func (t Tool) Shape(rule policy.Rule) []byte {
	var b tape.Builder
	b.Open(tape.Object)
	for member := range t.value.Children() {
		switch key := string(member.Key()); {
		case key == "outputSchema" && rule.DropStructured:
		case key == "outputSchema" && rule.Omits():
			b.Key(member.Key())
			loosener{&b, refersElsewhere(member)}.schema(member, true)
		case key == "inputSchema" && rule.FieldsArgument && member.Is(tape.Object) && !t.HasFieldsArgument():
			b.Key(member.Key())
			b.Open(tape.Object)
			copyMembers(&b, member)
			addProperty(&b, member, engine.FieldsArgument, engine.FieldsSchema, func(v tape.Value) { tape.Emit(&b, v) })
			b.Close()
		default:
			b.Key(member.Key())
			tape.Emit(&b, member)
		}
	}
	if primer := Primer(rule.Format); primer != "" && (rule.Named || rule.Format != "dense") { // dense explains itself
		b.Key([]byte("description"))
		b.Scalar(tape.String, []byte(strings.TrimSpace(t.value.Get("description").Str()+"\n\n"+primer)))
	}
	b.Close()
	return tape.AppendJSON(nil, b.Value())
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
	added, _ := parseJSON([]byte(propertySchema)) // a constant
	b.Key([]byte(name))
	tape.Emit(b, added)
	b.Close()
}

func parseJSON(text []byte) (tape.Value, error) { return tape.ParseJSON(text, tape.ParseOptions{}) }
