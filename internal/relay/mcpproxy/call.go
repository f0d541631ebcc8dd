package mcpproxy

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
)

// A call is one use of a tool, from its request until its final result.
type call struct {
	tool, client string
	rule         policy.Rule
	fields       []string      // the agent's choice, if the rule offers one
	arguments    rawjson.Value // only for a capture
	start        time.Time

	deferred atomic.Bool // a task or a retry will bring the result
	recorded atomic.Bool // a result can be fetched twice, but is one call
}

// startCall returns the request to forward, or else the result to answer with.
func (s *session) startCall(m jsonrpc.Message) (forward, result rawjson.Value) {
	c := &call{tool: m.Params.Get("name").Str(), client: s.clientName(m), start: time.Now()}
	c.rule = s.config.Rules[c.tool]
	arguments := m.Params.Get("arguments")
	if s.config.Capture && len(arguments) <= engine.MaxCaptureBytes {
		c.arguments = slices.Clone(arguments)
	}
	if c.tool == engine.PagingTool && s.pages() {
		return nil, complete(m, s.page(c, arguments))
	}
	forward = m.Raw
	if fields := s.addedFields(c, arguments); fields != nil {
		var err error
		if c.fields, err = engine.ParseFields(fields); err != nil {
			return nil, complete(m, s.refuse(c, err))
		}
		forward = m.Raw.With(arguments.Without(engine.FieldsArgument), "params", "arguments")
	}
	s.await(m, &request{method: m.Method, call: c})
	return forward, nil
}

// addedFields returns the argument that a rule added, which the server must not see.
func (s *session) addedFields(c *call, arguments rawjson.Value) rawjson.Value {
	if _, own := s.ownFields.Load(c.tool); own || !c.rule.FieldsArgument {
		return nil
	}
	return arguments.Get(engine.FieldsArgument)
}

// complete marks one of the proxy's own results as the request's revision requires.
func complete(request jsonrpc.Message, result rawjson.Value) rawjson.Value {
	if request.StatelessVersion() == "" {
		return result
	}
	return result.With(rawjson.Quote("complete"), "resultType")
}

// callResult handles the response to a call, which may only promise a result.
// It returns what replaces the result, or nil if nothing does.
func (s *session) callResult(c *call, result rawjson.Value) rawjson.Value {
	var resultType, taskID string
	hasContent := false
	for key, value := range result.Members() {
		switch key {
		case "content", "structuredContent":
			hasContent = true
		case "resultType":
			resultType = value.Str()
		case "taskId": // the extension of 2026
			taskID = value.Str()
		case "task": // revision 2025-11-25
			taskID = value.Get("taskId").Str()
		case "_meta":
			s.learnServer(value.Get(jsonrpc.MetaServerInfo))
		}
	}
	switch {
	case taskID != "" && (resultType == "task" || !hasContent):
		if !c.deferred.Swap(true) {
			s.abandon(engine.Unanswered, s.tasks.Put(owned{s.owner, taskID}, c, 1)...)
		}
		return s.taskStatus(c, result)
	case resultType != "" && resultType != "complete":
		c.deferred.Store(true) // the client supplies input under a new ID, and that is the call
		return nil
	}
	return s.finish(c, result)
}

func (s *session) task(params rawjson.Value) *call {
	c, _ := s.tasks.Get(owned{s.owner, params.Get("taskId").Str()})
	return c
}

// taskStatus handles a report on a task, which in 2026 carries its outcome.
func (s *session) taskStatus(c *call, status rawjson.Value) rawjson.Value {
	if c == nil {
		return nil
	}
	if result := status.Get("result"); result.Present() {
		if shaped := s.finish(c, result); shaped != nil {
			return status.With(shaped, "result")
		}
	} else if failure := status.Get("error"); failure.Present() {
		s.abandon(errorCode(failure), c)
	} else if status.Get("status").Str() == "cancelled" {
		s.abandon(engine.Cancelled, c)
	}
	return nil
}

