package inplace

import (
	"bytes"
	"strings"
)

// HasComments reports whether there are any directly inside an array or an object.
func (d *Document) HasComments(container *Node) bool {
	at := container.start + 1
	for _, child := range container.Children {
		if hasComment(d.text[at:child.lead]) {
			return true
		}
		at = child.end
	}
	return hasComment(d.text[at:container.end])
}

// EmptySource returns an array or an object that holds only space, and "" for any other.
func (d *Document) EmptySource(container *Node) string {
	if len(container.Children) > 0 || d.HasComments(container) {
		return ""
	}
	return d.Source(container)
}

// hasComment is for the text between two values.
func hasComment(gap []byte) bool { return bytes.ContainsAny(gap, "#/") }

// assignment returns what stands between a member's key and its value.
func (d *Document) assignment(n *Node) string {
	between := string(d.text[n.keys[0].end:n.start])
	if len(strings.Trim(between, " \t")) != 1 {
		return ": " // only JSON can have more there
	}
	return between
}

// separator returns a comma, and the space that sets a node apart from the one before.
func (d *Document) separator(n *Node) string {
	if d.startsLine(n) {
		return "," + d.newline + d.indent(n.lead)
	}
	return ", "
}

// indent returns the space before a position that starts its line, and "" for any other.
func (d *Document) indent(at int) string {
	before := bytes.TrimRight(d.text[:at], " \t")
	if len(before) > 0 && before[len(before)-1] != '\n' {
		return ""
	}
	return string(d.text[len(before):at])
}

func (d *Document) startsLine(n *Node) bool {
	return bytes.HasSuffix(d.text[:n.lead-len(d.indent(n.lead))], []byte("\n"))
}

func (d *Document) endOfLine(at int) int {
	if i := bytes.IndexAny(d.text[at:], "\r\n"); i >= 0 {
		return at + i
	}
	return len(d.text)
}

func newlineOf(text []byte) string {
	if i := bytes.IndexByte(text, '\n'); i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

// skipFiller returns the first position from at that is not in space or a comment.
func (d *Document) skipFiller(at int) int {
	past := func(end string) int {
		if i := bytes.Index(d.text[at:], []byte(end)); i >= 0 {
			return at + i + len(end)
		}
		return len(d.text)
	}
	for at < len(d.text) {
		switch rest := d.text[at:]; {
		case isSpace(rest[0]):
			at++
		case rest[0] == '#', bytes.HasPrefix(rest, []byte("//")):
			at = past("\n")
		case bytes.HasPrefix(rest, []byte("/*")):
			at += len("/*")
			at = past("*/")
		default:
			return at
		}
	}
	return at
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
