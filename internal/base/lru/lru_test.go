package lru

import (
	"slices"
	"testing"
)

func TestForgetsTheLeastRecentByWeight(t *testing.T) {
	m := New[string, int](10)
	put := func(key string, value, weight int, want ...int) {
		t.Helper()
		if got := m.Put(key, value, weight); !slices.Equal(got, want) {
			t.Errorf("putting %s displaced %v, want %v", key, got, want)
		}
	}
	put("a", 1, 4)
	put("b", 2, 6)
	if v, ok := m.Get("a"); v != 1 || !ok {
		t.Errorf("a is %d, %v", v, ok)
	}
	put("c", 3, 1, 2)
	put("a", 4, 9, 1)
	put("too heavy", 5, 11, 3, 4, 5)
	if m.Len() != 0 {
		t.Errorf("%d entries are left", m.Len())
	}
}

func TestTakingFreesWeight(t *testing.T) {
	m := New[string, int](2)
	m.Put("a", 1, 1)
	m.Put("b", 2, 1)
	if v, ok := m.Take("b"); v != 2 || !ok {
		t.Errorf("took %d, %v", v, ok)
	}
	if _, ok := m.Take("b"); ok {
		t.Error("took b twice")
	}
	m.Put("c", 3, 1)
	if got := m.TakeAll(); !slices.Equal(got, []int{1, 3}) || m.Len() != 0 {
		t.Errorf("took %v, and left %d", got, m.Len())
	}
}
