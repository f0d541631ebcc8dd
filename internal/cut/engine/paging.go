package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/finder"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/cut/pager"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// PagingTool is the name of the tool that we add, with which an agent gets what a
// policy left out.
const PagingTool = "tokpare_more"

// PagingToolDefinition is its entry in a list of tools.
const PagingToolDefinition = `{"name":"` + PagingTool + `",` +
	`"description":"Get what was omitted from an earlier tool result, without running that tool again. ` +
	`To count, sum, filter, sort or search, use jq rather than paging.",` +
	`"inputSchema":{"type":"object","properties":{` +
	`"handle":{"type":"string","description":"From the result's notice"},` +
	`"offset":{"type":"integer","minimum":0,"description":"Records or lines to skip"},` +
	`"limit":{"type":"integer","minimum":1},` +
	`"fields":` + FieldsSchema + `,` +
	`"jq":{"type":"string","description":"Run over the whole original result; text is an array of its lines"}},"required":["handle"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}`

// FieldsArgument is the argument that a rule can add to a tool.
const FieldsArgument = "fields"

// FieldsSchema describes [FieldsArgument].
const FieldsSchema = `{"type":"array","items":{"type":"string"},` +
	`"description":"Return only these fields of each record, as dotted paths; * is all"}`

// A PageRequest is the arguments of a call to [PagingTool].
type PageRequest struct {
	Handle string // without the cursor at its end
	From   pager.Cursor
	Limit  int
	Fields []string
	Query  string

	IsAnswer bool // the texts are a query's output, which the agent has not seen before
}

// ParsePageRequest reads the arguments. Its error is worded for the agent.
func ParsePageRequest(arguments []byte) (q PageRequest, err error) {
	known := []string{"handle", "offset", "limit", FieldsArgument, "jq"}
	args, _ := tape.ParseJSON(arguments, tape.ParseOptions{LastKeyWins: true})
	for member := range args.Children() {
		if !slices.Contains(known, string(member.Key())) {
			// To ignore a filter would pass off all the records as those that match.
			return q, fmt.Errorf("unknown argument %s; the arguments are %s. To filter, use jq", tape.Excerpt(member.Key()), words.List(known, "and"))
		}
	}
	handle := strings.TrimSpace(args.Get("handle").Str())
	if handle == "" {
		return q, errors.New("handle is required: copy it from the notice in the earlier result")
	}
	var errs [4]error
	var offset int
	offset, errs[0] = wholeNumber(args, "offset")
	q.Limit, errs[1] = wholeNumber(args, "limit")
	q.Fields, errs[2] = fieldList(args.Get(FieldsArgument))
	if jq := args.Get("jq"); jq.Exists() && !jq.Is(tape.Null) && !jq.Is(tape.String) {
		errs[3] = errors.New(`jq must be a string, such as "length"`)
	}
	q.Query = strings.TrimSpace(args.Get("jq").Str())
	q.Handle = handle[:min(len(handle), hold.HandleLength)]
	var ok bool
	if q.From, ok = pager.ParseCursor(offset, handle[len(q.Handle):]); !ok {
		return q, hold.ErrUnknown
	}
	return q, errors.Join(errs[:]...)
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
		if list, found := finder.Whole(v.Text()); found {
			return fieldList(list.Value)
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
