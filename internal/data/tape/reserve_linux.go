package tape

import (
	"syscall"
	"unsafe"
)

// preferHugePages advises the kernel about a large buffer that is about to be
// filled. Faulting in small pages can take half the time of a large conversion.
func preferHugePages[T byte | Node](s []T) {
	const large = 16 << 20
	if size := len(s) * int(unsafe.Sizeof(s[0])); size >= large {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size), syscall.MADV_HUGEPAGE) // only advice
	}
}
