// Package metrics sums a proxy's measurements for a fleet's monitoring, and
// offers them to Prometheus and over OTLP.
//
// Both encodings are written here, since the proxy needs only cumulative sums
// and histograms, and the libraries for them would link protobuf and its
// start-up work into every tokpare command.
package metrics

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

type kind int

const (
	counter kind = iota
	gauge
	histogram
)

// An instrument is one metric, under OpenTelemetry's name and Prometheus's.
type instrument struct {
	name, prometheusName string
	unit, help           string
	kind                 kind
	bounds               []float64 // of a histogram's buckets
}

// The duration and its buckets follow OpenTelemetry's conventions for MCP,
// which have no metric for the size of a result.
var (
	duration = &instrument{
		"mcp.client.operation.duration", "mcp_client_operation_duration_seconds", "s",
		"Time from a tool call to the server's result.", histogram,
		[]float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300},
	}
	seenTokens = &instrument{
		"tokpare.result.seen", "tokpare_result_seen_tokens", "{token}",
		"Tokens of a result that the model is shown.", histogram,
		[]float64{100, 250, 500, 1000, 2500, 5000, 10_000, 25_000, 50_000, 100_000},
	}
	resultTokens = &instrument{
		"tokpare.result.tokens", "tokpare_result_tokens_total", "{token}",
		"Tokens of results by channel, as sent by the server and as shipped.", counter, nil,
	}
	resultBytes = &instrument{
		"tokpare.result.size", "tokpare_result_bytes_total", "By",
		"Bytes of results by channel, as sent by the server and as shipped.", counter, nil,
	}
	shapingFailures = &instrument{
		"tokpare.shaping.failures", "tokpare_shaping_failures_total", "{call}",
		"Results that went through unshaped, despite a policy.", counter, nil,
	}
	definitionTokens = &instrument{
		"tokpare.definition.tokens", "tokpare_definition_tokens", "{token}",
		"Tokens of a tool's definition, as listed to the client.", gauge, nil,
	}
)

// Clients choose tools' names and servers choose error codes, so the number of
// each is bounded. Those beyond it are summed as overflow.
const (
	maxValues = 500
	overflow  = "_OTHER"
)

type attribute struct{ key, value string }

// A series is one instrument with one set of attributes.
type series struct {
	*instrument
	attributes []attribute
	sum        float64
	buckets    []uint64 // not cumulative; the last is for what exceeds every bound
}

func (s series) count() (n uint64) {
	for _, inBucket := range s.buckets {
		n += inBucket
	}
	return n
}

// Registry is a recorder of a proxy's measurements. It is safe for concurrent use.
type Registry struct {
	start time.Time

	mu     sync.Mutex
	series map[string]*series
	values map[attribute]bool
	counts map[string]int // of the values of each attribute
}

// NewRegistry returns an empty registry.
func NewRegistry() *Registry {
	return &Registry{
		start: time.Now(), series: make(map[string]*series),
		values: make(map[attribute]bool), counts: make(map[string]int),
	}
}

// RecordCall adds a call.
func (r *Registry) RecordCall(c meter.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	tool := r.identify(c.Source)
	if !c.Page {
		attributes := append(tool, attribute{"mcp.method.name", "tools/call"}, attribute{"gen_ai.operation.name", "execute_tool"})
		if c.Error != "" {
			attributes = append(attributes, r.bounded("error.type", c.Error))
		}
		r.observe(duration, c.Latency.Seconds(), attributes)
	}
	client, _ := profile.Lookup(c.Profile) // an unknown client reads the text
	r.observe(seenTokens, float64(c.Seen(&client).Tokens), tool)
	for stage, cost := range map[string]meter.Cost{"original": c.Before, "shipped": c.After} {
		for channel, size := range map[string]meter.Size{"text": cost.Text, "structured": cost.Structured} {
			attributes := append(tool, attribute{"tokpare.channel", channel}, attribute{"tokpare.stage", stage})
			r.observe(resultTokens, float64(size.Tokens), attributes)
			r.observe(resultBytes, float64(size.Bytes), attributes)
		}
	}
	if c.ShapingFailed {
		r.observe(shapingFailures, 1, tool)
	}
}

// RecordDefinition sets the cost of a tool's definition.
func (r *Registry) RecordDefinition(d meter.Definition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.observe(definitionTokens, float64(d.After.Tokens), r.identify(d.Source))
}

func (r *Registry) identify(s meter.Source) []attribute {
	return []attribute{r.bounded("tokpare.server", s.Server), r.bounded("gen_ai.tool.name", s.Tool)}
}

func (r *Registry) bounded(key, value string) attribute {
	const maxLength = 128 // of a tool's name, in the specification
	a := attribute{key, strings.ToValidUTF8(value[:min(len(value), maxLength)], "")}
	if !r.values[a] {
		if r.counts[key] >= maxValues {
			return attribute{key, overflow}
		}
		r.values[a] = true
		r.counts[key]++
	}
	return a
}

func (r *Registry) observe(in *instrument, value float64, attributes []attribute) {
	key := in.name
	for _, a := range attributes {
		key += "\x00" + a.value
	}
	s := r.series[key]
	if s == nil {
		s = &series{instrument: in, attributes: attributes, buckets: make([]uint64, len(in.bounds)+1)}
		r.series[key] = s
	}
	if in.kind == gauge {
		s.sum = 0
	}
	bucket, _ := slices.BinarySearch(in.bounds, value)
	s.sum += value
	s.buckets[bucket]++
}

// snapshot returns a copy of the series of each instrument, in a fixed order.
func (r *Registry) snapshot() (byInstrument [][]series) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var previous *instrument
	for _, key := range slices.Sorted(maps.Keys(r.series)) {
		s := *r.series[key]
		if s.buckets = slices.Clone(s.buckets); s.instrument != previous {
			byInstrument, previous = append(byInstrument, nil), s.instrument
		}
		last := &byInstrument[len(byInstrument)-1]
		*last = append(*last, s)
	}
	return byInstrument
}
