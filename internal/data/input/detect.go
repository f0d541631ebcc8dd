package input

import (
	"bytes"
	"errors"
	"regexp"
	"sync"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/densecodec"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/data/yamlcodec"
)

// parseByContent reads a text whose format nothing names. Valid JSON is JSON,
// and dense names itself. Otherwise every format that the text resembles is
// tried, and those that succeed must agree.
func parseByContent(text []byte, opts Options) (id string, root tape.Value, err error) {
	if densecodec.HasLegend(text) {
		root, err = parseDense(text, opts)
		return "dense", root, err
	}
	root, jsonErr := parseJSON(text, opts)
	if jsonErr == nil || errors.Is(jsonErr, tape.ErrNoData) {
		return "json", root, jsonErr
	}
	if lacksOpeningBrace(text, opts) {
		return "", root, &guessError{"json", tape.ErrorAt(text, 0, errors.New("these look like the members of a JSON object, but its opening { is missing"))}
	}
	var failure error
	for _, r := range readers {
		if r.resembles == nil || !r.resembles(text) {
			continue
		}
		switch other, err := r.parse(text, opts); {
		case yamlcodec.IsRefusal(err):
			return "", root, &guessError{r.id, err}
		case err != nil:
			failure = later(failure, &guessError{r.id, err})
		case id == "":
			id, root = r.id, other
		case !tape.Equal(root, other):
			return "", root, remedy.Errorf("this is valid as both %s and %s, with different meanings; choose with %[3]s %[1]s or %[3]s %[2]s", id, r.id, remedy.Format)
		}
	}
	switch {
	case id != "":
		if id == "csv" && mayBeProse(text, root) {
			opts.warn(remedy.Errorf("this may be prose, but was read as CSV, with its first line as the header; if it is CSV, %s csv says so", remedy.Format))
		}
		return id, root, nil
	case failure != nil:
		return "", root, failure
	case opensAsJSON(text):
		return "", root, jsonErr
	}
	return "", root, &guessError{"json", jsonErr}
}

// lacksOpeningBrace knows JSON's members, though not YAML such as "a": {"b": 1}.
func lacksOpeningBrace(text []byte, opts Options) bool {
	if !jsonMembers().Match(firstLine(text)) {
		return false
	}
	opened := append([]byte("{"), text...)
	if _, err := tape.ParseJSON(opened, jsonOptions(opts)); err == nil {
		return true
	}
	_, err := parseYAML(text, opts)
	return err != nil
}

// mayBeProse reports whether a table has one row or nothing but text, and a
// space after each comma or semicolon, as sentences have.
func mayBeProse(text []byte, table tape.Value) bool {
	for v := range table.Descendants() {
		if table.Len() > 1 && (v.Is(tape.Number) || v.Is(tape.Bool)) {
			return false
		}
	}
	header := firstLine(text)
	marks := bytes.Count(header, []byte(",")) + bytes.Count(header, []byte(";"))
	return marks > 0 && marks == bytes.Count(header, []byte(", "))+bytes.Count(header, []byte("; ")) && !bytes.ContainsAny(header, "\t|")
}

// guessError is a fault in a text whose format was only a guess.
type guessError struct {
	format string
	err    error
}

func (e *guessError) Error() string { return e.err.Error() }
func (e *guessError) Unwrap() error { return e.err }

// misnamedError is a fault in a text that is valid in another format than its extension's.
type misnamedError struct {
	error
	format string
}

func (e misnamedError) Unwrap() error { return e.error }

// suspectName asks the content for a second opinion, if a text fails at its very start.
func suspectName(err error, text []byte, opts Options) error {
	if at, ok := errors.AsType[*tape.SyntaxError](err); !ok || at.Line > 1 || at.Column > 1 {
		return err
	}
	opts.Warn = nil
	if id, _, contentErr := parseByContent(text, opts); contentErr == nil {
		return misnamedError{err, id}
	}
	return err
}

// later returns the error of the attempt that got further, or else the first.
func later(first, second error) error {
	a, _ := errors.AsType[*tape.SyntaxError](first)
	b, _ := errors.AsType[*tape.SyntaxError](second)
	if first == nil || a != nil && b != nil && (b.Line > a.Line || b.Line == a.Line && b.Column > a.Column) {
		return second
	}
	return first
}

// firstLine returns the first line that is neither blank nor a # comment.
func firstLine(text []byte) []byte {
	for line := range bytes.Lines(text) {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			return line
		}
	}
	return nil
}

func opensAsJSON(text []byte) bool {
	line := firstLine(text)
	return len(line) > 0 && (line[0] == '{' || line[0] == '[' || line[0] == '/')
}

var (
	keyPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^("(\\.|[^"\\])*"|[^"{\[,;\t][^,;\t]*?):([ \t]|$)`)
	})
	arrayHeaderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^ *(- )?("(\\.|[^"\\])*"|[^\s"#:\[{]*)\[\d+:?[|\t]?\](\{.*\})?:`)
	})
)

func opensWithKey(text []byte) bool { return keyPattern().Match(firstLine(text)) }

// hasArrayHeader looks for TOON's tags[3]: which YAML would take for a key.
func hasArrayHeader(text []byte) bool {
	for line := range bytes.Lines(text) {
		closed := bytes.Contains(line, []byte("]:")) || bytes.Contains(line, []byte("]{"))
		if closed && arrayHeaderPattern().Match(line) {
			return true
		}
	}
	return false
}

func resemblesTOON(text []byte) bool { return opensWithKey(text) || hasArrayHeader(firstLine(text)) }

func resemblesYAML(text []byte) bool {
	line := firstLine(text)
	opens := string(line) == "-" || opensWithKey(text)
	for _, opening := range [...]string{"---", "%YAML", "- "} {
		opens = opens || bytes.HasPrefix(line, []byte(opening))
	}
	return opens && !hasArrayHeader(text)
}

// resemblesTable wants a header, and most rows as wide: prose has commas too.
func resemblesTable(text []byte) bool {
	if separator, _ := separatorLine(text); separator != 0 {
		return true
	}
	if opensAsJSON(text) || hasArrayHeader(firstLine(text)) {
		return false
	}
	for _, separator := range []byte(separators) {
		score := separatorScore(text, separator)
		if score < 2 {
			continue
		}
		rows := newCSVScanner(text, 0, separator).sample()
		rows = rows[findHeader(rows):]
		if header := text[rows[0].offset():]; 2*score > len(rows) && rows[0].filled() > 1 && !resemblesTOON(header) && !resemblesYAML(header) {
			return true
		}
	}
	return false
}

const fence = "```"

// unfence returns the inside of a Markdown code block that is all of the text,
// as when it was copied from a chat, and the block's language. Line numbers
// stay as they were.
func unfence(text []byte) (inside []byte, language string) {
	block := bytes.TrimSpace(text)
	if !bytes.HasPrefix(block, []byte(fence)) || !bytes.HasSuffix(block, []byte("\n"+fence)) {
		return text, ""
	}
	opening := bytes.IndexByte(block, '\n')
	inside = block[opening : len(block)-len(fence)]
	if bytes.Contains(inside, []byte("\n"+fence)) {
		return text, ""
	}
	if blank := bytes.Count(text[:bytes.Index(text, []byte(fence))], []byte("\n")); blank > 0 {
		inside = append(bytes.Repeat([]byte("\n"), blank), inside...)
	}
	return inside, string(bytes.TrimSpace(block[len(fence):opening]))
}
