package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tokpare/tokpare/internal/base/render"
	"github.com/tokpare/tokpare/internal/base/words"
	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Definitions is what a saved list of tools costs on each request. The totals
// include any tool that a level adds.
type Definitions struct {
	Levels
	Tools []ToolLevels `json:"tools"` // the costliest first
}

// Levels is the tokens under each value of a rule's definition.
type Levels struct {
	Keep  int `json:"keep"`
	Trim  int `json:"trim"`
	Brief int `json:"brief"`
}

// ToolLevels is what one tool's definition costs.
type ToolLevels struct {
	Tool string `json:"tool"`
	Levels
}

// definitionsIn returns nil unless v is a response to tools/list, its result, or its array.
func definitionsIn(v tape.Value, tokenizer cost.Tokenizer) *Definitions {
	list := cmp.Or(v.Get("result").Get("tools"), v.Get("tools"), v)
	if !list.Is(tape.Array) || list.Len() == 0 {
		return nil
	}
	// Servers leave out the schema of a tool with no arguments, but a list of names alone could be anything.
	isList := v.Get("jsonrpc").Exists()
	for tool := range list.Children() {
		if !tool.Get("name").Is(tape.String) {
			return nil
		}
		isList = isList || tool.Get("inputSchema").Exists()
	}
	if !isList {
		return nil
	}
	m := meter.Meter{Tokenizer: tokenizer}
	d := &Definitions{Levels: Levels{Brief: m.DefinitionAt("", rawjson.Value(definition.DescribeToolDefinition))}}
	for tool := range list.Children() {
		text := tape.AppendJSON(nil, tool)
		l := Levels{m.DefinitionAt("", text), m.DefinitionAt(policy.Trim, text), m.DefinitionAt(policy.Brief, text)}
		d.Keep, d.Trim, d.Brief = d.Keep+l.Keep, d.Trim+l.Trim, d.Brief+l.Brief
		d.Tools = append(d.Tools, ToolLevels{tool.Get("name").Str(), l})
	}
	slices.SortStableFunc(d.Tools, func(a, b ToolLevels) int { return cmp.Compare(b.Keep, a.Keep) })
	return d
}

func (d *Definitions) blocks(tokenizer string) []render.Block {
	if d == nil {
		return nil
	}
	levels := tokenChart("Definition", "Change")
	levels.Columns = append(levels.Columns, render.Column{Kind: render.Prose})
	add := func(level string, tokens int, remark string) {
		levels.Add(append(costCells(level, tokens, d.Keep), render.Cell{Value: float64(tokens)},
			render.Cell{Text: remark, Tone: render.Muted})...)
	}
	add("keep", d.Keep, "as the server sends it")
	add(policy.Trim, d.Trim, "loses nothing")
	add(policy.Brief, d.Brief, "with "+definition.DescribeTool)

	tools := render.Table{Columns: levelColumns("Costliest tools")}
	for _, t := range d.Tools[:min(len(d.Tools), DefaultTopFields)] {
		tools.Add(render.Cells(t.Tool, words.Int(t.Keep), words.Int(t.Trim), words.Int(t.Brief))...)
	}
	heading := render.Heading{Text: "As tool definitions", Detail: words.Count(len(d.Tools), "tool") + "; " + tokenizer + " tokens on every request"}
	return []render.Block{heading, levels, tools, d.verdict()}
}

// definitionSummary gives a row to each of many files that is a list of tools.
func definitionSummary(files []File) []render.Block {
	table, folder := render.Table{Columns: levelColumns("File", "Tools")}, commonFolder(files)
	for _, f := range files {
		if d := f.Definitions; d != nil {
			table.Add(render.Cells(strings.TrimPrefix(f.Name, folder), words.Int(len(d.Tools)), words.Int(d.Keep), words.Int(d.Trim), words.Int(d.Brief))...)
		}
	}
	if len(table.Rows) == 0 {
		return nil
	}
	return []render.Block{render.Heading{Text: "As tool definitions", Detail: "tokens on every request"}, table}
}

func levelColumns(name string, counts ...string) []render.Column {
	columns := []render.Column{{Header: name}}
	for _, header := range append(counts, "keep", policy.Trim, policy.Brief) {
		columns = append(columns, render.Column{Header: header, Kind: render.Number})
	}
	return columns
}

func (d *Definitions) verdict() render.Note {
	note := render.Note{Label: "Verdict", Text: "definition: trim finds nothing to remove."}
	if d.Trim < d.Keep {
		note.Tone, note.Text = render.Good, "definition: trim saves "+words.Count(d.Keep-d.Trim, "token")+" on every request, and loses nothing."
	}
	if Change(d.Brief, d.Trim) <= -MinSaving {
		note.Text += " brief saves " + words.Int(d.Trim-d.Brief) + " more, but the agent may need a further call for each tool that it uses."
	}
	return note
}
