package transport

import (
	"os"
	"os/exec"
	"syscall"
)

// OtherSignals lists the signals to pass on, besides SIGINT and SIGTERM.
// Windows never delivers this one.
func OtherSignals() []os.Signal { return []os.Signal{syscall.SIGHUP} }

// isolate leaves the server on our console, from which it gets Ctrl-C itself.
func isolate(*exec.Cmd) {}

// signalGroup can only kill, since Windows has no way to send the others.
func signalGroup(leader *os.Process, signal os.Signal) {
	if signal == os.Kill {
		_ = leader.Kill() // fails only if it has exited
	}
}
