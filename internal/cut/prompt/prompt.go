// Package prompt writes the instruction that makes a model answer in TOON for
// one schema. It shows that schema's own layout rather than teach the format,
// and states only the rules that the layout needs.
package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/schema"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/tooncodec"
)

// Write returns the instruction. It asks for a fence, since a closing fence is
// the only sign that a TOON reply was not cut off.
func Write(s *schema.Schema) string {
	w := writer{open: map[*schema.Shape]string{}, shown: map[*schema.Shape]string{}, uses: map[string]int{}}
	w.value(s.Shape, spot{})

	text := "Reply with only a TOON block in this layout. Replace each <...> with a value"
	if w.counts {
		text += " and N with the number of items"
	}
	if text += "."; w.rows {
		text += " One row per item."
	}
	if w.strings {
		text += " Quote text that has a comma or colon."
	}
	lines := slices.Concat([]string{text, "```toon"}, w.lines, []string{"```"})
	if description := oneLine(s.Source.Get("description").Str()); description != "" {
		lines = append(lines, description)
	}
	return strings.Join(append(lines, w.remarks()...), "\n")
}

type writer struct {
	lines    []string
	size     int
	notes    []note
	optional []spot
	uses     map[string]int // of each key

	open, shown           map[*schema.Shape]string // by what to call them
	counts, rows, strings bool                     // the rules that are needed
}

// A spot is where a value stands in the skeleton.
type spot struct {
	lead  string // the indentation, hyphen and key before it
	level int    // the indentation of what it holds
	keyed bool
	name  string // the nearest key
	path  string
}

type note struct {
	spot
	text string
}

func (at spot) member(name string) spot {
	return spot{keyed: true, name: name, path: strings.TrimPrefix(at.path+"."+name, ".")}
}

// variant tells the notes on one object of a union from those on the others.
func (at spot) variant(f *schema.Form, i int) spot {
	tag := strconv.Itoa(i + 1)
	for _, field := range slices.Backward(f.Fields) {
		if forms := field.Shape.Forms; len(forms) == 1 && len(forms[0].Enum) == 1 {
			tag = string(forms[0].Enum[0].Text())
		}
	}
	at.path += "(" + tag + ")"
	return at
}

func indent(level int) string { return strings.Repeat("  ", level) }

func (w *writer) line(parts ...string) {
	line := strings.Join(parts, "")
	w.lines, w.size = append(w.lines, line), w.size+len(line)
}

func (w *writer) leaf(at spot, text string) {
	if at.keyed {
		text = ": " + text
	}
	w.line(at.lead, text)
}

func (w *writer) note(at spot, text string) {
	if text != "" {
		w.notes = append(w.notes, note{at, text})
	}
}

// longSkeleton is the size from which a shape is not shown a second time.
const longSkeleton = 4 << 10

// value shows each of a shape's layouts.
func (w *writer) value(s *schema.Shape, at spot) {
	switch {
	case s.Any || s.IsScalar():
		w.leaf(at, w.placeholder(s, at))
		return
	case w.open[s] != "" || w.shown[s] != "" && w.size > longSkeleton:
		w.leaf(at, "<laid out like "+w.shown[s]+">")
		return
	}
	w.open[s] = cmp.Or(at.path, "the top level")
	if !at.keyed && at.lead != "" {
		w.open[s] = "an item of " + w.open[s]
	}
	w.shown[s] = w.open[s]
	defer delete(w.open, s)

	for i, f := range slices.Concat(s.Of(tape.Array), s.Of(tape.Object)) {
		if i > 0 {
			w.line(at.lead[:len(at.lead)-len(strings.TrimLeft(at.lead, " "))], "# or")
		}
		if f.Kind == tape.Array {
			w.array(f, at)
		} else if len(s.Of(tape.Object)) > 1 {
			w.object(f, at.variant(f, i))
		} else {
			w.object(f, at)
		}
	}
	if slices.ContainsFunc(s.Forms, (*schema.Form).IsScalar) {
		w.note(at, "may also be "+w.placeholder(s, at))
	}
}

func (w *writer) object(f *schema.Form, at spot) {
	w.note(at, sizeLimit(f.Size, "keys"))
	inList := !at.keyed && at.lead != ""
	if f.Fields == nil && f.Rest != nil && !inList && w.isRow(f.Rest) {
		w.table(f.Rest, at, "[N:]", w.keyPlaceholder(f, at)+": ")
		return
	}
	lead := indent(at.level)
	if inList {
		lead = at.lead
	} else if at.keyed {
		w.line(at.lead, ":")
	}
	member := func(s *schema.Shape, inner spot, key string) {
		inner.lead, inner.level, lead = lead+key, at.level+1, indent(at.level)
		w.value(s, inner)
	}
	if inList && f.Fields == nil && f.Rest == nil {
		w.line(strings.TrimSuffix(lead, " "))
	}
	for _, field := range f.Fields {
		if field.Shape.Forms == nil { // The schema forbids it.
			continue
		}
		inner := w.field(field, at)
		if !field.Required {
			w.optional = append(w.optional, inner)
		}
		member(field.Shape, inner, spellKey(field.Name))
	}
	if f.Rest != nil {
		member(f.Rest, at.member("<key>"), w.keyPlaceholder(f, at))
	}
}

