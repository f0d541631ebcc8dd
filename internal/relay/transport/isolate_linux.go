package transport

import (
	"os/exec"
	"syscall"
)

// isolate gives a server a process group of its own. A client that gives up on
// a server sends it SIGKILL, which we cannot pass on, so the kernel does.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
