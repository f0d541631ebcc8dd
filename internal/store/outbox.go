package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tokpare/tokpare/internal/measure/meter"
	"github.com/tokpare/tokpare/internal/store/sqlite"
)

// The bounds of an [Outbox].
const (
	maxOutboxBytes = 64 << 20
	maxOutboxFiles = 10_000
)

// An Outbox holds measurements for a store beyond the life of their process: a
// private folder with a file for each batch. Any number of processes may deliver
// it at once, since a store takes each call once. It holds no captures.
type Outbox struct{ dir string }

// OutboxOf returns the user's outbox for a store. Nothing is created yet.
func OutboxOf(address string) (Outbox, error) {
	name, err := Name(address)
	if err == nil && !IsServer(name) {
		name, err = filepath.Abs(name)
	}
	if err != nil {
		return Outbox{}, err
	}
	dir, err := dataDir()
	return Outbox{filepath.Join(dir, "outbox", meter.IDOf(name))}, err
}

// A file's name holds its size, so that the bounds take one listing to check.
const outboxName = "%d-%s"

// Put adds a batch, and returns how many are waiting.
func (o Outbox) Put(b Batch) (waiting int, err error) {
	b.Calls = slices.Clone(b.Calls)
	for i := range b.Calls {
		b.Calls[i].Capture = nil
	}
	text, err := json.Marshal(b)
	if err == nil {
		err = os.MkdirAll(o.dir, 0o700)
	}
	if err != nil {
		return 0, err
	}
	names, total := o.list()
	if len(names) >= maxOutboxFiles || total+len(text) > maxOutboxBytes {
		return len(names), fmt.Errorf("%s is full", o.dir)
	}
	path := filepath.Join(o.dir, fmt.Sprintf(outboxName, len(text), meter.NewID()))
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return len(names), errors.Join(err, os.Remove(path+".new"))
	}
	return len(names) + 1, os.Rename(path+".new", path+".json")
}

func (o Outbox) list() (paths []string, bytes int) {
	entries, _ := os.ReadDir(o.dir) // one that cannot be read has nothing to deliver
	for _, entry := range entries {
		size, id := 0, ""
		if _, err := fmt.Sscanf(entry.Name(), outboxName, &size, &id); err == nil && filepath.Ext(id) == ".json" {
			paths, bytes = append(paths, filepath.Join(o.dir, entry.Name())), bytes+size
		}
	}
	return paths, bytes
}

// IsEmpty reports whether nothing is waiting.
func (o Outbox) IsEmpty() bool {
	paths, _ := o.list()
	return len(paths) == 0
}

// Deliver writes what is waiting to a store, and counts what was new to it.
func (o Outbox) Deliver(ctx context.Context, to *Store) (added Counts, err error) {
	paths, _ := o.list()
	var batch Batch
	first := 0 // of the files in the batch
	for i, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return added, err
		}
		// A file is missing if another process has delivered it, and torn if the power failed.
		if b := (Batch{}); json.Unmarshal(text, &b) == nil {
			batch.append(b)
		}
		if batch.len() < batchSize && i < len(paths)-1 {
			continue
		}
		counts, err := to.Write(ctx, batch)
		if err != nil {
			return added, err
		}
		added.Add(counts)
		for _, path := range paths[first : i+1] {
			_ = os.Remove(path) // if it stays, delivering it again does no harm
		}
		batch, first = Batch{}, i+1
	}
	return added, nil
}

// How long a process that lives for one call waits for a file's lock, and for all
// of its work, which may start with the upgrade of a large store.
const briefPatience, briefTime = 250 * time.Millisecond, 3 * time.Second

// WriteBriefly writes a batch for a process that cannot wait. For a server, or a
// file that is busy, it uses the outbox, and returns how many batches wait there.
func WriteBriefly(ctx context.Context, address string, b Batch) (waiting int, err error) {
	if address, err = Resolve(address); err != nil || b.len() == 0 {
		return 0, err
	}
	if !IsServer(address) {
		ctx, cancel := context.WithTimeout(ctx, briefTime)
		defer cancel()
		if err := writeOnce(ctx, address, b); err == nil || ctx.Err() == nil && !errors.Is(err, ErrLocked) {
			return 0, err
		}
	}
	outbox, err := OutboxOf(address)
	if err != nil {
		return 0, err
	}
	return outbox.Put(b)
}

func writeOnce(ctx context.Context, path string, b Batch) error {
	s, err := storeOn(sqlite.Open(ctx, path, briefPatience, deriveFromVersion1))
	if err != nil {
		return err
	}
	if _, err = s.Write(ctx, b); err == nil {
		// The batch is safe, and whoever writes next takes up what these leave.
		if outbox, err := OutboxOf(path); err == nil {
			_, _ = outbox.Deliver(ctx, s)
		}
		_, _ = s.expire(ctx)
	}
	return errors.Join(err, s.Close())
}
