package transport

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
)

const mirrorKeyword = "x-mcp-header"

// A mirror is an argument that a tool's schema marks to be sent in a header too.
type mirror struct {
	header string
	path   []string
}

// findMirrors returns a schema's mirrors, or why they make its tool invalid.
func findMirrors(schema rawjson.Value) ([]mirror, error) {
	if !bytes.Contains(schema, []byte(mirrorKeyword)) {
		return nil, nil
	}
	root, err := tape.ParseJSON(schema, tape.ParseOptions{LastKeyWins: true})
	if err != nil {
		return nil, err
	}
	var found mirrors
	err = found.visit(root, nil, true)
	return found, err
}

type mirrors []mirror

// visit looks at a schema. It is reachable if only properties lead to it.
func (found *mirrors) visit(schema tape.Value, path []string, reachable bool) error {
	for keyword := range schema.Children() {
		var err error
		switch key := string(keyword.Key()); key {
		case mirrorKeyword:
			err = found.add(schema, path, reachable)
		case "default", "const", "enum", "examples": // which are data
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			for named := range keyword.Children() {
				err = cmp.Or(err, found.visit(named, append(slices.Clip(path), string(named.Key())), reachable && key == "properties"))
			}
		default:
			err = found.visit(keyword, nil, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (found *mirrors) add(property tape.Value, path []string, reachable bool) error {
	name := property.Get(mirrorKeyword).Str()
	isNotToken := func(c rune) bool { return c <= ' ' || c > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, c) }
	isOtherType := func(v tape.Value) bool {
		return !slices.Contains([]string{"string", "integer", "boolean", "null"}, v.Str())
	}
	kind := property.Get("type")
	switch {
	case !reachable || len(path) == 0:
		return errors.New("it is not on a property that only properties lead to")
	case name == "" || strings.ContainsFunc(name, isNotToken):
		return fmt.Errorf("%s is not a header's name", property.Get(mirrorKeyword))
	case slices.ContainsFunc(*found, func(m mirror) bool { return strings.EqualFold(m.header, paramHeaderPrefix+name) }):
		return fmt.Errorf("%q is used twice", name)
	case kind.Is(tape.String) && isOtherType(kind) || slices.ContainsFunc(slices.Collect(kind.Children()), isOtherType):
		return fmt.Errorf("%q is on a property of type %s", name, kind)
	}
	*found = append(*found, mirror{paramHeaderPrefix + name, path})
	return nil
}

// value returns the argument as a header spells it, before any base64.
func (m mirror) value(arguments rawjson.Value) (text string, present bool) {
	switch value := arguments.Get(m.path...); {
	case !value.Present():
	case value[0] == '"':
		return value.Str(), true
	case tape.IsNumber(value):
		return string(tape.AppendCanonical(nil, value)), true
	case string(value) == "true", string(value) == "false":
		return string(value), true
	}
	return "", false
}

func (m mirror) set(header http.Header, arguments rawjson.Value) {
	if text, present := m.value(arguments); present {
		header.Set(m.header, encodeHeader(text))
	}
}

// agrees reports whether the header is there just if the argument is, and says the same.
func (m mirror) agrees(header http.Header, arguments rawjson.Value) bool {
	want, present := m.value(arguments)
	got, valid := decodeHeader(header, m.header)
	if !present || !valid {
		return !present && len(header.Values(m.header)) == 0
	}
	if tape.IsNumber(arguments.Get(m.path...)) && tape.IsNumber([]byte(got)) {
		return tape.SameNumber([]byte(got), []byte(want))
	}
	return got == want
}
