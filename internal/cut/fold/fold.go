// Package fold shortens line output, such as logs and search hits, without losing
// a word of it. It touches only lines that plainly come from a program, so that
// prose and code pass as they are.
package fold

import (
	"bytes"
	"fmt"
	"regexp"
	"sync"
)

// Lines returns a text without colour codes, with each run of one log line written
// once, and with the path that several lines share as a heading above them. It
// returns the text itself if there is nothing to fold.
func Lines(text []byte) []byte {
	if bytes.Contains(text, []byte("\x1b[")) {
		text = colourCodes().ReplaceAll(text, nil)
	}
	var out []byte
	copied := 0
	for at := 0; at < len(text); {
		line := lineAt(text, at)
		end, folded := repeats(text, at, line)
		if folded == nil && end == at+len(line) {
			end, folded = underHeading(text, at, line)
		}
		if folded != nil {
			out, copied = append(append(out, text[copied:at]...), folded...), end
		}
		at = end
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

// grep follows each colour with the code that erases the rest of the line.
var colourCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*m(\x1b\[K)?`) })

// lineAt returns a line with its ending.
func lineAt(text []byte, at int) []byte {
	if n := bytes.IndexByte(text[at:], '\n'); n >= 0 {
		return text[at : at+n+1]
	}
	return text[at:]
}

// repeats returns the end of a run of one line, and the run folded if that is worth it.
func repeats(text []byte, at int, line []byte) (end int, folded []byte) {
	const leastSaved = 100
	end, more := at+len(line), 0
	for bytes.HasPrefix(text[end:], line) && line[len(line)-1] == '\n' {
		end, more = end+len(line), more+1
	}
	if more < 2 || more*len(line) < leastSaved || !logLine().Match(line[:min(len(line), 200)]) {
		return end, nil
	}
	return end, fmt.Appendf(bytes.Clone(line), "[the line above, %d more times]\n", more)
}

// logLine matches a line that has a time or a level, or is a frame of a stack.
var logLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d\d:\d\d:\d\d|\b(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b|(?i:^(\S+ )?\[?(debug|info|warn|warning|error)[]: ])|^\s+at \S`)
})

// underHeading folds a run of search hits in one file, or of paths in one folder.
func underHeading(text []byte, at int, line []byte) (end int, folded []byte) {
	const leastLines, leastSaved = 3, 60
	shared, isHit := sharedPart(line)
	end, count := at+len(line), 1
	for len(shared) > 0 && bytes.HasPrefix(text[end:], shared) {
		next := lineAt(text, end)
		if own, hit := sharedPart(next); hit != isHit || len(own) != len(shared) {
			break
		}
		end, count = end+len(next), count+1
	}
	if count < leastLines || (count-1)*len(shared) < leastSaved {
		return end, nil
	}
	folded = fmt.Appendf(nil, "[%d lines, each after %s]\n", count, shared)
	for line := range bytes.Lines(text[at:end]) {
		folded = append(folded, line[len(shared):]...)
	}
	if end < len(text) {
		folded = append(folded, '\n') // so that the next line is not taken for one of them
	}
	return end, folded
}

// sharedPart returns "file:" of a line like file:12:text, or "folder/" of a line
// that is just a path.
func sharedPart(line []byte) (shared []byte, isHit bool) {
	n, slash := 0, 0
	for ; n < len(line) && isPathByte(line[n]); n++ {
		if line[n] == '/' {
			slash = n + 1
		}
	}
	name, rest := line[:n], line[n:]
	if slash < n && (len(rest) == 0 || rest[0] == '\n' || string(rest) == "\r\n") {
		return line[:slash], false
	}
	rest, found := bytes.CutPrefix(rest, []byte(":"))
	if !found || slash == 0 && bytes.IndexByte(name, '.') < 0 || '0' <= name[0] && name[0] <= '9' { // as a date or an address does
		return nil, false
	}
	if after := bytes.TrimLeft(rest, "0123456789"); len(after) < len(rest) && bytes.HasPrefix(after, []byte(":")) {
		return line[:n+1], true
	}
	return nil, false
}

func isPathByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '-' <= c && c <= '9' || c == '_' || c == '@' || c == '+' || c == '~'
}
