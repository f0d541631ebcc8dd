package sidecar

import (
	"context"
	"errors"

	"github.com/tokpare/tokpare/internal/cut/hold"
)

// parentCache keeps entries in the parent's memory, where they survive this process
// and never reach a disk. They travel with the request that its context belongs to.
type parentCache struct{}

// A courier carries entries between one request and the cache.
type courier struct {
	brought   string // the handle that the parent was asked for
	entry     []byte
	missing   string // one that it must be asked for
	newHandle string
	newEntry  []byte
}

type courierKey struct{}

func withCourier(ctx context.Context, r request) (context.Context, *courier) {
	c := &courier{brought: r.Handle, entry: r.held}
	return context.WithValue(ctx, courierKey{}, c), c
}

func (parentCache) Put(ctx context.Context, handle string, entry []byte) error {
	c := ctx.Value(courierKey{}).(*courier)
	if len(entry) > hold.DefaultBytes { // the size of the libraries' caches
		return hold.ErrTooLarge
	} else if c.newHandle != "" && c.newHandle != handle {
		return errors.New("a reply has room for one handle")
	}
	c.newHandle, c.newEntry = handle, entry
	return nil
}

func (parentCache) Get(ctx context.Context, handle string) ([]byte, error) {
	c := ctx.Value(courierKey{}).(*courier)
	if c.brought == handle {
		return c.entry, nil
	}
	c.missing = handle
	return nil, nil
}
