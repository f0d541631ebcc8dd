package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const (
	// flushInterval bounds what a kill can lose.
	flushInterval = 200 * time.Millisecond
	// maxBacklogBytes bounds what waits for a store that cannot be written.
	maxBacklogBytes = 64 << 20
	// maxRetryInterval is the longest wait between tries at such a store.
	maxRetryInterval = 5 * time.Second
	// writeTimeout gives up on a connection that has gone silent.
	writeTimeout = time.Minute
	// closingTime is how long Close waits for the store to take another batch.
	closingTime = 5 * time.Second
	// hurriedTime replaces it for a server that is known to be down. A client may kill
	// us two seconds after it has asked us to end, and the outbox must come first.
	hurriedTime = time.Second
	// choresInterval is how often the outbox and the retention are looked at.
	choresInterval = 10 * time.Minute
)

// A Recorder writes traffic to a store in the background, in batches. Its methods
// never wait for the store and never fail: one that is locked, full or out of
// reach is tried again, one that is refused is left alone, and either is reported.
type Recorder struct {
	address string
	warn    func(error)

	mu      sync.Mutex
	backlog Batch
	bytes   int // of the backlog, and of what was taken from it but is not yet safe
	lost    int // calls for which there was no room

	closing, done chan struct{}
	progress      chan struct{} // told of each batch that is written
	abort         context.CancelFunc
	serverIsDown  atomic.Bool

	// These belong to the goroutine that writes.
	store      *Store
	taken      Batch
	failure    error // of the last try
	nextChores time.Time
}

// NewRecorder starts a recorder for the store at an address, which it opens as
// [Open] does. It must be closed.
func NewRecorder(address string, warn func(error)) *Recorder {
	ctx, abort := context.WithCancel(context.Background())
	r := &Recorder{
		address: address, warn: warn, abort: abort,
		closing: make(chan struct{}), done: make(chan struct{}), progress: make(chan struct{}, 1),
	}
	go r.run(ctx)
	return r
}

// Roughly what a record and one of its fields take in memory.
const recordBytes, fieldBytes = 768, 64

func callBytes(c *meter.Call) int { return recordBytes + fieldBytes*len(c.Fields) + captureBytes(c) }

// RecordCall adds a call. With little room left it goes without its capture.
func (r *Recorder) RecordCall(c meter.Call) {
	r.mu.Lock()
	if r.bytes >= maxBacklogBytes/2 {
		c.Capture = nil
	}
	fits := r.reserve(callBytes(&c))
	if fits {
		r.backlog.RecordCall(c)
	} else {
		r.lost++
	}
	isFirstLoss := !fits && r.lost == 1
	r.mu.Unlock()
	if isFirstLoss {
		r.warn(errors.New("too many measurements are waiting for the store, and further ones are dropped until it takes them"))
	}
}

// RecordDefinition adds a tool's definition.
func (r *Recorder) RecordDefinition(d meter.Definition) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reserve(recordBytes) {
		r.backlog.RecordDefinition(d)
	}
}

// RecordExchange adds a request to a model.
func (r *Recorder) RecordExchange(e meter.Exchange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reserve(recordBytes) {
		r.backlog.RecordExchange(e)
	}
}

func (r *Recorder) reserve(bytes int) bool {
	fits := r.bytes+bytes <= maxBacklogBytes
	if fits {
		r.bytes += bytes
	}
	return fits
}

// Close writes what remains, to the [Outbox] if the store does not take it, and
// reports any calls that were not recorded.
func (r *Recorder) Close() {
	defer r.abort()
	close(r.closing)
	wait := closingTime
	if r.serverIsDown.Load() {
		wait = hurriedTime
	}
	for ; ; wait = closingTime {
		select {
		case <-r.done:
			return
		case <-r.progress:
		case <-time.After(wait):
			r.abort()
		}
	}
}

func (r *Recorder) run(ctx context.Context) {
	defer close(r.done)
	for wait, last := flushInterval, false; !last; {
		r.flush(ctx)
		if wait = min(2*wait, maxRetryInterval); r.failure == nil {
			wait = flushInterval
			r.doChores(ctx)
		}
		select {
		case <-r.closing:
			last = true
		case <-time.After(wait):
		}
	}
	r.flush(ctx)
	r.setAside()
	if r.store != nil {
		r.report(r.store.Close())
	}
}

// flush takes the backlog, and writes as much as the store will have.
func (r *Recorder) flush(ctx context.Context) {
	r.mu.Lock()
	r.taken.append(r.backlog)
	r.backlog = Batch{}
	r.mu.Unlock()

	if !errors.Is(r.failure, ErrRefused) {
		if err := r.write(ctx); ctx.Err() == nil || r.failure == nil {
			r.report(err)
		}
	}
	if errors.Is(r.failure, ErrRefused) {
		r.release(r.taken, len(r.taken.Calls))
		r.taken = Batch{}
	}
}

func (r *Recorder) write(ctx context.Context) (err error) {
	if r.store == nil {
		if r.store, err = Open(ctx, r.address); err != nil {
			return err
		}
	}
	for r.taken.len() > 0 {
		head, rest := r.taken.cut()
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		_, err := r.store.Write(ctx, head)
		if cancel(); err != nil {
			return err
		}
		r.release(head, 0)
		r.taken = rest
		select {
		case r.progress <- struct{}{}:
		default:
		}
	}
	r.taken = Batch{}
	return nil
}

// release gives back the room that a batch took, of whose calls some were lost.
func (r *Recorder) release(b Batch, lost int) {
	bytes := recordBytes * (len(b.Definitions) + len(b.Exchanges))
	for i := range b.Calls {
		bytes += callBytes(&b.Calls[i])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes, r.lost = r.bytes-bytes, r.lost+lost
}

// doChores delivers what earlier processes left, and applies the retention.
func (r *Recorder) doChores(ctx context.Context) {
	if time.Now().Before(r.nextChores) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if outbox, err := OutboxOf(r.address); err == nil {
		_, _ = outbox.Deliver(ctx, r.store) // what fails stays there for the next time
	}
	more, err := r.store.expire(ctx)
	if err != nil && ctx.Err() == nil && !errors.Is(err, backend.ErrDenied) { // a team may leave pruning to another role
		r.warn(fmt.Errorf("old calls could not be pruned: %w", err))
	}
	if !more {
		r.nextChores = time.Now().Add(choresInterval)
	}
}

// setAside moves to the outbox what could not be written in the end.
func (r *Recorder) setAside() {
	outbox, err := OutboxOf(r.address)
	kept := 0
	for err == nil && r.taken.len() > 0 {
		head, rest := r.taken.cut()
		if _, err = outbox.Put(head); err == nil {
			kept, r.taken = kept+len(head.Calls), rest
		}
	}
	if kept > 0 {
		r.warn(fmt.Errorf("calls that wait in %s for the store's next writer: %d", outbox.dir, kept))
	}
	r.mu.Lock()
	lost := r.lost + len(r.taken.Calls)
	r.mu.Unlock()
	if lost > 0 {
		r.warn(fmt.Errorf("calls that were not recorded: %d", lost))
	}
}

func (r *Recorder) report(err error) {
	if err != nil && (r.failure == nil || err.Error() != r.failure.Error()) {
		r.warn(fmt.Errorf("calls are relayed but cannot be recorded: %w", err))
	}
	r.failure = err
	r.serverIsDown.Store(err != nil && IsServer(r.address))
}
