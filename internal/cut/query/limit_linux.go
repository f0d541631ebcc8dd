//go:build !race

package query

import "syscall"

// limitMemory has the kernel refuse an allocation that is too large to wait for.
func limitMemory(bytes int) {
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)}) // fails if it is already lower
}
