package testgen

import (
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Quoted returns a text as a JSON string.
func Quoted(text string) string { return string(tape.AppendQuoted(nil, []byte(text))) }

// Result returns an MCP result with some structured data, unless that is empty, and text blocks.
func Result(structured string, texts ...string) string {
	blocks := make([]string, len(texts))
	for i, text := range texts {
		blocks[i] = `{"type":"text","text":` + Quoted(text) + `}`
	}
	if structured != "" {
		structured = `,"structuredContent":` + structured
	}
	return `{"content":[` + strings.Join(blocks, ",") + `]` + structured + `}`
}

// Layouts returns the ways in which servers put a document in a result.
func Layouts(document string) []string {
	return []string{
		Result("", document), Result(document), Result(document, document), Result(document, "A summary."),
		Result(`{"result":`+document+`}`, document), Result(`{"content":`+Quoted(document)+`}`, document),
		Result(`{"content":` + Quoted(document) + `}`), Result(`{"result":[`+document+`,`+document+`]}`, document, document),
		Result("", document, document, "More.", `{"page":1}`), `{"isError":true,` + Result(document, document)[1:],
		Result(document, "Found these:\n"+document+"\nThat is all."),
	}
}
