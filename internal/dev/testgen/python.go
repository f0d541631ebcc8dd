package testgen

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Python returns a document as Python's repr prints it, but with its own digits.
func Python(v tape.Value) string {
	switch v.Kind() {
	case tape.Null:
		return "None"
	case tape.Bool:
		return strings.ToUpper(v.String()[:1]) + v.String()[1:]
	case tape.Number:
		return v.String()
	case tape.String:
		return pythonString(v.Str())
	}
	var items []string
	for child := range v.Children() {
		if v.Is(tape.Object) {
			items = append(items, pythonString(string(child.Key()))+": "+Python(child))
		} else {
			items = append(items, Python(child))
		}
	}
	if v.Is(tape.Object) {
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func pythonString(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var b strings.Builder
	for _, c := range text {
		switch short := strings.IndexRune("\n\r\t", c); {
		case c == quote || c == '\\':
			fmt.Fprintf(&b, `\%c`, c)
		case short >= 0:
			fmt.Fprintf(&b, `\%c`, "nrt"[short])
		case unicode.IsPrint(c):
			b.WriteRune(c)
		case c < 0x100:
			fmt.Fprintf(&b, `\x%02x`, c)
		case c < 0x10000:
			fmt.Fprintf(&b, `\u%04x`, c)
		default:
			fmt.Fprintf(&b, `\U%08x`, c)
		}
	}
	return string(quote) + b.String() + string(quote)
}
