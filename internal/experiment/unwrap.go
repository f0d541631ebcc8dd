package experiment

import "strings"

// Unwrap returns a reply without its reasoning and, if it has a code fence, only
// what is in the first. It repairs nothing, so it favours no format.
func Unwrap(reply string) string {
	if _, after, found := strings.Cut(reply, "</think>"); found {
		reply = after
	}
	reply = strings.TrimSpace(reply)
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