// errorCode returns a JSON-RPC error's code, and nothing that could be data.
func errorCode(failure rawjson.Value) string {
	const longest = len("-2147483648")
	if code := failure.Get("code"); tape.IsNumber(code) && len(code) <= longest {
		return string(code)
	}
	return engine.Malformed
}

// finish shapes a call's final result and has it measured. It returns what
// replaces the result, or nil if nothing does.
func (s *session) finish(c *call, result rawjson.Value) rawjson.Value {
	o := outcome{latency: time.Since(c.start), result: result}
	if !c.rule.IsZero() {
		err := guarded(func() (err error) {
			o.shaped, err = s.shape(c, result)
			return err
		})
		if err != nil {
			o.shaped, o.shapingFailed = engine.Shaped{}, true
			s.warnf("%s: a result went through unshaped: %v", c.tool, err)
		} else if len(o.shaped.Unmatched) > 0 && c.fields == nil {
			s.warnf("%s: no record in a result has %s; check the policy", c.tool, strings.Join(o.shaped.Unmatched, ", "))
		}
	}
	s.record(c, o)
	return o.shaped.JSON
}

const largeResult = 256 << 10

// ballast makes the collector wait for that much more garbage. A proxy's live heap
// is so small that a 1 MB result would otherwise set off several collections, and
// fault its pages in again after each, which is a quarter of its time.
// Raising GOGC would do as much, but would multiply the cost of a 100 MB result.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 16<<20) })

func (s *session) shape(c *call, result rawjson.Value) (engine.Shaped, error) {
	if len(result) > largeResult {
		ballast()
	}
	parsed, err := engine.Parse(result)
	if err != nil {
		return engine.Shaped{}, err
	}
	return parsed.Shape(c.rule, engine.ShapeOptions{
		Counter: s.config.Tokenizer, Fields: c.fields,
		Hold: func(payload tape.Value) string { return s.hold(c.tool, payload) },
	})
}

// A heldPayload is kept for the paging tool.
type heldPayload struct {
	tool string
	json []byte
}

// pages reports whether the proxy offers the paging tool.
func (p *Proxy) pages() bool {
	for _, rule := range p.config.Rules {
		if rule.Omits() {
			return true
		}
	}
	return false
}

// hold returns a payload's handle, or "" if the cache could never hold it. A
// handle has 80 random bits, since over HTTP with neither a session nor a
// credential, knowing it is all that tells one client from another.
func (s *session) hold(tool string, payload tape.Value) string {
	const handleLength, overhead = 16, 256
	held := heldPayload{tool, tape.AppendJSON(make([]byte, 0, payload.Bytes()), payload)}
	weight := cap(held.json) + overhead
	if weight > s.config.CacheBytes {
		s.warnf("%s: a result is too large to hold for paging; raise --cache-size", tool)
		return ""
	}
	handle := strings.ToLower(rand.Text()[:handleLength])
	s.held.Put(owned{s.owner, handle}, held, weight)
	return handle
}

var errExpired = errors.New("this handle has expired or is unknown; call the original tool again for a new one")

// page answers a call to the paging tool, and charges it to the original one.
func (s *session) page(c *call, arguments rawjson.Value) rawjson.Value {
	request, err := engine.ParsePageRequest(arguments)
	if err != nil {
		return s.refuse(c, err)
	}
	held, ok := s.held.Get(owned{s.owner, request.Handle})
	if !ok {
		return s.refuse(c, errExpired)
	}
	c.tool, c.rule = held.tool, s.config.Rules[held.tool]
	var page engine.Shaped
	if err := guarded(func() (err error) {
		page, err = request.Page(held.json, c.rule, s.config.Tokenizer)
		return err
	}); err != nil {
		return s.refuse(c, fmt.Errorf("%w; try other fields", err))
	}
	s.record(c, outcome{latency: time.Since(c.start), shaped: page, page: true})
	return page.JSON
}

// refuse returns the result of a call that the proxy itself turns down.
func (s *session) refuse(c *call, reason error) rawjson.Value {
	result := engine.Failure(reason)
	s.record(c, outcome{failure: engine.ToolError, shaped: engine.Shaped{JSON: result}})
	return result
}
