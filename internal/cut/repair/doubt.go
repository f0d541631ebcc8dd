package repair

import (
	"fmt"
	"strings"

	"github.com/tokpare/tokpare/internal/base/remedy"
	"github.com/tokpare/tokpare/internal/data/tape"
)

// Doubt describes the first part of a result that was kept because it is valid
// TOON, though its author more likely meant something else. It is nil if there is none.
func Doubt(result Result) error {
	if result.Format != "toon" {
		return nil
	}
	if key := leadIn(result.Value); key != "" {
		return remedy.Errorf("%q is read as a key, since that is valid TOON; if it is prose, %s drops it", key, remedy.Schema)
	}
	for v := range result.Value.Descendants() {
		if !v.Is(tape.String) {
			continue
		}
		if suspicion := suspect(v.Str()); suspicion != "" {
			return fmt.Errorf("%s is read as the text %s, since that is valid TOON; check that %s", v.Path(), excerpt(v.Str()), suspicion)
		}
	}
	return nil
}

// leadIn returns an object's first key if that reads like the start of a chat message.
func leadIn(v tape.Value) string {
	if !v.Is(tape.Object) || v.Len() < 2 {
		return ""
	}
	key, empty := string(v.First().Key()), v.First().Is(tape.Object) && v.First().Len() == 0
	if strings.HasPrefix(key, "**") || empty && wordCount(key) > 2 && startsSentence(key) {
		return key
	}
	return ""
}

func suspect(text string) string {
	switch _, quoted := singleQuoted(text); {
	case quoted:
		return "the quotes belong to it"
	case strings.Contains(text, " # "):
		return "it does not end in a comment"
	case isEllipsis(text):
		return "no data was left out"
	case text == "~" || text == "None":
		return "null was not meant"
	}
	return ""
}
