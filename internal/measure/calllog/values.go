package calllog

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// parse returns the JSON that a text is, or the zero Value.
func parse(text []byte) tape.Value {
	if text = bytes.TrimSpace(text); len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return tape.Value{}
	}
	v, err := tape.ParseJSON(text, tape.ParseOptions{LastKeyWins: true})
	if err != nil {
		return tape.Value{}
	}
	return v
}

func isJSONOf(text []byte, v tape.Value) bool {
	if !isSet(v) {
		return false
	}
	parsed := parse(text)
	return parsed.Exists() && tape.Equal(parsed, v)
}

func isSet(v tape.Value) bool { return v.Exists() && !v.Is(tape.Null) }

// isTruthy suits a member that may be true, a message or an object.
func isTruthy(v tape.Value) bool {
	return isSet(v) && (!v.IsScalar() || len(v.Text()) > 0 && string(v.Text()) != "false")
}

// first returns the first of an object's members that is set.
func first(v tape.Value, keys ...string) tape.Value {
	for _, key := range keys {
		if member := v.Get(key); isSet(member) {
			return member
		}
	}
	return tape.Value{}
}

// label returns a string or a number as text, and "" for anything else.
func label(v tape.Value) string {
	if v.Is(tape.String) || v.Is(tape.Number) {
		return string(v.Text())
	}
	return ""
}

// textOf returns a copy of a string, or any other value as compact JSON. It is
// never nil.
func textOf(v tape.Value) []byte {
	switch {
	case !isSet(v):
		return []byte{}
	case v.Is(tape.String):
		return append([]byte{}, v.Text()...)
	}
	return tape.AppendJSON(nil, v)
}

func number(v tape.Value) float64 {
	x, err := strconv.ParseFloat(label(v), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0
	}
	return x
}

// durationOf reads a number of some unit, and is 0 for what cannot be a latency.
func durationOf(v tape.Value, unit time.Duration) time.Duration {
	const longest = 30 * 24 * time.Hour
	if d := number(v) * float64(unit); d > 0 && d < float64(longest) {
		return time.Duration(d)
	}
	return 0
}

// timeOf reads ISO 8601, which is UTC if it has no zone, or Unix time in
// seconds or a finer unit. It returns the zero Time for anything else.
func timeOf(v tape.Value) time.Time {
	const year2001, year2286 = 1e9, 1e10
	text := label(v)
	if len(text) >= len(time.DateOnly) && text[4] == '-' {
		text = strings.Replace(text, " ", "T", 1)
		for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", time.DateOnly} {
			if t, err := time.Parse(layout, text); err == nil && t.Unix() >= year2001 && t.Unix() < year2286 {
				return t
			}
		}
	} else if text != "" {
		for seconds := number(v); seconds >= year2001; seconds /= 1000 {
			if seconds < year2286 {
				return time.UnixMicro(int64(math.Round(seconds * 1e6)))
			}
		}
	}
	return time.Time{}
}

func (r *Reader) noteTime(record tape.Value) {
	if t := timeOf(first(record, "timestamp", "time", "created_at", "created")); !t.IsZero() {
		r.time = t
	}
}

// isToolResult tells a CallToolResult from data that has a member named content.
func isToolResult(v tape.Value) bool {
	content := v.Get("content")
	return v.Get("structuredContent").Exists() || areBlocks(content) ||
		content.Is(tape.Array) && content.Len() == 0 && (v.Len() == 1 || v.Get("isError").Exists())
}

func areBlocks(v tape.Value) bool {
	for block := range v.Children() {
		switch block.Get("type").Str() {
		case "text", "input_text", "output_text":
			if !block.Get("text").Is(tape.String) {
				return false
			}
		case "image", "audio", "input_image", "image_url", "input_file", "resource", "resource_link", "tool_reference":
		case "document", "search_result":
			if !block.Get("source").Exists() {
				return false
			}
		default:
			return false
		}
	}
	return v.Is(tape.Array) && v.Len() > 0
}

// sent returns the entry for a CallToolResult as the server sent it.
func sent(result tape.Value) Entry {
	e := Entry{result: tape.AppendJSON(nil, result), Failed: isTruthy(result.Get("isError"))}
	if structured := result.Get("structured_content"); isSet(structured) { // as codex exec spells it
		e.result = append(e.result[:len(e.result)-1], `,"structuredContent":`...)
		e.result = append(tape.AppendJSON(e.result, structured), '}')
	}
	return e
}

// shown returns the entry for what a model was given: a text, the blocks of any
// provider, or other JSON.
func shown(content tape.Value, failed bool) Entry {
	e := Entry{AsShown: true, Failed: failed}
	if content.Is(tape.String) {
		e.text = withoutCodexHeader(textOf(content))
		// Some clients hand the model a server's blocks as JSON. It is the text
		// in them that a policy rewrites.
		if !bytes.HasPrefix(e.text, []byte(`[{"t`)) && !bytes.HasPrefix(e.text, []byte(`[{"annotations"`)) {
			return e
		}
		if content = parse(e.text); !areBlocks(content) {
			return e
		}
	} else if !areBlocks(content) {
		e.text = textOf(content)
		return e
	}
	e.text, e.result = contentOf(content, failed)
	return e
}

// contentOf returns blocks as one text if that is all they are, and otherwise
// as a CallToolResult.
func contentOf(blocks tape.Value, failed bool) (text, result []byte) {
	var texts [][]byte
	others := 0
	for block := range blocks.Children() {
		if v := block.Get("text"); !v.Is(tape.String) {
			others++
		} else if text := withoutCodexHeader(textOf(v)); len(text) > 0 {
			texts = append(texts, text)
		}
	}
	if len(texts) == 1 && others == 0 {
		return texts[0], nil
	}
	result = []byte(`{"content":[`)
	for _, text := range texts {
		result = append(tape.AppendQuoted(append(result, `{"type":"text","text":`...), text), "},"...)
	}
	result = append(result, strings.Repeat(`{"type":"image"},`, others)...) // neither is priced
	result = append(bytes.TrimSuffix(result, []byte(",")), `],"isError":`...)
	return nil, append(strconv.AppendBool(result, failed), '}')
}

// logged returns the entry for a result that may be in any of these forms.
func logged(result tape.Value, failed bool) Entry {
	if isToolResult(result) {
		e := sent(result)
		e.Failed = e.Failed || failed
		return e
	}
	return shown(result, failed)
}
