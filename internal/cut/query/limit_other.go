//go:build !linux || race

package query

// limitMemory leaves it to the child's watch on its own heap.
func limitMemory(int) {}
