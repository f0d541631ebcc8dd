package gateway

import (
	"cmp"
	"encoding/json"
	"io"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

// A usageTap reads the provider's count of tokens from an answer as it passes. The
// count can come at the end of an event or a body of any length, so the tap keeps
// neither: it follows strings and brackets, and collects only the count's object.
type usageTap struct {
	io.ReadCloser
	isStream bool // each line is apart, and what is outside JSON means nothing

	usage        usage
	found, ended bool

	inString, escaped bool
	word              []byte // the start of the latest string
	depth             int    // of objects
	inEnvelope        bool   // the object at depth 2 is the whole message
	collectFrom       int    // the depth of the count's object, while in it
	collected         []byte
}

func (t *usageTap) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	for _, c := range p[:n] {
		t.step(c)
	}
	t.ended = err == io.EOF
	return n, err
}

func (t *usageTap) step(c byte) {
	const longestWord, longestCount = len("usageMetadata") + 1, 16 << 10
	if t.collectFrom > 0 && len(t.collected) < longestCount {
		t.collected = append(t.collected, c)
	}
	switch {
	case c == '\n' && t.isStream:
		t.inString, t.escaped, t.depth, t.collectFrom = false, false, 0, 0
	case t.escaped:
		t.escaped = false
	case t.inString:
		if t.inString, t.escaped = c != '"', c == '\\'; t.inString && len(t.word) < longestWord {
			t.word = append(t.word, c)
		}
	case c == '"':
		t.inString, t.word = t.depth > 0, t.word[:0]
	case c == '{':
		t.open()
	case c == '}' && t.depth > 0:
		if t.depth == t.collectFrom {
			// A later count is laid over an earlier one, whose other members stand.
			t.found = json.Unmarshal(t.collected, &t.usage) == nil || t.found
			t.collectFrom = 0
		}
		t.depth--
	case c == ',' || c == '[':
		t.word = t.word[:0]
	}
}

// open takes a count only where APIs put theirs, and not from a tool's arguments.
func (t *usageTap) open() {
	t.depth++
	if t.depth == 2 {
		t.inEnvelope = string(t.word) == "message" || string(t.word) == "response"
	}
	isCount := string(t.word) == "usage" || string(t.word) == "usageMetadata"
	if isCount && (t.depth == 2 || t.depth == 3 && t.inEnvelope) {
		t.collectFrom, t.collected = t.depth, append(t.collected[:0], '{')
	}
	t.word = t.word[:0]
}

// usage has the members of every API's count. An answer sets those of one.
type usage struct {
	// OpenAI's chat
	Prompt            int          `json:"prompt_tokens"`
	PromptDetails     cacheDetails `json:"prompt_tokens_details"`
	Completion        int          `json:"completion_tokens"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Total int `json:"total_tokens"`

	// OpenAI's Responses, whose input has what was cached, and Anthropic, whose input lacks it
	Input         int          `json:"input_tokens"`
	InputDetails  cacheDetails `json:"input_tokens_details"`
	Output        int          `json:"output_tokens"`
	CacheRead     int          `json:"cache_read_input_tokens"`
	CacheCreation int          `json:"cache_creation_input_tokens"`

	// Gemini
	PromptCount     int `json:"promptTokenCount"`
	ToolUseCount    int `json:"toolUsePromptTokenCount"`
	CachedCount     int `json:"cachedContentTokenCount"`
	CandidatesCount int `json:"candidatesTokenCount"`
	ThoughtsCount   int `json:"thoughtsTokenCount"`
}

type cacheDetails struct {
	Read  int `json:"cached_tokens"`
	Write int `json:"cache_write_tokens"`
}

func (u usage) normal() meter.Usage {
	n := meter.Usage{
		CacheRead:  cmp.Or(u.PromptDetails.Read, u.InputDetails.Read, u.CacheRead, u.CachedCount),
		CacheWrite: cmp.Or(u.PromptDetails.Write, u.InputDetails.Write, u.CacheCreation),
		Output:     cmp.Or(u.Completion, u.Output, u.CandidatesCount+u.ThoughtsCount),
	}
	prompt := cmp.Or(u.Prompt, u.PromptCount+u.ToolUseCount, u.Input+u.CacheRead+u.CacheCreation)
	n.Input = max(prompt-n.CacheRead-n.CacheWrite, 0)
	if reasoning := u.CompletionDetails.Reasoning; u.Total == u.Prompt+u.Completion+reasoning {
		n.Output += reasoning // xAI counts it beside the completion
	}
	return n
}
