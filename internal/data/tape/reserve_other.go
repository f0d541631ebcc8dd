//go:build !linux

package tape

func preferHugePages[T byte | Node]([]T) {}
