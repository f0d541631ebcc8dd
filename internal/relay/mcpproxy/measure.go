package mcpproxy

import (
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/data/rawjson"
)

// An outcome is how a call ended.
type outcome struct {
	latency       time.Duration
	failure       string        // a value of engine.Call.Error, if there is no result from the server
	result        rawjson.Value // the server's
	shaped        engine.Shaped
	shapingFailed bool
	page          bool
}

// abandon records calls that ended with no result.
func (p *Proxy) abandon(reason string, calls ...*call) {
	for _, c := range calls {
		p.record(c, outcome{latency: time.Since(c.start), failure: reason})
	}
}

// record queues a call for measuring, once.
func (p *Proxy) record(c *call, o outcome) {
	if len(p.config.Recorders) == 0 || c.recorded.Swap(true) {
		return
	}
	source, arguments := p.source(c.tool, c.client), c.arguments
	c.arguments = nil // a session may remember the call for long, in case of a replay
	p.queue.add(len(o.result)+len(o.shaped.JSON)+len(arguments), func() {
		var measured engine.Call
		if err := guarded(func() (err error) {
			measured, err = p.measure(o)
			return err
		}); err != nil {
			measured.Error = engine.Malformed
			p.warnf("%s: a result could not be measured: %v", c.tool, err)
		}
		measured.Source, measured.Time, measured.Latency = source, c.start, o.latency
		if p.config.Capture && o.result != nil && len(o.result)+len(arguments) <= engine.MaxCaptureBytes {
			measured.Capture = &engine.Capture{Arguments: arguments, Result: slices.Clone(o.result)}
		}
		for _, recorder := range p.config.Recorders {
			recorder.RecordCall(measured)
		}
	})
}

func (p *Proxy) measure(o outcome) (engine.Call, error) {
	meter := engine.Meter{Tokenizer: p.config.Tokenizer}
	measured := engine.Call{Error: o.failure}
	if o.result != nil {
		result, err := engine.Parse(o.result)
		if err != nil {
			if result, err = engine.Salvage(o.result); err != nil {
				return measured, err
			}
		}
		measured = meter.Measure(result)
	}
	measured.Page, measured.ShapingFailed = o.page, o.shapingFailed
	if o.shaped.JSON == nil {
		return measured, nil
	}
	shipped, err := engine.Parse(o.shaped.JSON)
	if err != nil {
		return measured, err
	}
	measured.After = meter.Cost(shipped)
	if omission := o.shaped.Omission; omission.Records > 0 {
		measured.Records, measured.RecordsKept = omission.Records, omission.Kept
	}
	return measured, nil
}

// recordDefinition queues a tool's entry for measuring. The original is nil
// for the tool that the proxy adds.
func (p *Proxy) recordDefinition(client string, original, listed rawjson.Value) {
	if len(p.config.Recorders) == 0 {
		return
	}
	d := engine.Definition{Source: p.source(listed.Get("name").Str(), client), Time: time.Now()}
	p.queue.add(len(original)+len(listed), func() {
		meter := engine.Meter{Tokenizer: p.config.Tokenizer}
		tool, err := engine.ParseTool(listed)
		if err != nil {
			p.warnf("%s: its definition could not be measured: %v", d.Tool, err)
			return
		}
		d.After = meter.DefinitionSize(tool)
		if tool, err = engine.ParseTool(original); err == nil {
			d.Before, d.OutputSchema = meter.DefinitionSize(tool), tool.HasOutputSchema()
		}
		for _, recorder := range p.config.Recorders {
			recorder.RecordDefinition(d)
		}
	})
}

func (p *Proxy) source(tool, client string) engine.Source {
	return engine.Source{
		Server: p.serverName(), Tool: tool, Client: client, Profile: p.profile(client),
		Policy: p.config.Rules[tool].String(), Tokenizer: p.config.Tokenizer.Name(),
	}
}

// profile returns the ID of a client's profile, or "" if it is not known.
func (p *Proxy) profile(clientName string) string {
	if p.config.Profile != "" {
		return p.config.Profile
	}
	client, _ := engine.RecognizeClient(clientName)
	return client.ID
}
