package shape

import (
	"encoding/json"
	"strings"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// isParsed reports whether a result's client will take its first text for its structured data.
func isParsed(call Call, result rawjson.Value) bool {
	return profile.Find(call.Client).ParsesText && !result.Get("structuredContent").Present()
}

// needsJSONText reports whether that text is all that meets the tool's output schema.
func (s *Shaper) needsJSONText(call Call, result rawjson.Value) bool {
	return isParsed(call, result) && s.definitionOf(call).Get("outputSchema").Present()
}

// parsable keeps such a client from failing on a text of ours that is JSON but no
// object, as a page or a count may be. It gives it empty data, which no model sees.
func (s *Shaper) parsable(call Call, result rawjson.Value) []byte {
	if !isParsed(call, result) || s.needsJSONText(call, result) {
		return result
	}
	if blocks := result.Get("content").Elements(); len(blocks) > 0 {
		if text := strings.TrimSpace(blocks[0].Get("text").Str()); !strings.HasPrefix(text, "{") && json.Valid([]byte(text)) {
			return result.With(rawjson.Value("{}"), "structuredContent")
		}
	}
	return result
}
