package inplace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Quote spells a string, in a way that JSON and TOML share.
func Quote(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always can be
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\x7f", `\u007f`)
}

// List spells an array on one line.
func List(sources ...string) string { return "[" + strings.Join(sources, ", ") + "]" }

// Key spells a key.
func (d *Document) Key(name string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if d.isTOML && name != "" && strings.Trim(name, bare) == "" {
		return name
	}
	return Quote(name)
}

func (d *Document) splice(start, end int, text string) {
	d.edits = append(d.edits, edit{span{start, end}, text})
}

// Replace puts source in the place of a value.
func (d *Document) Replace(n *Node, source string) { d.splice(n.start, n.end, source) }

// Rename puts source in the place of a member's key.
func (d *Document) Rename(n *Node, source string) {
	for _, key := range n.keys {
		d.splice(key.start, key.end, source)
	}
}

// AddAfter adds a member after another, laid out as that one is.
func (d *Document) AddAfter(n *Node, key, source string) {
	own := n.keys[0]
	member := string(d.text[n.lead:own.start]) + d.Key(key) + d.assignment(n) + source
	d.follow(n, member)
}

// follow puts a member or an element after another. A comment stays with its line.
func (d *Document) follow(n *Node, source string) {
	if !n.isLine && !d.startsLine(n) {
		d.splice(n.end, n.end, d.separator(n)+source)
		return
	}
	end, line := d.endOfLine(n.end), d.newline+d.indent(n.lead)+source
	rest, hasComma := strings.CutPrefix(strings.TrimSpace(string(d.text[n.end:end])), ",")
	switch endsInComment := strings.HasPrefix(strings.TrimSpace(rest), "//"); {
	case n.isLine:
		d.splice(end, end, line)
	case !endsInComment:
		d.splice(n.end, n.end, ","+line)
	case hasComma:
		d.splice(end, end, line+",")
	default:
		d.splice(n.end, n.end, ",")
		d.splice(end, end, line)
	}
}

// InsertBefore adds elements before one of an array.
func (d *Document) InsertBefore(n *Node, sources ...string) {
	d.splice(n.lead, n.lead, strings.Join(sources, d.separator(n))+d.separator(n))
}

// Prepend adds elements at the start of an array.
func (d *Document) Prepend(array *Node, sources ...string) {
	if len(array.Children) > 0 {
		d.InsertBefore(array.Children[0], sources...)
		return
	}
	d.splice(array.start+1, array.start+1, strings.Join(sources, ", "))
}

// AppendJSON adds a last member to an object, or with no key an element to an
// array. It indents the value as the document is, which must be JSON.
func (d *Document) AppendJSON(container *Node, key string, value []byte) error {
	unit := "  "
	if members := d.Root.Children; len(members) > 0 {
		unit = cmp.Or(d.indent(members[0].lead), unit)
	}
	var last *Node
	outer := d.indent(container.lead)
	indent, laid := outer+unit, new(bytes.Buffer)
	if count := len(container.Children); count > 0 {
		last = container.Children[count-1]
		indent = d.indent(last.lead)
	}
	if container.Kind == Object {
		laid.WriteString(Quote(key) + ": ")
	}
	if last != nil && !d.startsLine(last) {
		laid.Write(value)
	} else if err := json.Indent(laid, value, indent, unit); err != nil {
		return err
	}
	source := strings.ReplaceAll(laid.String(), "\n", d.newline)
	if last != nil {
		d.follow(last, source)
		return nil
	}
	switch at := len(bytes.TrimRight(d.text[:container.end-1], " \t\r\n")); {
	case d.endOfLine(at) < container.end:
		d.splice(d.endOfLine(at), d.endOfLine(at), d.newline+indent+source)
	case d.HasComments(container):
		d.splice(at, at, source)
	default:
		d.splice(at, at, d.newline+indent+source+d.newline+outer)
	}
	return nil
}

// Remove takes out members or elements that follow each other, with their commas.
// Comments between them stay.
func (d *Document) Remove(run ...*Node) {
	for _, n := range run {
		if d.splice(n.lead, n.end, ""); n.isLine {
			d.removeBreakBefore(n)
		} else if n != run[len(run)-1] {
			d.removeComma(n.end)
		}
	}
	first, last := run[0], run[len(run)-1]
	siblings, comma := first.Parent.Children, d.skipFiller(last.end)
	switch i := slices.Index(siblings, first); {
	case first.isLine:
	case i == 0 && len(siblings) > len(run):
		d.removeComma(last.end)
	case i > 0 && !hasComment(d.text[siblings[i-1].end:first.lead]):
		d.removeComma(siblings[i-1].end)
	default: // it stands alone, or after a comment
		end := last.end
		if d.text[comma] == ',' && (i == 0 || comma == end) {
			end = comma + 1
			d.splice(comma, end, "")
		} else if i > 0 {
			d.removeComma(siblings[i-1].end)
		}
		if d.startsLine(first) && d.endOfLine(end) == end {
			d.removeBreakBefore(first)
		}
	}
}

func (d *Document) removeBreakBefore(n *Node) {
	start := n.lead - len(d.indent(n.lead))
	d.splice(len(bytes.TrimSuffix(bytes.TrimSuffix(d.text[:start], []byte("\n")), []byte("\r"))), n.lead, "")
}

// removeComma takes out the comma after a value, and the space around it unless
// that holds a comment.
func (d *Document) removeComma(after int) {
	comma := d.skipFiller(after)
	next := d.skipFiller(comma + 1)
	if !hasComment(d.text[after:next]) {
		d.splice(after, next, "")
	} else {
		d.splice(comma, comma+1, "")
	}
}
