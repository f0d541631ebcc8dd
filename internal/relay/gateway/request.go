package gateway

import (
	"crypto/sha256"
	"slices"

	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// A request is what the reader for an API finds in a body.
type request struct {
	model   string
	session digest // of the user's first message
	results []result
	tools   node
	choice  node // names the tools that the model must or may call

	calls map[string]*callQueue
}

// A call is a model's use of a tool.
type call struct {
	id, namespace, name string
	input               node // an object, or a string that holds one
	freeForm            bool // the input is any text
	// exact marks a call whose result a program reads, or the provider itself gave.
	exact bool
}

// A result is what a client returned for a call.
type result struct {
	call    *call // nil if the request does not have it
	blocks  []block
	failed  bool
	isError node // the member that says so, if there is one
}

// arguments returns the call's input as a JSON object.
func (c *call) arguments() rawjson.Value {
	switch {
	case c.freeForm && c.input.isString():
		return rawjson.Value("{}").With(c.input.Value, "command") // which it often is
	case c.input.isString():
		return rawjson.Value(c.input.Str())
	}
	return slices.Clone(c.input.Value) // so that nothing holds on to the body
}

// A callQueue is the calls of one turn that have one key. IDs may be missing, and
// local servers use the same ones on every turn.
type callQueue struct {
	turn  int // the results that came before
	calls []*call
}

// addCall notes a call under its ID, or its name if results refer to it by that.
func (r *request) addCall(key string, c call) {
	if r.calls == nil {
		r.calls = make(map[string]*callQueue)
	}
	q := r.calls[key]
	if q == nil || q.turn != len(r.results) {
		q = &callQueue{turn: len(r.results)}
		r.calls[key] = q
	}
	q.calls = append(q.calls, &c)
}

// addResult pairs a result with its call. The last in a queue stays, since a call
// that is still running has several results.
func (r *request) addResult(key string, res result) {
	if q := r.calls[key]; q != nil {
		if res.call = q.calls[0]; len(q.calls) > 1 {
			q.calls = q.calls[1:]
		}
	}
	r.results = append(r.results, res)
}

// addUserMessage takes the first for the conversation's identity. Only its texts
// count, since cache markers come and go.
func (r *request) addUserMessage(content node) {
	if r.session != (digest{}) {
		return
	}
	h := sha256.New()
	if content.isString() {
		h.Write(content.Value)
	}
	for part := range content.elements() {
		h.Write(part.get("text").Value)
	}
	h.Sum(r.session[:0])
}

// isIndirect reports whether a call was made by code that the model wrote.
func isIndirect(call node) bool {
	caller := call.get("caller")
	return caller.Present() && caller.Get("type").Str() != "direct"
}
