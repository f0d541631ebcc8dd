package engine

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// PagingTool is the name of the tool that we add, with which an agent
// gets what a policy left out.
const PagingTool = "tokpare_more"

// PagingToolDefinition is its entry in a list of tools.
const PagingToolDefinition = `{"name":"` + PagingTool + `",` +
	`"description":"Get records or fields that were omitted from an earlier tool result, without running that tool again.",` +
	`"inputSchema":{"type":"object","properties":{` +
	`"handle":{"type":"string","description":"From the result's notice"},` +
	`"offset":{"type":"integer","minimum":0,"description":"Records to skip"},` +
	`"limit":{"type":"integer","minimum":1,"description":"Most records to return"},` +
	`"fields":` + FieldsSchema + `},"required":["handle"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`

// FieldsArgument is the argument that a rule can add to a tool.
const FieldsArgument = "fields"

// FieldsSchema describes [FieldsArgument].
const FieldsSchema = `{"type":"array","items":{"type":"string"},` +
	`"description":"Return only these fields of each record, as dotted paths; * is all"}`

// A heldPayload gets its handle when it first needs one.
type heldPayload struct {
	value  tape.Value
	hold   func(tape.Value) string
	handle string
}

// notice words an omission, with the very call that gets the rest.
func (p *heldPayload) notice(o policy.Omission, agentFields []string) string {
	if p.hold != nil {
		p.handle, p.hold = p.hold(p.value), nil
	}
	more, otherFields := o.Remaining() > 0, o.Fields > 0
	if p.handle == "" || !more && !otherFields {
		return o.String()
	}
	call := fmt.Sprintf(`%s; call %s {"handle":"%s"`, o, PagingTool, p.handle)
	if !more {
		if o.Offset > 0 {
			call += fmt.Sprintf(`,"offset":%d`, o.Offset)
		}
		return call + `,"fields":["*"]} for all fields, or name some`
	}
	call += fmt.Sprintf(`,"offset":%d`, o.Offset+o.Kept)
	if len(agentFields) > 0 {
		list := []byte(`,"fields":[`)
		for _, field := range agentFields {
			list = tape.AppendQuoted(separate(list), []byte(field))
		}
		return call + string(list) + "]} for more"
	}
	if otherFields {
		return call + `} for more, with "fields" to choose others`
	}
	return call + "} for more"
}

// bracket sets a notice apart from the data, as a text block.
func bracket(notice string) string {
	if notice == "" {
		return ""
	}
	return "[" + notice + "]"
}

// A PageRequest is the arguments of a call to [PagingTool].
type PageRequest struct {
	Handle        string
	Offset, Limit int
	Fields        []string
}

// ParsePageRequest reads the arguments. Its error is worded for the agent.
func ParsePageRequest(arguments []byte) (PageRequest, error) {
	args, _ := parseJSON(arguments)
	request := PageRequest{Handle: args.Get("handle").Str()}
	if request.Handle == "" {
		return request, errors.New("handle is required: copy it from the notice in the earlier result")
	}
	var errs [3]error
	request.Offset, errs[0] = wholeNumber(args, "offset")
	request.Limit, errs[1] = wholeNumber(args, "limit")
	request.Fields, errs[2] = fieldList(args.Get(FieldsArgument))
	return request, errors.Join(errs[:]...)
}

// wholeNumber also takes "20" and 20.0, as models write them.
func wholeNumber(args tape.Value, name string) (int, error) {
	v := args.Get(name)
	if !v.Exists() || v.Is(tape.Null) {
		return 0, nil
	}
	if v.IsScalar() && tape.IsNumber(v.Text()) {
		if n, err := strconv.Atoi(string(tape.AppendCanonical(nil, v.Text()))); err == nil && n >= 0 {
			return n, nil
		}
	}
	return 0, fmt.Errorf("%s must be a whole number, 0 or more", name)
}

// ParseFields reads the value of [FieldsArgument].
func ParseFields(value []byte) ([]string, error) {
	v, err := parseJSON(value)
	if err != nil {
		return nil, errFields
	}
	return fieldList(v)
}

var errFields = errors.New(`fields must be a list of paths, such as ["id","user.name"]`)

// fieldList also takes one string, of JSON or with commas, as models write it.
func fieldList(v tape.Value) ([]string, error) {
	var names, fields []string
	switch {
	case !v.Exists(), v.Is(tape.Null):
	case v.Is(tape.String):
		if list := parseDocument(v.Text()); list.Exists() {
			return fieldList(list)
		}
		names = strings.Split(v.Str(), ",")
	case v.Is(tape.Array):
		for name := range v.Children() {
			if !name.Is(tape.String) {
				return nil, errFields
			}
			names = append(names, name.Str())
		}
	default:
		return nil, errFields
	}
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			fields = append(fields, name)
		}
	}
	return fields, nil
}

// Page answers a request from the compact JSON of a payload that was held under
// a rule. The rule's format and caps stay in force. The result is text alone.
func (q PageRequest) Page(payload []byte, rule policy.Rule, counter policy.Counter) (Shaped, error) {
	rule.Offset = q.Offset
	if q.Limit > 0 && (rule.Limit == 0 || q.Limit < rule.Limit) {
		rule.Limit = q.Limit
	}
	whole := FromText(payload, false)
	page, err := whole.Shape(rule, ShapeOptions{
		Counter: counter, Fields: q.Fields, Hold: func(tape.Value) string { return q.Handle },
	})
	if page.JSON == nil {
		page.JSON = TextResult(payload, false)
	}
	return page, err
}

// Failure returns the result that tells an agent why its call failed.
func Failure(err error) []byte {
	return TextResult([]byte(strings.ToValidUTF8(err.Error(), "\uFFFD")), true)
}
