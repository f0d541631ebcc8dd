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
		switch {
		case parent.Kind() == Array:
			path.WriteString("[" + strconv.Itoa(i) + "]")
		case len(child.Key()) == 0 || strings.ContainsFunc(string(child.Key()), breaksPath):
			path.WriteString("[" + strconv.Quote(string(child.Key())) + "]")
		default:
			if path.Len() > 0 {
				path.WriteByte('.')
			}
			path.Write(child.Key())
		}
		parent = child
	}
	return path.String()
}

func breaksPath(r rune) bool {
	return strings.ContainsRune(` .[]"`, r) || !strconv.IsPrint(r)
}
