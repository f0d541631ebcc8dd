package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tokpare/tokpare/internal/base/lru"
	"github.com/tokpare/tokpare/internal/cut/hold"
	"github.com/tokpare/tokpare/internal/store/backend"
)

const (
	// handleLifetime runs from when an entry was last written.
	handleLifetime = 24 * time.Hour
	// renewalInterval spares the server an entry that is put again and again, as a
	// gateway puts a conversation's results with each request.
	renewalInterval = 10 * time.Minute
	// maxHandleBytes bounds all the entries on a server. The newest are kept.
	maxHandleBytes = 1 << 30
	sweepInterval  = time.Minute

	// putWait is how long a call waits for its entry to be shared. If that once
	// runs out, none waits until the server has caught up.
	putWait = 250 * time.Millisecond
	// askTimeout bounds the wait for the key, or for another replica's entry.
	askTimeout = 3 * time.Second
	maxUnsent  = 4096
)

// Handles is a cache that replicas share through a PostgreSQL store. Each also
// keeps its own entries, so in an outage it still answers for those, and shares
// them afterwards.
type Handles struct {
	address string
	local   hold.Cache
	warn    func(error)

	queued  *lru.Map[string, time.Time] // when each handle last joined unsent
	unsent  chan unsentHandle
	lagging atomic.Bool

	store   atomic.Pointer[Store]
	stop    context.CancelFunc
	sending sync.WaitGroup
}

// An unsentHandle's entry is in the local cache, which bounds what waits.
type unsentHandle struct {
	handle string
	sent   chan struct{}
}

// NewHandles returns a cache on the server at an address, with local in front of
// it. It connects when it first needs to, and must be closed.
func NewHandles(address string, local hold.Cache, warn func(error)) *Handles {
	ctx, stop := context.WithCancel(context.Background())
	h := &Handles{
		address: address, local: local, warn: warn, stop: stop,
		queued: lru.New[string, time.Time](16 * maxUnsent), unsent: make(chan unsentHandle, maxUnsent),
	}
	h.sending.Go(func() { h.send(ctx) })
	return h
}

// Close gives up on the entries that have not been shared.
func (h *Handles) Close() {
	h.stop()
	h.sending.Wait()
	if s := h.store.Load(); s != nil {
		_ = s.Close() // nothing is pending on it
	}
}

func (h *Handles) open(ctx context.Context) (backend.DB, error) {
	if h.store.Load() == nil {
		s, err := Open(ctx, h.address)
		if err != nil {
			return nil, err
		}
		if !h.store.CompareAndSwap(nil, s) {
			_ = s.Close() // it was never used
		}
	}
	return h.store.Load().db, nil
}

// ask returns a copy of the one value that a query finds, or nil.
func (h *Handles) ask(ctx context.Context, query string, args ...any) (value []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	db, err := h.open(ctx)
	if err != nil {
		return nil, err
	}
	err = db.Read(ctx, func(tx backend.Tx) error {
		return tx.Query(query, args, visiting(func(r row) { value = append([]byte{}, r.Bytes()...) }))
	})
	return value, err
}

// Key returns the secret that all replicas put into their handles.
func (h *Handles) Key(ctx context.Context) ([]byte, error) {
	return h.ask(ctx, `SELECT secret FROM handle_key`)
}

// Get implements [hold.Cache]. Its error is for the model, and so names no server.
func (h *Handles) Get(ctx context.Context, handle string) ([]byte, error) {
	if entry, err := h.local.Get(ctx, handle); entry != nil {
		return entry, err
	}
	entry, err := h.ask(ctx, `SELECT entry FROM handles WHERE handle = $1 AND expires > $2`, handle, time.Now().UnixMicro())
	if err != nil {
		h.warn(fmt.Errorf("a handle could not be looked up: %w", err))
		return nil, errUnreachable
	}
	return entry, nil
}

var errUnreachable = errors.New("the rest of this result is out of reach for now; try again, or call the original tool")

// Put implements [hold.Cache]. It fails only if the local cache does.
func (h *Handles) Put(ctx context.Context, handle string, entry []byte) error {
	if err := h.local.Put(ctx, handle, entry); err != nil {
		return err
	}
	if at, ok := h.queued.Get(handle); ok && time.Since(at) < renewalInterval {
		return nil
	}
	u := unsentHandle{handle, make(chan struct{})}
	select {
	case h.unsent <- u:
		h.queued.Put(handle, time.Now(), 1)
	default:
		return nil // only this replica will answer for it
	}
	if !h.lagging.Load() {
		select {
		case <-u.sent:
		case <-ctx.Done():
		case <-time.After(putWait):
			h.lagging.Store(true)
		}
	}
	return nil
}

// send shares the entries in turn, and sweeps the server's table.
func (h *Handles) send(ctx context.Context) {
	sweeps := time.NewTicker(sweepInterval)
	defer sweeps.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-sweeps.C:
			_ = h.write(ctx, sweepHandles) // this replica or another tries again soon
		case u := <-h.unsent:
			h.share(ctx, u)
		}
	}
}

// share tries until the server has taken an entry.
func (h *Handles) share(ctx context.Context, u unsentHandle) {
	sent := sync.OnceFunc(func() { close(u.sent) })
	defer sent()
	entry, _ := h.local.Get(ctx, u.handle)
	put := func(tx backend.Tx) error {
		_, err := tx.Exec(`INSERT INTO handles VALUES ($1, $2, $3) ON CONFLICT (handle) DO UPDATE SET expires = excluded.expires`,
			u.handle, time.Now().Add(handleLifetime).UnixMicro(), entry)
		return err
	}
	for wait := flushInterval; entry != nil && ctx.Err() == nil; wait = min(2*wait, maxRetryInterval) {
		err := h.write(ctx, put)
		if h.lagging.Store(err != nil || h.lagging.Load() && len(h.unsent) > 0); err == nil {
			return
		}
		if sent(); wait == flushInterval && ctx.Err() == nil {
			h.warn(fmt.Errorf("for now, only this replica answers for its handles: %w", err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (h *Handles) write(ctx context.Context, fn func(backend.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	db, err := h.open(ctx)
	if err != nil {
		return err
	}
	return db.Write(ctx, fn)
}

func sweepHandles(tx backend.Tx) error {
	_, err := tx.Exec(`DELETE FROM handles WHERE expires <= $1 OR handle IN (SELECT handle FROM
		(SELECT handle, sum(octet_length(entry)) OVER (ORDER BY expires DESC) AS newer FROM handles) AS aged WHERE newer > $2)`,
		time.Now().UnixMicro(), maxHandleBytes)
	return err
}
