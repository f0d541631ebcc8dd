package traffic

import (
	"cmp"
	"context"
	"hash/maphash"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tokpare/tokpare/internal/cut/engine"
	"github.com/tokpare/tokpare/internal/cut/harm"
	"github.com/tokpare/tokpare/internal/cut/profile"
	"github.com/tokpare/tokpare/internal/data/tape"
	"github.com/tokpare/tokpare/internal/measure/calllog"
	"github.com/tokpare/tokpare/internal/measure/meter"
)

// Logs adds the calls in logs to a [Ledger], measuring them on every core with
// the proxy's own meter. The Ledger must not be used until [Logs.Close].
type Logs struct {
	meter  meter.Meter
	reader *calllog.Reader
	calls  atomic.Int64

	batch      []calllog.Entry
	batchBytes int
	studied    map[toolKey]int // calls whose use by the agent is looked into
	batches    chan []calllog.Entry
	workers    sync.WaitGroup

	mu     sync.Mutex
	ledger *Ledger
}

const (
	batchCalls = 128
	batchBytes = 256 << 10
	// maxStudied is enough calls of a tool to find a field that one in fifty uses.
	maxStudied = 500
)

// ReadLogs starts the workers.
func (l *Ledger) ReadLogs(meter meter.Meter, limits tape.Limits) *Logs {
	logs := &Logs{meter: meter, ledger: l, studied: make(map[toolKey]int), batches: make(chan []calllog.Entry, 1)}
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

// Close waits until every call is in the Ledger.
func (g *Logs) Close() {
	skips := g.reader.Close()
	g.batches <- g.batch
	close(g.batches)
	g.workers.Wait()
	g.ledger.Skip(skips...)
}

func (g *Logs) queue(e calllog.Entry) {
	if !g.ledger.admits(e.Server, e.Time) { // which touches nothing that the workers do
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

// A measured call is what a worker makes of an entry.
type measured struct {
	meter.Call
	usage usage
}

func (g *Logs) work() {
	var calls []measured
	w := worker{meter: g.meter, seed: maphash.MakeSeed(), known: make(map[resultKey]meter.Call)}
	for batch := range g.batches {
		calls = calls[:0]
		for i := range batch {
			calls = append(calls, w.measure(&batch[i]))
		}
		g.mu.Lock()
		for i := range batch {
			g.ledger.postEntry(&batch[i], &calls[i])
		}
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

func (w *worker) measureResult(e *calllog.Entry) (m measured) {
	key := resultKey{e.Digest(w.seed), e.Failed, e.AsShown, e.Kind}
	if call, ok := w.known[key]; ok && len(e.Later) == 0 {
		return measured{Call: call}
	}
	result := e.Result()
	result.Kind = e.Kind
	m = measured{w.meter.Measure(result), usageOf(result.Payload(), e.Later)}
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
	w.known[key] = m.Call
	return m
}

func (w *worker) measure(e *calllog.Entry) (m measured) {
	switch {
	case !e.HasResult():
	case e.Tool == engine.PagingTool, e.Truncated: // no policy would have changed these
		m.Before = w.meter.Cost(e.Result())
	default:
		m = w.measureResult(e)
	}
	m.Kind = cmp.Or(m.Kind, e.Kind)
	m.After, m.Time, m.Latency = m.Before, e.Time, e.Latency
	m.Source = meter.Source{Server: e.Server, Tool: e.Tool, Client: e.Client, Tokenizer: w.meter.Tokenizer.Name()}
	if e.Failed {
		m.Error = meter.ToolError
	}
	if e.Client != "" {
		client, _ := profile.Recognize(e.Client)
		m.Profile = client.ID
	}
	return m
}

// postEntry adds a call together with what only a log can tell.
func (l *Ledger) postEntry(e *calllog.Entry, m *measured) {
	p := l.post(&m.Call, e.Session)
	tool, client := p.tool, &p.client.Client
	tool.builtIn = tool.builtIn || e.BuiltIn
	tool.usage.merge(m.usage)
	switch {
	case e.Kind == harm.Script:
	case !e.HasResult() && !e.Failed:
		tool.unmeasured++
	case e.Truncated && !client.Exceeds(m.Seen(client)):
		tool.exceed(client)
	case e.AsShown && m.Formats != nil && m.Before.Structured.Bytes == 0 && client.ReadsStructured:
		tool.unsure++
	}
}
