package meter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/definition"
	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/policy"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/rawjson"
	"github.com/tokpare/tokpare/internal/measure/cost"
	"github.com/tokpare/tokpare/shape"
)

// A Recorder is told of each measurement, by one goroutine at a time. While it
// is busy the queue fills, and a full queue holds up the calls.
type Recorder interface {
	RecordCall(Call)
	RecordDefinition(Definition)
}

// Config sets up a [Collector].
type Config struct {
	Tokenizer cost.Tokenizer
	Recorders []Recorder           // with none, nothing is measured
	Labels    Labels               // of every measurement
	Capture   bool                 // add each call's arguments and result to its measurement
	Warn      func(message string) // told of what could not be measured
}

// A Collector measures what a [shape.Shaper] did, behind a queue, so that no
// call waits for it. It is safe for concurrent use.
type Collector struct {
	Config
	queue *queue
}

// NewCollector returns a collector, which must be closed.
func NewCollector(config Config) *Collector { return &Collector{config, newQueue(queueBytes)} }

// add queues a job. Whatever goes wrong in it, the session goes on.
func (c *Collector) add(bytes int, job func()) {
	guarded := func() (err error) {
		defer engine.Recover(&err)
		job()
		return nil
	}
	c.queue.add(bytes, func() {
		if err := guarded(); err != nil {
			c.warn("a measurement was lost: " + err.Error())
		}
	})
}

func (c *Collector) warn(message string) {
	if c.Warn != nil {
		c.Warn(message)
	}
}

// Close returns once the recorders have been told of all that was added.
func (c *Collector) Close() { c.queue.close() }

// An Observation is how a call ended. Its bytes must not change afterwards.
type Observation struct {
	shape.Outcome
	// ID makes a call that is observed again count once; see [IDOf]. By default it is new.
	ID         string
	Session    string // the conversation, if it is known
	Labels     Labels // where set, in place of the collector's
	IsText     bool   // the outcome is of a text, not of an MCP result
	ClientName string // as the client names itself
	Start      time.Time
	Latency    time.Duration
	Failure    string // a value of [Call.Error], if the call failed and no result says so
}

// AddCall queues a call for measuring.
func (c *Collector) AddCall(o Observation) {
	if len(c.Recorders) == 0 {
		return
	}
	if o.ID == "" {
		o.ID = NewID()
	}
	c.add(len(o.Input)+len(o.Output)+len(o.Call.Arguments), func() {
		call, err := c.measure(o)
		if err != nil {
			call.Error = Malformed
			c.warn(fmt.Sprintf("%s: a result could not be measured: %v", o.Call.Tool, err))
		}
		call.Source, call.Time, call.Latency = c.source(o.Call, o.ClientName, o.Rule), o.Start, o.Latency
		call.ID, call.Session, call.Labels = o.ID, o.Session, o.Labels.Or(c.Labels)
		if c.Capture && o.Input != nil && len(o.Input)+len(o.Call.Arguments) <= MaxCaptureBytes {
			call.Capture = &Capture{Arguments: slices.Clone(o.Call.Arguments), Result: slices.Clone(o.Input)}
			if o.IsText {
				call.Capture.Result = engine.TextResult(o.Input, o.Failure != "")
			}
		}
		for _, recorder := range c.Recorders {
			recorder.RecordCall(call)
		}
	})
}

// AddExchange queues an exchange for each recorder that is an [ExchangeRecorder].
func (c *Collector) AddExchange(e Exchange) {
	if e.Labels = e.Labels.Or(c.Labels); e.ID == "" {
		e.ID = NewID()
	}
	c.add(0, func() {
		for _, recorder := range c.Recorders {
			if r, ok := recorder.(ExchangeRecorder); ok {
				r.RecordExchange(e)
			}
		}
	})
}

func (c *Collector) measure(o Observation) (call Call, err error) {
	defer engine.Recover(&err)
	meter := Meter{Tokenizer: c.Tokenizer}
	if o.Input != nil {
		kind := harm.Kind(harm.Call{ID: o.Call.ID, Tool: o.Call.Tool, Description: o.Call.Description, Arguments: o.Call.Arguments})
		if o.IsText {
			result := engine.FromText(o.Input, o.Failure != "")
			result.Kind = kind
			call = meter.Measure(result)
		} else if call, err = meter.measureJSON(o.Input, kind); err != nil {
			return call, err
		}
	}
	call.Error, call.Page = cmp.Or(o.Failure, call.Error), o.Input == nil && o.Output != nil && o.Err == nil && o.Call.Tool != definition.DescribeTool
	if o.Err != nil && o.Input == nil {
		call.Error = ToolError
	}
	if call.ShapingFailed = o.Err != nil && o.Input != nil; !o.Changed() {
		return call, nil
	}
	var after Cost
	if o.IsText {
		after = meter.Cost(engine.FromText(o.Output, false))
	} else if after, err = meter.costOfJSON(o.Output); err != nil {
		return call, err
	}
	if call.After = after; o.Records > 0 {
		call.Records, call.RecordsKept = o.Records, o.Kept
	}
	return call, nil
}

// AddTools queues for measuring the definitions in an outcome of [shape.Shaper.Tools].
func (c *Collector) AddTools(o shape.Outcome, clientName string, rules *shape.Policy) {
	if len(c.Recorders) == 0 {
		return
	}
	now := time.Now()
	c.add(len(o.Input)+len(o.Output), func() {
		names, originals, listed := []string(nil), make(map[string]rawjson.Value), make(map[string]rawjson.Value)
		for _, side := range []struct {
			list   rawjson.Value
			byName map[string]rawjson.Value
		}{{o.Input, originals}, {o.Output, listed}} {
			if !side.list.IsArray() {
				side.list = side.list.Get("tools")
			}
			for _, entry := range side.list.Elements() {
				name := entry.Get("name").Str()
				if originals[name] == nil && listed[name] == nil {
					names = append(names, name)
				}
				side.byName[name] = entry
			}
		}
		for _, name := range names {
			o.Call.Tool = name
			rule := (*policy.File)(rules).Rule(o.Call.Server, name)
			c.define(Definition{Source: c.source(o.Call, clientName, rule.Stored()), Time: now}, originals[name], listed[name])
		}
	})
}

// define records a definition. The original is nil for a tool that we add, and
// listed is nil for one that is hidden.
func (c *Collector) define(d Definition, original, listed rawjson.Value) {
	var errs [2]error
	if original != nil {
		d.Before, errs[0] = Meter{c.Tokenizer}.DefinitionSize(original)
		d.TrimTokens, d.BriefTokens = Meter{c.Tokenizer}.DefinitionAt(policy.Trim, original), Meter{c.Tokenizer}.DefinitionAt(policy.Brief, original)
		d.OutputSchema = original.Get("outputSchema").Present()
	}
	if listed != nil {
		d.After, errs[1] = Meter{c.Tokenizer}.DefinitionSize(listed)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		c.warn(fmt.Sprintf("%s: its definition could not be measured: %v", d.Tool, err))
		return
	}
	for _, recorder := range c.Recorders {
		recorder.RecordDefinition(d)
	}
}

func (c *Collector) source(call shape.Call, clientName, rule string) Source {
	return Source{
		Server: call.Server, Tool: call.Tool, Client: clientName, Profile: profile.Find(call.Client).ID,
		Policy: rule, Tokenizer: c.Tokenizer.Name(), Labels: c.Labels,
	}
}
