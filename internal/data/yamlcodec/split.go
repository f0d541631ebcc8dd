package yamlcodec

import "bytes"

// The library's syntax tree takes 30 times the size of the text: 2.4 GB for a
// million short records. So long lists are cut out of the text before it is
// parsed, and are then parsed and copied to the tape a batch at a time.

// batch is consecutive items of a block sequence.
type batch struct {
	text []byte
	line int // of its first item
}

// cutLists holds the batches cut from each list, by the line and column at
// which the rest of the list starts.
type cutLists map[[2]int][]batch

// split blanks out all but the last items of each list that is longer than
// size.
//
// It goes by indentation alone, so a list may turn out to be part of a string.
func split(text []byte, size int) (rest []byte, lists cutLists) {
	if len(text) <= size || hasDefinitions(text) {
		return text, nil
	}
	const outside = -1
	lists = cutLists{}
	listIndent, number, offset := outside, 0, 0
	start, startLine := 0, 0 // of the items that are in no batch yet
	copied := 0
	for line := range bytes.Lines(text) {
		number++
		content := bytes.TrimLeft(line, " ")
		indent := len(line) - len(content)
		isItem := len(content) > 1 && content[0] == '-' && content[1] <= ' '
		switch {
		case isItem && indent == listIndent && offset-start > size:
			from, to := [2]int{startLine, indent + 1}, [2]int{number, indent + 1}
			lists[to] = append(lists[from], batch{text[start:offset], startLine})
			delete(lists, from)
			rest = append(append(rest, text[copied:start]...), bytes.Repeat([]byte("\n"), number-startLine)...)
			start, startLine, copied = offset, number, offset
		case isItem && (listIndent == outside || indent < listIndent):
			listIndent, start, startLine = indent, offset, number
		case !isItem && indent <= listIndent && !isBlankOrComment(content):
			listIndent = outside
		}
		offset += len(line)
	}
	if copied == 0 {
		return text, nil
	}
	return append(rest, text[copied:]...), lists
}

// hasDefinitions reports whether the text may define an anchor or a tag handle,
// which would tie one batch to another.
func hasDefinitions(text []byte) bool {
	for rest := text; ; {
		i := bytes.IndexByte(rest, '&')
		if i < 0 || i+1 == len(rest) {
			return bytes.Contains(text, []byte("%TAG"))
		}
		if (i == 0 || bytes.IndexByte([]byte(" \t\r\n[{,:"), rest[i-1]) >= 0) && rest[i+1] > ' ' {
			return true
		}
		rest = rest[i+1:]
	}
}

func isBlankOrComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}
