package policyfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/cut/policy"
)

// A Writer builds a policy file for a person to read.
type Writer struct{ bytes.Buffer }

// Rule writes a key, and a rule's settings below it.
func (w *Writer) Rule(indent, key string, rule policy.Rule) {
	for line := range strings.Lines(Entry(key, rule)) {
		w.WriteString(indent + strings.TrimPrefix(line, "  "))
	}
}

// Comment wraps text, which may hold anything that a log does.
func (w *Writer) Comment(indent, text string) {
	const width = 80
	if text == "" {
		return
	}
	line := indent + "#"
	for word := range strings.FieldsSeq(text) {
		if strings.ContainsFunc(word, func(r rune) bool { return !strconv.IsPrint(r) }) {
			word = strconv.Quote(word)
		}
		if len(line)+len(word) >= width && line != indent+"#" {
			w.WriteString(line + "\n")
			line = indent + "#"
		}
		line += " " + word
	}
	w.WriteString(line + "\n")
}

const periodLine = "# Derived from calls of %s to %s\n"

// Period notes when the calls were made that the policy is derived from.
func (w *Writer) Period(from, to time.Time) {
	fmt.Fprintf(w, periodLine, from.UTC().Format(time.RFC3339), to.UTC().Add(time.Second-1).Format(time.RFC3339))
}

// PeriodOf returns what [Writer.Period] noted in a file, if it did.
func PeriodOf(text []byte) (from, to time.Time, ok bool) {
	for line := range strings.Lines(string(text)) {
		var first, last string
		if n, _ := fmt.Sscanf(line, periodLine, &first, &last); n == 2 {
			from, fromErr := time.Parse(time.RFC3339, first)
			to, toErr := time.Parse(time.RFC3339, last)
			return from, to, fromErr == nil && toErr == nil
		}
	}
	return from, to, false
}

// Sealed returns the file with a last line by which [IsUnedited] knows it as a command's.
func (w *Writer) Sealed(command string) []byte { return append(w.Bytes(), seal(w.Bytes(), command)...) }

func sealPrefix(command string) string {
	return "\n# tokpare " + command + " replaces this file only while it is unedited: "
}

func seal(text []byte, command string) []byte {
	sum := sha256.Sum256(text)
	return fmt.Appendf(nil, "%s%x\n", sealPrefix(command), sum[:6])
}

// IsUnedited reports whether a command would lose nobody's work by overwriting a
// policy file: it is empty, or is as that command wrote it.
func IsUnedited(text []byte, command string) bool {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // as Git checks it out on Windows
	if end := bytes.LastIndex(text, []byte(sealPrefix(command))); end >= 0 {
		return bytes.Equal(text[end:], seal(text[:end], command))
	}
	return len(bytes.TrimSpace(text)) == 0
}
