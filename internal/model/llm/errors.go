package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Kind is a reason for which a request fails.
type Kind string

// The kinds of failure.
const (
	Unsupported  Kind = "unsupported"  // the provider cannot do what the request asks
	Unauthorized Kind = "unauthorized" // the key is missing, wrong or out of credit
	NotFound     Kind = "not_found"    // no such model or endpoint
	Unreachable  Kind = "unreachable"  // no connection, or a broken one
	Timeout      Kind = "timeout"
	RateLimited  Kind = "rate_limited"
	ServerFault  Kind = "server_fault"
	TooLong      Kind = "too_long"   // the prompt exceeds the model's context
	Rejected     Kind = "rejected"   // the provider found fault with the request
	Malformed    Kind = "malformed"  // the response is not in the provider's format
	Empty        Kind = "empty"      // the model wrote nothing
	Refused      Kind = "refused"    // the model or a filter declined
	Unfinished   Kind = "unfinished" // the provider ended the reply, or discarded it, before it was an answer
	Truncated    Kind = "truncated"  // the server answered only a part of the prompt
)

// An Error is a request that brought no usable reply.
type Error struct {
	Kind    Kind   `json:"kind"`
	Status  int    `json:"status,omitempty"` // HTTP's, if there was a response
	Message string `json:"message"`
	Usage   Usage  `json:"usage,omitzero"` // billed all the same

	retryAfter time.Duration
	final      bool // whatever its kind, trying again is pointless
	again      bool // whatever its kind, the server asks for that
}

func (e *Error) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message)
	}
	return e.Message
}

func errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of the [*Error] in err, or "" if there is none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}

// Transient reports whether the same request may well succeed later.
func (k Kind) Transient() bool {
	return k == Unreachable || k == Timeout || k == RateLimited || k == ServerFault
}

// Ignored reports whether the server answered, and so billed, without honouring
// the request. To ask again would only pay for the same.
func (e *Error) Ignored() bool { return e != nil && e.Kind == Unsupported && e.Status == http.StatusOK }

func (e *Error) worthRetrying() bool {
	const maxWait = 10 * time.Minute // a longer one is better spent between two runs
	return (e.Kind.Transient() || e.again) && !e.final && e.retryAfter <= maxWait
}

// statusError explains a response whose status is not success.
func statusError(status int, header http.Header, body string) *Error {
	e := &Error{Status: status, Message: errorMessage(body), retryAfter: retryAfter(header, body)}
	if e.Message == "" {
		e.Message = http.StatusText(status)
	}
	e.again, e.final = header.Get("X-Should-Retry") == "true", header.Get("X-Should-Retry") == "false"
	lower := strings.ToLower(body)
	switch {
	case status == http.StatusForbidden && strings.Contains(lower, "moderation"): // OpenRouter
		e.Kind = Refused
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden,
		containsAny(lower, "insufficient_quota", "api_key_invalid", "credit balance is too low"):
		e.Kind = Unauthorized
	case status == http.StatusTooManyRequests:
		e.Kind = RateLimited
	case status == http.StatusRequestTimeout:
		e.Kind = Timeout
	case status >= 500, status == http.StatusConflict: // a lock that timed out
		e.Kind = ServerFault
	case status < 400:
		e.Kind, e.Message = NotFound, fmt.Sprintf("redirected to %s, where the key does not follow", header.Get("Location"))
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		e.Kind = NotFound
	case status == http.StatusRequestEntityTooLarge,
		containsAny(lower, "context_length", "context length", "exceed_context_size", "prompt is too long", "maximum number of tokens allowed"):
		e.Kind = TooLong
	default:
		e.Kind = Rejected
	}
	return e
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// errorMessage finds the message in an error's body, or else shortens the body.
func errorMessage(body string) string {
	var nested struct{ Error struct{ Message string } }
	var flat struct{ Error, Message, Detail string }
	_ = json.Unmarshal([]byte(body), &nested) // each shape fills in what it can
	_ = json.Unmarshal([]byte(body), &flat)
	for _, message := range []string{nested.Error.Message, flat.Error, flat.Message, flat.Detail} {
		if message != "" {
			return shorten(message)
		}
	}
	return shorten(body)
}

func shorten(text string) string {
	const limit = 400
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// retryAfter returns how long a response asks us to wait, or zero.
func retryAfter(header http.Header, body string) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 32); err == nil {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	// Gemini says it in the body, as a google.rpc.RetryInfo.
	var google struct {
		Error struct{ Details []struct{ RetryDelay string } }
	}
	_ = json.Unmarshal([]byte(body), &google)
	for _, detail := range google.Error.Details {
		if wait, err := time.ParseDuration(detail.RetryDelay); err == nil {
			return wait
		}
	}
	return 0
}
