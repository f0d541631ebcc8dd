//go:build !amd64 || purego

package engine

func sumHits(short []shortEntry, text []byte, ends, missed []int) (n, misses int) {
	return sumHitsPortably(short, text, ends, missed)
}
