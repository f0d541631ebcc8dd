//go:build !linux

package tape

func preferHugePages[T byte | node]([]T) {}
