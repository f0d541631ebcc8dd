package definition

import (
	"errors"
	"fmt"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

const mostFaults = 10

// Faults returns what is wrong with a call's arguments: the first fault in each,
// and all that are missing. Its error says why they could not be checked.
//
// Formats are not checked. JSON Schema makes them advice, and servers take more
// than they declare, as Notion's takes a "uuid" without its hyphens.
func (t Tool) Faults(arguments rawjson.Value) ([]string, error) {
	source := t.value.Get("inputSchema")
	if !source.Exists() {
		return nil, nil
	}
	source = filter{dropsKeyword: func(_, keyword tape.Value, _ string) bool { return string(keyword.Key()) == "format" }}.apply(source, "")
	compiled, err := schema.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("in its schema, %w", err)
	}
	if !arguments.Present() {
		arguments = rawjson.Value("{}")
	}
	given, err := parseJSON(arguments)
	if err != nil {
		return nil, err
	}
	// The validator stops at a fault, so each faulty argument is set aside in turn.
	var faults []string
	fault, invalid := errors.AsType[*schema.Error](compiled.Validate(given))
	if !invalid {
		return nil, nil
	}
	first := fault.Error()
	for rest := given; invalid && fault.At != rest && rest.Is(tape.Object) && len(faults) < mostFaults; {
		faults = append(faults, fault.Error())
		rest = withoutHolderOf(rest, fault.At)
		fault, invalid = errors.AsType[*schema.Error](compiled.Validate(rest))
	}
	for name := range source.Get("required").Children() {
		if given.Is(tape.Object) && !given.Get(name.Str()).Exists() {
			faults = append(faults, name.Str()+" is required")
		}
	}
	if faults == nil {
		faults = []string{first}
	}
	return faults, nil
}

// withoutHolderOf returns an object without the member that is, or holds, a value.
func withoutHolderOf(object, v tape.Value) tape.Value {
	var b tape.Builder
	b.Open(tape.Object)
	for member := range object.Children() {
		if v.Index() < member.Index() || v.Index() >= member.Index()+member.Size() {
			b.Key(member.Key())
			tape.Emit(&b, member)
		}
	}
	b.Close()
	return b.Value()
}
