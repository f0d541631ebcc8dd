//go:build unix

package transport

import (
	"os"
	"syscall"
)

// OtherSignals lists the signals to pass on, besides SIGINT and SIGTERM.
func OtherSignals() []os.Signal {
	return []os.Signal{syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}
}

func signalGroup(leader *os.Process, signal os.Signal) {
	if number, ok := signal.(syscall.Signal); ok {
		_ = syscall.Kill(-leader.Pid, number) // fails only if all have exited
	}
}
