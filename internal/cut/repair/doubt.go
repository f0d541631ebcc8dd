package repair

import (
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/data/tape"
)

// Doubt describes the first part of a result that was kept because it is valid
// TOON, though its author more likely meant something else. It is "" if there is none.
func Doubt(result Result) string {
	if result.Format != "toon" {
		return ""
	}
	if v := result.Value; v.Is(tape.Object) && v.Len() == 1 && v.First().IsScalar() && startsSentence(string(v.First().Key())) && label().Match(v.First().Key()) {
		return fmt.Sprintf("%s is read as a key, since that is valid TOON; check that it is not a label", v.First().Path())
	}
	for i := range result.Value.Size() {
		v := result.Value.Doc().Value(result.Value.Index() + i)
		if v.Is(tape.Array) && v.Len() > 0 && namesItsKeys(v.First()) {
			return fmt.Sprintf("%s is read as a row, since the count includes it; check that it is not a heading", v.First().Path())
		}
		if !v.Is(tape.String) {
			continue
		}
		if suspicion := suspect(v.Str()); suspicion != "" {
			return fmt.Sprintf("%s is read as the text %s, since that is valid TOON; check that %s", v.Path(), excerpt(v.Str()), suspicion)
		}
	}
	return ""
}

func namesItsKeys(row tape.Value) bool {
	for cell := range row.Children() {
		if !cell.Is(tape.String) || !strings.EqualFold(cell.Str(), string(cell.Key())) {
			return false
		}
	}
	return row.Is(tape.Object) && row.Len() > 1
}

func suspect(text string) string {
	switch _, quoted := otherwiseQuoted(text); {
	case quoted:
		return "the quotes belong to it"
	case strings.Contains(text, " # "), strings.Contains(text, " // "):
		return "it does not end in a comment"
	case strings.HasSuffix(text, ","), strings.HasSuffix(text, ";") && tape.IsNumber([]byte(text[:len(text)-1])):
		return "its last character belongs to it"
	case isEllipsis(text), text == "etc.":
		return "no data was left out"
	case text == "~" || text == "None":
		return "null was not meant"
	case isPythonLiteral(text):
		return "a boolean was not meant"
	}
	return ""
}
