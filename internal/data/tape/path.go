package tape

import (
	"strconv"
	"strings"
)

// Path says where v is in its document, as in users[3].name. The root's path
// is empty. It searches down from the root, so it is for messages, not loops.
func (v Value) Path() string {
	var path strings.Builder
	for parent := v.doc.Root(); parent != v; {
		child, i := parent.First(), 0
		for child.Next().index <= v.index {
			child, i = child.Next(), i+1
		}
		if parent.Kind() == Array {
			path.WriteString(IndexStep(i))
		} else {
			path.WriteString(KeyStep(child.Key()))
		}
		parent = child
	}
	return strings.TrimPrefix(path.String(), ".")
}

// IndexStep returns the step of a path into an array.
func IndexStep(i int) string { return "[" + strconv.Itoa(i) + "]" }

// KeyStep returns the step of a path into an object.
func KeyStep(key []byte) string {
	if len(key) == 0 || strings.ContainsFunc(string(key), breaksPath) {
		return "[" + strconv.Quote(string(key)) + "]"
	}
	return "." + string(key)
}

// PrependPath puts steps before a path, as an error does on its way out of a
// recursion. A very long path loses its end.
func PrependPath(steps, path string) string {
	const most = 300
	if path != "" && path[0] != '[' {
		steps += "."
	}
	if path = strings.TrimPrefix(steps, ".") + path; len(path) > most {
		path = strings.ToValidUTF8(path[:most], "") + "…"
	}
	return path
}

func breaksPath(r rune) bool {
	return strings.ContainsRune(` .[]"`, r) || !strconv.IsPrint(r)
}
