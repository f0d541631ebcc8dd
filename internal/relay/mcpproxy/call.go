package mcpproxy

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/relay/jsonrpc"
	"github.com/tokpare/tokpare/shape"
)

// A call is one use of a tool, from its request until its final result.
type call struct {
	shape.Call
	clientName string
	start      time.Time

	deferred atomic.Bool // a task or a retry will bring the result
	recorded atomic.Bool // a result can be fetched twice, but is one call
}

// describe returns what the shaper needs to know of a request.
func (s *session) describe(m jsonrpc.Message) *call {
	name := s.clientName(m)
	return &call{
		Call:       shape.Call{Server: s.ServerName(), Owner: s.owner, Client: cmp.Or(s.config.Profile, profile.Find(name).ID)},
		clientName: name, start: time.Now(),
	}
}

// startCall returns the request to forward, or else the result to answer with.
func (s *session) startCall(m jsonrpc.Message) (forward, result rawjson.Value) {
	c := s.describe(m)
	c.Tool, c.Arguments = m.Params.Get("name").Str(), m.Params.Get("arguments")
	c.ID = cmp.Or(m.Params.Get("_meta", "callId").Str(), m.Params.Get("_meta", "_codex_apps", "call_id").Str())
	arguments, answer := s.shaper.Intercept(context.Background(), c.Call)
	if answer != nil {
		s.record(c, *answer, "")
		return nil, complete(m, answer.Output)
	}
	if forward = m.Raw; !bytes.Equal(arguments, c.Arguments) {
		forward = m.Raw.With(arguments, "params", "arguments")
	}
	c.Arguments = s.toRemember(c.Arguments)
	s.await(m, &request{method: m.Method, call: c})
	return forward, nil
}

// toRemember bounds what is kept of a call's arguments until its result, and in
// case of a replay. Shaping looks only at short ones, such as a path.
func (s *session) toRemember(arguments rawjson.Value) rawjson.Value {
	const short = 8 << 10
	if len(arguments) <= short || s.config.Capture && len(arguments) <= meter.MaxCaptureBytes {
		return slices.Clone(arguments)
	}
	kept := rawjson.Value("{}")
	for key, value := range arguments.Members() {
		if len(kept)+len(key)+len(value) <= short {
			kept = kept.With(value, key)
		}
	}
	return kept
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
			s.abandon(meter.Unanswered, s.tasks.Put(owned{s.owner, taskID}, c, 1)...)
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
		s.abandon(meter.Cancelled, c)
	}
	return nil
}

// errorCode returns a JSON-RPC error's code, and nothing that could be data.
func errorCode(failure rawjson.Value) string {
	const longest = len("-2147483648")
	if code := failure.Get("code"); tape.IsNumber(code) && len(code) <= longest {
		return string(code)
	}
	return meter.Malformed
}

// finish shapes a call's final result and has it measured. It returns what
// replaces the result, or nil if nothing does.
func (s *session) finish(c *call, result rawjson.Value) rawjson.Value {
	latency := time.Since(c.start)
	prepareHeap(len(result))
	described := c.Call
	described.Server = s.ServerName() // which this very result may have announced
	o := s.shaper.Result(context.Background(), described, result)
	s.recordAfter(latency, c, o, "")
	if !o.Changed() {
		return nil
	}
	return o.Output
}

// abandon records calls that ended with no result.
func (p *Proxy) abandon(reason string, calls ...*call) {
	for _, c := range calls {
		rule := (*policy.File)(p.config.Policy).Rule(c.Server, c.Tool)
		p.record(c, shape.Outcome{Call: c.Call, Rule: rule.Stored()}, reason)
	}
}

func (p *Proxy) record(c *call, o shape.Outcome, failure string) {
	p.recordAfter(time.Since(c.start), c, o, failure)
}

// recordAfter has a call measured, once.
func (p *Proxy) recordAfter(latency time.Duration, c *call, o shape.Outcome, failure string) {
	if !c.recorded.Swap(true) {
		p.collector.AddCall(meter.Observation{Outcome: o, ClientName: c.clientName, Start: c.start, Latency: latency, Failure: failure})
	}
}
