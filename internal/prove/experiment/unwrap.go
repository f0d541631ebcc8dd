package experiment

import "strings"

// WithoutReasoning returns a reply without the thinking that some servers leave in it.
func WithoutReasoning(reply string) string {
	if _, after, found := strings.Cut(reply, "</think>"); found {
		reply = after
	}
	return strings.TrimSpace(reply)
}

// Unwrap returns a reply without its reasoning and, if it has a code fence, only
// what is in the first. It repairs nothing, so it favours no format.
func Unwrap(reply string) string {
	reply = WithoutReasoning(reply)
	// A fence opens a line; elsewhere it may be part of a value.
	if _, fenced, found := strings.Cut("\n"+reply, "\n```"); found {
		info, body, _ := strings.Cut(fenced, "\n")
		if inline, _, closed := strings.Cut(info, "```"); closed {
			return strings.TrimSpace(inline)
		}
		body, _, _ = strings.Cut("\n"+body, "\n```")
		return strings.TrimSpace(body)
	}
	return reply
}
