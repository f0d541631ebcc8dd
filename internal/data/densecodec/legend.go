package densecodec

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// marks is a set of the notation's devices.
type marks uint16

const (
	markTable marks = 1 << iota
	markKeyedTable
	markRecord
	markPattern
	markPath
	markTemplate
	markNamedCell
	markAbsent
	markReference
)

// LegendOpening starts every legend. It and the table's clause are terse because
// a table of 20 rows has about 15 tokens to spend on them before it costs more than TOON.
const LegendOpening = "# dense JSON: quotes optional"

var clauses = [...]struct {
	mark marks
	text string
}{
	{markTable, "N rows = N objects"},
	{markKeyedTable, "{N rows = N objects, each after its key"},
	{markRecord, "T(1,2) = {a:1,b:2} given type T(a,b)"},
	{markPattern, "type T={..} gives T's keys and defaults, not its columns"},
	{markNamedCell, "k:v after the columns adds or overrides key k"},
	{markPath, "a.b = key b inside a"},
	{markTemplate, "`..${k}..` = text with that T's value of k"},
	{markAbsent, "~ = key absent"},
	{markReference, "*x = the value defined by *x="},
}

// appendLegend appends the first line, which explains the marks in use.
func appendLegend(dst []byte, used marks) []byte {
	dst = append(dst, LegendOpening...)
	for _, clause := range clauses {
		if used&clause.mark != 0 {
			dst = append(append(dst, "; "...), clause.text...)
		}
	}
	return append(dst, '\n')
}

// padLegend lengthens the legend at text[start:] by at least n bytes. It adds
// spaces, of which a token holds up to 128, and a full stop to keep them from
// being trimmed.
func padLegend(text []byte, start, n int) []byte {
	if n == 0 {
		return text
	}
	padding := slices.Concat([]byte("; ignore this padding"), bytes.Repeat([]byte(" "), n), []byte("."))
	return slices.Insert(text, start+bytes.IndexByte(text[start:], '\n'), padding...)
}

// HasLegend reports whether text opens with the legend of any version of dense.
func HasLegend(text []byte) bool {
	_, found := cutSignature(bytes.TrimLeft(text, " \t\r\n"))
	return found
}

func cutSignature(line []byte) (rest []byte, found bool) {
	rest, found = bytes.CutPrefix(line, []byte("# dense "))
	return rest, found && len(rest) > 0 && (isDigit(rest[0]) || bytes.HasPrefix(rest, []byte("JSON")))
}

// checkLegend refuses a first line that is not a legend of version 1. The
// clauses are for the reader, and their wording is free.
func checkLegend(line []byte) error {
	rest, found := cutSignature(line)
	if !found {
		return fmt.Errorf(`found %s, but only the legend, "# dense JSON", can start with #`, tape.Excerpt(line))
	}
	if version := rest[:digitsEnd(rest, 0)]; len(version) > 0 {
		return fmt.Errorf("this is version %.9s of dense, which needs a newer tokpare", version)
	}
	return nil
}

func digitsEnd(src []byte, i int) int {
	for i < len(src) && isDigit(src[i]) {
		i++
	}
	return i
}
