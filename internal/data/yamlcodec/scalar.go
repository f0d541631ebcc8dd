package yamlcodec

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// knownTags are the tags whose values JSON's data model can hold.
var knownTags = []string{
	"!!null", "!!bool", "!!int", "!!float", "!!str", "!!seq", "!!map",
	"!!timestamp", "!!binary", "!!set", "!!omap", "!!pairs",
}

func (y *reader) scalar(n *yaml.Node) error {
	kind, text := tape.String, n.Value
	switch tagged := n.Style&yaml.TaggedStyle != 0; {
	case tagged && (n.Tag == "!!int" || n.Tag == "!!float"):
		if kind, text = tape.Number, jsonNumber(text); text == "" {
			return errorAt(n, fmt.Errorf("%s is not a number that JSON can hold", tape.Excerpt([]byte(n.Value))))
		}
	case tagged && (n.Tag == "!!bool" || n.Tag == "!!null"):
		if kind, text = resolvePlain(text); kind != tape.Bool && kind != tape.Null {
			return errorAt(n, fmt.Errorf("%s is not a %s", tape.Excerpt([]byte(n.Value)), n.Tag))
		}
	case n.Style != 0 || n.Tag == "!":
	case isNonFinite(text):
		if !y.opts.Lenient {
			return errorAt(n, fmt.Errorf("%s %w", text, ErrNotFinite))
		}
	default:
		kind, text = resolvePlain(text)
	}
	y.scratch = append(y.scratch[:0], text...)
	y.out.Scalar(kind, y.scratch)
	return nil
}

func isNonFinite(text string) bool {
	switch strings.TrimLeft(text, "+-") {
	case ".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN":
		return true
	}
	return false
}

// resolvePlain types an unquoted scalar by YAML 1.2's core schema (§10.3.2),
// except that codes stay text: 0755 is 755 there and 493 in YAML 1.1.
func resolvePlain(text string) (tape.Kind, string) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return tape.Null, "null"
	case "true", "True", "TRUE":
		return tape.Bool, "true"
	case "false", "False", "FALSE":
		return tape.Bool, "false"
	}
	if c := text[0]; (isDigit(c) || c == '-' || c == '+' || c == '.') && !isCode(text) {
		if number := jsonNumber(text); number != "" {
			return tape.Number, number
		}
	}
	return tape.String, text
}

// isCode reports whether text starts as a zero-padded code or an
// international phone number does.
func isCode(text string) bool {
	const shortestPhoneNumber = 7
	if digits, ok := strings.CutPrefix(text, "+"); ok && len(digits) >= shortestPhoneNumber && allDigits(digits) {
		return true
	}
	text = strings.TrimLeft(text, "+-")
	return len(text) > 1 && text[0] == '0' && isDigit(text[1])
}

// jsonNumber respells a number of the core schema as JSON, or returns "".
func jsonNumber(text string) string {
	if tape.IsNumber([]byte(text)) {
		return text
	}
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0o") {
		// Beyond 64 bits, hexadecimal is a hash or an address, and stays text.
		if n, err := strconv.ParseUint(text, 0, 64); err == nil && !strings.Contains(text, "_") {
			return strconv.FormatUint(n, 10)
		}
		return ""
	}
	sign, exponent := "", ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = strings.TrimPrefix(text[:1], "+"), text[1:]
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, exponent = text[:i], text[i:]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	if !allDigits(whole + fraction) {
		return ""
	}
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	if number := sign + whole + fraction + exponent; tape.IsNumber([]byte(number)) {
		return number
	}
	return ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
