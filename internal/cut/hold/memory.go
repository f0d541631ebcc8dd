package hold

import (
	"context"
	"errors"

	"github.com/tokpare/tokpare/internal/base/lru"
)

// DefaultBytes is the size of a cache in memory, unless its user names one.
const DefaultBytes = 64 << 20

// ErrTooLarge is the error for an entry that a cache could never hold.
var ErrTooLarge = errors.New("it is larger than the cache")

// Memory is a [Cache] that forgets what was used least recently.
type Memory struct {
	entries *lru.Map[string, []byte]
	size    int
}

// NewMemory returns a cache of so many bytes.
func NewMemory(size int) *Memory { return &Memory{lru.New[string, []byte](size), size} }

// Put implements [Cache].
func (m *Memory) Put(_ context.Context, handle string, entry []byte) error {
	const overhead = 128
	weight := cap(entry) + overhead
	if weight > m.size {
		return ErrTooLarge
	}
	m.entries.Put(handle, entry, weight)
	return nil
}

// Get implements [Cache].
func (m *Memory) Get(_ context.Context, handle string) ([]byte, error) {
	entry, _ := m.entries.Get(handle)
	return entry, nil
}
