// Package lru is a map that forgets what was used least recently, once its
// entries weigh too much. It bounds all that a proxy remembers of its peers.
package lru

import (
	"container/list"
	"sync"
)

// Map is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu       sync.Mutex
	capacity int
	weight   int
	entries  map[K]*list.Element
	order    list.List // of entry, the most recent first
}

type entry[K comparable, V any] struct {
	key    K
	value  V
	weight int
}

// New returns a map whose entries may weigh up to capacity in all.
func New[K comparable, V any](capacity int) *Map[K, V] {
	return &Map[K, V]{capacity: capacity, entries: make(map[K]*list.Element)}
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.entries)
}

// Get returns a key's value, which counts as a use.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element, ok := m.entries[key]
	if !ok {
		return value, false
	}
	m.order.MoveToFront(element)
	return element.Value.(entry[K, V]).value, true
}

// Put sets a key's value, and returns the values that were replaced or forgotten.
func (m *Map[K, V]) Put(key K, value V, weight int) (displaced []V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if element, ok := m.entries[key]; ok {
		displaced = append(displaced, m.remove(element))
	}
	m.entries[key] = m.order.PushFront(entry[K, V]{key, value, weight})
	for m.weight += weight; m.weight > m.capacity; {
		displaced = append(displaced, m.remove(m.order.Back()))
	}
	return displaced
}

// Take removes a key and returns its value.
func (m *Map[K, V]) Take(key K) (value V, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	element, ok := m.entries[key]
	if !ok {
		return value, false
	}
	return m.remove(element), true
}

// TakeAll empties the map and returns its values, the least recent first.
func (m *Map[K, V]) TakeAll() (values []V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.order.Len() > 0 {
		values = append(values, m.remove(m.order.Back()))
	}
	return values
}

func (m *Map[K, V]) remove(element *list.Element) V {
	e := m.order.Remove(element).(entry[K, V])
	delete(m.entries, e.key)
	m.weight -= e.weight
	return e.value
}
