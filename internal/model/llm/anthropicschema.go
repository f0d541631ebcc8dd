package llm

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// anthropicSchema returns a schema with only the keywords that Anthropic enforces,
// since it refuses the others. As in its SDK, those go into the description.
func anthropicSchema(schema json.RawMessage) json.RawMessage {
	root, err := tape.ParseJSON(schema, tape.ParseOptions{})
	if err != nil {
		return schema
	}
	var out tape.Builder
	copySchema(&out, root)
	return tape.AppendJSON(nil, out.Value())
}

func copySchema(out *tape.Builder, schema tape.Value) {
	if !schema.Is(tape.Object) {
		tape.Emit(out, schema)
		return
	}
	out.Open(tape.Object)
	defer out.Close()
	var said []string
	for member := range schema.Children() {
		switch key := string(member.Key()); {
		case key == "description":
			said = slices.Insert(said, 0, member.Str())
		case key == "$schema", key == "additionalProperties":
		case key == "items":
			out.Key(member.Key())
			copySchema(out, member)
		case !member.IsScalar() && slices.Contains(strings.Fields("properties $defs definitions anyOf oneOf allOf"), key):
			out.Key([]byte(strings.Replace(key, "oneOf", "anyOf", 1)))
			copySchemas(out, member)
		case isEnforced(key, member):
			out.Key(member.Key())
			tape.Emit(out, member)
		default:
			said = append(said, key+": "+member.String())
		}
	}
	if schema.Get("properties").Exists() || schema.Get("additionalProperties").Exists() {
		out.Key([]byte("additionalProperties"))
		out.Scalar(tape.Bool, []byte("false"))
	}
	if said != nil {
		out.Key([]byte("description"))
		out.String(strings.Join(said, "; "))
	}
}

func copySchemas(out *tape.Builder, schemas tape.Value) {
	out.Open(schemas.Kind())
	for schema := range schemas.Children() {
		if schemas.Is(tape.Object) {
			out.Key(schema.Key())
		}
		copySchema(out, schema)
	}
	out.Close()
}

func isEnforced(keyword string, value tape.Value) bool {
	switch keyword {
	case "format":
		return slices.Contains(strings.Fields("date-time time date duration email hostname uri ipv4 ipv6 uuid"), value.Str())
	case "minItems":
		return value.String() == "0" || value.String() == "1"
	}
	return slices.Contains(strings.Fields("type title required enum const $ref"), keyword)
}