func (w *writer) field(field schema.Field, parent spot) spot {
	at := parent.member(field.Name)
	w.uses[field.Name]++
	w.note(at, oneLine(field.Description))
	return at
}

func spellKey(name string) string { return string(tooncodec.AppendKey(nil, []byte(name))) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (w *writer) array(f *schema.Form, at spot) {
	count := fmt.Sprintf("[%d]", f.Size.Min)
	if f.Size.Min != f.Size.Max {
		count, w.counts = "[N]", true
		w.note(at, sizeLimit(f.Size, "items"))
	}
	if unique := f.Named("uniqueItems"); len(unique) > 0 && unique[0].String() == "true" {
		w.note(at, "no repeats")
	}
	items := slices.Clone(f.Prefix)
	if f.Rest != nil {
		items = append(items, f.Rest)
	}
	inList := !at.keyed && at.lead != ""
	at.level = max(at.level, 1)
	switch {
	case items == nil:
		w.leaf(at, "[]")
	case !slices.ContainsFunc(items, func(s *schema.Shape) bool { return !s.Any && !s.IsScalar() }):
		var cells []string
		for _, item := range items {
			cells = append(cells, w.placeholder(item, at))
		}
		if f.Size.Max > len(items) {
			cells = append(cells, "...")
		}
		w.line(at.lead, count, ": ", strings.Join(cells, ","))
	case len(items) == 1 && !inList && w.isRow(items[0]):
		w.table(items[0], at, count, "")
	default:
		w.line(at.lead, count, ":")
		for _, item := range items {
			w.value(item, spot{lead: indent(at.level) + "- ", level: at.level + 1, name: at.name, path: at.path})
		}
	}
}

// isRow reports whether every value of a shape fits one set of columns.
func (w *writer) isRow(s *schema.Shape) bool {
	const maxColumns = 200
	columns := 0
	var fits func(s *schema.Shape) bool
	fits = func(s *schema.Shape) bool {
		if len(s.Forms) != 1 || s.Forms[0].Fields == nil || s.Forms[0].Rest != nil {
			return false
		}
		return !slices.ContainsFunc(s.Forms[0].Fields, func(field schema.Field) bool {
			columns++
			return !field.AlwaysWritable() || columns > maxColumns || !field.Shape.IsScalar() && !fits(field.Shape)
		})
	}
	return fits(s)
}

func (w *writer) table(row *schema.Shape, at spot, count, rowLead string) {
	w.counts, w.rows = w.counts || strings.Contains(count, "N"), true
	fields, cells := w.columns(row, at)
	w.line(at.lead, count, fields, ":")
	w.line(indent(max(at.level, 1)), rowLead, cells)
}

func (w *writer) columns(row *schema.Shape, at spot) (fields, cells string) {
	var names, placeholders []string
	for _, field := range row.Forms[0].Fields {
		var group, cell string
		if inner := w.field(field, at); field.Shape.IsScalar() {
			cell = w.placeholder(field.Shape, inner)
		} else {
			group, cell = w.columns(field.Shape, inner)
		}
		names, placeholders = append(names, spellKey(field.Name)+group), append(placeholders, cell)
	}
	return "{" + strings.Join(names, ",") + "}", strings.Join(placeholders, ",")
}

// remarks returns the lines below the skeleton. A key is named by its path only
// where the skeleton has it twice.
func (w *writer) remarks() (lines []string) {
	label := func(at spot) string {
		if w.uses[at.name] == 1 {
			return at.name
		}
		return cmp.Or(at.path, "top level")
	}
	index, said := map[string]int{}, map[[2]string]bool{}
	for _, n := range w.notes {
		i, known := index[n.path]
		if !known {
			index[n.path], lines = len(lines), append(lines, label(n.spot)+": "+n.text)
		} else if !said[[2]string{n.path, n.text}] {
			lines[i] = strings.TrimSuffix(lines[i], ".") + "; " + n.text
		}
		said[[2]string{n.path, n.text}] = true
	}
	var optional []string
	for _, at := range w.optional {
		optional = append(optional, label(at))
	}
	if optional != nil {
		lines = append(lines, "Optional: "+strings.Join(slices.Compact(optional), ", "))
	}
	return lines
}
