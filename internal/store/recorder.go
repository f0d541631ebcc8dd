package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
)

const (
	// flushInterval bounds what a kill can lose.
	flushInterval = 200 * time.Millisecond
	// maxBacklogBytes bounds what waits for a store that cannot be written.
	maxBacklogBytes = 64 << 20
	// maxRetryInterval is the longest wait between tries at such a store.
	maxRetryInterval = 5 * time.Second
)

// A Recorder writes traffic to a store in the background, in batches. Its
// methods never wait for the file and never fail: a store that is locked or full
// is tried again, one that is refused is left alone, and either is reported.
type Recorder struct {
	path string
	warn func(error)

	mu      sync.Mutex
	backlog backlog
	writing int // bytes taken from the backlog but not yet safe
	lost    int // calls for which it had no room

	closing, done chan struct{}

	// These belong to the goroutine that writes.
	store   *Store
	failure error // of the last try
}

type backlog struct {
	calls       []meter.Call
	definitions []meter.Definition
	exchanges   []meter.Exchange
	bytes       int
}

// NewRecorder starts a recorder for the store at a path, which it opens as
// [Open] does. It must be closed.
func NewRecorder(path string, warn func(error)) *Recorder {
	r := &Recorder{path: path, warn: warn, closing: make(chan struct{}), done: make(chan struct{})}
	go r.run()
	return r
}

// Roughly what a record and one of its fields take in memory.
const recordBytes, fieldBytes = 640, 64

// RecordCall adds a call. With little room left it goes without its capture.
func (r *Recorder) RecordCall(c meter.Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	size := recordBytes + fieldBytes*len(c.Fields)
	if c.Capture != nil && r.backlog.bytes+r.writing < maxBacklogBytes/2 {
		size += len(c.Capture.Arguments) + len(c.Capture.Result)
	} else {
		c.Capture = nil
	}
	if r.reserve(size) {
		r.backlog.calls = append(r.backlog.calls, c)
	} else {
		r.lost++
	}
}

// RecordDefinition adds a tool's definition.
func (r *Recorder) RecordDefinition(d meter.Definition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reserve(recordBytes) {
		r.backlog.definitions = append(r.backlog.definitions, d)
	}
}

// RecordExchange adds a request to a model.
func (r *Recorder) RecordExchange(e meter.Exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reserve(recordBytes) {
		r.backlog.exchanges = append(r.backlog.exchanges, e)
	}
}

func (r *Recorder) reserve(bytes int) bool {
	fits := r.backlog.bytes+r.writing+bytes <= maxBacklogBytes
	if fits {
		r.backlog.bytes += bytes
	}
	return fits
}

// Close writes what remains, and reports any calls that were not recorded.
func (r *Recorder) Close() {
	close(r.closing)
	<-r.done
}

func (r *Recorder) run() {
	defer close(r.done)
	var batch backlog
	for wait, last := flushInterval, false; !last; {
		r.flush(&batch)
		if wait = min(2*wait, maxRetryInterval); r.failure == nil {
			wait = flushInterval
		}
		select {
		case <-r.closing:
			last = true
		case <-time.After(wait):
		}
	}
	r.flush(&batch)
	if lost := r.lost + len(batch.calls); lost > 0 {
		r.warn(fmt.Errorf("calls that were not recorded: %d", lost))
	}
	if r.store != nil {
		r.report(r.store.Close())
	}
}

// flush moves the backlog to a batch, and empties that if it can be written.
func (r *Recorder) flush(batch *backlog) {
	r.mu.Lock()
	batch.calls = append(batch.calls, r.backlog.calls...)
	batch.definitions = append(batch.definitions, r.backlog.definitions...)
	batch.exchanges = append(batch.exchanges, r.backlog.exchanges...)
	r.writing, r.backlog = r.writing+r.backlog.bytes, backlog{}
	r.mu.Unlock()

	if !errors.Is(r.failure, ErrRefused) {
		r.report(r.write(batch))
	}
	if r.failure == nil || errors.Is(r.failure, ErrRefused) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.failure != nil {
			r.lost += len(batch.calls)
		}
		*batch, r.writing = backlog{}, 0
	}
}

func (r *Recorder) write(batch *backlog) (err error) {
	if r.store == nil {
		if r.store, err = Open(context.Background(), r.path); err != nil {
			return err
		}
	}
	if len(batch.exchanges) > 0 {
		if err := r.store.RecordExchanges(context.Background(), batch.exchanges); err != nil {
			return err
		}
	}
	if len(batch.calls) == 0 && len(batch.definitions) == 0 {
		return nil
	}
	return r.store.Record(context.Background(), batch.calls, batch.definitions)
}

func (r *Recorder) report(err error) {
	if err != nil && (r.failure == nil || err.Error() != r.failure.Error()) {
		r.warn(fmt.Errorf("calls are relayed but cannot be recorded: %w", err))
	}
	r.failure = err
}
