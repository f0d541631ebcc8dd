//go:build !purego

package vector

var hasAVX2 = detectAVX2()

// detectAVX2 asks the processor itself, since the codecs import only the
// standard library, which does not export what it knows.
func detectAVX2() bool {
	const (
		popcnt, osxsave, avx = 1 << 23, 1 << 27, 1 << 28 // in ECX of leaf 1
		bmi1, avx2, bmi2     = 1 << 3, 1 << 5, 1 << 8    // in EBX of leaf 7
		vectorState          = 0b110                     // the system saves XMM and YMM
	)
	all := func(register, bits uint32) bool { return register&bits == bits }
	if leaves, _, _ := cpuid(0); leaves < 7 {
		return false
	}
	_, _, basic := cpuid(1)
	_, extended, _ := cpuid(7)
	return all(basic, popcnt|osxsave|avx) && all(extended, bmi1|avx2|bmi2) && all(xgetbv(), vectorState)
}

func cpuid(leaf uint32) (eax, ebx, ecx uint32)

func xgetbv() uint32

//go:noescape
func classifyAVX2(masks *Masks, block *[BlockSize]byte, sets *[8][16]byte)

//go:noescape
func index(s *Set, text []byte) int

// fitsAVX2 reports whether each byte of the blocks can follow the three before it in UTF-8.
//
//go:noescape
func fitsAVX2(text *byte, blocks int) bool
