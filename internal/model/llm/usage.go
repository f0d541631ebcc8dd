package llm

import (
	"math/bits"

	"github.com/tokpare/tokpare/internal/base/words"
)

// CheckUsage returns an error if what a server reported for the request, whose
// input is estimated at so many tokens, cannot be true of all of it. Ollama cuts
// a prompt to its context and answers as if nothing had happened, and the count
// of input is the only sign.
func (r Request) CheckUsage(u Usage, estimate int) *Error {
	const (
		slack                   = 200 // tokens, within which templates differ
		mostRatio, mostOverhead = 20, 50_000
		mostOutput              = 10_000_000
	)
	if min(u.Input, u.Cached, u.CacheWrite, u.Output, u.Reasoning) < 0 || u.Input > mostRatio*estimate+mostOverhead || u.Output > mostOutput {
		failure := errorf(Malformed, "the server reported %d input and %d output tokens for a prompt of about %s, which cannot be right", u.Input, u.Output, words.Int(estimate))
		failure.Usage = Usage{Input: estimate, Estimated: true}
		return failure
	}
	// No vocabulary in use is much better than ours, or than four bytes a token.
	least := min(estimate, r.Tokens(byteCounter{})/4)
	if u.Input == 0 || least-u.Input < slack || 10*u.Input >= 7*least && !isContextSize(u.Input) {
		return nil
	}
	failure := errorf(Truncated, "the server read only %s tokens of a prompt of about %s, so it seems to have cut it; give the model a larger context (OLLAMA_CONTEXT_LENGTH, for Ollama)",
		words.Int(u.Input), words.Int(estimate))
	failure.Usage = u
	return failure
}

// isContextSize reports whether a count is a power of two from 2,048, give or
// take the few tokens that a server keeps from the start.
func isContextSize(tokens int) bool {
	const near = 4
	power := 1 << (bits.Len(uint(tokens+near)) - 1)
	return power >= 2048 && tokens <= power+near
}

type byteCounter struct{}

func (byteCounter) CountString(text string) int { return len(text) }
