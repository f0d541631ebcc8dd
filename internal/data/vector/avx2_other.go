//go:build !amd64 || purego

package vector

const hasAVX2 = false

func classifyAVX2(*Masks, *[BlockSize]byte, *[8][16]byte) {}

func index(s *Set, text []byte) int { return indexPortable(s, text) }

func fitsAVX2(*byte, int) bool { panic("no AVX2") }
