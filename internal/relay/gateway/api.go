package gateway

import (
	"net/http"
	"strings"
)

// An api is one protocol for asking a model.
type api struct {
	name string
	read func(body node, r *request)
	// lists returns the arrays of definitions in a request's tools. A tool is added to the first.
	lists func(tools node) []toolList
	// declaration is the format of a definition, given its name, description and schema as JSON.
	declaration string
}

// A route is what a request's path shows it to be.
type route struct {
	*api
	model  string // if the path names it
	counts bool   // it asks only how many tokens it has
}

// routeOf goes by the end of a path, since each host has its own start. The api is
// nil for a request that holds no conversation.
func routeOf(method, path string) route {
	if method != http.MethodPost {
		return route{}
	}
	path = strings.TrimSuffix(path, "/")
	has := func(suffix string) bool { return strings.HasSuffix(path, suffix) }
	model, verb, _ := strings.Cut(path[strings.LastIndexByte(path, '/')+1:], ":")
	switch {
	case has("/chat/completions"):
		return route{api: &openAIChat}
	case has("/responses"), has("/responses/compact"), has("/responses/input_tokens"):
		return route{api: &openAIResponses, counts: has("/input_tokens")}
	case has("/v1/messages"), has("/v1/messages/count_tokens"):
		return route{api: &anthropic, counts: has("/count_tokens")}
	case strings.Contains(path, "/publishers/anthropic/") && (verb == "rawPredict" || verb == "streamRawPredict"): // Vertex AI
		return route{&anthropic, model, model == "count-tokens"}
	case verb == "generateContent", verb == "streamGenerateContent", verb == "countTokens":
		return route{&gemini, model, verb == "countTokens"}
	}
	return route{}
}
