package traffic

import (
	"cmp"
	"context"
	"hash/maphash"
	"io"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Logs measures the calls in logs on every core, with the proxy's own meter.
type Logs struct {
	meter  meter.Meter
	reader *calllog.Reader
	calls  atomic.Int64

	batch      []calllog.Entry
	batchBytes int
	studied    map[toolKey]int // calls whose use by the agent is looked into
	batches    chan []calllog.Entry
	workers    sync.WaitGroup

	admits func(*meter.Source, time.Time) bool
	mu     sync.Mutex // of sink
	sink   func(...meter.Call)
	skip   func(...calllog.Skip)
}

const (
	batchCalls = 128
	batchBytes = 256 << 10
	// maxStudied is enough calls of a tool to find a field that one in fifty uses.
	maxStudied = 500
)

// ReadLogs returns Logs that add to the ledger, which must not be used until
// [Logs.Close].
func (l *Ledger) ReadLogs(m meter.Meter, limits tape.Limits) *Logs {
	logs := startLogs(m, limits, l.Add, l.Skip)
	logs.admits = l.admits // which writes only for a call that it keeps from the workers
	return logs
}

// MeasureLogs returns Logs that pass the calls to sink, a batch at a time. Each
// has an ID that is the same whenever it is read. The batch is valid only until
// sink returns.
func MeasureLogs(m meter.Meter, limits tape.Limits, sink func(...meter.Call), skip func(...calllog.Skip)) *Logs {
	logs := startLogs(m, limits, sink, skip)
	logs.reader.Identify = true
	return logs
}

func startLogs(m meter.Meter, limits tape.Limits, sink func(...meter.Call), skip func(...calllog.Skip)) *Logs {
	logs := &Logs{meter: m, sink: sink, skip: skip, studied: make(map[toolKey]int), batches: make(chan []calllog.Entry, 1)}
	logs.reader = calllog.NewReader(limits, logs.queue)
	for range runtime.GOMAXPROCS(0) {
		logs.workers.Go(logs.work)
	}
	return logs
}

// Read reads one log, as [calllog.Reader.Read] does.
func (g *Logs) Read(ctx context.Context, name string, text io.Reader) error {
	return g.reader.Read(ctx, name, text)
}

// Calls returns how many have been measured. It may be called at any time.
func (g *Logs) Calls() int64 { return g.calls.Load() }

// Close waits until every call has been passed on.
func (g *Logs) Close() {
	skips := g.reader.Close()
	g.batches <- g.batch
	close(g.batches)
	g.workers.Wait()
	g.skip(skips...)
}

func (g *Logs) queue(e calllog.Entry) {
	if g.admits != nil && !g.admits(&meter.Source{Server: e.Server, Tool: e.Tool, Labels: e.Labels}, e.Time) {
		return
	}
	if key := (toolKey{e.Server, e.Tool}); len(e.Later) > 0 {
		if g.studied[key]++; g.studied[key] > maxStudied {
			e.Later = nil
		}
	}
	g.batch, g.batchBytes = append(g.batch, e), g.batchBytes+e.Size()
	if len(g.batch) >= batchCalls || g.batchBytes >= batchBytes {
		g.batches <- g.batch
		g.batch, g.batchBytes = make([]calllog.Entry, 0, len(g.batch)), 0
	}
}

func (g *Logs) work() {
	var calls []meter.Call
	w := worker{meter: g.meter, seed: maphash.MakeSeed(), known: make(map[resultKey]meter.Call)}
	for batch := range g.batches {
		calls = calls[:0]
		for i := range batch {
			calls = append(calls, w.measure(&batch[i]))
		}
		g.mu.Lock()
		g.sink(calls...)
		g.mu.Unlock()
		g.calls.Add(int64(len(batch)))
	}
}

// A worker remembers the latest results, since tools often give the same again.
type worker struct {
	meter meter.Meter
	seed  maphash.Seed
	known map[resultKey]meter.Call
}

type resultKey struct {
	digest          [2]uint64
	failed, asShown bool
	kind            string
}

const maxKnownResults = 1024

func (w *worker) measureResult(e *calllog.Entry) (m meter.Call) {
	key := resultKey{e.Digest(w.seed), e.Failed, e.AsShown, e.Kind}
	if call, ok := w.known[key]; ok && len(e.Later) == 0 {
		return call
	}
	result := e.Result()
	result.Kind = e.Kind
	m = w.meter.Measure(result)
	if e.AsShown && m.Before.Structured.Bytes > 0 {
		// The text was not logged. The protocol asks that it repeat the data.
		m.Before.Text = m.Before.Structured
		for i := range m.Formats {
			m.Formats[i].Keep = m.Formats[i].Drop
		}
	}
	if len(w.known) >= maxKnownResults {
		clear(w.known)
	}
	w.known[key] = m
	m.Uses = usageOf(result.Payload(), e.Later)
	return m
}

func (w *worker) measure(e *calllog.Entry) (m meter.Call) {
	switch {
	case !e.HasResult():
	case e.Tool == engine.PagingTool, e.Truncated: // no policy would have changed these
		m.Before = w.meter.Cost(e.Result())
	default:
		m = w.measureResult(e)
	}
	m.Kind = cmp.Or(m.Kind, e.Kind)
	m.After, m.Time, m.Latency = m.Before, e.Time, e.Latency
	m.Source = meter.Source{Server: e.Server, Tool: e.Tool, Client: e.Client, Tokenizer: w.meter.Tokenizer.Name(), Labels: e.Labels}
	m.BuiltIn, m.Unmeasured, m.Truncated, m.AsShown = e.BuiltIn, !e.HasResult() && !e.Failed, e.Truncated, e.AsShown
	if m.ID = e.ID; e.Session != 0 {
		m.Session = strconv.FormatUint(e.Session, 16)
	}
	if e.Failed {
		m.Error = meter.ToolError
	}
	if e.Client != "" {
		client, _ := profile.Recognize(e.Client)
		m.Profile = client.ID
	}
	return m
}
