package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tokpare/tokpare/internal/app/wording"
	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/input"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// A browser's text box takes seconds over a few megabytes. Above editableBytes
// the page keeps the document aside, and shows only an excerpt, which it splices
// back in when that is edited.
const (
	editableBytes = 256 << 10
	excerptBytes  = 16 << 10
)

// A problem is why a document cannot be read.
type problem struct {
	Message string `json:"message"`
	Line    int    `json:"line"` // 0 if the fault has no place
	Column  int    `json:"column"`
}

// controls names the page's own control for a setting, or else the flag.
var controls = func() remedy.Names {
	names := maps.Clone(wording.Flags)
	names[remedy.Format] = `"Read as"`
	return names
}()

// isOnlyInConvert is false for the page's control, and for the limits, which serve has too.
func isOnlyInConvert(s remedy.Setting) bool {
	return !slices.Contains([]remedy.Setting{remedy.Format, remedy.MaxSize, remedy.MaxDepth, remedy.MaxExpansion}, s)
}

func problemOf(err error) *problem {
	p := &problem{Message: controls.Word(err).Error()}
	if at, ok := errors.AsType[*tape.SyntaxError](err); ok {
		p.Line, p.Column = at.Line, at.Column
	}
	if in, ok := errors.AsType[*input.Error](err); ok { // the page shows the place apart
		p.Message = strings.TrimPrefix(p.Message, in.Name+": ")
		p.Message = strings.TrimPrefix(p.Message, fmt.Sprintf("%s:%d:%d: ", in.Name, p.Line, p.Column))
	}
	if slices.ContainsFunc(remedy.Settings(err), isOnlyInConvert) {
		p.Message += " (tokpare convert takes such flags; open what it writes)"
	}
	return p
}

// An excerpt is the document as text, on both sides of the fault if it has one.
// The page cannot decode a file itself: it may be gzip or UTF-16.
type excerpt struct {
	Before string `json:"before"`
	After  string `json:"after"`
	Whole  bool   `json:"whole"`
	// Start and End are its place in the decoded text, in bytes.
	Start    int  `json:"start"`
	End      int  `json:"end"`
	Decoded  bool `json:"decoded"`  // that text differs from the file's bytes
	Editable bool `json:"editable"` // all of the file could be decoded
}

// excerptAt takes a line and a column from 1, or zeros for the start.
func excerptAt(text []byte, line, column int) excerpt {
	at := 0
	for ; line > 1 && at < len(text); at++ {
		if text[at] == '\n' {
			line--
		}
	}
	for ; column > 1 && at < len(text) && text[at] != '\n'; column-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	start, end := 0, len(text)
	if len(text) > editableBytes {
		start, end = boundary(text, max(0, at-excerptBytes)), boundary(text, min(len(text), at+excerptBytes))
	}
	return excerpt{Before: string(text[start:at]), After: string(text[at:end]), Whole: len(text) <= editableBytes, Start: start, End: end}
}

// boundary moves an offset back out of a character, or out of a CRLF.
func boundary(text []byte, at int) int {
	for limit := max(0, at-utf8.UTFMax); at > limit && at < len(text) && (!utf8.RuneStart(text[at]) || string(text[at-1:at+1]) == "\r\n"); {
		at--
	}
	return at
}

// readableText returns as much of a file as can be decoded.
func readableText(data []byte, limits tape.Limits) ([]byte, error) {
	f, err := input.NewFile(unnamed, bytes.NewReader(data), input.Options{Limits: limits})
	if err != nil {
		return nil, err
	}
	return io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(f), int64(limits.MaxBytes)))
}
